/*
 * The positions of a single-producer, single-consumer ring. The user owns the slots, and indexes
 * them with ring_slot(). C11 atomics order the two sides, so ThreadSanitizer can follow them.
 */
#pragma once

#include "base/common.h"

#include <stdatomic.h>

struct ring {
    size_t capacity; /* a power of two */
    char apart_from_capacity[CACHE_LINE_BYTES];
    _Atomic size_t written;
    char apart_from_written[CACHE_LINE_BYTES];
    _Atomic size_t read;
    char apart_from_read[CACHE_LINE_BYTES];
};

static inline size_t ring_slot(const struct ring *ring, size_t position)
{
    return position & (ring->capacity - 1);
}

/* For the producer: how many slots are free, starting at `*position`. */
static inline size_t ring_space(struct ring *ring, size_t *position)
{
    *position = atomic_load_explicit(&ring->written, memory_order_relaxed);
    return ring->capacity - (*position - atomic_load_explicit(&ring->read, memory_order_acquire));
}

static inline void ring_written_to(struct ring *ring, size_t position)
{
    atomic_store_explicit(&ring->written, position, memory_order_release);
}

/* The rest is for the consumer. */
static inline size_t ring_read_position(struct ring *ring)
{
    return atomic_load_explicit(&ring->read, memory_order_relaxed);
}

/* How many slots are filled, starting at `*position`. */
static inline size_t ring_filled(struct ring *ring, size_t *position)
{
    *position = ring_read_position(ring);
    return atomic_load_explicit(&ring->written, memory_order_acquire) - *position;
}

static inline void ring_read_to(struct ring *ring, size_t position)
{
    atomic_store_explicit(&ring->read, position, memory_order_release);
}

/* Only where one thread is both sides. It keeps a deep ring to the slots that are in the cache. */
static inline void ring_rewind_if_empty(struct ring *ring)
{
    size_t position;
    if (ring_filled(ring, &position) > 0)
        return;
    ring_written_to(ring, 0);
    ring_read_to(ring, 0);
}
