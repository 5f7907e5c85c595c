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

bool identify_untagged(const struct trial *trial, const struct frame *frame,
                       struct identity *identity)
{
    const struct stream *stream = bsearch(&frame->qpn, trial->streams.items, trial->streams.count,
                                          sizeof(*stream), compare_qpn);
    if (!stream || stream->op == OP_UDP || stream->ip_version != frame->ip_version)
        return false;
    *identity = (struct identity){.stream = stream, .qp = frame->qpn - stream->first_qpn};

    const struct trial_port *from = &trial->ports.items[stream->from];
    const struct trial_port *to = &trial->ports.items[stream->to];
    if (frame->opcode == OPCODE_CNP && stream->op != OP_CNP) {
        identity->is_notification = true;
        return travels_between(frame, to, from);
    }
    return travels_between(frame, from, to) && read_sequence(frame, identity);
}
