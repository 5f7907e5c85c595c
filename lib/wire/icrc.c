#include "wire/icrc.h"

#include "wire/bytes.h"

#include <isa-l/crc.h>
#include <zlib.h>

/* The CRC-32 of the eight 0xff bytes that stand in for InfiniBand's local route header. */
#define CRC_OF_ROUTE_HEADER (~UINT32_C(0xdebb20e3))

#define LONGEST_IPV4_HEADER_BYTES 60

/* Fields that switches and routers may change count as all ones. */
static void mask_variant_fields(const struct frame *frame, uint8_t *headers)
{
    if (frame->ip_version == 4) {
        headers[1] = 0xff;
        headers[IPV4_TTL_AT] = 0xff;
        store_be16(headers + IPV4_CHECKSUM_AT, 0xffff);
    } else {
        store_be32(headers, load_be32(headers) | 0x0fffffff);
        headers[IPV6_HOP_LIMIT_AT] = 0xff;
    }
    uint8_t *bth = headers + (frame->bth_at - frame->ip_at);
    if (frame->kind == FRAME_ROCE_V2)
        store_be16(bth - UDP_HEADER_BYTES + UDP_CHECKSUM_AT, 0xffff);
    bth[BTH_QP_WORD_AT] = 0xff;
}

uint32_t icrc_compute(const struct frame *frame)
{
    uint8_t headers[LONGEST_IPV4_HEADER_BYTES + UDP_HEADER_BYTES + BTH_BYTES];
    uint32_t rest_at = frame->bth_at + BTH_BYTES;
    memcpy(headers, frame->data + frame->ip_at, rest_at - frame->ip_at);
    mask_variant_fields(frame, headers);

    uint32_t crc = crc32_gzip_refl(CRC_OF_ROUTE_HEADER, headers, rest_at - frame->ip_at);
    return crc32_gzip_refl(crc, frame->data + rest_at, frame->icrc_at - rest_at);
}

enum icrc_state icrc_check(const struct frame *frame)
{
    if (frame->icrc_at + ICRC_BYTES > frame->held_bytes)
        return ICRC_UNCHECKED;
    return icrc_compute(frame) == load_le32(frame->data + frame->icrc_at) ? ICRC_OK : ICRC_BAD;
}

static void add_byte(icrc_table table, uint32_t bytes_after)
{
    uLong shift = crc32_combine_gen(bytes_after);
    uLong crc_of_zero = crc32(0, (const uint8_t[]){0}, 1);
    for (unsigned bit = 0; bit < 8; bit++) {
        uLong crc_of_bit = crc32(0, (const uint8_t[]){(uint8_t)(1 << bit)}, 1);
        uint32_t term = (uint32_t)crc32_combine_op(crc_of_bit ^ crc_of_zero, 0, shift);
        for (unsigned value = 0; value < 256; value++)
            table[value] ^= has_bit(value, bit) ? term : 0;
    }
}

void icrc_tables_add_field(icrc_table *tables, uint32_t field_at, uint32_t field_bytes,
                           uint32_t icrc_at)
{
    for (uint32_t i = 0; i < field_bytes; i++)
        add_byte(tables[i], icrc_at - (field_at + field_bytes) + i);
}
