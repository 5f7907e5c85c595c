#include "fabric/timers.h"

#include <assert.h>
#include <stdlib.h>

bool timers_init(struct timers *timers, size_t capacity)
{
    size_t leaves = (size_t)power_of_two_above(max_i64(2, (int64_t)capacity));
    *timers = (struct timers){
        .leaf_count = leaves,
        .due_ps = calloc(2 * leaves, sizeof(*timers->due_ps)),
        .winner = calloc(2 * leaves, sizeof(*timers->winner)),
        .handlers = calloc(leaves, sizeof(*timers->handlers)),
    };
    if (!timers->due_ps || !timers->winner || !timers->handlers)
        return false;
    for (size_t node = 0; node < 2 * leaves; node++)
        timers->due_ps[node] = TIME_NEVER;
    for (size_t leaf = 0; leaf < leaves; leaf++)
        timers->winner[leaves + leaf] = (uint32_t)leaf;
    return true;
}

void timers_free(struct timers *timers)
{
    free(timers->due_ps);
    free(timers->winner);
    free(timers->handlers);
}

struct timer timers_add(struct timers *timers, struct timer_handler handler)
{
    assert(timers->used < timers->leaf_count);
    timers->handlers[timers->used] = handler;
    return (struct timer){timers, (uint32_t)timers->used++};
}

void timer_set(struct timer timer, int64_t due_ps)
{
    int64_t *tree = timer.timers->due_ps;
    uint32_t *winners = timer.timers->winner;
    size_t node = timer.timers->leaf_count + timer.index;
    uint32_t winner = timer.index;
    for (tree[node] = due_ps; node > 1; node /= 2) {
        int64_t rival_ps = tree[node ^ 1];
        uint32_t rival_wins = -(uint32_t)(rival_ps - (int64_t)(node & 1) < due_ps);
        winner ^= (winner ^ winners[node ^ 1]) & rival_wins;
        due_ps = min_i64(due_ps, rival_ps);
        tree[node / 2] = due_ps;
        winners[node / 2] = winner;
    }
}
