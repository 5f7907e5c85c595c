#include "base/index.h"

#include <stdlib.h>

#define FIRST_CAPACITY 16

static void place(struct index *index, struct index_slot slot)
{
    size_t at = slot.hash;
    while (index->slots[at & (index->capacity - 1)].record)
        at++;
    index->slots[at & (index->capacity - 1)] = slot;
    index->count++;
}

static bool grow(struct index *index)
{
    struct index larger = {.capacity = index->capacity ? 2 * index->capacity : FIRST_CAPACITY};
    if (!(larger.slots = calloc(larger.capacity, sizeof(*larger.slots))))
        return false;
    for (size_t i = 0; i < index->capacity; i++)
        if (index->slots[i].record)
            place(&larger, index->slots[i]);
    free(index->slots);
    *index = larger;
    return true;
}

bool index_add(struct index *index, void *record, size_t key_bytes)
{
    if (4 * index->count >= index->capacity && !grow(index))
        return false;
    place(index, (struct index_slot){hash_of(record, key_bytes), record});
    return true;
}

void index_free(struct index *index)
{
    free(index->slots);
    *index = (struct index){0};
}
