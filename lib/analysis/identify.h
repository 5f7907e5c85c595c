/* Says whether a frame is one of the trial's, and of which stream and QP. */
#pragma once

#include "trial/trial.h"
#include "wire/parse.h"
#include "wire/tag.h"

enum frame_role {
    ROLE_DATA,
    ROLE_CNP,          /* that someone sent back to the stream's sender */
    ROLE_ANSWER,       /* an ACK or a NAK */
    ROLE_READ_REQUEST, /* for a stream whose data is the responses */
};

struct identity {
    const struct stream *stream;
    uint32_t qp;

    /* The low bits of its place in its QP's transmissions. A CNP has none, nor has a frame without
     * a tag that may be sent again. */
    uint32_t sequence;
    unsigned sequence_bits;

    bool has_tag;
    struct tag tag;

    enum frame_role role; /* only its data are counted as the stream's frames */
};

bool identify_untagged(const struct trial *trial, const struct frame *frame,
                       struct identity *identity);

/* Whether a frame came from the stream's remote QP. */
bool identify_remote(const struct stream *stream, const struct frame *frame,
                     struct identity *identity);

static inline size_t identity_destination(const struct identity *identity)
{
    const struct stream *stream = identity->stream;
    return identity->role == ROLE_DATA     ? stream->to
           : identity->role == ROLE_ANSWER ? stream_requester(stream)
                                           : stream->from;
}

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
