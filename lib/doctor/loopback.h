/* Measures the tester itself, on the first two ports of a testbed, which are cabled together. */
#pragma once

#include "doctor/survey.h"
#include "trial/runner.h"

#define LOOPBACK_MOST_SIZES 4

struct loopback_rate {
    int64_t frame_bytes; /* with the FCS */
    int64_t sent, received;
    double mpps, wire_gbps; /* as received; NAN without two arrivals */
};

/* A number that could not be measured is UNMEASURED. */
struct loopback {
    const struct survey *survey;
    const struct testbed_port *from, *to;
    int64_t speed_bps, lcores;
    struct {
        struct loopback_rate items[LOOPBACK_MOST_SIZES];
        size_t count;
    } rates;
    int64_t least_latency_ns, median_latency_ns, p99_latency_ns, latency_error_ns;
    const char *time_source; /* a literal, or NULL */
    unsigned pause_priority;
    int64_t pauses_sent, pauses_seen;
    bool was_interrupted;

    /* The two ports, under the names that the steps use. Open this one. */
    struct testbed testbed;
    struct testbed_port ports[2];
};

/*
 * Also makes a trial that is never run, but has all that the ports must be opened for. Free that
 * even on failure.
 */
bool loopback_plan(struct loopback *loopback, const struct survey *survey, struct trial *envelope,
                   struct error *error);

bool loopback_measure(struct loopback *loopback, struct trial_runner *runner,
                      const struct trial_watch *watch, struct error *error);

void loopback_judge(const struct loopback *loopback, struct judgement *judgement);

/* Whether pause frames that software builds reach the peer. */
enum answer loopback_sends_pause(const struct loopback *loopback);
