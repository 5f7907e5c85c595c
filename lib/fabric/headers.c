#include "fabric/headers.h"

#include "base/index.h"
#include "spec/topology.h"
#include "wire/qos.h"

#define IPV4_ADDRESSES_AT 12
#define IPV6_ADDRESSES_AT 8

struct mac_address headers_station_mac(size_t port_index)
{
    return (struct mac_address){{0x02, 0, 0, 0, 0, (uint8_t)(port_index + 1)}};
}

static uint8_t destination_of(const uint8_t *data)
{
    size_t index = (size_t)data[5] - 1;
    struct mac_address first = headers_station_mac(0);
    return index < MOST_PORTS && memcmp(data, &first, sizeof(first) - 1) == 0 ? (uint8_t)index
                                                                              : NO_STATION;
}

static uint32_t hash_of_flow(const struct fabric_frame *frame, const struct frame_marks *marks)
{
    const uint8_t *ip = frame->data + marks->content_at;
    if (!marks->ip_version)
        return (uint32_t)hash_mix(load_be32(frame->data + 2), load_be32(frame->data + 8));
    uint32_t header_bytes = marks->ip_version == 4 ? 4U * (ip[0] & 0xf) : IPV6_HEADER_BYTES;
    uint32_t ports = 0;
    if (marks->ethertype != ETHERTYPE_ROCE_V1 &&
        marks->content_at + header_bytes + sizeof(ports) <= frame->length)
        ports = load_be32(ip + header_bytes);
    uint64_t addresses = marks->ip_version == 4 ? hash_of(ip + IPV4_ADDRESSES_AT, 8)
                                                : hash_of(ip + IPV6_ADDRESSES_AT, 32);
    return (uint32_t)hash_mix(addresses, ports);
}

void headers_fetch(struct fabric_frame *frame, bool needs_hash)
{
    struct frame_marks marks = frame_marks_read(frame->data, frame->length);
    frame->tos = marks.tos;
    frame->pcp = marks.pcp;
    frame->link_header_bytes = (uint16_t)marks.content_at;
    frame->destination = destination_of(frame->data);
    frame->flow_hash = needs_hash ? hash_of_flow(frame, &marks) : 0;
    frame->priority = marks.ethertype == ETHERTYPE_MAC_CONTROL ? PRIORITY_OF_PAUSE : 0;
}

NEVER_INLINE bool headers_set_tos(struct fabric_frame *frame, uint8_t tos)
{
    struct frame_marks marks = frame_marks_read(frame->data, frame->length);
    if (!marks.ip_version)
        return false;
    frame_set_tos(frame->data, &marks, tos);
    frame->tos = tos;
    return true;
}

NEVER_INLINE bool headers_read_pause(const struct fabric_frame *frame, struct pause *pause)
{
    uint32_t at = frame_marks_read(frame->data, frame->length).content_at;
    return pause_parse(pause, frame->data + at, frame->length - at);
}
