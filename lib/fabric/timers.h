/*
 * The model's events. Each part owns a few timers for good, so a tournament tree finds the next
 * one with no allocation and no unpredictable branch. Of equal times, the older timer goes first.
 */
#pragma once

#include "base/common.h"

/* Not a function, since a call that goes elsewhere each time is never predicted in some guests. */
enum timer_kind { TIMER_ARRIVAL, TIMER_SWITCH_SENDS, TIMER_NIC_SENDS, TIMER_HOUSEKEEPING };

struct timer_handler {
    enum timer_kind kind;
    void *owner;
};

/* A key is a timer's time after `base_ps`, and then its index, so the least key is the next. */
struct timers {
    size_t leaf_count, used;
    unsigned index_bits;
    int64_t base_ps;
    int64_t *keys; /* a tree: the root is at 1, and the leaves from `leaf_count` on */
    struct timer_handler *handlers;
    int64_t *due_ps;
};

/* About 9 minutes. A later time has the key of this one, until the base has moved on. */
#define TIMERS_REACH_PS (INT64_C(1) << 49)

struct timer {
    struct timers *timers;
    uint32_t index;
};

/* Free it even on failure. */
bool timers_init(struct timers *timers, size_t capacity);
void timers_free(struct timers *timers);

/* The handler must set its timer again, if only to TIME_NEVER. */
struct timer timers_add(struct timers *timers, struct timer_handler handler);

/* When to call timers_take_next(), or TIME_NEVER. */
static inline int64_t timers_next_ps(const struct timers *timers)
{
    int64_t key = timers->keys[1];
    return key == TIME_NEVER ? TIME_NEVER : timers->base_ps + (key >> timers->index_bits);
}

void timers_move_base(struct timers *timers);

/*
 * What is due next; or NULL if that was still out of reach, and the next time must be asked anew.
 */
static inline const struct timer_handler *timers_take_next(struct timers *timers)
{
    if (LIKELY(timers->keys[1] >> timers->index_bits != TIMERS_REACH_PS))
        return &timers->handlers[(size_t)timers->keys[1] & (timers->leaf_count - 1)];
    timers_move_base(timers);
    return NULL;
}

void timer_set(struct timer timer, int64_t due_ps);

/* Sets the timer unless it is already due as early. */
static inline void timer_hasten(struct timer timer, int64_t due_ps)
{
    if (due_ps < timer.timers->due_ps[timer.index])
        timer_set(timer, due_ps);
}
