#include "analysis/identify.h"

#include <stdlib.h>

static int compare_qpn(const void *key, const void *element)
{
    uint32_t qpn = *(const uint32_t *)key;
    const struct stream *stream = element;
    return qpn < stream->first_qpn ? -1 : qpn - stream->first_qpn >= stream->qps;
}

static bool travels_between(const struct frame *frame, const struct trial_port *from,
                            const struct trial_port *to)
{
    const uint8_t *addresses = frame_ip_source(frame);
    if (frame->ip_version == 6)
        return !memcmp(addresses, from->ipv6.bytes, 16) &&
               !memcmp(addresses + 16, to->ipv6.bytes, 16);
    return !memcmp(addresses, from->ipv4.bytes, 4) && !memcmp(addresses + 4, to->ipv4.bytes, 4);
}

static bool read_sequence(const struct frame *frame, struct identity *identity)
{
    const struct stream *stream = identity->stream;
    if (stream->op == OP_CNP)
        return frame->opcode == OPCODE_CNP;
    if (stream->op == OP_READ) {
        const uint8_t *reth = frame->opcode == OPCODE_READ_REQUEST ? frame_reth(frame) : NULL;
        identity->sequence = reth ? load_be32(reth + READ_SEQUENCE_IN_RETH_AT) : 0;
        identity->sequence_bits = 32;
        return reth != NULL;
    }
    identity->sequence = frame->psn - stream_first_psn(stream, identity->qp);
    identity->sequence_bits = 24;
    return frame->opcode <= OPCODE_WRITE_ONLY_IMMEDIATE;
}

static enum frame_role role_of(const struct stream *stream, uint8_t opcode)
{
    if (opcode == OPCODE_CNP && stream->op != OP_CNP)
        return ROLE_CNP;
    if (opcode == OPCODE_ACKNOWLEDGE && stream->is_reliable)
        return ROLE_ANSWER;
    return opcode == OPCODE_READ_REQUEST && stream_is_pulled(stream) ? ROLE_READ_REQUEST
                                                                     : ROLE_DATA;
}

static bool is_data_of(const struct stream *stream, uint8_t opcode)
{
    return stream_is_pulled(stream) ? opcode_is_read_response(opcode)
                                    : opcode <= OPCODE_WRITE_ONLY_IMMEDIATE;
}

bool identify_untagged(const struct trial *trial, const struct frame *frame,
                       struct identity *identity)
{
    const struct stream *stream = bsearch(&frame->qpn, trial->streams.items, trial->streams.count,
                                          sizeof(*stream), compare_qpn);
    if (!stream || stream->op == OP_UDP || stream->ip_version != frame->ip_version ||
        stream_is_remote(stream))
        return false;
    *identity = (struct identity){stream, frame->qpn - stream->first_qpn,
                                  .role = role_of(stream, frame->opcode)};

    size_t to = identity_destination(identity), from = to == stream->to ? stream->from : stream->to;
    if (!travels_between(frame, &trial->ports.items[from], &trial->ports.items[to]))
        return false;
    if (identity->role != ROLE_DATA)
        return true;
    return stream->follows_qps ? is_data_of(stream, frame->opcode) : read_sequence(frame, identity);
}

bool identify_remote(const struct stream *stream, const struct frame *frame,
                     struct identity *identity)
{
    if (frame->kind != FRAME_ROCE_V2 || frame->was_cut || frame->qpn != stream->remote.local_qpn ||
        frame->ip_version != stream->ip_version ||
        memcmp(frame_ip_source(frame), stream->remote.address.bytes,
               address_ip_bytes(frame->ip_version)) != 0)
        return false;
    *identity = (struct identity){stream, .role = role_of(stream, frame->opcode)};
    if (identity->role == ROLE_DATA)
        return stream_is_pulled(stream) && is_data_of(stream, frame->opcode);
    return identity->role == ROLE_ANSWER ||
           (identity->role == ROLE_CNP && !stream_is_pulled(stream));
}
