#include "trial/share.h"

#include "trial/message.h"

/* The parts of neighbouring ranges add up exactly. */
static int64_t part_of(int64_t total, uint32_t first_qp, uint32_t end_qp, uint32_t qps)
{
    return scale_i64(total, end_qp, qps) - scale_i64(total, first_qp, qps);
}

/* A part of 0 would mean no limit, so a count below one for each QP is not divided. */
static bool can_divide(const struct stream *stream)
{
    const int64_t counts[] = {stream->rate.value, stream->burst_frames, stream->frame_limit};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        if (counts[i] > 0 && counts[i] < stream->qps)
            return false;
    return true;
}

bool stream_share(const struct stream *whole, struct share share, struct stream *part)
{
    /* Flows start at different generators, so that those with few QPs spread out too. */
    int64_t place = (int64_t)((share.index + whole->flow) % share.count);
    int64_t parts = can_divide(whole) ? min_i64((int64_t)share.count, whole->qps) : 1;
    if (place >= parts)
        return false;
    uint32_t first = (uint32_t)(whole->qps * place / parts);
    uint32_t end = (uint32_t)(whole->qps * (place + 1) / parts);
    *part = *whole;
    part->qps = end - first;
    part->first_qpn += first;
    part->first_psn = stream_first_psn(whole, first);
    part->first_source_port = stream_source_port(whole, first);
    part->rate.value = part_of(whole->rate.value, first, end, whole->qps);
    part->burst_frames = part_of(whole->burst_frames, first, end, whole->qps);
    part->frame_limit = part_of(whole->frame_limit, first, end, whole->qps);
    return true;
}

static double mean_wire_bits(const struct trial *trial, const struct stream *stream)
{
    struct frame_path path = stream_path(trial, stream);
    double bits = 0, count = 0;
    for (size_t i = 0; i < stream->size_count; i++) {
        const struct weighted_size *size = &trial->sizes.items[stream->first_size + i];
        struct message_frames frames = message_split(trial, stream, size->bytes);
        int64_t first = wire_bytes(frame_measure(&path, &frames.at[PLACE_FIRST]).length);
        int64_t last = wire_bytes(frame_measure(&path, &frames.at[PLACE_LAST]).length);
        bits += 8 * (double)size->weight * (double)(first * (frames.count - 1) + last);
        count += (double)size->weight * frames.count;
    }
    return bits / count;
}

int64_t stream_frames_per_s(const struct trial *trial, const struct stream *stream,
                            int64_t speed_bps)
{
    const struct rate *rate = &stream->rate;
    int64_t bps = rate->kind == RATE_SHARE  ? scale_i64(speed_bps, rate->value, PPB_WHOLE)
                  : rate->kind == RATE_BITS ? min_i64(rate->value, speed_bps)
                                            : speed_bps;
    int64_t frames = (int64_t)((double)bps / mean_wire_bits(trial, stream));
    return rate->kind == RATE_FRAMES ? min_i64(rate->value, frames) : frames;
}
