#include "wire/neighbour.h"

#include "wire/checksum.h"
#include "wire/qos.h"

enum {
    ARP_BYTES = 28,
    ARP_OPERATION_AT = 6,
    ARP_SENDER_MAC_AT = 8,
    ARP_SENDER_AT = 14,
    ARP_TARGET_MAC_AT = 18,
    ARP_TARGET_AT = 24,
    ARP_REQUEST = 1,
    ARP_REPLY = 2,

    IP_PROTOCOL_ICMP = 1,
    IP_PROTOCOL_ICMPV6 = 58,
    ICMP_HEADER_BYTES = 4,
    ICMP_CHECKSUM_AT = 2,

    ND_TARGET_AT = 8,
    ND_OPTIONS_AT = 24,
    ND_BYTES = 32,
    ND_HOP_LIMIT = 255,
    ND_SOLICITED = 0x40,
    ND_OVERRIDE = 0x20,
};

static const uint8_t ARP_FOR_IPV4[] = {0, 1, 8, 0, 6, 4};

/* By kind. ARP does the asking and telling for IPv4. */
static const int ICMP_TYPES[] = {-1, -1, 8, 0}, ICMPV6_TYPES[] = {135, 136, 128, 129};

static struct ip_address address_at(const uint8_t *at, uint8_t version)
{
    struct ip_address address = {.version = version};
    memcpy(address.bytes, at, address_ip_bytes(version));
    return address;
}

static bool parse_arp(struct neighbour_message *message, const uint8_t *arp, uint32_t held_bytes)
{
    if (held_bytes < ARP_BYTES || memcmp(arp, ARP_FOR_IPV4, sizeof(ARP_FOR_IPV4)) != 0)
        return false;
    uint16_t operation = load_be16(arp + ARP_OPERATION_AT);
    memcpy(&message->path.source_mac, arp + ARP_SENDER_MAC_AT, sizeof(struct mac_address));
    message->path.source_ip = address_at(arp + ARP_SENDER_AT, 4);
    message->path.destination_ip = address_at(arp + ARP_TARGET_AT, 4);
    message->kind = operation == ARP_REQUEST ? NEIGHBOUR_ASK : NEIGHBOUR_TELL;
    message->subject =
        operation == ARP_REQUEST ? message->path.destination_ip : message->path.source_ip;
    return operation == ARP_REQUEST || operation == ARP_REPLY;
}

static uint16_t icmp_checksum(const struct frame_path *path, const uint8_t *icmp, uint32_t bytes)
{
    uint32_t sum = 0;
    if (path->source_ip.version == 6)
        sum = checksum_add(checksum_add(IP_PROTOCOL_ICMPV6 + bytes, path->source_ip.bytes, 16),
                           path->destination_ip.bytes, 16);
    return checksum_finish(checksum_add(sum, icmp, bytes));
}

/* A router may answer for a virtual MAC address, which is then only in the option. */
static bool parse_discovery(struct neighbour_message *message, const uint8_t *icmp, uint32_t bytes)
{
    if (bytes < ND_OPTIONS_AT)
        return false;
    message->subject = address_at(icmp + ND_TARGET_AT, 6);
    uint8_t link_address_option = message->kind == NEIGHBOUR_ASK ? 1 : 2;
    for (uint32_t at = ND_OPTIONS_AT; at + 8 <= bytes && icmp[at + 1] > 0; at += 8U * icmp[at + 1])
        if (icmp[at] == link_address_option)
            memcpy(&message->path.source_mac, icmp + at + 2, sizeof(struct mac_address));
    return true;
}

static bool parse_icmp(struct neighbour_message *message, const uint8_t *ip, uint32_t held_bytes,
                       uint8_t version)
{
    bool is_v6 = version == 6;
    uint32_t icmp_at = is_v6 ? IPV6_HEADER_BYTES : (ip[0] & 0x0fU) * 4;
    uint32_t end =
        is_v6 ? icmp_at + load_be16(ip + IPV6_LENGTH_AT) : load_be16(ip + IPV4_LENGTH_AT);
    bool is_icmp = is_v6 ? ip[IPV6_NEXT_HEADER_AT] == IP_PROTOCOL_ICMPV6
                         : ip[IPV4_PROTOCOL_AT] == IP_PROTOCOL_ICMP;
    if (!is_icmp || end > held_bytes || icmp_at + 2 * ICMP_HEADER_BYTES > end)
        return false;

    const uint8_t *addresses = ip + (is_v6 ? IPV6_SOURCE_AT : IPV4_SOURCE_AT), *icmp = ip + icmp_at;
    message->path.source_ip = address_at(addresses, version);
    message->path.destination_ip = address_at(addresses + address_ip_bytes(version), version);
    message->kind = NEIGHBOUR_ASK;
    while ((is_v6 ? ICMPV6_TYPES : ICMP_TYPES)[message->kind] != icmp[0])
        if (message->kind++ == NEIGHBOUR_ECHO_REPLY)
            return false;
    if (icmp_checksum(&message->path, icmp, end - icmp_at) != 0)
        return false;
    if (message->kind < NEIGHBOUR_ECHO)
        return parse_discovery(message, icmp, end - icmp_at);
    message->echo = icmp + ICMP_HEADER_BYTES;
    message->echo_bytes = end - icmp_at - ICMP_HEADER_BYTES;
    return true;
}

bool neighbour_parse(struct neighbour_message *message, const uint8_t *data, uint32_t held_bytes)
{
    struct frame_marks marks = frame_marks_read(data, held_bytes);
    if (marks.content_at == 0)
        return false;
    *message =
        (struct neighbour_message){.path.has_vlan = marks.content_at > ETHERNET_HEADER_BYTES};
    memcpy(&message->path.destination_mac, data, sizeof(struct mac_address));
    memcpy(&message->path.source_mac, data + ETHERNET_SOURCE_AT, sizeof(struct mac_address));
    if (message->path.has_vlan)
        message->path.vlan_id = load_be16(data + ETHERNET_HEADER_BYTES) & 0x0fff;

    const uint8_t *content = data + marks.content_at;
    if (marks.ethertype == ETHERTYPE_FOR_ARP)
        return parse_arp(message, content, held_bytes - marks.content_at);
    return marks.ip_version &&
           parse_icmp(message, content, held_bytes - marks.content_at, marks.ip_version);
}

static uint32_t build_arp(uint8_t *data, const struct neighbour_message *message)
{
    struct frame_path path = message->path;
    bool asks = message->kind == NEIGHBOUR_ASK;
    if (asks)
        memset(&path.destination_mac, 0xff, sizeof(path.destination_mac));
    uint8_t *arp = data + frame_build_ethernet(data, &path, ETHERTYPE_FOR_ARP);
    memcpy(arp, ARP_FOR_IPV4, sizeof(ARP_FOR_IPV4));
    store_be16(arp + ARP_OPERATION_AT, asks ? ARP_REQUEST : ARP_REPLY);
    memcpy(arp + ARP_SENDER_MAC_AT, &path.source_mac, sizeof(path.source_mac));
    memcpy(arp + ARP_SENDER_AT, path.source_ip.bytes, 4);
    if (!asks)
        memcpy(arp + ARP_TARGET_MAC_AT, &path.destination_mac, sizeof(path.destination_mac));
    memcpy(arp + ARP_TARGET_AT, asks ? message->subject.bytes : path.destination_ip.bytes, 4);
    return ETHERNET_SHORTEST_BYTES;
}

/* A question goes to its subject's group, and an answer for no address goes to all nodes. */
static struct frame_path discovery_path(const struct neighbour_message *message)
{
    static const uint8_t nobody[16];
    struct frame_path path = message->path;
    if (message->kind == NEIGHBOUR_ASK) {
        path.destination_ip = (struct ip_address){6, 0, {0xff, 0x02, [11] = 1, [12] = 0xff}};
        memcpy(path.destination_ip.bytes + 13, message->subject.bytes + 13, 3);
    } else if (memcmp(path.destination_ip.bytes, nobody, sizeof(nobody)) == 0) {
        path.destination_ip = (struct ip_address){6, 0, {0xff, 0x02, [15] = 1}};
    } else {
        return path;
    }
    path.destination_mac = (struct mac_address){{0x33, 0x33}};
    memcpy(path.destination_mac.bytes + 2, path.destination_ip.bytes + 12, 4);
    return path;
}

static void build_discovery(uint8_t *icmp, const struct neighbour_message *message,
                            const struct frame_path *path)
{
    bool asks = message->kind == NEIGHBOUR_ASK;
    bool is_to_all = path->destination_ip.bytes[0] == 0xff;
    icmp[ICMP_HEADER_BYTES] = asks ? 0 : is_to_all ? ND_OVERRIDE : ND_OVERRIDE | ND_SOLICITED;
    memcpy(icmp + ND_TARGET_AT, message->subject.bytes, 16);
    icmp[ND_OPTIONS_AT] = asks ? 1 : 2;
    icmp[ND_OPTIONS_AT + 1] = 1;
    memcpy(icmp + ND_OPTIONS_AT + 2, &path->source_mac, sizeof(path->source_mac));
}

uint32_t neighbour_build(uint8_t *data, const struct neighbour_message *message)
{
    bool is_v6 = message->path.source_ip.version == 6, is_echo = message->kind >= NEIGHBOUR_ECHO;
    memset(data, 0, NEIGHBOUR_FRAME_BYTES);
    if (!is_v6 && !is_echo)
        return build_arp(data, message);

    struct frame_path path = is_echo ? message->path : discovery_path(message);
    uint32_t bytes = is_echo ? ICMP_HEADER_BYTES + message->echo_bytes : ND_BYTES;
    uint32_t icmp_at =
        frame_build_ip(data, &path, is_v6 ? IP_PROTOCOL_ICMPV6 : IP_PROTOCOL_ICMP, bytes);
    uint8_t *icmp = data + icmp_at;
    icmp[0] = (uint8_t)(is_v6 ? ICMPV6_TYPES : ICMP_TYPES)[message->kind];
    if (is_echo) {
        memcpy(icmp + ICMP_HEADER_BYTES, message->echo, message->echo_bytes);
    } else {
        (icmp - IPV6_HEADER_BYTES)[IPV6_HOP_LIMIT_AT] = ND_HOP_LIMIT;
        build_discovery(icmp, message, &path);
    }
    store_be16(icmp + ICMP_CHECKSUM_AT, icmp_checksum(&path, icmp, bytes));
    return (uint32_t)max_i64(icmp_at + bytes, ETHERNET_SHORTEST_BYTES);
}
