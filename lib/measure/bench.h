/*
 * A bench is the tester's ports, seen as an instrument. Measurements run experiments on it, one at
 * a time, and it keeps what they have learnt of the switch. A "code" is a DSCP, or a PCP where
 * that is trusted. A port's "hop" is the path from it to the next port.
 *
 * Once the tester itself may have spoilt an experiment, the bench is in doubt: further experiments
 * do nothing and show nothing until the doubt is cleared. So a measurement need not test each step,
 * but its caller must ask bench_is_sound() before it believes the outcome.
 */
#pragma once

#include "measure/estimate.h"
#include "spec/policy.h"
#include "trial/runner.h"

#define BENCH_MOST_LOADS 1024
#define BENCH_MOST_STORMS 4

/* With the FCS. RoCE frames are 2 bytes more than a multiple of 4. */
#define SMALL_FRAME_BYTES 126
#define MIDDLING_FRAME_BYTES 1086
#define LARGE_FRAME_BYTES 4158

struct bench_settings {
    const struct testbed *testbed; /* NULL for the embedded fabric */
    size_t embedded_ports;
    const struct policy *policy; /* NULL for an unknown switch */
    bool may_set_qos, is_virtual;
    int64_t seed;
};

/* What becomes of the pause frames that a port sends. */
enum hold_state {
    HOLD_UNTRIED,
    HOLD_FORBIDDEN, /* the testbed is not isolated */
    HOLD_UNPROVED,  /* they hold nothing, and may never have left the NIC */
    HOLD_IGNORED,   /* they hold nothing, and there is proof that they leave */
    HOLD_WORKS,
};

struct hop {
    int64_t latency_ns; /* the least, of a small frame on an idle switch */
    /* What the NIC can send, alone and while all do. Infinite unless it falls short of its link. */
    double most_alone_bps, most_together_bps;
    enum hold_state hold_state;
    uint64_t tried_codes, held_codes;   /* by a pause on the code's own priority */
    int64_t xoff_bytes[PRIORITY_COUNT]; /* 0 until it is known */
};

struct experiment {
    struct trial trial;
    struct result result;
    bool has_result;
    int64_t end_ns;          /* of what has been scheduled so far */
    int64_t allowed_late_ns; /* TIME_NEVER where timing does not matter */
    int64_t bin_ns;          /* of its time series; 0 if it needs none */
    bool keeps_order;        /* all of a port's loads share one transmit ring */
    bool ignores_doubts;     /* since it is about the tester itself */
};

struct bench {
    struct bench_settings settings;
    struct trial envelope; /* the most that any experiment asks, for which the ports are opened */
    struct trial_runner *runner;
    struct trial_watch watch;
    void (*on_experiment)(void *context);
    void *context;

    /* How frames are marked, and what the NICs make of the marks. */
    bool may_pause, uses_pcp;
    uint8_t ip_version, plain_code;
    uint64_t lossless_codes; /* as far as is known or expected */
    uint8_t
        priority_of_code[DSCP_COUNT]; /* in the switch. A NIC that trusts PCP takes it as it is */
    struct nic_qos qos;

    struct experiment now;

    struct result summary; /* of all experiments so far */
    char doubt[320];
    bool is_stopped, has_error; /* it stops for good on an error or an interruption */
    struct error error;

    /* What has been learnt. */
    bool knows_paths, knows_cells, knows_safe_hold, is_spoilt;
    struct hop hops[MOST_PORTS];
    int64_t largest_frame_bytes;
    int64_t slack_ns;                      /* ample time for a frame to cross an idle switch */
    int64_t most_slack_ns, excess_late_ns; /* to which it may grow; and the lateness now in doubt */
    int64_t spread_ns;                  /* between the least and the most latency of an idle hop */
    int64_t lead_ns;                    /* from a pause's start until it surely holds */
    int64_t leak_frames, probe_frames;  /* that may leak past a pause, and that surely do not */
    int64_t cell_frame_bytes;           /* fills its last cell; 0 if none is known */
    struct estimate cell_frame_taken;   /* the bytes of buffer that such a frame takes */
    int64_t longest_hold_ns, settle_ns; /* that trips no watchdog, and after which one lets go */
};

/* Plans the ports without opening any. Free the bench even on failure. */
bool bench_init(struct bench *bench, const struct bench_settings *settings, struct error *error);

/* Takes up a runner that was opened for the envelope. It stays the caller's. */
bool bench_attach(struct bench *bench, struct trial_runner *runner, struct error *error);
void bench_free(struct bench *bench);

/* Turns PFC on for all priorities but one that is spare, so that a stray pause is seen. */
void bench_listen_widely(struct bench *bench, uint8_t lossless_priorities, uint8_t used_priorities);

void bench_doubt(struct bench *bench, const char *format, ...) PRINTF_LIKE(2, 3);
void bench_clear_doubt(struct bench *bench);

/* If the doubt is a late tester, and more slack would allow for it: grants that, and clears it. */
bool bench_allow_for_lateness(struct bench *bench);

static inline bool bench_is_sound(const struct bench *bench)
{
    return !bench->doubt[0];
}

static inline size_t bench_port_count(const struct bench *bench)
{
    return bench->envelope.ports.count;
}

static inline const struct trial_port *bench_port(const struct bench *bench, size_t port)
{
    return &bench->envelope.ports.items[port];
}

static inline const char *bench_name(const struct bench *bench, size_t port)
{
    return bench_port(bench, port)->name;
}

static inline double bench_bps(const struct bench *bench, size_t port)
{
    return (double)bench_port(bench, port)->speed_bps;
}

static inline size_t bench_next(const struct bench *bench, size_t port)
{
    return port + 1 < bench_port_count(bench) ? port + 1 : 0;
}

static inline size_t bench_previous(const struct bench *bench, size_t port)
{
    return (port ? port : bench_port_count(bench)) - 1;
}

static inline double bench_hop_bps(const struct bench *bench, size_t from)
{
    return fmin(bench_bps(bench, from), bench_bps(bench, bench_next(bench, from)));
}

static inline uint64_t bench_all_codes(const struct bench *bench)
{
    return bench->uses_pcp ? UINT8_MAX : UINT64_MAX;
}

static inline unsigned bench_priority(const struct bench *bench, unsigned code)
{
    return bench->priority_of_code[code];
}

static inline void bench_set_priority(struct bench *bench, unsigned code, unsigned priority)
{
    bench->priority_of_code[code] = (uint8_t)priority;
    if (!bench->uses_pcp)
        bench->qos.priority_of_dscp[code] = (uint8_t)priority;
}

/* Whether the port's NIC is known to stop the code when the switch pauses it. */
static inline bool bench_obeys(const struct bench *bench, size_t port, unsigned code)
{
    return bench_port(bench, port)->obeys_pause &&
           (!bench->uses_pcp || bench_priority(bench, code) == code);
}

static inline uint64_t bit_of(uint64_t place)
{
    return UINT64_C(1) << place;
}

/* Of a mask that is not empty. */
static inline uint8_t lowest_bit(uint64_t mask)
{
    return (uint8_t)__builtin_ctzll(mask);
}

static inline uint64_t first_bits(uint64_t mask, int count)
{
    uint64_t rest = mask;
    for (int i = 0; i < count; i++)
        rest &= rest - 1;
    return mask & ~rest;
}

/* The codes that the policy gives to a class. */
uint64_t policy_codes_of(const struct policy *policy, const struct traffic_class *class);

/* Whether a switch's port can be oversubscribed: by two senders, or by a faster one. */
bool bench_can_funnel(const struct bench *bench);
