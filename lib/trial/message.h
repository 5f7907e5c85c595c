/* How a stream's messages become frames. */
#pragma once

#include "trial/trial.h"

enum frame_place { PLACE_FIRST, PLACE_MIDDLE, PLACE_LAST, PLACE_COUNT };

struct message_frames {
    uint32_t count;
    uint32_t psns_per_frame;

    /* Without source port, QP and PSN. A place that the message lacks repeats another. */
    struct frame_content at[PLACE_COUNT];
};

struct message_frames message_split(const struct trial *trial, const struct stream *stream,
                                    int64_t message_bytes);

struct length_range {
    uint32_t shortest, longest;
    uint32_t longest_ip_bytes;
};

struct length_range stream_frame_lengths(const struct trial *trial, const struct stream *stream);
