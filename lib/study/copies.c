/* Remembers recent frames, to tell a mirror's second copy from a frame that was sent again. */
#include "study/study.h"
#include "wire/cm.h"

#include <stdlib.h>

/* Two copies from one viewpoint come this close, and those from both sides of a queue this far. */
#define QUICKER_THAN_TIMEOUT_NS (100 * NS_PER_US)
#define NEAR_NS (500 * NS_PER_US)
#define FAR_NS (20 * NS_PER_MS)

/* Or as far as a pause storm lasts, where there is no doubt that the capture has copies. */
#define FARTHEST_NS (2 * NS_PER_SECOND)

/* CNPs, and ACKs, can be alike in every bit. Two are copies only if they nearly touch. */
#define ALIKE_NS (2 * NS_PER_US)

#define PSN_BITS 24

enum lane { LANE_REQUESTS, LANE_RESPONSES, LANE_CNPS };

/* A half's PSNs take consecutive slots, so its frames do not push each other out. */
static struct recent_frame *slot_of(struct study *study, uint64_t half_hash, enum lane lane,
                                    uint32_t psn)
{
    return &study->recent[((half_hash >> (16 + 16 * lane)) + psn) % RECENT_FRAMES];
}

static enum lane lane_of(const struct frame *frame)
{
    return frame->opcode == OPCODE_CNP ? LANE_CNPS
           : frame->layout.is_response ? LANE_RESPONSES
                                       : LANE_REQUESTS;
}

void copies_prefetch_request(struct study *study, uint64_t half_hash, uint32_t psn)
{
    const struct recent_frame *recent = slot_of(study, half_hash, LANE_REQUESTS, psn);
    __builtin_prefetch(recent, 1);
    __builtin_prefetch(&recent->nak, 1);
}

struct recent_frame *copies_find_request(struct study *study, const struct half *half, uint32_t psn)
{
    struct recent_frame *recent = slot_of(study, half->hash, LANE_REQUESTS, psn);
    bool is_it =
        recent->half_number == half->number && (recent->psn_and_opcode & BTH_24_BITS) == psn;
    return is_it ? recent : NULL;
}

/* Not the source address, which some mirrors overwrite with the time. */
static uint32_t viewpoint_of(const struct sighting *sighting)
{
    const struct wrapping *wrapping = &sighting->wrapping;
    uint32_t address = wrapping->destination_mac ? load_be32(wrapping->destination_mac + 2) : 0;
    uint32_t rest = sighting->hop_limit | (uint32_t)wrapping->has_vlan << 8 |
                    (uint32_t)wrapping->is_in_vxlan << 9 | (uint32_t)wrapping->is_mirrored << 10 |
                    (uint32_t)wrapping->observer << 16;
    return address ^ (rest + sighting->vantage->number * 0x10801U) * 0x85ebca6bU;
}

static bool is_usually_twice(const struct study *study, const struct half *half)
{
    return half->is_captured_twice ||
           (half->copies == 0 && 8 * study->copies > study->totals[TOTAL_FRAMES]);
}

/* Whether the other end has asked for it again since it was seen. */
static bool was_prompted(const struct sighting *sighting, const struct recent_frame *earlier,
                         bool is_usual)
{
    const struct half *half = sighting->half;
    if (opcode_operation(sighting->frame.opcode) == OPCODE_READ_REQUEST && half_is_answered(half) &&
        half->peer->last_ns > earlier->time_ns && !is_usual && !half->do_ids_vary)
        return true;
    /* READ responses that were on their way are seen after the request that repeats them. */
    bool may_have_crossed = sighting->frame.layout.is_response &&
                            opcode_operation(sighting->frame.opcode) != OPCODE_ACKNOWLEDGE &&
                            !is_usual && !half->do_ids_vary;
    return half->prompted_ns + (may_have_crossed ? NEAR_NS : 0) > earlier->time_ns;
}

/* A sender numbers its IPv4 packets afresh when it sends them again, if it numbers them at all. */
static bool is_copy_of(const struct study *study, const struct sighting *sighting,
                       const struct recent_frame *earlier, uint32_t viewpoint)
{
    const struct frame *frame = &sighting->frame;
    const struct half *half = sighting->half;
    const struct requests *requests = &half->requests;
    int64_t apart_ns = llabs(sighting->place.time_ns - earlier->time_ns);
    bool is_usual = is_usually_twice(study, half);
    bool has_no_sequence =
        frame->opcode == OPCODE_CNP || opcode_operation(frame->opcode) == OPCODE_ACKNOWLEDGE;
    bool was_answered = !frame->layout.is_response && half_is_answered(half) &&
                        psn_widen(requests->acked, frame->psn) < requests->acked;
    if (earlier->ip_id != sighting->ip_id)
        return false;
    if (earlier->viewpoint != viewpoint)
        return apart_ns <= (half->do_ids_vary || is_usual ? FARTHEST_NS : FAR_NS);
    if (half->do_ids_vary && (is_usual || has_no_sequence))
        return apart_ns <= FARTHEST_NS;
    if (was_prompted(sighting, earlier, is_usual))
        return false;
    if (half->do_ids_vary)
        return apart_ns <= (was_answered ? FAR_NS : NEAR_NS);
    if (has_no_sequence)
        return study->copies > 0 && apart_ns <= ALIKE_NS;
    if (is_usual || frame->layout.is_response ||
        (was_answered && frame->psn == half->clues[CLUE_FIRST].psn))
        return apart_ns <= NEAR_NS;
    return apart_ns <= QUICKER_THAN_TIMEOUT_NS &&
           (frame->psn == half->clues[CLUE_FIRST].psn ||
            frame->psn == (requests->last_psn & BTH_24_BITS));
}

/* Another QP's frame may have taken the first copy's slot. But copies keep their order too. */
static bool is_copy_of_forgotten(const struct study *study, const struct sighting *sighting,
                                 uint32_t viewpoint)
{
    const struct half *half = sighting->half;
    const struct requests *requests = &half->requests;
    int64_t psn = psn_widen(requests->track.next, sighting->frame.psn);
    bool is_usual = is_usually_twice(study, half);
    if (!requests->track.has_begun || psn >= requests->track.next || psn < requests->track.first ||
        sighting->frame.qpn == CM_QPN ||
        !(is_usual || (viewpoint != half->viewpoint && study->copies > 0)))
        return false;
    if (viewpoint != half->viewpoint)
        return true;
    return !half->has_two_viewpoints && !requests->is_asked_again &&
           (half->copies == 0 || psn > psn_widen(psn, half->copied_psn)) &&
           sighting->place.time_ns - requests->last_ns <= FAR_NS;
}

/* The second copy may be from after the switch has marked or rewritten the frame. */
static void count_copy(struct study *study, const struct sighting *sighting, uint32_t viewpoint,
                       bool was_ce)
{
    struct half *half = sighting->half;
    study->copies++;
    event_add(&study->twice, sighting);
    half->is_captured_twice |= 4 * ++half->copies >= half->way.frames ||
                               sighting->frame.psn == half->clues[CLUE_FIRST].psn;
    half->has_two_viewpoints |= viewpoint != half->viewpoint;
    if (!sighting->frame.layout.is_response && sighting->frame.opcode != OPCODE_CNP)
        half->copied_psn = sighting->frame.psn;
    if (!was_ce && tos_ecn(sighting->frame.tos) == ECN_CE)
        marks_observe_ce(sighting);
    marks_observe_dscp(sighting);
}

static uint32_t psn_and_opcode_of(const struct frame *frame)
{
    return frame->psn | (uint32_t)frame->opcode << PSN_BITS;
}

static bool holds(const struct recent_frame *recent, const struct sighting *sighting)
{
    return recent->psn_and_opcode == psn_and_opcode_of(&sighting->frame) &&
           recent->half_number == sighting->half->number;
}

static void remember(struct recent_frame *recent, const struct sighting *sighting)
{
    const struct frame *frame = &sighting->frame;
    struct half *half = sighting->half;
    *recent = (struct recent_frame){.half_number = half->number,
                                    .psn_and_opcode = psn_and_opcode_of(frame),
                                    .time_ns = sighting->place.time_ns,
                                    .viewpoint = viewpoint_of(sighting),
                                    .ip_id = sighting->ip_id,
                                    .nak = (uint8_t)sighting->nak,
                                    .is_ce = tos_ecn(frame->tos) == ECN_CE};
    half->do_ids_vary |= sighting->ip_id != half->last_ip_id;
    half->last_ip_id = sighting->ip_id;
}

bool copies_has_seen(struct study *study, const struct sighting *sighting)
{
    return holds(slot_of(study, sighting->half->hash, LANE_REQUESTS, sighting->frame.psn),
                 sighting);
}

void copies_remember(struct study *study, const struct sighting *sighting)
{
    remember(slot_of(study, sighting->half->hash, LANE_REQUESTS, sighting->frame.psn), sighting);
}

bool copies_observe(struct study *study, const struct sighting *sighting)
{
    const struct frame *frame = &sighting->frame;
    struct half *half = sighting->half;
    enum lane lane = lane_of(frame);
    struct recent_frame *recent = slot_of(study, half->hash, lane, frame->psn);
    uint32_t viewpoint = viewpoint_of(sighting);
    bool is_repeat = holds(recent, sighting);
    if (UNLIKELY(is_repeat) && recent->nak == sighting->nak &&
        is_copy_of(study, sighting, recent, viewpoint)) {
        count_copy(study, sighting, viewpoint, recent->is_ce);
        recent->is_ce |= tos_ecn(frame->tos) == ECN_CE;
        return true;
    }
    if (UNLIKELY(study->copies > 0) && !is_repeat && lane == LANE_REQUESTS &&
        is_copy_of_forgotten(study, sighting, viewpoint)) {
        count_copy(study, sighting, viewpoint, viewpoint == half->viewpoint);
        return true;
    }
    half->viewpoint = half->way.frames ? half->viewpoint : viewpoint;
    remember(recent, sighting);
    return false;
}
