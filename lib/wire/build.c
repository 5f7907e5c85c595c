#include "wire/build.h"

#include "wire/bytes.h"
#include "wire/checksum.h"

enum { HOP_LIMIT = 64, IPV4_DONT_FRAGMENT = 0x4000, DEFAULT_PARTITION = 0xffff };

static uint32_t pad_bytes(uint32_t payload_bytes)
{
    return -payload_bytes & 3;
}

struct frame_geometry frame_measure(const struct frame_path *path,
                                    const struct frame_content *content)
{
    struct frame_geometry at;
    at.ip_at = ETHERNET_HEADER_BYTES + (path->has_vlan ? VLAN_TAG_BYTES : 0);
    at.udp_at = at.ip_at + (path->source_ip.version == 6 ? IPV6_HEADER_BYTES : IPV4_HEADER_BYTES);
    at.payload_at = at.bth_at = at.udp_at + UDP_HEADER_BYTES;
    if (content->is_roce)
        at.payload_at += BTH_BYTES + opcode_layout(content->opcode).extension_bytes;
    at.ip_end = at.payload_at + content->payload_bytes;
    if (content->is_roce)
        at.ip_end += pad_bytes(content->payload_bytes) + ICRC_BYTES;
    at.length = (uint32_t)max_i64(at.ip_end, ETHERNET_SHORTEST_BYTES);
    return at;
}

uint32_t frame_build_ethernet(uint8_t *data, const struct frame_path *path, uint16_t ethertype)
{
    memcpy(data, &path->destination_mac, sizeof(struct mac_address));
    memcpy(data + ETHERNET_SOURCE_AT, &path->source_mac, sizeof(struct mac_address));
    uint32_t type_at = ETHERNET_TYPE_AT;
    if (path->has_vlan) {
        store_be16(data + type_at, ETHERTYPE_8021Q);
        store_be16(data + type_at + 2, (uint16_t)(path->pcp << 13 | path->vlan_id));
        type_at += VLAN_TAG_BYTES;
    }
    store_be16(data + type_at, ethertype);
    return type_at + 2;
}

static void build_ipv4(uint8_t *ip, const struct frame_path *path, uint8_t protocol, uint32_t bytes)
{
    ip[0] = 0x45;
    ip[1] = path->tos;
    store_be16(ip + IPV4_LENGTH_AT, (uint16_t)(IPV4_HEADER_BYTES + bytes));
    store_be16(ip + IPV4_FRAGMENT_AT, IPV4_DONT_FRAGMENT);
    ip[IPV4_TTL_AT] = HOP_LIMIT;
    ip[IPV4_PROTOCOL_AT] = protocol;
    memcpy(ip + IPV4_SOURCE_AT, path->source_ip.bytes, 4);
    memcpy(ip + IPV4_SOURCE_AT + 4, path->destination_ip.bytes, 4);
    store_be16(ip + IPV4_CHECKSUM_AT, checksum_finish(checksum_add(0, ip, IPV4_HEADER_BYTES)));
}

static void build_ipv6(uint8_t *ip, const struct frame_path *path, uint8_t protocol, uint32_t bytes)
{
    store_be16(ip, (uint16_t)(0x6000 | path->tos << 4));
    store_be16(ip + IPV6_LENGTH_AT, (uint16_t)bytes);
    ip[IPV6_NEXT_HEADER_AT] = protocol;
    ip[IPV6_HOP_LIMIT_AT] = HOP_LIMIT;
    memcpy(ip + IPV6_SOURCE_AT, path->source_ip.bytes, 16);
    memcpy(ip + IPV6_SOURCE_AT + 16, path->destination_ip.bytes, 16);
}

uint32_t frame_build_ip(uint8_t *data, const struct frame_path *path, uint8_t protocol,
                        uint32_t content_bytes)
{
    bool is_v6 = path->source_ip.version == 6;
    uint32_t ip_at = frame_build_ethernet(data, path, is_v6 ? ETHERTYPE_IPV6 : ETHERTYPE_IPV4);
    (is_v6 ? build_ipv6 : build_ipv4)(data + ip_at, path, protocol, content_bytes);
    return ip_at + (is_v6 ? IPV6_HEADER_BYTES : IPV4_HEADER_BYTES);
}

static void build_transport(uint8_t *bth, const struct frame_content *content)
{
    bth[0] = content->opcode;
    bth[BTH_FLAGS_AT] = (uint8_t)(pad_bytes(content->payload_bytes) << 4);
    store_be16(bth + BTH_PARTITION_AT, DEFAULT_PARTITION);
    store_be32(bth + BTH_QP_WORD_AT, content->qpn);
    store_be32(bth + BTH_PSN_WORD_AT, content->psn);
    bth[BTH_QP_WORD_AT] = content->opcode == OPCODE_CNP ? BTH_BECN : 0;
    bth[BTH_PSN_WORD_AT] = content->requests_ack ? BTH_ACK_REQUEST : 0;

    struct opcode_layout layout = opcode_layout(content->opcode);
    if (layout.reth_at >= 0) {
        uint8_t *reth = bth + BTH_BYTES + layout.reth_at;
        store_be64(reth, content->reth_address);
        store_be32(reth + RETH_KEY_AT, content->reth_key);
        store_be32(reth + RETH_LENGTH_AT, content->reth_length);
    }
    if (layout.aeth_at >= 0)
        store_be32(bth + BTH_BYTES + layout.aeth_at,
                   (uint32_t)content->syndrome << 24 | (content->msn & BTH_24_BITS));
}

struct frame_geometry frame_build(uint8_t *data, const struct frame_path *path,
                                  const struct frame_content *content)
{
    struct frame_geometry at = frame_measure(path, content);
    uint32_t udp_bytes = at.ip_end - at.udp_at;
    memset(data, 0, at.length);
    frame_build_ip(data, path, IP_PROTOCOL_UDP, udp_bytes);

    uint8_t *udp = data + at.udp_at;
    store_be16(udp, content->source_port);
    store_be16(udp + UDP_DESTINATION_AT, content->destination_port);
    store_be16(udp + UDP_LENGTH_AT, (uint16_t)udp_bytes);
    if (content->is_roce)
        build_transport(data + at.bth_at, content);
    return at;
}

uint16_t frame_udp_checksum(const uint8_t *data, const struct frame_geometry *geometry,
                            uint32_t payload_bytes)
{
    /* In both IP versions, the two addresses end where the UDP header starts. */
    bool is_ipv6 = geometry->udp_at - geometry->ip_at == IPV6_HEADER_BYTES;
    uint32_t from = geometry->ip_at + (is_ipv6 ? IPV6_SOURCE_AT : IPV4_SOURCE_AT);
    uint32_t sum = IP_PROTOCOL_UDP + geometry->ip_end - geometry->udp_at;
    uint16_t checksum = checksum_finish(
        checksum_add(sum, data + from, geometry->payload_at + payload_bytes - from));
    return checksum ? checksum : 0xffff;
}
