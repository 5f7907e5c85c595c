#include "traffic/size_picker.h"

bool size_picker_init(struct size_picker *picker, struct arena *arena, const struct trial *trial,
                      const struct stream *stream, struct random random)
{
    *picker = (struct size_picker){&trial->sizes.items[stream->first_size],
                                   arena_array(arena, stream->size_count, sizeof(uint64_t)),
                                   (uint32_t)stream->size_count, random};
    uint64_t weight = 0;
    for (uint32_t i = 0; picker->weights_so_far && i < picker->count; i++)
        picker->weights_so_far[i] = weight += (uint64_t)picker->sizes[i].weight;
    return picker->weights_so_far != NULL;
}

uint32_t size_picker_draw(struct size_picker *picker)
{
    uint32_t low = 0, high = picker->count - 1;
    uint64_t draw = high ? random_below(&picker->random, picker->weights_so_far[high]) : 0;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (draw < picker->weights_so_far[middle])
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

int64_t size_picker_draw_below(struct size_picker *picker, uint32_t place)
{
    int64_t bytes = picker->sizes[place].bytes;
    int64_t span = place ? bytes - picker->sizes[place - 1].bytes : 0;
    return bytes - (int64_t)random_below(&picker->random, (uint64_t)span);
}
