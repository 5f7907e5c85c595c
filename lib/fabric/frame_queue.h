/* Frames inside the model, and first-in first-out queues of them. */
#pragma once

#include "base/common.h"

/* Pause frames have no priority, so this marks them. */
#define PRIORITY_OF_PAUSE PRIORITY_COUNT

#define NO_STATION UINT8_MAX

/* How many places ahead a queue is fetched. With many ports, each has left the cache. */
#define FRAME_QUEUE_AHEAD 3

struct fabric_frame {
    void *buffer;
    uint8_t *data;
    int64_t time_ps; /* in a transmit ring, since when; on a cable or after it, its arrival */
    uint16_t length;
    bool has_jitter; /* its time in a transmit ring includes the NIC's */

    /*
     * The sending NIC reads these from the data once. A cluster's frames outgrow the cache, and
     * each hop would wait for the headers.
     */
    uint8_t tos, pcp;
    uint8_t destination; /* a NIC's index, or NO_STATION */
    uint16_t link_header_bytes;
    uint32_t flow_hash;

    /* In a switch. */
    uint16_t held_bytes; /* its length in whole cells */
    uint8_t ingress, priority;
};

/* Where the model gets buffers for its own pause frames, and puts the frames that end in it. */
struct fabric_buffers {
    void *context;
    bool (*allocate)(void *context, struct fabric_frame *frame);
    void (*release)(void *context, void *buffer);
};

/* All zeros is an empty queue. It grows to the largest depth that it meets, and stays there. */
struct frame_queue {
    struct fabric_frame *slots;
    uint32_t capacity, first, count;
};

bool frame_queue_grow(struct frame_queue *queue);
void frame_queue_free(struct frame_queue *queue, const struct fabric_buffers *buffers);

static inline struct fabric_frame *frame_queue_at(const struct frame_queue *queue, uint32_t place)
{
    return &queue->slots[(queue->first + place) & (queue->capacity - 1)];
}

/* Returns the queue's copy, or NULL without memory. */
static inline struct fabric_frame *frame_queue_push(struct frame_queue *queue,
                                                    const struct fabric_frame *frame)
{
    if (UNLIKELY(queue->count == queue->capacity) && !frame_queue_grow(queue))
        return NULL;
    struct fabric_frame *copy = frame_queue_at(queue, queue->count++);
    *copy = *frame;
    __builtin_prefetch(copy + FRAME_QUEUE_AHEAD, 1);
    return copy;
}

static inline struct fabric_frame frame_queue_pop(struct frame_queue *queue)
{
    struct fabric_frame frame = *frame_queue_at(queue, 0);
    queue->first++;
    queue->count--;
    return frame;
}
