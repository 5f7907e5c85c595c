/* A sweep's result holds the results of its runs, and judges them together. */
#pragma once

#include "result/result.h"

/* Takes in the next of the sweep's points, which has been run and judged. */
bool sweep_take_point(struct result *sweep);

/* All the flows of one run together. Each figure may be NAN or UNMEASURED. */
struct run_figures {
    int64_t message_bytes, messages; /* the first if all flows have the same one size */
    double goodput_gbps, peak_gbps, ceiling_gbps, message_mpps, bus_gbps;
    int64_t lost, resent, timeouts, cnps;
    double ce_percent, paused_percent, fairness;
    int64_t latency_p50_ns, latency_p99_ns, completion_p99_ns, convergence_ns;
};

struct run_figures run_figures_of(const struct result *run);
