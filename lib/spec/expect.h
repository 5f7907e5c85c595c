/* A flow's `expect:` block: conditions on the figures of its result. */
#pragma once

#include "spec/schema.h"

struct condition {
    const char *text; /* NULL where there is no condition */
    double lowest, highest;
    bool excludes_ends;
};

/* In the order of the schema's fields. */
enum flow_figure {
    FIGURE_SENT,
    FIGURE_RECEIVED,
    FIGURE_LOST,
    FIGURE_LOSS_PERCENT,
    FIGURE_REORDERED,
    FIGURE_DUPLICATES,
    FIGURE_CE,
    FIGURE_CE_PERCENT,
    FIGURE_CNP,
    FIGURE_REMARKED,
    FIGURE_GOODPUT_GBPS,
    FIGURE_PAUSE_FRAMES,
    FIGURE_PAUSED_NS,
    FIGURE_MESSAGES,
    FIGURE_RETRANSMITTED,
    FIGURE_NAKS,
    FIGURE_TIMEOUTS,
    FIGURE_FAILED_QPS,
    FIGURE_COUNT,
};

enum latency_figure {
    LATENCY_MIN,
    LATENCY_MEAN,
    LATENCY_P50,
    LATENCY_P90,
    LATENCY_P99,
    LATENCY_P999,
    LATENCY_MAX,
    LATENCY_FIGURE_COUNT,
};

struct latency_expectation {
    struct origin origin;
    struct condition of[LATENCY_FIGURE_COUNT];
};

struct expectation {
    struct origin origin;
    struct condition of[FIGURE_COUNT];
    struct latency_expectation latency_ns, completion_ns;
};

extern const struct schema EXPECTATION_SCHEMA;

const char *flow_figure_key(enum flow_figure figure);
const char *latency_figure_key(enum latency_figure figure);

bool condition_holds(const struct condition *condition, double value);
