#include "fabric/frame_queue.h"

#include <stdlib.h>

NEVER_INLINE bool frame_queue_grow(struct frame_queue *queue)
{
    uint32_t capacity = queue->capacity ? 2 * queue->capacity : 16;
    struct fabric_frame *slots = calloc(capacity, sizeof(*slots));
    if (!slots)
        return false;
    for (uint32_t place = 0; place < queue->count; place++)
        slots[place] = *frame_queue_at(queue, place);
    free(queue->slots);
    *queue = (struct frame_queue){slots, capacity, 0, queue->count};
    return true;
}

void frame_queue_free(struct frame_queue *queue, const struct fabric_buffers *buffers)
{
    while (queue->count > 0)
        buffers->release(buffers->context, frame_queue_pop(queue).buffer);
    free(queue->slots);
    *queue = (struct frame_queue){0};
}
