/* Follows the PSNs of a half's requests: what is new, late or sent again, and why. */
#include "study/study.h"

#include <stdlib.h>

/* A frame that fills a gap later than this was sent again, and not merely overtaken. */
#define LONGEST_OVERTAKING_NS (10 * NS_PER_MS)

/* No NIC's timer is shorter, so a quicker resend answered a NAK that the capture does not show. */
#define SHORTEST_TIMEOUT_NS (250 * NS_PER_US)
#define QUICK_ANSWER_NS (2 * NS_PER_MS)

/* A jump that no window explains means that the QP's number is in use for a new connection. */
#define LARGEST_WINDOW_PSNS (1 << 18)
#define USUAL_WINDOW_PSNS 4096
#define CLOCK_STEP_NS NS_PER_MS

#define STALLING_RETRIES 3
#define HINTED_REQUESTS 2

static const struct meaning {
    uint8_t kind;
    bool goes_on;
} MEANINGS[32] = {
    [OPCODE_SEND_FIRST] = {MESSAGE_SEND, true},
    [OPCODE_SEND_MIDDLE] = {MESSAGE_SEND, true},
    [OPCODE_WRITE_FIRST] = {MESSAGE_WRITE, true},
    [OPCODE_WRITE_MIDDLE] = {MESSAGE_WRITE, true},
    [OPCODE_WRITE_LAST] = {MESSAGE_WRITE, false},
    [OPCODE_WRITE_LAST_IMMEDIATE] = {MESSAGE_WRITE, false},
    [OPCODE_WRITE_ONLY] = {MESSAGE_WRITE, false},
    [OPCODE_WRITE_ONLY_IMMEDIATE] = {MESSAGE_WRITE, false},
    [OPCODE_READ_REQUEST] = {MESSAGE_READ, false},
    [OPCODE_COMPARE_SWAP] = {MESSAGE_ATOMIC, false},
    [OPCODE_FETCH_ADD] = {MESSAGE_ATOMIC, false},
    [OPCODE_ATOMIC_WRITE] = {MESSAGE_ATOMIC, false},
    [OPCODE_RESYNC] = {MESSAGE_OTHER, false},
    [OPCODE_FLUSH] = {MESSAGE_OTHER, false},
};

_Static_assert(MESSAGE_SEND == 0, "the opcodes that the table leaves out end a SEND");

static struct meaning meaning_of(const struct frame *frame)
{
    return MEANINGS[opcode_operation(frame->opcode)];
}

static void count_once(struct way *way, const struct sighting *sighting)
{
    struct meaning meaning = meaning_of(&sighting->frame);
    way->operations |= 1U << meaning.kind;
    way->messages[meaning.kind] += !meaning.goes_on;
    way_add_payload(way, sighting);
}

void datagrams_observe(const struct sighting *sighting)
{
    const struct frame *frame = &sighting->frame;
    struct way *way = &sighting->half->way;
    if (!frame->layout.known)
        return;
    if (sighting->nak != NAK_NONE)
        way->naks[sighting->nak]++;
    if (frame->layout.is_response) {
        way_add_payload(way, sighting);
        return;
    }
    way->requests++;
    count_once(way, sighting);
}

static int64_t read_bytes_of(const struct frame *frame)
{
    const uint8_t *reth = frame_reth(frame);
    return reth ? load_be32(reth + RETH_LENGTH_AT) : UNMEASURED;
}

static int64_t psns_of_read(int64_t bytes, uint32_t mtu_bytes)
{
    return bytes > mtu_bytes ? divide_up(bytes, mtu_bytes) : 1;
}

static uint32_t known_mtu_bytes(const struct half *half)
{
    return half->mtu_bytes || !half->peer ? half->mtu_bytes : half->peer->mtu_bytes;
}

static uint32_t likely_mtu_bytes(const struct half *half)
{
    uint32_t bytes = known_mtu_bytes(half) ? known_mtu_bytes(half) : half->requests.least_mtu_bytes;
    return bytes ? bytes : LARGEST_PATH_MTU;
}

/* Without a response to show the path MTU, the next request's PSN does. */
static void settle_read(struct half *half, int64_t psn)
{
    struct requests *requests = &half->requests;
    int64_t taken = psn - requests->read_psn, bytes = requests->read_bytes;
    if (bytes == UNMEASURED) {
        requests->track.next = max_i64(requests->track.next, psn);
        return;
    }
    for (uint32_t mtu = (uint32_t)max_i64(requests->least_mtu_bytes, LEAST_PATH_MTU);
         !known_mtu_bytes(half) && mtu <= LARGEST_PATH_MTU; mtu *= 2) {
        if (taken == psns_of_read(bytes, mtu)) {
            requests->least_mtu_bytes = taken > 1 ? mtu : requests->least_mtu_bytes;
            requests->track.next = psn;
            return;
        }
    }
    requests->track.next = requests->read_psn + psns_of_read(bytes, likely_mtu_bytes(half));
}

static bool is_new_connection(const struct sighting *sighting, int64_t psn)
{
    const struct half *half = sighting->half;
    const struct requests *requests = &half->requests;
    int64_t jump = psn - requests->track.next;
    int64_t idle_ns = sighting->place.time_ns - requests->last_ns;
    bool has_rested = idle_ns > STALL_NS && requests->acked >= requests->track.next;
    bool has_new_port = sighting->source_port != half->source_port;
    if ((jump < 0 && idle_ns < -CLOCK_STEP_NS) || (has_rested && has_new_port))
        return true;
    if (llabs(jump) <= USUAL_WINDOW_PSNS ||
        (requests->ends_in_read && psn >= requests->read_psn && jump < 0))
        return false;
    return llabs(jump) > LARGEST_WINDOW_PSNS || has_new_port || has_rested;
}

static void begin(const struct sighting *sighting)
{
    struct half *half = sighting->half;
    struct requests *requests = &half->requests;
    *requests = (struct requests){.track = requests->track,
                                  .acked = sighting->frame.psn,
                                  .acked_ns = sighting->place.time_ns};
    psn_track_begin(&requests->track, sighting->frame.psn);
    half->has_data_tos &= half->way.requests == 0;
    pairing_list(half);
}

static void take_new(struct study *study, const struct sighting *sighting, int64_t psn)
{
    const struct frame *frame = &sighting->frame;
    struct half *half = sighting->half;
    struct requests *requests = &half->requests;
    if (UNLIKELY(psn > requests->track.next)) {
        half->way.missing += psn - requests->track.next;
        clue_note(half, CLUE_GAP, sighting);
        study->ran_out_of_memory |=
            !psn_track_skip_to(&requests->track, psn, sighting->place.time_ns, &study->arena);
    }
    struct meaning meaning = meaning_of(frame);
    requests->track.next = psn + 1;
    requests->is_resending = false;
    requests->is_inside_message = meaning.goes_on;
    requests->late_run = 0;
    if ((requests->ends_in_read = meaning.kind == MESSAGE_READ)) {
        requests->read_psn = psn;
        requests->read_bytes = read_bytes_of(frame);
    }
    if (meaning.kind >= MESSAGE_READ ||
        frame->data[frame->bth_at + BTH_PSN_WORD_AT] & BTH_ACK_REQUEST) {
        requests->awaited = (struct clue){sighting->place, frame->psn};
        if (UNLIKELY(requests->awaited_count++ < HINTED_REQUESTS))
            pairing_leave_hint(study, sighting);
    }
    if (meaning.goes_on)
        half_learn_mtu(half, frame->payload_bytes);
    count_once(&half->way, sighting);
}

/* Responses to later PSNs have come, so the requester could see that some were missing. */
static bool repeats_a_read(const struct sighting *sighting)
{
    const struct half *half = sighting->half, *peer = half->peer;
    return meaning_of(&sighting->frame).kind == MESSAGE_READ && peer && peer->read_data.has_begun &&
           psn_widen(peer->read_data.next, sighting->frame.psn) < peer->read_data.next &&
           sighting->place.time_ns - peer->last_ns <=
               QUICK_ANSWER_NS + 4 * max_i64(0, spread_mean(&half->way.round_trip_ns));
}

static void count_timeout(const struct sighting *sighting, int64_t psn)
{
    struct half *half = sighting->half;
    struct requests *requests = &half->requests;
    int64_t idle_ns = sighting->place.time_ns - max_i64(requests->last_ns, requests->acked_ns);
    half->way.timeouts++;
    half->way.longest_timeout_ns = max_i64(half->way.longest_timeout_ns, idle_ns);
    if (requests->retries == 0 || psn != requests->retry_psn) {
        requests->retries = 0;
        requests->retry_psn = psn;
        requests->retry_since_ns = sighting->place.time_ns - idle_ns;
    }
    if (++requests->retries >= STALLING_RETRIES)
        half_note_stall(half, STALL_RETRIES, (struct clue){sighting->place, sighting->frame.psn},
                        sighting->place.time_ns - requests->retry_since_ns);
}

static enum resend_cause cause_of_going_back(const struct sighting *sighting, int64_t psn)
{
    struct half *half = sighting->half;
    struct requests *requests = &half->requests;
    half->go_backs++;
    if (requests->is_asked_again) {
        requests->is_asked_again = false;
        return requests->asked_for;
    }
    if (repeats_a_read(sighting))
        return RESEND_AFTER_READ_GAP;
    int64_t since_ns = half_is_answered(half) ? requests->acked_ns : requests->last_ns;
    if (sighting->place.time_ns - since_ns < SHORTEST_TIMEOUT_NS)
        return RESEND_UNEXPLAINED;
    count_timeout(sighting, psn);
    return RESEND_AFTER_TIMEOUT;
}

/* Late frames that run straight into repeats were the start of the same going back. */
static void take_resent(struct study *study, const struct sighting *sighting, int64_t psn)
{
    struct half *half = sighting->half;
    struct requests *requests = &half->requests;
    if (!requests->is_resending || psn <= requests->last_psn)
        requests->cause = cause_of_going_back(sighting, psn);
    int64_t late = psn == requests->last_psn + 1 ? requests->late_run : 0;
    half->way.reordered -= late;
    half->way.resent[requests->cause] += 1 + late;
    traffic_bin(study, sighting)[TRAFFIC_RESENT] += 1 + late;
    requests->late_run = 0;
    requests->is_resending = true;
    requests->is_asked_again &= psn != requests->asked_psn;
    if (requests->cause != RESEND_AFTER_NOT_READY)
        clue_note(half, CLUE_RESEND, sighting);
    if (half->peer && meaning_of(&sighting->frame).kind == MESSAGE_READ)
        half->peer->prompted_ns = sighting->place.time_ns;
    struct recent_frame *recent = copies_find_request(study, half, sighting->frame.psn);
    if (recent)
        recent->is_resent = true;
}

static void take_late(const struct sighting *sighting, int64_t psn)
{
    struct requests *requests = &sighting->half->requests;
    requests->late_run = 1 + (psn == requests->last_psn + 1 ? requests->late_run : 0);
    sighting->half->way.reordered++;
    clue_note(sighting->half, CLUE_LATE, sighting);
}

static void take_old(struct study *study, const struct sighting *sighting, int64_t psn)
{
    struct half *half = sighting->half;
    struct requests *requests = &half->requests;
    bool is_read = meaning_of(&sighting->frame).kind == MESSAGE_READ;
    if (requests->ends_in_read && psn > requests->read_psn && !is_read) {
        half_note_stall(half, STALL_PSN_REUSED, (struct clue){sighting->place, sighting->frame.psn},
                        0);
        return;
    }
    int64_t opened_ns = half->clues[CLUE_FIRST].place.time_ns;
    int64_t psns =
        is_read ? psns_of_read(read_bytes_of(&sighting->frame), likely_mtu_bytes(half)) : 1;
    int64_t filled = psn_track_fill(&requests->track, psn, psns, &opened_ns);
    bool is_unseen = filled > 0 || psn < requests->track.first;
    half->way.missing -= filled;
    if (filled > 0)
        count_once(&half->way, sighting);
    bool is_expected = requests->is_asked_again || repeats_a_read(sighting) ||
                       (requests->is_resending && psn > requests->last_psn) ||
                       sighting->place.time_ns - opened_ns > LONGEST_OVERTAKING_NS;
    if (transport_is_reliable(half->transport) && (is_expected || !is_unseen))
        take_resent(study, sighting, psn);
    else if (is_unseen)
        take_late(sighting, psn);
}

static void note_last(const struct sighting *sighting, int64_t psn)
{
    struct half *half = sighting->half;
    half->way.requests++;
    half->requests.last_psn = psn;
    half->requests.last_number = sighting->place.number;
    half->requests.last_ns = sighting->place.time_ns;
}

bool requests_observe(struct study *study, const struct sighting *sighting)
{
    struct half *half = sighting->half;
    struct requests *requests = &half->requests;
    int64_t psn = psn_widen(requests->track.next, sighting->frame.psn);
    if (UNLIKELY(requests->ends_in_read)) {
        settle_read(half, psn);
        psn = psn_widen(requests->track.next, sighting->frame.psn);
    }
    if (UNLIKELY(!requests->track.has_begun ||
                 (psn != requests->track.next && is_new_connection(sighting, psn)))) {
        begin(sighting);
        psn = sighting->frame.psn;
    }
    if (LIKELY(psn >= requests->track.next))
        take_new(study, sighting, psn);
    else
        take_old(study, sighting, psn);
    note_last(sighting, psn);
    return requests->is_resending;
}

bool requests_is_next(const struct half *half, const struct frame *frame)
{
    const struct requests *requests = &half->requests;
    return (requests->track.next & BTH_24_BITS) == frame->psn && !requests->ends_in_read;
}

void requests_observe_next(struct study *study, const struct sighting *sighting)
{
    int64_t psn = sighting->half->requests.track.next;
    take_new(study, sighting, psn);
    note_last(sighting, psn);
}
