/* Sizes, offsets and code points of Ethernet, IP, UDP and RoCE. Frame lengths leave out the FCS. */
#pragma once

#include "base/common.h"

enum {
    ETHERNET_SOURCE_AT = 6,
    ETHERNET_TYPE_AT = 12,
    ETHERNET_HEADER_BYTES = 14,
    ETHERNET_SHORTEST_BYTES = 60,
    ETHERNET_FCS_BYTES = 4,
    ETHERNET_GAP_BYTES = 20, /* preamble and inter-frame gap */
    VLAN_TAG_BYTES = 4,

    IPV4_HEADER_BYTES = 20,
    IPV4_TOS_AT = 1,
    IPV4_LENGTH_AT = 2,
    IPV4_ID_AT = 4,
    IPV4_FRAGMENT_AT = 6,
    IPV4_TTL_AT = 8,
    IPV4_PROTOCOL_AT = 9,
    IPV4_CHECKSUM_AT = 10,
    IPV4_SOURCE_AT = 12,

    IPV6_HEADER_BYTES = 40,
    IPV6_LENGTH_AT = 4,
    IPV6_NEXT_HEADER_AT = 6,
    IPV6_HOP_LIMIT_AT = 7,
    IPV6_SOURCE_AT = 8,

    IP_PROTOCOL_UDP = 17,

    UDP_HEADER_BYTES = 8,
    UDP_DESTINATION_AT = 2,
    UDP_LENGTH_AT = 4,
    UDP_CHECKSUM_AT = 6,
    UDP_PORT_ROCE = 4791,

    BTH_BYTES = 12,
    BTH_FLAGS_AT = 1,
    BTH_PARTITION_AT = 2,
    BTH_QP_WORD_AT = 4,  /* FECN and BECN, then the destination QP */
    BTH_PSN_WORD_AT = 8, /* acknowledge request, then the PSN */
    BTH_BECN = 0x40,
    BTH_ACK_REQUEST = 0x80,
    BTH_24_BITS = 0xffffff,

    RETH_KEY_AT = 8,
    RETH_LENGTH_AT = 12,
    ICRC_BYTES = 4,

    LEAST_PATH_MTU = 256,
    LARGEST_PATH_MTU = 4096,
};

#define CABLE_PS_PER_MM 5

#define UDP_PORT_DISCARD 9

enum ethertype {
    ETHERTYPE_IPV4 = 0x0800,
    ETHERTYPE_FOR_ARP = 0x0806,
    ETHERTYPE_8021Q = 0x8100,
    ETHERTYPE_IPV6 = 0x86dd,
    ETHERTYPE_MAC_CONTROL = 0x8808,
    ETHERTYPE_8021AD = 0x88a8,
    ETHERTYPE_FOR_LLDP = 0x88cc,
    ETHERTYPE_ROCE_V1 = 0x8915,
    ETHERTYPE_OLD_QINQ = 0x9100,
};

/* RFC 3168. */
enum ecn { ECN_NOT_ECT, ECN_ECT1, ECN_ECT0, ECN_CE, ECN_COUNT };

static inline const char *ecn_name(unsigned ecn)
{
    static const char *const names[ECN_COUNT] = {"not-ect", "ect1", "ect0", "ce"};
    return names[ecn];
}

static inline unsigned tos_dscp(unsigned tos)
{
    return tos >> 2;
}

static inline unsigned tos_ecn(unsigned tos)
{
    return tos & 3;
}

static inline uint8_t tos_of(unsigned dscp, unsigned ecn)
{
    return (uint8_t)(dscp << 2 | ecn);
}

/* What a frame takes of a link's time. */
static inline int64_t wire_bytes(int64_t frame_bytes)
{
    return frame_bytes + ETHERNET_FCS_BYTES + ETHERNET_GAP_BYTES;
}

/* What a host with the usual jumbo MTU of 9000 sends as one IPv4 datagram. */
#define LONGEST_WHOLE_DATAGRAM_BYTES (9000 - IPV4_HEADER_BYTES - UDP_HEADER_BYTES)
