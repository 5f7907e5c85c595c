#include "fabric/timers.h"

#include <assert.h>
#include <stdlib.h>

bool timers_init(struct timers *timers, size_t capacity)
{
    size_t leaves = (size_t)power_of_two_above(max_i64(2, (int64_t)capacity));
    assert((int64_t)leaves < INT64_MAX / TIMERS_REACH_PS);
    *timers = (struct timers){
        .leaf_count = leaves,
        .index_bits = (unsigned)__builtin_ctzll(leaves),
        .keys = calloc(2 * leaves, sizeof(*timers->keys)),
        .handlers = calloc(leaves, sizeof(*timers->handlers)),
        .due_ps = calloc(leaves, sizeof(*timers->due_ps)),
    };
    if (!timers->keys || !timers->handlers || !timers->due_ps)
        return false;
    for (size_t node = 0; node < 2 * leaves; node++)
        timers->keys[node] = timers->due_ps[node / 2] = TIME_NEVER;
    return true;
}

void timers_free(struct timers *timers)
{
    free(timers->keys);
    free(timers->handlers);
    free(timers->due_ps);
}

struct timer timers_add(struct timers *timers, struct timer_handler handler)
{
    assert(timers->used < timers->leaf_count);
    timers->handlers[timers->used] = handler;
    return (struct timer){timers, (uint32_t)timers->used++};
}

void timer_set(struct timer timer, int64_t due_ps)
{
    struct timers *timers = timer.timers;
    int64_t *keys = timers->keys, leaf_count = (int64_t)timers->leaf_count;
    int64_t key =
        due_ps == TIME_NEVER
            ? TIME_NEVER
            : min_i64(due_ps - timers->base_ps, TIMERS_REACH_PS) * leaf_count + timer.index;
    size_t node = timers->leaf_count + timer.index;
    timers->due_ps[timer.index] = due_ps;
    for (keys[node] = key; node > 1; node /= 2)
        keys[node / 2] = key = min_i64(key, keys[node ^ 1]);
}

NEVER_INLINE void timers_move_base(struct timers *timers)
{
    timers->base_ps += TIMERS_REACH_PS;
    for (uint32_t index = 0; index < timers->used; index++)
        timer_set((struct timer){timers, index}, timers->due_ps[index]);
}
