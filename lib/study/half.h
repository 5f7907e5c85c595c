/* What a study remembers of hosts, of the paths between them, and of each direction of a QP. */
#pragma once

#include "base/prefetch.h"
#include "result/observed.h"
#include "study/psn_track.h"

/* A frame, by its number through all files. Number 0 is no frame. */
struct place {
    int64_t number, time_ns;
};

/* Frames of one kind: how many, and the first with its marks. */
struct event {
    int64_t count;
    struct place first;
    uint8_t tos, pcp, other_tos;
    bool has_vlan;
};

struct burst {
    struct place start;
    int64_t last_number, bytes, length_ns;
};

struct endpoint {
    uint8_t key[16]; /* IPv4 is mapped into IPv6 */
    struct endpoint *next;
    struct host_row row;
    int64_t marked_paths; /* that bring it CE */
    bool has_answered;

    /* The queue that its arrivals would build on a link of half the speed. */
    double queue_bytes, deepest_bytes;
    int64_t last_ns, wire_bytes, burst_bytes, burst_count;
    struct burst burst, largest;
};

enum path_event {
    EVENT_DATA, /* all but CNPs and management */
    EVENT_CE,
    EVENT_NOT_ECT,
    EVENT_LOSSY_CLASS,
    EVENT_DSCP_CHANGED,
    EVENT_CNP,
    EVENT_CNP_CLASS,
    EVENT_VXLAN_DSCP,
    EVENT_VXLAN_ECN,
    EVENT_ICRC_BAD,
    EVENT_COUNT,
};

#define ROCE_V1_FAMILY 1

struct path_key {
    uint8_t source[16], destination[16];
    uint64_t family; /* 4, 6 or ROCE_V1_FAMILY */
};

#define MOST_SAMPLES 6

/* From one host to another. Each is made together with its reverse. */
struct path {
    struct path_key key;
    struct path *next, *reverse;
    struct endpoint *from, *to;
    struct half *halves;
    struct half *unpaired, **unpaired_end; /* that carry requests, oldest first */
    struct event events[EVENT_COUNT];
    int64_t icrc_ok, icrc_explained; /* the second, by another source port */
    int64_t icrc_bad_numbers[MOST_SAMPLES];
    int32_t original_port;
    uint8_t data_tos, data_pcp; /* of its latest data */
    int64_t sent_as_ce;         /* by the tag of our own frames */
    bool is_opaque, is_in_vxlan, has_tags;
    struct crossing *crossing; /* between two captures */
};

struct half_key {
    uint64_t source[2], destination[2]; /* the same bytes as a path's */
    uint32_t family, qpn;
};

/* A frame that is evidence, and the PSN that it is about. */
struct clue {
    struct place place;
    uint32_t psn;
};

enum clue_kind {
    CLUE_FIRST,
    CLUE_GAP,
    CLUE_LATE,
    CLUE_RESEND,
    CLUE_SEQUENCE_NAK, /* these three are of the NAKs that the half carries */
    CLUE_NOT_READY,
    CLUE_FATAL_NAK,
    CLUE_STALL,
    CLUE_COUNT,
};

enum stall_kind {
    STALL_NONE,
    STALL_SLOW_ANSWER,
    STALL_UNFINISHED,
    STALL_RETRIES,
    STALL_PSN_REUSED,
    STALL_NOT_READY,
    STALL_UNANSWERED
};

enum pairing { UNPAIRED, PAIRED_BY_CM, PAIRED_BY_PSN, PAIRED_BY_GUESS };

struct requests {
    struct psn_track track;
    int64_t last_psn, last_number, last_ns;
    int64_t acked, acked_ns; /* the first PSN that is not acknowledged, and when it last moved */

    /* The newest request is a READ. The PSNs that it takes depend on a path MTU not yet known. */
    bool ends_in_read;
    int64_t read_psn, read_bytes; /* the second is UNMEASURED if it was cut off */
    uint32_t least_mtu_bytes;

    struct clue awaited; /* the newest that asks for an answer */
    int64_t awaited_count, awaited_when_acked;
    bool is_asked_again, is_resending, is_inside_message, is_closed;
    enum resend_cause asked_for, cause;
    int64_t asked_psn, late_run, retry_psn, retry_since_ns, retries;
};

struct reaction {
    int64_t block_start_ns, block_bytes, first_cnp_ns;
    double recent_bps;
    int64_t block_frames, blocks_to_watch, blocks_watched;
};

/* The frames to one QP. Its requests and its responses are different sequences. */
struct half {
    struct half_key key;
    uint64_t hash;
    uint64_t habit; /* of its last frame, if more of the same may take the short way; or 0 */
    struct path *path;
    struct half *peer;
    uint32_t number, mtu_bytes;
    uint32_t viewpoint, copied_psn; /* of its first frame; and its newest request that came twice */
    uint16_t source_port, last_ip_id;
    uint8_t tos, pcp; /* of its first frame that is not a CNP */
    uint8_t data_tos; /* of its first frame with a payload */
    bool has_data_tos;
    uint8_t transport;
    bool has_transport, do_ids_vary, is_captured_twice, is_inside_response, is_listed;
    bool carries_reads, has_two_viewpoints;
    bool is_ours; /* a run of this program sent it */
    int64_t last_ns, prompted_ns, copies, responses;
    struct way way;
    struct requests requests;
    struct reaction reaction;
    struct psn_track read_data;
    struct marks_run {
        struct place first;
        int64_t count, length_ns;
    } since_cnp, longest_without_cnp;

    struct half *next, *next_unpaired;
    struct hint {
        uint64_t key; /* a hash of the path, of an early request's PSN, and perhaps of its port */
        struct half *half; /* NULL if several have that key */
    } hints[4];
    size_t hint_count;
    enum pairing pairing;
    enum stall_kind stall;
    int64_t stall_ns, failed_pairings, go_backs;
    struct clue clues[CLUE_COUNT];
    struct passage *passage; /* between two captures */
};

/* What a request changes. */
static inline void half_prefetch(const struct half *half)
{
    prefetch_between(half, &half->way.resent);
    prefetch_between(&half->requests, &half->read_data);
}

static inline bool transport_is_reliable(unsigned transport)
{
    return transport == TRANSPORT_RC || transport == TRANSPORT_XRC;
}

static inline bool transport_is_connected(unsigned transport)
{
    return transport_is_reliable(transport) || transport == TRANSPORT_UC;
}

static inline bool half_is_answered(const struct half *half)
{
    return half->peer && half->peer->responses > 0;
}

/* Where QPs move in step, only the source port tells one's answers from another's. */
static inline bool half_has_sure_peer(const struct half *half)
{
    return half->pairing == PAIRED_BY_CM || (half->pairing == PAIRED_BY_PSN && half->peer &&
                                             half->source_port == half->peer->source_port);
}
