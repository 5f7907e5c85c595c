/* Says whether a frame is one of the trial's, and of which stream and QP. */
#pragma once

#include "trial/trial.h"
#include "wire/parse.h"
#include "wire/tag.h"

struct identity {
    const struct stream *stream;
    uint32_t qp;

    /* The low bits of its place in its QP's transmissions. A CNP has none. */
    uint32_t sequence;
    unsigned sequence_bits;

    bool has_tag;
    struct tag tag;

    /* A CNP that someone sent back to the stream's sender. It is not one of the stream's frames. */
    bool is_notification;
};

bool identify_untagged(const struct trial *trial, const struct frame *frame,
                       struct identity *identity);

static inline bool identify_tagged(const struct trial *trial, const struct frame *frame,
                                   struct identity *identity)
{
    if (frame->payload_at + TAG_BYTES > frame->held_bytes)
        return false;
    struct tag tag = tag_load(frame->data + frame->payload_at);
    if (tag.run_id != trial->run_id || tag.stream >= trial->streams.count)
        return false;

    const struct stream *stream = &trial->streams.items[tag.stream];
    *identity = (struct identity){
        .stream = stream,
        .qp = (uint16_t)(tag.qp - stream->first_qpn),
        .sequence = tag.sequence,
        .sequence_bits = 32,
        .has_tag = true,
        .tag = tag,
    };
    return identity->qp < stream->qps && (frame->kind == FRAME_UDP) == (stream->op == OP_UDP);
}

static inline bool identify(const struct trial *trial, const struct frame *frame,
                            struct identity *identity)
{
    if ((frame->kind != FRAME_ROCE_V2 && frame->kind != FRAME_UDP) || frame->was_cut)
        return false;
    if (LIKELY(frame->payload_bytes >= TAG_BYTES))
        return identify_tagged(trial, frame, identity);
    return frame->kind == FRAME_ROCE_V2 && identify_untagged(trial, frame, identity);
}
