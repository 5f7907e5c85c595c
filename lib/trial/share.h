/* How several generators share the streams of one port. */
#pragma once

#include "trial/trial.h"

struct share {
    size_t index, count;
};

/*
 * The part of a stream's QPs that is a share's, with their part of its rate. False if it has none.
 */
bool stream_share(const struct stream *whole, struct share share, struct stream *part);

/* The index of the share that has one of the stream's QPs. */
size_t stream_share_of_qp(const struct stream *whole, size_t share_count, uint32_t qp);

/* The stream's frame rate while it sends. An unpaced one is taken to fill the link. */
int64_t stream_frames_per_s(const struct trial *trial, const struct stream *stream,
                            int64_t speed_bps);
