/* Which of a fixed number of things wait for a turn, oldest first. Each waits at most once. */
#pragma once

#include "base/arena.h"

struct turns {
    uint32_t *things;
    bool *is_waiting;
    uint32_t capacity, first, count;
};

static inline bool turns_init(struct turns *turns, struct arena *arena, uint32_t thing_count)
{
    *turns = (struct turns){arena_array(arena, thing_count, sizeof(*turns->things)),
                            arena_array(arena, thing_count, sizeof(*turns->is_waiting)),
                            .capacity = thing_count};
    return turns->things && turns->is_waiting;
}

static inline void turns_join(struct turns *turns, uint32_t thing)
{
    if (turns->is_waiting[thing])
        return;
    uint32_t place = turns->first + turns->count++;
    turns->things[place < turns->capacity ? place : place - turns->capacity] = thing;
    turns->is_waiting[thing] = true;
}

/* These are for turns that are not empty. */
static inline uint32_t turns_peek(const struct turns *turns)
{
    return turns->things[turns->first];
}

/* The thing with so many before it. */
static inline uint32_t turns_peek_at(const struct turns *turns, uint32_t before)
{
    uint32_t place = turns->first + before;
    return turns->things[place < turns->capacity ? place : place - turns->capacity];
}

static inline uint32_t turns_take(struct turns *turns)
{
    uint32_t thing = turns_peek(turns);
    turns->first = turns->first + 1 < turns->capacity ? turns->first + 1 : 0;
    turns->count--;
    turns->is_waiting[thing] = false;
    return thing;
}

/* The first goes to the back. */
static inline void turns_pass(struct turns *turns)
{
    uint32_t back = turns->first + turns->count;
    turns->things[back < turns->capacity ? back : back - turns->capacity] = turns_peek(turns);
    turns->first = turns->first + 1 < turns->capacity ? turns->first + 1 : 0;
}
