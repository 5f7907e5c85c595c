/* Builds whole UDP and RoCEv2 frames. Generators use it once, for their templates. */
#pragma once

#include "base/address.h"
#include "wire/opcode.h"
#include "wire/protocol.h"

/* The longest frame that is built, without its FCS. */
#define LONGEST_FRAME_BYTES 9600

/* The headers below UDP, which all of a stream's frames share. */
struct frame_path {
    struct mac_address source_mac, destination_mac;
    struct ip_address source_ip, destination_ip;
    bool has_vlan;
    uint16_t vlan_id;
    uint8_t pcp, tos;
};

struct frame_content {
    uint16_t source_port, destination_port;
    uint32_t payload_bytes;

    bool is_roce;
    bool requests_ack;
    uint8_t opcode;
    uint32_t qpn, psn;
    uint64_t reth_address;
    uint32_t reth_key, reth_length;
    uint8_t syndrome;
    uint32_t msn;
};

struct frame_geometry {
    uint32_t ip_at, udp_at, bth_at, payload_at;
    uint32_t ip_end; /* a RoCE frame's ICRC is the last thing before it */
    uint32_t length; /* with any Ethernet padding */
};

struct frame_geometry frame_measure(const struct frame_path *path,
                                    const struct frame_content *content);

/* These write headers over zeros, and return where their content starts. */
uint32_t frame_build_ethernet(uint8_t *data, const struct frame_path *path, uint16_t ethertype);
uint32_t frame_build_ip(uint8_t *data, const struct frame_path *path, uint8_t protocol,
                        uint32_t content_bytes);

/* Writes a frame whose payload, UDP checksum and ICRC are zeros. */
struct frame_geometry frame_build(uint8_t *data, const struct frame_path *path,
                                  const struct frame_content *content);

/* The UDP checksum of a frame that is all zeros after its first `payload_bytes` of payload. */
uint16_t frame_udp_checksum(const uint8_t *data, const struct frame_geometry *geometry,
                            uint32_t payload_bytes);
