/*
 * A watchdog's timers. One that polls acts up to a period late, depending on when the storm began,
 * so storms are begun at different moments and the shortest times count.
 */
#pragma once

#include "measure/storms.h"

struct watchdog_trial {
    struct storm_plan storm; /* its tail is the longest restoration that is looked for */
    int most_tries;
    double good_detect_ns, good_restore_ns; /* it stops trying at these; 0 for never */
    bool seeks_earliest;                    /* even after a good time, if the times vary */
};

struct watchdog_timing {
    enum storm_effect effect;
    struct estimate detect_ns, restore_ns;
    double slowest_detect_ns;
};

struct watchdog_timing watchdog_time(struct bench *bench, const struct watchdog_trial *trial);

bool watchdog_polls(const struct watchdog_timing *timing);

/* The storms with which it looks for a watchdog of which nothing is known. */
#define FIRST_STORM_NS (250 * NS_PER_MS)
#define LONGEST_STORM_NS (6400 * NS_PER_MS)

/* For timers of any length. The storms grow from `length_ns` until one trips the watchdog. */
struct watchdog_timing watchdog_explore(struct bench *bench, size_t from, uint8_t code,
                                        int64_t length_ns);
