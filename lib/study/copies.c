/* Remembers recent frames, to tell a mirror's second copy from a frame that was sent again. */
#include "study/study.h"

#include <stdlib.h>

/* Two copies from one viewpoint come this close, and those from both sides of a queue this far. */
#define NEAR_NS (500 * NS_PER_US)
#define FAR_NS (20 * NS_PER_MS)

/* CNPs, and ACKs, can be alike in every bit. Two are copies only if they nearly touch. */
#define ALIKE_NS (2 * NS_PER_US)

#define PSN_BITS 24

enum lane { LANE_REQUESTS, LANE_RESPONSES, LANE_CNPS, LANE_COUNT };

/* A half's PSNs take consecutive slots, so its frames do not push each other out. */
static struct recent_frame *slot_of(struct study *study, const struct half *half, enum lane lane,
                                    uint32_t psn)
{
    uint32_t start = (half->number * LANE_COUNT + lane) * 0x9e3779b9U >> 16;
    return &study->recent[(start + psn) % RECENT_FRAMES];
}

struct recent_frame *copies_find_request(struct study *study, const struct half *half, uint32_t psn)
{
    struct recent_frame *recent = slot_of(study, half, LANE_REQUESTS, psn);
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

/* Whether the other end has asked for it again since it was seen. */
static bool was_prompted(const struct sighting *sighting, const struct recent_frame *earlier)
{
    const struct half *half = sighting->half;
    if (opcode_operation(sighting->frame.opcode) == OPCODE_READ_REQUEST && half_is_answered(half) &&
        half->peer->last_ns > earlier->time_ns && !half->is_captured_twice)
        return true;
    return half->prompted_ns > earlier->time_ns;
}

/* A sender numbers its IPv4 packets afresh when it sends them again, if it numbers them at all. */
static bool is_copy_of(const struct study *study, const struct sighting *sighting,
                       const struct recent_frame *earlier, uint32_t viewpoint)
{
    const struct frame *frame = &sighting->frame;
    const struct half *half = sighting->half;
    int64_t apart_ns = llabs(sighting->place.time_ns - earlier->time_ns);
    if (earlier->ip_id != sighting->ip_id)
        return false;
    if (earlier->viewpoint != viewpoint || (half->is_captured_twice && half->do_ids_vary))
        return apart_ns <= FAR_NS;
    if (apart_ns > NEAR_NS || was_prompted(sighting, earlier))
        return false;
    if (half->do_ids_vary)
        return true;
    if (frame->opcode == OPCODE_CNP || opcode_operation(frame->opcode) == OPCODE_ACKNOWLEDGE)
        return study->copies > 0 && apart_ns <= ALIKE_NS;
    return half->is_captured_twice || frame->layout.is_response ||
           frame->psn == half->clues[CLUE_FIRST].psn ||
           frame->psn == (half->requests.last_psn & BTH_24_BITS);
}

/* The second copy may be from after the switch has marked the frame. */
static void count_copy(struct study *study, const struct sighting *sighting,
                       struct recent_frame *earlier)
{
    struct half *half = sighting->half;
    study->copies++;
    event_add(&study->twice, sighting);
    half->is_captured_twice |= 4 * ++half->copies >= half->way.frames ||
                               sighting->frame.psn == half->clues[CLUE_FIRST].psn;
    if (!earlier->is_ce && tos_ecn(sighting->frame.tos) == ECN_CE) {
        earlier->is_ce = true;
        marks_observe_ce(sighting);
    }
}

bool copies_observe(struct study *study, const struct sighting *sighting)
{
    const struct frame *frame = &sighting->frame;
    struct half *half = sighting->half;
    enum lane lane = frame->opcode == OPCODE_CNP ? LANE_CNPS
                     : frame->layout.is_response ? LANE_RESPONSES
                                                 : LANE_REQUESTS;
    struct recent_frame *recent = slot_of(study, half, lane, frame->psn);
    __builtin_prefetch(slot_of(study, half, lane, frame->psn + 2), 1);
    uint32_t psn_and_opcode = frame->psn | (uint32_t)frame->opcode << PSN_BITS;
    uint32_t viewpoint = viewpoint_of(sighting);
    bool is_repeat =
        recent->half_number == half->number && recent->psn_and_opcode == psn_and_opcode;
    if (UNLIKELY(is_repeat) && recent->nak == sighting->nak &&
        is_copy_of(study, sighting, recent, viewpoint)) {
        count_copy(study, sighting, recent);
        return true;
    }
    *recent = (struct recent_frame){
        half->number,    psn_and_opcode,         sighting->place.time_ns,       viewpoint,
        sighting->ip_id, (uint8_t)sighting->nak, tos_ecn(frame->tos) == ECN_CE, false};
    half->do_ids_vary |= sighting->ip_id != half->last_ip_id;
    half->last_ip_id = sighting->ip_id;
    return false;
}
