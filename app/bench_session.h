/* What `verify` and `discover` share: a bench on a rig's ports, from planning them to closing. */
#pragma once

#include "rig.h"

#include "measure/bench.h"

#define DEFAULT_EMBEDDED_PORTS 8

#define PORTS_OPTION(offset)                                                                       \
    {                                                                                              \
        {"ports", offset, &COUNT_VALUE, .lowest = 2, .highest = MOST_PORTS}, "N",                  \
            "how many ports the embedded fabric has (default 8)", 0                                \
    }

struct bench_session {
    struct rig rig;
    struct output output;
    struct bench bench;
    struct trial_watch watch;
    struct trial_runner *runner;
};

/* Opens no device. `policy` may be NULL, and `ports` 0. End the session even on failure. */
bool bench_session_plan(struct bench_session *session, const struct rig_options *options,
                        const struct policy *policy, int64_t ports, struct error *error);
bool bench_session_open(struct bench_session *session, struct error *error);

/* The bench's summary, with the heading filled in. */
struct result *bench_session_result(struct bench_session *session, enum result_kind kind);

/* Adds that result to the output. Returns whether --repeat wants another, on a renewed bench. */
bool bench_session_add(struct bench_session *session);
bool bench_session_renew(struct bench_session *session, struct error *error);

/*
 * Reports. An error that stopped the bench, or `failure`, is told after what was found until then.
 */
enum exit_status bench_session_finish(struct bench_session *session, const struct error *failure);
void bench_session_end(struct bench_session *session);
