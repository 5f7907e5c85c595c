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
    const int64_t counts[] = {stream->rate.value, stream->burst_frames, stream->frame_limit,
                              stream->message_limit};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        if (counts[i] > 0 && counts[i] < stream->qps)
            return false;
    return true;
}

static int64_t part_count(const struct stream *whole, size_t share_count)
{
    return can_divide(whole) ? min_i64((int64_t)share_count, whole->qps) : 1;
}

size_t stream_share_of_qp(const struct stream *whole, size_t share_count, uint32_t qp)
{
    size_t place = (size_t)(((qp + 1) * part_count(whole, share_count) - 1) / whole->qps);
    return (place + share_count - whole->flow % share_count) % share_count;
}

bool stream_share(const struct stream *whole, struct share share, struct stream *part)
{
    /* Flows start at different generators, so that those with few QPs spread out too. */
    int64_t place = (int64_t)((share.index + whole->flow) % share.count);
    int64_t parts = part_count(whole, share.count);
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
    part->message_limit = part_of(whole->message_limit, first, end, whole->qps);
    return true;
}

int64_t stream_frames_per_s(const struct trial *trial, const struct stream *stream,
                            int64_t speed_bps)
{
    const struct rate *rate = &stream->rate;
    int64_t bps = rate->kind == RATE_SHARE  ? scale_i64(speed_bps, rate->value, PPB_WHOLE)
                  : rate->kind == RATE_BITS ? min_i64(rate->value, speed_bps)
                                            : speed_bps;
    struct mean_message mean = stream_mean_message(trial, stream);
    int64_t frames = (int64_t)((double)bps * mean.frames / (8 * mean.wire_bytes));
    return rate->kind == RATE_FRAMES ? min_i64(rate->value, frames) : frames;
}
