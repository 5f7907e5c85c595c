/* A profile: what to send. docs/profiles.md describes each key. */
#pragma once

#include "spec/expect.h"
#include "spec/source.h"
#include "spec/values.h"

#define MOST_QPS_PER_PORT 65536
#define MOST_STREAMS 8192 /* flows, counted once for each sender */
#define MOST_MESSAGE_SIZES 64
#define MOST_PAUSES 1024
#define MOST_RECORDED_FRAMES 1000000

enum flow_op { OP_WRITE, OP_WRITE_IMMEDIATE, OP_SEND, OP_SEND_IMMEDIATE, OP_READ, OP_CNP, OP_UDP };
enum flow_ip { FLOW_IPV4, FLOW_IPV6 };
enum flow_arrivals { ARRIVALS_CONSTANT, ARRIVALS_POISSON };

/* When something is sent. A 0 means that the key was left out. */
struct timing {
    int64_t start_ns, duration_ns, every_ns, stop_ns, repeat;
};

struct message_size {
    struct origin origin;
    int64_t bytes, weight;
};

struct flow {
    struct origin origin;
    const char *name;
    LIST_OF(const char *) from;
    const char *to;
    int op; /* enum flow_op */
    int64_t qps;
    LIST_OF(struct message_size) message;
    int64_t frame_bytes; /* with the FCS; 0 unless it stands in for `message` */
    int64_t mtu_bytes;
    struct rate rate;
    int arrivals; /* enum flow_arrivals */
    int64_t burst_frames, frame_limit;
    struct timing timing;

    int64_t dscp, tos;
    const char *class_name;
    int ecn; /* the code point */
    int ip;  /* enum flow_ip */
    int64_t vlan, pcp, source_port;
    int transport, congestion_control;

    int64_t recorded_frames;
    struct expectation expect;
};

struct pause_order {
    struct origin origin;
    LIST_OF(const char *) from;
    code_ranges priorities;
    int64_t quanta, interval_ns;
    struct timing timing;
};

struct profile {
    struct origin origin;
    int64_t version;
    const char *name, *description;
    int64_t duration_ns, seed, roce_port;
    LIST_OF(struct flow) flows;
    LIST_OF(struct pause_order) pauses;
    struct document document;
};

extern const struct schema PROFILE_SCHEMA;

/* On failure there is nothing to free. */
bool profile_load(struct profile *profile, struct source source, struct error *error);
void profile_free(struct profile *profile);

struct formatted flow_op_name(enum flow_op op);
