/* A policy as one port of the embedded switch applies it, with every value filled in. */
#pragma once

#include "spec/policy.h"

struct treatment {
    uint8_t priority, queue;
    int8_t new_dscp; /* -1 to keep it */
};

struct queue_rules {
    bool is_strict, marks;
    uint8_t stopped_by;     /* a pause on any of these priorities stops the queue */
    uint64_t cost_per_byte; /* in inverse proportion to its weight */
    int64_t kmin_bytes, kmax_bytes, pmax_ppb;
};

struct ingress_rules {
    int64_t xoff_bytes, xon_bytes, buffer_bytes;
};

struct switch_rules {
    bool trusts_pcp;
    uint8_t lossless_priorities;
    struct treatment of_dscp[DSCP_COUNT], of_pcp[PRIORITY_COUNT];
    struct queue_rules queues[EGRESS_QUEUE_COUNT];
    struct ingress_rules ingress[PRIORITY_COUNT];

    int64_t mtu_bytes, cell_bytes, overhead_bytes, queue_limit_bytes;
    int64_t latency_ps, cable_ps;
    int64_t leak_frames, unmarked_frames;
    int64_t sharing_ppb; /* a threshold falls by this part of what the other ports hold */
    bool marks_at_enqueue;

    bool has_watchdog;
    enum watchdog_action watchdog_action;
    int64_t detect_ps, restore_ps, poll_ps;

    bool has_faults;
    struct switch_faults faults;
};

struct switch_rules switch_rules_of(const struct policy *policy, const char *port_name);
