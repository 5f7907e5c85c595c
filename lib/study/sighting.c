#include "study/sighting.h"

static void read_place(struct sighting *sighting, const struct played *played)
{
    sighting->place = (struct place){played->number, played->record.time_ns};
    sighting->half = NULL;
    sighting->is_copy = sighting->is_repeat = false;
}

static void read_ip_fields(struct sighting *sighting, const uint8_t *ip, bool is_ipv4)
{
    sighting->ip_id = is_ipv4 ? load_be16(ip + IPV4_ID_AT) : 0;
    sighting->hop_limit = ip[is_ipv4 ? IPV4_TTL_AT : IPV6_HOP_LIMIT_AT];
}

static uint16_t source_port_of(const struct frame *frame)
{
    return load_be16(frame->data + frame->bth_at - UDP_HEADER_BYTES);
}

NEVER_INLINE INLINES_ALL void sighting_read(struct sighting *sighting, const struct played *played,
                                            uint16_t roce_port)
{
    const struct record *record = &played->record;
    struct frame *frame = &sighting->frame;
    read_place(sighting, played);
    sighting->vantage = played->vantage;
    sighting->shape.held_bytes = 0;
    frame_unwrap(frame, &sighting->wrapping, played->vantage->link_type, record->data,
                 record->held_bytes, record->length, roce_port);
    if (UNLIKELY(!frame_is_roce(frame)))
        return;
    const uint8_t *aeth = frame->layout.aeth_at < 0 ? NULL : frame_aeth(frame);
    sighting->nak = aeth ? aeth_nak_kind(aeth[0]) : NAK_NONE;
    read_ip_fields(sighting, frame->data + frame->ip_at, frame->ip_version == 4);
    sighting->source_port = frame->kind == FRAME_ROCE_V2 ? source_port_of(frame) : 0;
    sighting->is_plain_data = frame->kind == FRAME_ROCE_V2 && !sighting->wrapping.is_in_vxlan &&
                              transport_is_connected(opcode_transport(frame->opcode)) &&
                              opcode_operation(frame->opcode) <= OPCODE_WRITE_ONLY_IMMEDIATE &&
                              frame->payload_bytes > 0;
}

void sighting_read_anew(struct sighting *sighting, const struct played *played, uint16_t roce_port)
{
    const struct record *record = &played->record;
    struct frame *frame = &sighting->frame;
    if (UNLIKELY(sighting->vantage != played->vantage ||
                 !frame_shape_fits(&sighting->shape, record->data, record->held_bytes,
                                   record->length))) {
        sighting_read(sighting, played, roce_port);
        bool is_bare = played->vantage->link_type == LINK_ETHERNET && frame->data == record->data;
        sighting->shape = is_bare ? frame_shape_of(frame, record->length) : (struct frame_shape){0};
        return;
    }
    const uint8_t *ip = record->data + frame->ip_at;
    read_place(sighting, played);
    frame_move_to(frame, record->data);
    sighting->source_port = source_port_of(frame);
    frame->tos = ip[IPV4_TOS_AT];
    read_ip_fields(sighting, ip, true);
    sighting->wrapping.destination_mac = record->data;
    sighting->wrapping.source_mac = record->data + ETHERNET_SOURCE_AT;
}
