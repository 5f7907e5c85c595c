/* The marks by which NICs and switches classify a frame, and the maps that they apply to them. */
#pragma once

#include "wire/bytes.h"
#include "wire/protocol.h"

struct frame_marks {
    uint32_t content_at; /* after the Ethernet header and its tags; 0 if those are cut off */
    uint16_t ethertype;
    uint8_t ip_version; /* 0 unless a whole IP or RoCEv1 route header is there */
    uint8_t tos;        /* 0 without one */
    uint8_t pcp;        /* of the outer tag; 0 when untagged */
};

static inline bool ethertype_is_tag(uint16_t ethertype)
{
    return ethertype == ETHERTYPE_8021Q || ethertype == ETHERTYPE_8021AD ||
           ethertype == ETHERTYPE_OLD_QINQ;
}

/* After any link header, which ends at `at` within the held bytes and has this ethertype. */
static inline struct frame_marks frame_marks_after(const uint8_t *data, uint32_t held_bytes,
                                                   uint16_t ethertype, uint32_t at)
{
    struct frame_marks marks = {at, ethertype, 0, 0, 0};
    for (; ethertype_is_tag(marks.ethertype); marks.content_at += VLAN_TAG_BYTES) {
        if (marks.content_at + VLAN_TAG_BYTES > held_bytes)
            return (struct frame_marks){0};
        marks.pcp = data[at] >> 5;
        marks.ethertype = load_be16(data + marks.content_at + 2);
    }

    const uint8_t *ip = data + marks.content_at;
    uint32_t rest_bytes = held_bytes - marks.content_at;
    if (marks.ethertype == ETHERTYPE_IPV4 && rest_bytes >= IPV4_HEADER_BYTES) {
        marks.ip_version = 4;
        marks.tos = ip[IPV4_TOS_AT];
    } else if ((marks.ethertype == ETHERTYPE_IPV6 || marks.ethertype == ETHERTYPE_ROCE_V1) &&
               rest_bytes >= IPV6_HEADER_BYTES) {
        marks.ip_version = 6;
        marks.tos = (uint8_t)(load_be16(ip) >> 4);
    }
    return marks;
}

static inline struct frame_marks frame_marks_read(const uint8_t *data, uint32_t held_bytes)
{
    if (held_bytes < ETHERNET_HEADER_BYTES)
        return (struct frame_marks){0};
    return frame_marks_after(data, held_bytes, load_be16(data + ETHERNET_TYPE_AT),
                             ETHERNET_HEADER_BYTES);
}

/* Rewrites the DSCP and ECN of a frame whose marks have an IP version. */
void frame_set_tos(uint8_t *data, const struct frame_marks *marks, uint8_t tos);

/* How a NIC gives frames a priority, and on which priorities it obeys PFC. */
struct nic_qos {
    bool trusts_pcp;
    uint8_t pfc_priorities;
    uint8_t priority_of_dscp[DSCP_COUNT];
};

static inline unsigned nic_qos_priority(const struct nic_qos *qos, unsigned tos, unsigned pcp)
{
    return qos->trusts_pcp ? pcp : qos->priority_of_dscp[tos_dscp(tos)];
}
