/* The role that ends a trial: it stops the senders, and waits until the fabric has drained. */
#pragma once

#include "base/tally.h"
#include "host/placement.h"
#include "port/role.h"
#include "traffic/progress.h"
#include "trial/runner.h"

/* On its own cache lines, since each port's roles write theirs all the time. */
struct port_progress {
    struct send_progress frames, pauses;
    char apart_from_senders[CACHE_LINE_BYTES];
    struct tally received;
    char apart_from_next_port[CACHE_LINE_BYTES];
};

struct heartbeat {
    struct tally rounds;
    char apart_from_next_lcore[CACHE_LINE_BYTES];
};

enum trial_phase { PHASE_SENDING, PHASE_DRAINING, PHASE_OVER };

struct supervisor {
    const struct trial *trial;
    const struct trial_watch *watch;
    struct result *result;
    struct port_progress ports[MOST_PORTS];
    size_t lcore_count;
    struct heartbeat heartbeats[MOST_JOBS];
    int64_t rounds_seen[MOST_JOBS];

    enum trial_phase phase;
    int64_t received, drain_start_ns, last_check_ns, quiet_ns;
    unsigned polls;
};

struct role supervisor_role(struct supervisor *supervisor);
