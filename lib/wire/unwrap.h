/* Finds the frame inside a capture's record: behind a link header, mirrors and VXLAN. */
#pragma once

#include "wire/parse.h"

/* As pcap and pcapng number them. */
enum link_type {
    LINK_ETHERNET = 1,
    LINK_RAW_OF_BSD = 12,
    LINK_RAW_OF_OPENBSD = 14,
    LINK_RAW = 101,
    LINK_COOKED = 113,
    LINK_ERF = 197,
    LINK_IPV4 = 228,
    LINK_IPV6 = 229,
    LINK_INFINIBAND = 247,
    LINK_COOKED_V2 = 276,
};

struct wrapping {
    const uint8_t *source_mac, *destination_mac; /* of the link; NULL where it has none */
    uint32_t length;                             /* of the inner frame, as it was recorded */
    uint32_t content_at;                         /* in the inner frame, after its tags */
    uint16_t ethertype;
    uint16_t observer; /* the mirror's session, or the kernel's interface */
    uint8_t pcp, outer_tos;
    bool has_vlan, is_mirrored, is_in_vxlan;
    bool is_opaque; /* Wireshark does not see through it by itself */
};

bool link_type_is_readable(uint32_t link_type);

/* A frame that VXLAN carries gets the ECN with which it will leave the tunnel (RFC 6040). */
void frame_unwrap(struct frame *frame, struct wrapping *wrapping, uint32_t link_type,
                  const uint8_t *data, uint32_t held_bytes, uint32_t length, uint16_t roce_port);
