#include "wire/unwrap.h"

#define MOST_LAYERS 4

enum {
    COOKED_KIND_AT = 0,
    COOKED_ADDRESS_AT = 6,
    COOKED_TYPE_AT = 14,
    COOKED_BYTES = 16,
    COOKED_V2_INTERFACE_AT = 6,
    COOKED_V2_ADDRESS_AT = 12,
    COOKED_V2_BYTES = 20,

    IP_PROTOCOL_GRE = 47,
    IPV4_OFFSET_BITS = 0x1fff,

    UDP_PORT_VXLAN = 4789,
    UDP_PORT_LINUX_VXLAN = 8472,
    VXLAN_BYTES = 8,
    VXLAN_HAS_VNI = 0x08,

    GRE_BYTES = 4,
    GRE_OPTIONAL_WORDS = 0xb000, /* checksum, key and sequence */
    GRE_HAS_SEQUENCE = 0x1000,
    GRE_ERSPAN = 0x88be,
    GRE_ERSPAN_III = 0x22eb,
    GRE_ETHERNET = 0x6558,
    GRE_SPECTRUM = 0x8949, /* the mirrors of NVIDIA's switches */

    ERSPAN_II_BYTES = 8,
    ERSPAN_III_BYTES = 12,
    ERSPAN_III_OPTION_BYTES = 8,
    ERSPAN_SESSION_BITS = 0x3ff,
    ERSPAN_FRAME_IS_IP = 2,
    SPECTRUM_HEADER_BYTES = 22,
};

struct layer {
    uint32_t link_type;
    const uint8_t *data;
    uint32_t held_bytes, length;
};

static bool is_raw(uint32_t link_type)
{
    return link_type == LINK_RAW || link_type == LINK_RAW_OF_BSD ||
           link_type == LINK_RAW_OF_OPENBSD || link_type == LINK_IPV4 || link_type == LINK_IPV6;
}

bool link_type_is_readable(uint32_t link_type)
{
    return link_type == LINK_ETHERNET || link_type == LINK_COOKED || link_type == LINK_COOKED_V2 ||
           is_raw(link_type);
}

/* A switch on the way sees a tunnel's outer addresses and tag, so those are kept. */
static struct frame_marks read_link(const struct layer *layer, struct wrapping *wrapping)
{
    const uint8_t *data = layer->data, *source = NULL, *destination = NULL;
    uint32_t at = 0;
    uint16_t ethertype;
    if (LIKELY(layer->link_type == LINK_ETHERNET && layer->held_bytes >= ETHERNET_HEADER_BYTES)) {
        ethertype = load_be16(data + ETHERNET_TYPE_AT);
        destination = data;
        source = data + ETHERNET_SOURCE_AT;
        at = ETHERNET_HEADER_BYTES;
    } else if (layer->link_type == LINK_COOKED && layer->held_bytes >= COOKED_BYTES) {
        ethertype = load_be16(data + COOKED_TYPE_AT);
        wrapping->observer = load_be16(data + COOKED_KIND_AT);
        source = data + COOKED_ADDRESS_AT;
        at = COOKED_BYTES;
    } else if (layer->link_type == LINK_COOKED_V2 && layer->held_bytes >= COOKED_V2_BYTES) {
        ethertype = load_be16(data);
        wrapping->observer = load_be16(data + COOKED_V2_INTERFACE_AT);
        source = data + COOKED_V2_ADDRESS_AT;
        at = COOKED_V2_BYTES;
    } else if (is_raw(layer->link_type) && layer->held_bytes > 0) {
        ethertype = data[0] >> 4 == 6 ? ETHERTYPE_IPV6 : ETHERTYPE_IPV4;
    } else {
        return (struct frame_marks){0};
    }
    struct frame_marks marks = frame_marks_after(data, layer->held_bytes, ethertype, at);
    if (LIKELY(!wrapping->is_in_vxlan)) {
        wrapping->source_mac = source;
        wrapping->destination_mac = destination;
        wrapping->has_vlan = ethertype_is_tag(ethertype);
        wrapping->pcp = marks.pcp;
    }
    return marks;
}

/* The inner frame runs from `at` to `end`, where the outer packet says that it ends. */
static bool enter(struct layer *layer, uint32_t link_type, uint32_t at, uint32_t end)
{
    if (at > end || at > layer->held_bytes)
        return false;
    *layer = (struct layer){link_type, layer->data + at,
                            (uint32_t)min_i64(layer->held_bytes, end) - at, end - at};
    return true;
}

static bool enter_vxlan(struct layer *layer, const struct frame *frame, struct wrapping *wrapping)
{
    uint32_t at = frame->payload_at;
    uint16_t port = load_be16(layer->data + at - UDP_HEADER_BYTES + UDP_DESTINATION_AT);
    if ((port != UDP_PORT_VXLAN && port != UDP_PORT_LINUX_VXLAN) || at >= layer->held_bytes ||
        !(layer->data[at] & VXLAN_HAS_VNI) ||
        !enter(layer, LINK_ETHERNET, at + VXLAN_BYTES, at + frame->payload_bytes))
        return false;
    wrapping->outer_tos = wrapping->is_in_vxlan ? wrapping->outer_tos : frame->tos;
    wrapping->is_in_vxlan = true;
    wrapping->is_opaque |= port != UDP_PORT_VXLAN;
    return true;
}

static bool enter_erspan(struct layer *layer, uint16_t protocol, uint32_t at, uint32_t end,
                         struct wrapping *wrapping)
{
    uint32_t bytes = protocol == GRE_ERSPAN ? ERSPAN_II_BYTES : ERSPAN_III_BYTES;
    if (at + bytes > layer->held_bytes)
        return false;
    const uint8_t *header = layer->data + at;
    wrapping->observer = load_be16(header + 2) & ERSPAN_SESSION_BITS;
    if (protocol == GRE_ERSPAN)
        return enter(layer, LINK_ETHERNET, at + bytes, end);
    bool is_ip = (header[10] >> 2 & 0x1f) == ERSPAN_FRAME_IS_IP;
    return enter(layer, is_ip ? LINK_RAW : LINK_ETHERNET,
                 at + bytes + (header[11] & 1 ? ERSPAN_III_OPTION_BYTES : 0), end);
}

static bool enter_gre(struct layer *layer, uint32_t at, uint32_t end, struct wrapping *wrapping)
{
    if (at + GRE_BYTES > layer->held_bytes)
        return false;
    uint16_t flags = load_be16(layer->data + at), protocol = load_be16(layer->data + at + 2);
    at += GRE_BYTES + 4 * (uint32_t)__builtin_popcount(flags & GRE_OPTIONAL_WORDS);
    wrapping->is_opaque |= protocol == GRE_SPECTRUM;
    if (protocol == GRE_ERSPAN_III || (protocol == GRE_ERSPAN && flags & GRE_HAS_SEQUENCE))
        return enter_erspan(layer, protocol, at, end, wrapping);
    if (protocol == GRE_ERSPAN || protocol == GRE_ETHERNET)
        return enter(layer, LINK_ETHERNET, at, end);
    if (protocol == ETHERTYPE_IPV4 || protocol == ETHERTYPE_IPV6)
        return enter(layer, LINK_RAW, at, end);
    return protocol == GRE_SPECTRUM && enter(layer, LINK_ETHERNET, at + SPECTRUM_HEADER_BYTES, end);
}

/* A mirrored jumbo frame may be fragmented. Its first fragment then reads as a frame cut short. */
static bool enter_mirror(struct layer *layer, const struct frame *frame, struct wrapping *wrapping)
{
    const uint8_t *ip = layer->data + frame->ip_at;
    uint32_t at = frame->ip_at + IPV6_HEADER_BYTES, end = at + load_be16(ip + IPV6_LENGTH_AT);
    bool is_gre = ip[IPV6_NEXT_HEADER_AT] == IP_PROTOCOL_GRE;
    if (frame->ip_version == 4) {
        at = frame->ip_at + (ip[0] & 0x0fU) * 4;
        end = frame->ip_at + load_be16(ip + IPV4_LENGTH_AT);
        is_gre = ip[IPV4_PROTOCOL_AT] == IP_PROTOCOL_GRE &&
                 !(load_be16(ip + IPV4_FRAGMENT_AT) & IPV4_OFFSET_BITS);
    }
    if (!is_gre || !enter_gre(layer, at, end, wrapping))
        return false;
    wrapping->is_mirrored = true;
    wrapping->is_in_vxlan = false; /* a tunnel around a mirror carried only the copy */
    return true;
}

static bool enter_tunnel(struct layer *layer, const struct frame *frame, struct wrapping *wrapping)
{
    if (frame->kind == FRAME_UDP)
        return enter_vxlan(layer, frame, wrapping);
    return frame->kind == FRAME_OTHER && frame->ip_version && enter_mirror(layer, frame, wrapping);
}

void frame_unwrap(struct frame *frame, struct wrapping *wrapping, uint32_t link_type,
                  const uint8_t *data, uint32_t held_bytes, uint32_t length, uint16_t roce_port)
{
    struct layer layer = {link_type, data, held_bytes, length};
    *wrapping = (struct wrapping){0};
    for (int depth = 1;; depth++) {
        struct frame_marks marks = read_link(&layer, wrapping);
        frame_parse_marked(frame, layer.data, layer.held_bytes, layer.length, roce_port, marks);
        wrapping->length = layer.length;
        wrapping->ethertype = marks.ethertype;
        wrapping->content_at = marks.content_at;
        if (LIKELY(frame_is_roce(frame)) || depth == MOST_LAYERS ||
            !enter_tunnel(&layer, frame, wrapping))
            break;
    }
    if (UNLIKELY(wrapping->is_in_vxlan) && tos_ecn(wrapping->outer_tos) == ECN_CE &&
        tos_ecn(frame->tos) != ECN_NOT_ECT)
        frame->tos |= ECN_CE;
}
