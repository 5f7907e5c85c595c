/*
 * A trial says what to send and when to read counters. It is plain data: its records hold no
 * pointers, and refer to each other by position. Running one gives a result.
 */
#pragma once

#include "result/result.h"
#include "spec/profile.h"
#include "wire/build.h"
#include "wire/qos.h"

enum icrc_checking { ICRC_CHECK_ALL, ICRC_CHECK_SAMPLE, ICRC_CHECK_OFF };

struct gateway {
    struct ip_address address; /* of version 0 if the testbed gives none */
    struct mac_address mac;
    bool has_mac;
};

struct trial_port {
    char name[NAME_BYTES];
    struct mac_address mac;
    bool has_mac;
    struct ip_address ipv4, ipv6;
    struct gateway gateways[2]; /* for IPv4, and for IPv6 */
    uint16_t vlan_id;           /* 0 for none */
    struct nic_qos qos;
    int rank; /* of the process that opens it; 0 on one host */

    /* These are 0 until the port is open. */
    int64_t speed_bps, cable_mm;
    int64_t mtu_bytes; /* the longest IP packet that it was opened for */
    /* What one of its generators, and the whole port, is trusted with. 0 for any rate. */
    int64_t stream_frames_per_s, port_frames_per_s;
    bool can_set_qos; /* anew for each trial */
    bool obeys_pause, stamps_on_arrival, has_far_end;
};

struct weighted_size {
    int64_t bytes, weight;
};

/* What the probes before the load found. */
enum path_state {
    PATH_UNPROBED,
    PATH_OPEN,
    PATH_TOO_NARROW,
    PATH_ASTRAY,
    PATH_RECEIVER_DEAF,
    PATH_DEAD
};

/*
 * A collective's stream sends in rounds, of one message on each QP. It may begin round n, counted
 * from 0, once n + 1 - `lead` rounds of each awaited stream have arrived.
 */
struct round_rule {
    size_t first_awaited, awaited_count;
    uint32_t lead, per_iteration;
};

struct length_range {
    uint32_t shortest, longest;
    uint32_t longest_ip_bytes;
};

/* What one loop of a tape has of a stream. It stands in for the stream's sizes. */
struct recorded_part {
    int64_t frames, wire_bytes, payload_bytes;
    struct length_range lengths;
    const char *op_name; /* a literal */
    bool has_twins;      /* frames that are alike in every bit */
};

/* One flow from one sender. It goes the way of its data: for READs with responses, to the
 * requester. */
struct stream {
    char name[NAME_BYTES], class_name[NAME_BYTES];
    size_t index; /* its place in the trial */
    size_t flow;  /* its flow's place in the profile. Single QPs of one flow share a generator */
    enum path_state path_state;
    size_t from, to;
    enum flow_op op;

    /* Its QPs are numbered from `first_qpn`, at both ends. No other stream has those numbers. */
    uint32_t qps, first_qpn, first_psn;
    bool has_one_psn; /* all its QPs start at the first */
    uint16_t first_source_port;

    size_t first_size, size_count; /* its part of the trial's sizes */
    bool has_distribution; /* a size's weight is then spread from the size before it up to it */
    uint32_t mtu_bytes;

    struct rate rate;
    enum flow_arrivals arrivals;
    bool paces_messages;
    int64_t burst_frames, frame_limit, message_limit; /* 0 for none */
    struct timing timing;
    bool never_rushes; /* time that a late lcore lost stays lost */

    uint8_t ip_version, tos, pcp, priority;
    bool has_vlan;
    uint16_t vlan_id;
    size_t recorded_frames;
    struct recorded_part recorded; /* only if the trial has a tape */

    bool follows_qps; /* nothing below applies without it */
    bool is_reliable, has_dcqcn;
    struct rc_settings rc;
    struct dcqcn_settings dcqcn;
    struct misbehaviour misbehave;
    struct collective_part collective;
    struct round_rule rounds;

    /* With a remote QP, `from` and `to` are both the tester's port. */
    char remote_name[NAME_BYTES];
    struct remote_qp remote;
    bool has_remote_mac;
};

/* Pause frames from one port. */
struct storm {
    size_t from;
    uint16_t timers, quanta;
    bool has_empty_vector; /* the times are filled in, but no priority is enabled */
    int64_t interval_ns;   /* 0 for four frames in each pause's length */
    struct timing timing;
};

struct tape;

struct trial {
    int64_t duration_ns, seed;
    bool ends_when_done; /* with its senders, if that is sooner */
    uint32_t run_id;     /* 24 bits that tell this trial's frames from any other's */
    uint16_t roce_port;
    enum icrc_checking icrc_checking;
    int64_t series_bin_ns;
    uint32_t series_bin_limit;
    int own_rank; /* each process runs its own ports' share */

    /* It sends nothing, not even ARP, and takes others' IP packets of up to this size. */
    bool listens;
    uint32_t heard_mtu_bytes;

    /*
     * The caller's, in a replay. It has all frames, and the streams and storms only describe them.
     */
    const struct tape *tape;

    LIST_OF(struct trial_port) ports;
    LIST_OF(struct stream) streams;
    LIST_OF(struct weighted_size) sizes;
    LIST_OF(struct storm) storms;
    LIST_OF(int64_t) counter_times_ns; /* besides the readings before and after */
};

void trial_free(struct trial *trial);

/*
 * Gives the streams their QP numbers, first PSNs and source ports, from the seed. `salt` changes
 * only what tells one trial's frames from another's, so that stragglers are seen to be foreign.
 */
void trial_number_streams(struct trial *trial, uint64_t salt);

/* Makes an empty result with a row for each port, stream and storm. Free it even on failure. */
bool trial_prepare_result(const struct trial *trial, struct result *result);

struct frame_path stream_path(const struct trial *trial, const struct stream *stream);

/* The way back, with the VLAN that the other port is in. */
void stream_reverse(const struct trial *trial, struct stream *stream);

/* Of the frames that go against the data: ACKs, NAKs and READ requests; and CNPs. */
struct frame_path stream_reply_path(const struct trial *trial, const struct stream *stream);
struct frame_path stream_cnp_path(const struct trial *trial, const struct stream *stream);

static inline bool trial_owns_port(const struct trial *trial, size_t index)
{
    return trial->ports.items[index].rank == trial->own_rank;
}

/* As a mask. */
static inline uint64_t trial_own_ports(const struct trial *trial)
{
    uint64_t ports = 0;
    for (size_t i = 0; i < trial->ports.count; i++)
        ports |= (uint64_t)trial_owns_port(trial, i) << i;
    return ports;
}

static inline bool stream_is_remote(const struct stream *stream)
{
    return stream->remote.address.version != 0;
}

static inline bool stream_is_pulled(const struct stream *stream)
{
    return stream->op == OP_READ && stream->is_reliable;
}

static inline bool stream_has_replies(const struct stream *stream)
{
    return stream->is_reliable || stream->has_dcqcn;
}

/* Whether its data leaves from, and arrives at, a port of the tester. */
static inline bool stream_is_sent_by_tester(const struct stream *stream)
{
    return !stream_is_remote(stream) || !stream_is_pulled(stream);
}

static inline bool stream_is_received_by_tester(const struct stream *stream)
{
    return !stream_is_remote(stream) || stream_is_pulled(stream);
}

/* Whether the port is the one that sends its ACKs and NAKs; and its CNPs. */
static inline bool stream_is_acked_at(const struct stream *stream, size_t port)
{
    return stream->is_reliable && !stream_is_remote(stream) &&
           port == (stream_is_pulled(stream) ? stream->from : stream->to);
}

static inline bool stream_is_notified_from(const struct stream *stream, size_t port)
{
    return stream->has_dcqcn && stream_is_received_by_tester(stream) && port == stream->to;
}

/* The port that posts its messages. */
static inline size_t stream_requester(const struct stream *stream)
{
    return stream_is_pulled(stream) ? stream->to : stream->from;
}

/* What a QP's frames have in their BTH. */
static inline uint32_t stream_far_qpn(const struct stream *stream, uint32_t qp)
{
    return stream_is_remote(stream) ? (uint32_t)stream->remote.qpn : stream->first_qpn + qp;
}

static inline unsigned trial_port_priority(const struct trial_port *port,
                                           const struct frame_path *path)
{
    return nic_qos_priority(&port->qos, path->tos, path->pcp);
}

static inline const struct ip_address *trial_port_address(const struct trial_port *port,
                                                          unsigned version)
{
    return version == 6 ? &port->ipv6 : &port->ipv4;
}

static inline bool streams_share_path(const struct stream *a, const struct stream *b)
{
    return a->from == b->from && a->to == b->to && a->ip_version == b->ip_version &&
           a->vlan_id == b->vlan_id && stream_is_remote(a) == stream_is_remote(b);
}

static inline uint32_t stream_first_psn(const struct stream *stream, uint32_t qp)
{
    uint32_t step = stream->has_one_psn ? 0 : 0x9e3779U;
    return stream->op == OP_CNP ? 0 : (stream->first_psn + qp * step) & BTH_24_BITS;
}

/* RoCEv2 takes its source ports from 49152 up, so there are 16,384 before they repeat. */
static inline uint16_t stream_source_port(const struct stream *stream, uint32_t qp)
{
    return (uint16_t)(0xc000 | (stream->first_source_port + qp));
}

/* A span of time in which a stream or storm sends. */
struct window {
    int64_t start_ns, end_ns;
};

/* The first window that ends after `time_ns`. Its start is TIME_NEVER if there is none. */
struct window timing_window(const struct timing *timing, int64_t trial_ns, int64_t time_ns);
