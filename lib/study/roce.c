/* The steps that a study takes for each RoCE frame. */
#include "analysis/totals.h"
#include "study/study.h"
#include "wire/cm.h"
#include "wire/tag.h"

static void observe_icrc(struct study *study, const struct sighting *sighting)
{
    struct path *path = sighting->half->path;
    if (LIKELY(sighting->icrc != ICRC_BAD)) {
        path->icrc_ok += sighting->icrc == ICRC_OK;
        return;
    }
    struct event *bad = &path->events[EVENT_ICRC_BAD];
    if (bad->count < MOST_SAMPLES)
        path->icrc_bad_numbers[bad->count] = sighting->place.number;
    event_add(bad, sighting);
    int32_t port = sighting->frame.kind == FRAME_ROCE_V2
                       ? icrc_original_port(&study->icrc, &sighting->frame)
                       : -1;
    if (port >= 0 && path->icrc_explained++ == 0)
        path->original_port = port;
}

/* Wireshark tries the lower UDP port first, which may be another protocol's. */
static void observe_first(const struct study *study, const struct sighting *sighting)
{
    struct half *half = sighting->half;
    clue_note(half, CLUE_FIRST, sighting);
    half->last_ip_id = sighting->ip_id;
    half->last_ns = half->prompted_ns = INT64_MIN / 2;
    half->path->is_in_vxlan |= sighting->wrapping.is_in_vxlan;
    half->path->is_opaque |= sighting->wrapping.is_opaque ||
                             study->settings.roce_port != UDP_PORT_ROCE ||
                             (sighting->source_port && sighting->source_port < UDP_PORT_ROCE);
}

static void observe_transport(struct study *study, struct sighting *sighting)
{
    const struct frame *frame = &sighting->frame;
    struct half *half = sighting->half;
    if (UNLIKELY(!half->has_transport)) {
        half->has_transport = true;
        half->transport = (uint8_t)opcode_transport(frame->opcode);
        half->tos = frame->tos;
        half->pcp = sighting->wrapping.pcp;
        half->is_ours = frame_has_our_tag(frame);
        half->clues[CLUE_FIRST] = (struct clue){sighting->place, frame->psn};
    }
    if (UNLIKELY(!frame->layout.known || !transport_is_connected(opcode_transport(frame->opcode))))
        datagrams_observe(sighting);
    else if (frame->layout.is_response)
        sighting->is_repeat = responses_observe(study, sighting);
    else
        sighting->is_repeat = requests_observe(study, sighting);
    half->source_port = sighting->source_port;
    if (frame->payload_bytes > 0) {
        reaction_observe_data(half, sighting);
        bursts_observe(study, sighting);
    }
}

static void observe_cnp(const struct sighting *sighting)
{
    struct half *half = sighting->half;
    half->way.cnps++;
    if (!half->peer)
        pairing_by_cnp(half);
    if (half->peer)
        reaction_observe_cnp(half->peer, sighting->place.time_ns);
}

static void count_traffic(struct study *study, const struct sighting *sighting, int64_t new_bytes)
{
    const struct frame *frame = &sighting->frame;
    int64_t *bin = traffic_bin(study, sighting);
    bin[TRAFFIC_FRAMES]++;
    bin[TRAFFIC_PAYLOAD_BYTES] += new_bytes;
    bin[TRAFFIC_NAKS] += sighting->nak != NAK_NONE && sighting->nak != NAK_NOT_READY;
    if (UNLIKELY(frame->kind == FRAME_ROCE_V1))
        return;
    bin[TRAFFIC_CE] += tos_ecn(frame->tos) == ECN_CE;
    bin[TRAFFIC_CNP] += frame->opcode == OPCODE_CNP;
    study->traffic->frames_by_dscp[tos_dscp(frame->tos)]++;
}

/* What must stay as it was from one of a half's frames to the next. It is never 0. */
static uint64_t habit_of(const struct sighting *sighting)
{
    return (uint64_t)sighting->source_port << 32 | (uint32_t)sighting->wrapping.pcp << 24 |
           (uint32_t)opcode_transport(sighting->frame.opcode) << 16 |
           (uint32_t)(sighting->frame.tos | ECN_CE);
}

static bool is_plain_request(const struct sighting *sighting)
{
    return sighting->is_plain_data && sighting->icrc != ICRC_BAD &&
           tos_ecn(sighting->frame.tos) != ECN_NOT_ECT;
}

static NEVER_INLINE void observe_any_roce(struct study *study, struct sighting *sighting)
{
    const struct frame *frame = &sighting->frame;
    struct half *half = sighting->half;
    if (UNLIKELY(frame->layout.aeth_at >= 0) && !frame_aeth(frame))
        event_add(&study->unreadable_answers, sighting);
    if (UNLIKELY(!half)) {
        event_add(&study->unfollowed, sighting);
        count_traffic(study, sighting, frame->payload_bytes);
        return;
    }
    if (UNLIKELY(half->way.frames == 0))
        observe_first(study, sighting);
    observe_icrc(study, sighting);
    if (UNLIKELY(sighting->is_copy = copies_observe(study, sighting)))
        return;
    half->way.frames++;
    if (UNLIKELY(frame->qpn == CM_QPN)) {
        pairing_observe_management(study, sighting);
        count_traffic(study, sighting, 0);
        return;
    }
    int64_t bytes_before = half->way.payload_bytes;
    if (UNLIKELY(frame->opcode == OPCODE_CNP))
        observe_cnp(sighting);
    else
        observe_transport(study, sighting);
    sighting->new_bytes = half->way.payload_bytes - bytes_before;
    count_traffic(study, sighting, sighting->new_bytes);
    bool has_plain_marks = marks_observe(study, sighting);
    half->last_ns = sighting->place.time_ns;
    half->habit = has_plain_marks && is_plain_request(sighting) ? habit_of(sighting) : 0;
    if (UNLIKELY(study->pausers))
        pausers_observe_data(study, sighting);
}

/* What `count_traffic` and `totals_count_roce` come to for such a frame. Change them together. */
static void count_plain_data(struct study *study, struct sighting *sighting)
{
    int64_t *bin = traffic_bin(study, sighting);
    unsigned tos = sighting->frame.tos;
    bin[TRAFFIC_FRAMES]++;
    bin[TRAFFIC_PAYLOAD_BYTES] += sighting->new_bytes = sighting->frame.payload_bytes;
    study->traffic->frames_by_dscp[tos_dscp(tos)]++;
    study->totals[TOTAL_FRAMES]++;
    study->totals[TOTAL_ROCE]++;
    study->totals[TOTAL_ICRC_OK + sighting->icrc]++;
    if (tos_ecn(tos) == ECN_CE) {
        bin[TRAFFIC_CE]++;
        study->totals[TOTAL_CE]++;
    }
}

/* The same steps, without those that would change nothing. Most frames of any capture are such. */
static void observe_more_of_the_same(struct study *study, struct sighting *sighting)
{
    struct half *half = sighting->half;
    half->path->icrc_ok += sighting->icrc == ICRC_OK;
    copies_remember(study, sighting);
    half->way.frames++;
    requests_observe_next(study, sighting);
    reaction_observe_data(half, sighting);
    bursts_observe(study, sighting);
    count_plain_data(study, sighting);
    marks_observe_again(sighting);
    half->last_ns = sighting->place.time_ns;
    if (UNLIKELY(study->pausers))
        pausers_observe_data(study, sighting);
}

INLINES_ALL void roce_observe(struct study *study, struct sighting *sighting)
{
    const struct frame *frame = &sighting->frame;
    sighting->icrc = icrc_check(&study->icrc, frame);
    if (sighting->icrc == ICRC_UNCHECKED)
        event_add(frame->was_cut ? &study->cut_by_mirror : &study->cut_by_snap, sighting);
    if (UNLIKELY(!sighting->half ||
                 memcmp(&sighting->half->key, &sighting->key, sizeof(sighting->key)) != 0))
        sighting->half = halves_find(study, &sighting->key);
    const struct half *half = sighting->half;
    if (LIKELY(half && half->habit == habit_of(sighting) && is_plain_request(sighting) &&
               requests_is_next(half, frame) && !copies_has_seen(study, sighting))) {
        observe_more_of_the_same(study, sighting);
        return;
    }
    observe_any_roce(study, sighting);
    totals_count_roce(study->totals, frame, sighting->icrc, 1);
}
