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

    /* These are 0 until the port is open. */
    int64_t speed_bps, cable_mm;
    int64_t mtu_bytes; /* the longest IP packet that it was opened for */
    /* What one of its generators, and the whole port, is trusted with. 0 for any rate. */
    int64_t stream_frames_per_s, port_frames_per_s;
    bool can_set_qos; /* anew for each trial */
    bool obeys_pause, stamps_on_arrival;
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

/* One flow from one sender. */
struct stream {
    char name[NAME_BYTES], class_name[NAME_BYTES];
    size_t index; /* its place in the trial */
    size_t flow;  /* its flow's place in the profile. Single QPs of one flow share a generator */
    enum path_state path_state;
    size_t from, to;
    enum flow_op op;

    /* Its QPs are numbered from `first_qpn`, at both ends. No other stream has those numbers. */
    uint32_t qps, first_qpn, first_psn;
    uint16_t first_source_port;

    size_t first_size, size_count; /* its part of the trial's sizes */
    uint32_t mtu_bytes;

    struct rate rate;
    enum flow_arrivals arrivals;
    int64_t burst_frames, frame_limit; /* 0 for none */
    struct timing timing;
    bool never_rushes; /* time that a late lcore lost stays lost */

    uint8_t ip_version, tos, pcp, priority;
    bool has_vlan;
    uint16_t vlan_id;
    size_t recorded_frames;
};

/* Pause frames from one port. */
struct storm {
    size_t from;
    uint16_t timers, quanta;
    bool has_empty_vector; /* the times are filled in, but no priority is enabled */
    int64_t interval_ns;   /* 0 for four frames in each pause's length */
    struct timing timing;
};

struct trial {
    int64_t duration_ns, seed;
    uint32_t run_id; /* 24 bits that tell this trial's frames from any other's */
    uint16_t roce_port;
    enum icrc_checking icrc_checking;
    int64_t series_bin_ns;
    uint32_t series_bin_limit;

    /* It sends nothing, not even ARP, and takes others' IP packets of up to this size. */
    bool listens;
    uint32_t heard_mtu_bytes;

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

static inline const struct ip_address *trial_port_address(const struct trial_port *port,
                                                          unsigned version)
{
    return version == 6 ? &port->ipv6 : &port->ipv4;
}

static inline bool streams_share_path(const struct stream *a, const struct stream *b)
{
    return a->from == b->from && a->to == b->to && a->ip_version == b->ip_version &&
           a->vlan_id == b->vlan_id;
}

static inline uint32_t stream_first_psn(const struct stream *stream, uint32_t qp)
{
    return stream->op == OP_CNP ? 0 : (stream->first_psn + qp * 0x9e3779U) & BTH_24_BITS;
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
