/* Works out, from the pause frames that a port receives, how long each priority was paused. */
#pragma once

#include "result/result.h"

struct pause_tracker {
    int64_t speed_bps;
    struct pause_timer {
        struct series series;
        int64_t since_ns, until_ns;
    } timers[PAUSE_TIMER_COUNT];
};

/* Free it even on failure. */
bool pause_tracker_init(struct pause_tracker *tracker, int64_t speed_bps, int64_t bin_ns,
                        uint32_t bin_limit);
void pause_tracker_free(struct pause_tracker *tracker);

void pause_tracker_observe(struct pause_tracker *tracker, const struct pause *pause,
                           int64_t arrival_ns);

/* Ends any pause at `end_ns` at the latest, and moves what it saw into the port's result. */
void pause_tracker_collect(struct pause_tracker *tracker, int64_t end_ns, struct port_result *port);
