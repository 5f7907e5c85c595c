/* A role is one job of a trial: a generator, an analyzer, the fabric. Any can share an lcore. */
#pragma once

#include "base/common.h"

/* The virtual clock's step, and how far ahead of time a generator hands frames to its port. */
#define POLL_PERIOD_NS NS_PER_US

struct role {
    void *state;

    /*
     * Does a bounded amount of work, and returns when it must next run if its port stays as it
     * is: `now_ns` or earlier if work is left, or TIME_NEVER. Times count from the trial's start.
     */
    int64_t (*poll)(void *state, int64_t now_ns);
};
