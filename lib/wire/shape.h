/*
 * The bytes that steer the parser through RoCEv2 in IPv4, on Ethernet with one tag at most. Frames
 * with one shape differ only in fields that can be read straight from their place. A capture
 * mixes hosts and marks, so this asks less than `frame_is_like`, which lets frames be counted as
 * one.
 */
#pragma once

#include "wire/parse.h"

/* All zeros fits no frame. */
struct frame_shape {
    uint32_t held_bytes, length, ip_at;
    uint64_t words[3];
};

static inline void frame_shape_read(const uint8_t *data, uint32_t ip_at, uint64_t words[3])
{
    /* The first ethertype and a tag's PCP; then the last, the IP header's size and the length. */
    uint64_t link = load_le32(data + ETHERNET_TYPE_AT) & 0x00e0ffffU;
    words[0] = load_le64(data + ip_at - 2) & UINT64_C(0x0000ffff00ffffff);

    /* The fragment's place and the protocol. */
    words[1] = link << 32 | (load_le32(data + ip_at + IPV4_FRAGMENT_AT) & 0xff00ffffU);

    /* UDP's destination and length, the opcode and the pad count. */
    words[2] = load_le64(data + ip_at + IPV4_HEADER_BYTES + UDP_DESTINATION_AT) &
               UINT64_C(0x30ff0000ffffffff);
}

/* Of a frame that starts with an Ethernet header. A response's AETH would have to be read too. */
static inline struct frame_shape frame_shape_of(const struct frame *frame, uint32_t length)
{
    if (frame->kind != FRAME_ROCE_V2 || frame->ip_version != 4 || frame->layout.aeth_at >= 0 ||
        frame->ip_at > ETHERNET_HEADER_BYTES + VLAN_TAG_BYTES ||
        frame->bth_at != frame->ip_at + IPV4_HEADER_BYTES + UDP_HEADER_BYTES)
        return (struct frame_shape){0};
    struct frame_shape shape = {frame->held_bytes, length, .ip_at = frame->ip_at};
    frame_shape_read(frame->data, frame->ip_at, shape.words);
    return shape;
}

static inline bool frame_shape_fits(const struct frame_shape *shape, const uint8_t *data,
                                    uint32_t held_bytes, uint32_t length)
{
    uint64_t words[COUNT_OF(shape->words)];
    if (held_bytes != shape->held_bytes || length != shape->length || held_bytes == 0)
        return false;
    frame_shape_read(data, shape->ip_at, words);
    return ((words[0] ^ shape->words[0]) | (words[1] ^ shape->words[1]) |
            (words[2] ^ shape->words[2])) == 0;
}
