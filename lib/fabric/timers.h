/*
 * The model's events. Each part owns a few timers for good, so a tournament tree finds the next
 * one with no allocation and no unpredictable branch. Of equal times, the older timer goes first.
 */
#pragma once

#include "base/common.h"

struct timer_handler {
    void (*fire)(void *owner, int64_t now_ps);
    void *owner;
};

struct timers {
    size_t leaf_count, used;
    int64_t *due_ps;  /* a tree: the root is at 1, and the leaves from `leaf_count` on */
    uint32_t *winner; /* the timer that each node's time belongs to */
    struct timer_handler *handlers;
};

struct timer {
    struct timers *timers;
    uint32_t index;
};

/* Free it even on failure. */
bool timers_init(struct timers *timers, size_t capacity);
void timers_free(struct timers *timers);

/* The handler must set its timer again, if only to TIME_NEVER. */
struct timer timers_add(struct timers *timers, struct timer_handler handler);

static inline int64_t timers_next_ps(const struct timers *timers)
{
    return timers->due_ps[1];
}

static inline void timers_fire_next(struct timers *timers)
{
    const struct timer_handler *handler = &timers->handlers[timers->winner[1]];
    handler->fire(handler->owner, timers->due_ps[1]);
}

void timer_set(struct timer timer, int64_t due_ps);

/* Sets the timer unless it is already due as early. */
static inline void timer_hasten(struct timer timer, int64_t due_ps)
{
    if (due_ps < timer.timers->due_ps[timer.timers->leaf_count + timer.index])
        timer_set(timer, due_ps);
}
