/*
 * A study takes anyone's frames, one at a time, and keeps a fixed amount for each connection. It
 * shares the parser, the ICRC check, the totals and the pause timers with a live run.
 */
#pragma once

#include "analysis/pause_tracker.h"
#include "base/index.h"
#include "study/analyze.h"
#include "study/half.h"
#include "study/sighting.h"
#include "wire/icrc.h"
#include "wire/unwrap.h"

#define MOST_HALVES (1 << 19)
#define MOST_PAUSERS 1024
#define MOST_NEIGHBOURS 1024
#define RECENT_FRAMES (1 << 15)
#define RECENT_CM_REQUESTS 4096

/* A wait for an answer that no working fabric needs. */
#define STALL_NS (200 * NS_PER_MS)

struct recent_frame {
    uint32_t half_number, psn_and_opcode;
    int64_t time_ns;
    uint32_t viewpoint;
    uint16_t ip_id;
    uint8_t nak;
    uint8_t is_ce : 4, is_resent : 4; /* they fill a byte, so that it is stored without a load */
};

struct cm_request {
    const struct path *path;
    uint32_t id, qpn, mtu_bytes;
};

/* One priority of one sender of pause frames. */
struct pause_story {
    struct event frames;
    int64_t episodes, episode_start_ns, longest_ns;
    struct place spell_start, longest_spell_start; /* a spell forgives a late refresh */
    int64_t longest_spell_ns;
    double spell_lapses_ns; /* weighted */
    bool was_released, spell_has_releases;
    struct event toward, undirected; /* data during a pause, to this sender or to nobody known */
    const struct path *toward_path, *undirected_path;
};

struct pauser {
    uint64_t key; /* the MAC address, and the interface above it */
    struct pauser *next, *same_mac;
    const struct vantage *vantage;
    struct mac_address mac;
    int64_t speed_bps, last_ns; /* 0 for an unknown speed */
    bool is_station;            /* data comes from or goes to its address */
    bool is_reached_elsewhere;  /* data goes to it on another interface */
    struct pause_tracker tracker;
    struct pause_story stories[PAUSE_TIMER_COUNT];
};

struct study {
    struct study_settings settings;
    int64_t totals[TOTAL_COUNT];
    int64_t first_ns, last_ns, copies;
    struct event malformed, cut_by_snap, cut_by_mirror, headless, unreadable_answers, unfollowed,
        twice;
    bool has_gaps, ran_out_of_memory;

    /* By priority, as the policy has it, or else as a NIC would by default. */
    uint8_t roce_priorities, busy_priorities, dcbx_priorities;
    bool has_dcbx;
    const struct traffic_class *cnp_class;

    struct arena arena;
    struct index half_index, path_index, endpoint_index, pauser_index, mac_index;
    struct path *paths, **paths_end;
    struct endpoint *endpoints;
    struct pauser *pausers, **pausers_end;
    int64_t paused_until_ns;
    struct {
        struct neighbour_row *items;
        size_t count;
    } neighbours;
    struct place neighbour_places[MOST_NEIGHBOURS];

    struct traffic *traffic;
    struct icrc_checker icrc;
    struct recent_frame recent[RECENT_FRAMES];
    struct cm_request cm_requests[RECENT_CM_REQUESTS];
    struct index hint_index;
};

/* Returns NULL without memory. */
struct study *study_create(const struct study_settings *settings);
void study_free(struct study *study);

/* A sighting is all zeros at first, and is best used again for the next frame. */
void study_observe(struct study *study, const struct played *played, struct sighting *sighting);

/* The same for each in turn, but much faster. */
void study_observe_few(struct study *study, const struct played *played, struct sighting *sightings,
                       size_t count, struct study_listener listener);

/* Fills a result whose `observed.input` is set. Its findings are not yet ranked. */
bool study_conclude(struct study *study, struct result *result);

/* What the study's own files call in each other. */

void *study_allocate(struct study *study, size_t bytes);
int64_t study_speed_bps(const struct study *study, const struct vantage *vantage);
unsigned study_priority(const struct study *study, unsigned tos, unsigned pcp);
bool study_is_lossless(const struct study *study, unsigned tos, unsigned pcp);

static inline struct half_key half_key_of(const struct frame *frame)
{
    const uint8_t *source = frame_ip_source(frame);
    struct half_key key = {.family =
                               frame->kind == FRAME_ROCE_V1 ? ROCE_V1_FAMILY : frame->ip_version,
                           .qpn = frame->qpn};
    if (frame->ip_version == 6) {
        for (size_t i = 0; i < COUNT_OF(key.source); i++) {
            memcpy(&key.source[i], source + i * sizeof(uint64_t), sizeof(uint64_t));
            memcpy(&key.destination[i], source + sizeof(key.source) + i * sizeof(uint64_t),
                   sizeof(uint64_t));
        }
        return key;
    }
    /* In whole words, since a load that spans several smaller stores has to wait for them. */
    uint64_t from = htobe64(UINT64_C(0xffff00000000) | load_be32(source));
    uint64_t to = htobe64(UINT64_C(0xffff00000000) | load_be32(source + 4));
    key.source[1] = from;
    key.destination[1] = to;
    return key;
}

/* IPv4 is mapped into IPv6 in a key. */
struct ip_address address_of_key(const uint8_t key[16]);

struct half *halves_add(struct study *study, const struct half_key *key);

/* NULL past the limit. */
static inline struct half *halves_find(struct study *study, const struct half_key *key)
{
    struct half *half = index_find(&study->half_index, key, sizeof(*key));
    return LIKELY(half) ? half : halves_add(study, key);
}

/* These three are for a request. */
void copies_prefetch_request(struct study *study, uint64_t half_hash, uint32_t psn);
bool copies_has_seen(struct study *study, const struct sighting *sighting);
void copies_remember(struct study *study, const struct sighting *sighting);

/* Returns whether it is a copy. */
bool copies_observe(struct study *study, const struct sighting *sighting);
struct recent_frame *copies_find_request(struct study *study, const struct half *half,
                                         uint32_t psn);

void roce_observe(struct study *study, struct sighting *sighting);

void pairing_observe_management(struct study *study, const struct sighting *sighting);
void pairing_leave_hint(struct study *study, const struct sighting *sighting);
void pairing_list(struct half *half);
void pairing_by_response(struct study *study, const struct sighting *sighting);
void pairing_by_cnp(struct half *half);

/* These two return whether the frame was sent again. */
bool requests_observe(struct study *study, const struct sighting *sighting);
bool responses_observe(struct study *study, const struct sighting *sighting);
void datagrams_observe(const struct sighting *sighting);
bool requests_is_next(const struct half *half, const struct frame *frame);
void requests_observe_next(struct study *study, const struct sighting *sighting);

/* Returns whether data with these marks need only go to `marks_observe_again` from now on. */
bool marks_observe(struct study *study, const struct sighting *sighting);
void marks_observe_again(const struct sighting *sighting);
void marks_observe_dscp(const struct sighting *sighting);
void marks_observe_ce(const struct sighting *sighting);

void reaction_observe_data(struct half *half, const struct sighting *sighting);
void reaction_observe_cnp(struct half *sender, int64_t now_ns);

void bursts_observe(const struct study *study, const struct sighting *sighting);
void bursts_end(struct endpoint *endpoint);

void pausers_observe(struct study *study, const struct sighting *sighting);
void pausers_observe_data(struct study *study, const struct sighting *sighting);
void pausers_end(struct study *study);

bool rows_collect(struct study *study, struct observed *observed);

/* Whether data that was not addressed to it here may still have gone to it. */
static inline bool pauser_has_unknown_data(const struct pauser *pauser)
{
    return !pauser->is_station || pauser->is_reached_elsewhere;
}

/* With the FCS, the preamble and the gap, and however little of it was captured. */
static inline int64_t sighting_wire_bytes(const struct sighting *sighting)
{
    const struct frame *frame = &sighting->frame;
    return wire_bytes(ETHERNET_HEADER_BYTES + frame->icrc_at + ICRC_BYTES - frame->ip_at);
}

static inline int64_t *traffic_bin(struct study *study, const struct sighting *sighting)
{
    return series_at(&study->traffic->series, sighting->place.time_ns - study->first_ns);
}

static inline void event_add(struct event *event, const struct sighting *sighting)
{
    if (UNLIKELY(event->count++ == 0))
        *event = (struct event){1,
                                sighting->place,
                                sighting->frame.tos,
                                sighting->wrapping.pcp,
                                sighting->wrapping.outer_tos,
                                sighting->wrapping.has_vlan};
}

static inline void clue_note(struct half *half, enum clue_kind kind,
                             const struct sighting *sighting)
{
    if (half->clues[kind].place.number == 0)
        half->clues[kind] = (struct clue){sighting->place, sighting->frame.psn};
}

/* The gravest kind stands, and the longest of that kind. */
static inline void half_note_stall(struct half *half, enum stall_kind kind, struct clue clue,
                                   int64_t length_ns)
{
    if (kind < half->stall || (kind == half->stall && length_ns <= half->stall_ns))
        return;
    half->stall = kind;
    half->stall_ns = length_ns;
    half->clues[CLUE_STALL] = clue;
}

static inline void way_add_payload(struct way *way, const struct sighting *sighting)
{
    if (UNLIKELY(sighting->frame.payload_bytes == 0))
        return;
    if (UNLIKELY(way->payload_bytes == 0)) {
        way->first_payload_bytes = sighting->frame.payload_bytes;
        way->first_payload_ns = way->last_payload_ns = sighting->place.time_ns;
    }
    way->payload_bytes += sighting->frame.payload_bytes;
    way->last_payload_ns = max_i64(way->last_payload_ns, sighting->place.time_ns);
}

/* A packet that is not the last of its message is one path MTU long. */
static inline void half_learn_mtu(struct half *half, uint32_t bytes)
{
    if (UNLIKELY(half->mtu_bytes != bytes) && bytes >= LEAST_PATH_MTU &&
        bytes <= LARGEST_PATH_MTU && (bytes & (bytes - 1)) == 0)
        half->mtu_bytes = bytes;
}
