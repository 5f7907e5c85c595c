#include "analysis/streak.h"

/* Returns false, having done nothing, for a wrong ICRC. */
static bool look_closely(const struct streak *streak, struct frame *frame, unsigned slot,
                         uint32_t qp, int64_t arrival_ns)
{
    frame_move_to(frame, streak->burst->data[slot]);
    if (streak->checker)
        streak_fetch(streak->burst, slot + FRAMES_FETCHED_AHEAD, streak->end);
    if (streak->checker && icrc_check(streak->checker, frame) != ICRC_OK)
        return false;
    if (streak->tap)
        capture_tap_add(streak->tap, frame->data, frame->held_bytes, streak->burst->length[slot],
                        arrival_ns);
    if (streak->receiver->responder.stream)
        responder_take_data(&streak->receiver->responder, frame, qp, arrival_ns);
    return true;
}

/* The flag is a constant, so the usual case gets a loop without calls. */
static ALWAYS_INLINE struct alike_frames follow(const struct streak *streak, bool looks_closely)
{
    /* Copies, which the compiler can keep in registers while counts are stored. */
    const struct port_burst *burst = streak->burst;
    const struct frame lead = *streak->frame;
    const struct series series = streak->receiver->counts.series;
    const uint32_t first_qpn = streak->stream->first_qpn, qp_count = streak->stream->qps;
    struct sequence *sequences = streak->receiver->qps;
    struct histogram *latency = streak->receiver->counts.latency;
    struct clock_map clock = *streak->clock;
    clock.anchor.host_ns -= streak->start_host_ns;

    struct frame frame = lead;
    struct alike_frames frames = {0};
    for (unsigned slot = streak->lead + 1, end = streak->end;
         slot < end && streak_continues(burst, slot, &lead); slot++) {
        struct tag tag = tag_load(burst->data[slot] + lead.payload_at);
        uint32_t qp = (uint16_t)(tag.qp - first_qpn);
        int64_t arrival_ns = clock_map_host_ns(&clock, burst->ticks[slot]);
        if (qp >= qp_count || !sequence_expects_low_bits(&sequences[qp], tag.sequence) ||
            !series_is_recent(&series, arrival_ns) ||
            (looks_closely && !look_closely(streak, &frame, slot, qp, arrival_ns)))
            break;
        sequences[qp].next++;
        histogram_add_to_batch(latency, &frames.latencies, tag_latency_ns(&tag, arrival_ns));
        frames.last_arrival_ns = arrival_ns;
    }
    frames.count = frames.latencies.count;
    return frames;
}

unsigned streak_count(const struct streak *streak)
{
    struct receiver *receiver = streak->receiver;
    struct flow_counts *counts = &receiver->counts;
    if (counts->first_arrival_ns == TIME_NEVER || counts->record_count < counts->record_limit)
        return 0;
    struct alike_frames frames = streak->checker || streak->tap || receiver->responder.stream
                                     ? follow(streak, true)
                                     : follow(streak, false);
    if (frames.count > 0)
        receiver_count_alike(receiver, streak->stream, streak->frame, frames,
                             counts->series.recent_bin);
    return (unsigned)frames.count;
}
