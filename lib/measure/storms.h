/* What a switch does when a pause goes on and on, and how to leave its watchdog at rest again. */
#pragma once

#include "measure/bench.h"

enum storm_effect {
    STORM_HELD,      /* to the end */
    STORM_DROPPED,   /* a watchdog dropped the queue, and let the sender go */
    STORM_FORWARDED, /* a watchdog stopped obeying */
    STORM_STUCK,     /* a watchdog dropped the queue, but kept the sender paused */
};

/* For a code that a pause holds on the hop from `from`. */
struct storm_plan {
    size_t from;
    uint8_t code;
    int64_t start_ns, length_ns;
    int64_t tail_ns;    /* for which it watches for the end of dropping */
    int64_t recheck_ns; /* unless 0: this long after the storm, it tries whether a pause holds */
};

struct storm_outcome {
    enum storm_effect effect;
    int64_t lost;                          /* by a sender that was told to obey pause */
    struct estimate detect_ns, restore_ns; /* where the wire shows them */
    bool holds_again;                      /* at the recheck */
};

/* Afterwards it waits until the watchdog has let go. */
struct storm_outcome storm_try(struct bench *bench, struct storm_plan plan);

/* Shortens the bench's longest hold, if that would trip this switch's watchdog. Once is enough. */
void storm_learn_safe_hold(struct bench *bench, uint8_t code);
