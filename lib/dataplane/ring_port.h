/* The port operations, as rings into one of the embedded fabric's NICs. */
#pragma once

#include "dataplane/host_clock.h"
#include "dataplane/pool.h"
#include "fabric/nic.h"

struct ring_port {
    struct port port;
    struct nic *nic;
    struct pool *pool;
    const struct host_clock *clock;
    struct stamp_field stamp;
    /* A ring that is deep for short frames takes only `least_frames` once it holds `most_bytes`. */
    int64_t least_frames, most_bytes;
    struct ring_load {
        size_t first; /* the frames from this position on are in `bytes` */
        int64_t bytes;
    } loads[PORT_QUEUE_COUNT];
    int64_t unused_slots[PORT_QUEUE_COUNT]; /* of rings that are deeper than this trial needs */
};

extern const struct port_operations RING_PORT_OPERATIONS;
