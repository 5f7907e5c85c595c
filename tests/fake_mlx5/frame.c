/* As much of a frame as a NIC looks at. It shares no code with the program's own parser. */
#include "fake.h"

#include <rte_ip.h>
#include <rte_thash.h>
#include <string.h>

#define ETHER_TYPE_AT 12
#define ETHER_TYPE_MAC_CONTROL 0x8808

/* The driver's default. */
static const _Alignas(uint32_t) uint8_t RSS_KEY[40] = {
    0x2c, 0xc6, 0x81, 0xd1, 0x5b, 0xdb, 0xf4, 0xf7, 0xfc, 0xa2, 0x83, 0x19, 0xdb, 0x1a,
    0x3e, 0x94, 0x6b, 0x9e, 0x38, 0xd9, 0x2c, 0x9c, 0x03, 0xd1, 0xad, 0x99, 0x44, 0xa7,
    0xd9, 0x56, 0x3d, 0x59, 0x06, 0x3c, 0x25, 0xf3, 0xfc, 0x1f, 0xdc, 0x2a,
};

struct fake_frame fake_frame_of(const struct rte_mbuf *mbuf)
{
    struct fake_frame frame = {.data = rte_pktmbuf_mtod(mbuf, uint8_t *), .length = mbuf->data_len};
    uint8_t *at = frame.data + ETHER_TYPE_AT;
    if ((at[0] << 8 | at[1]) == RTE_ETHER_TYPE_VLAN) {
        frame.pcp = at[2] >> 5;
        at += sizeof(struct rte_vlan_hdr);
    }
    int type = at[0] << 8 | at[1];
    frame.is_mac_control = type == ETHER_TYPE_MAC_CONTROL;
    frame.is_ipv6 = type == RTE_ETHER_TYPE_IPV6;
    if (!frame.is_ipv6 && type != RTE_ETHER_TYPE_IPV4)
        return frame;
    uint8_t *ip = frame.ip = at + 2;
    frame.tos = frame.is_ipv6 ? (uint8_t)(ip[0] << 4 | ip[1] >> 4) : ip[1];
    if (ip[frame.is_ipv6 ? 6 : 9] == IPPROTO_UDP)
        frame.udp = ip + (frame.is_ipv6 ? 40 : 4 * (ip[0] & 0xf));
    return frame;
}

unsigned fake_frame_priority(const struct fake_frame *frame, const struct fake_port *port)
{
    if (!fake_trusts_dscp(port))
        return frame->pcp;
    return frame->ip ? port->priority_of_dscp[frame->tos >> 2] : 0;
}

/* Addresses and ports, and never the queue pair. */
uint32_t fake_frame_hash(const struct fake_frame *frame, uint64_t rss_types)
{
    uint32_t words[9], count = frame->is_ipv6 ? 8 : 2;
    bool has_ports = frame->udp && rss_types & RTE_ETH_RSS_UDP;
    if (!frame->ip || !(has_ports || rss_types & RTE_ETH_RSS_IP))
        return 0;
    memcpy(words, frame->ip + (frame->is_ipv6 ? 8 : 12), count * sizeof(words[0]));
    if (has_ports)
        memcpy(&words[count++], frame->udp, sizeof(words[0]));
    for (size_t i = 0; i < count; i++)
        words[i] = rte_be_to_cpu_32(words[i]);
    return rte_softrss(words, count, RSS_KEY);
}

void fake_frame_mark(const struct fake_frame *frame)
{
    if (frame->is_ipv6) {
        frame->ip[1] |= RTE_IPV4_HDR_ECN_CE << 4;
        return;
    }
    struct rte_ipv4_hdr *header = (struct rte_ipv4_hdr *)frame->ip;
    header->type_of_service |= RTE_IPV4_HDR_ECN_CE;
    header->hdr_checksum = 0;
    header->hdr_checksum = rte_ipv4_cksum(header);
}
