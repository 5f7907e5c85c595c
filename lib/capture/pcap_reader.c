/* Classic pcap, in either byte order, with times in microseconds or nanoseconds. */
#include "capture/format.h"

#define MAGIC_MICROSECONDS 0xa1b2c3d4U
#define MAGIC_NANOSECONDS 0xa1b23c4dU
#define MAGIC_LONGER_RECORDS 0xa1b2cd34U /* from a patched libpcap, still in some routers */

enum { HEADER_BYTES = 24, LINK_TYPE_AT = 20, RECORD_BYTES = 16, LONGER_RECORD_BYTES = 24 };

enum { HELD_AT = 8, LENGTH_AT = 12 }; /* in a record */

/* The bits above say whether frames keep their FCS, which no parsing depends on. */
#define LINK_TYPE_BITS 0xffff

static bool next_at_hand(struct reader *reader, struct record *record)
{
    const uint8_t *at = reader->input.at;
    size_t header_bytes = reader->record_header_bytes,
           bytes_at_hand = input_at_hand(&reader->input);
    if (UNLIKELY(bytes_at_hand < header_bytes))
        return false;
    uint32_t held_bytes = reader_u32(reader, at + HELD_AT);
    uint32_t length = (uint32_t)max_i64(reader_u32(reader, at + LENGTH_AT), held_bytes);
    if (UNLIKELY(bytes_at_hand < header_bytes + held_bytes || held_bytes > LONGEST_RECORD_BYTES ||
                 length == 0))
        return false;
    int64_t time_ns = reader_u32(reader, at) * NS_PER_SECOND +
                      reader_u32(reader, at + 4) * reader->interfaces[0].ns_per_tick;
    *record = (struct record){at + header_bytes, held_bytes, length, time_ns, 0};
    reader->input.at += header_bytes + held_bytes;
    return true;
}

static bool next(struct reader *reader, struct record *record)
{
    const uint8_t *at = input_peek(&reader->input, reader->record_header_bytes);
    if (UNLIKELY(!at))
        return reader_run_out(reader);
    uint32_t held_bytes = reader_u32(reader, at + HELD_AT);
    if (UNLIKELY(held_bytes > LONGEST_RECORD_BYTES))
        return reader_stop(reader, "a record claims more than 256 KiB, so the file is damaged");
    if (UNLIKELY(!input_peek(&reader->input, reader->record_header_bytes + held_bytes)))
        return reader_run_out(reader);
    return next_at_hand(reader, record) ||
           reader_stop(reader, "it goes on with empty records, so the file is damaged");
}

static bool is_magic(uint32_t word)
{
    return word == MAGIC_MICROSECONDS || word == MAGIC_NANOSECONDS || word == MAGIC_LONGER_RECORDS;
}

bool pcap_reader_begin(struct reader *reader)
{
    const uint8_t *header = input_peek(&reader->input, sizeof(uint32_t));
    if (!header)
        return false;
    reader->is_swapped = !is_magic(reader_u32(reader, header));
    uint32_t magic = reader_u32(reader, header);
    if (!is_magic(magic))
        return reader->is_swapped = false;
    if (!(header = input_peek(&reader->input, HEADER_BYTES)))
        return reader_stop(reader, "it ends within its pcap header");
    reader->interfaces[reader->interface_count++] = (struct file_interface){
        .link_type = reader_u32(reader, header + LINK_TYPE_AT) & LINK_TYPE_BITS,
        .missed = UNMEASURED,
        .ns_per_tick = magic == MAGIC_NANOSECONDS ? 1 : NS_PER_US,
    };
    reader->version++;
    reader->record_header_bytes =
        magic == MAGIC_LONGER_RECORDS ? LONGER_RECORD_BYTES : RECORD_BYTES;
    reader->next = next;
    reader->next_at_hand = next_at_hand;
    reader->input.at += HEADER_BYTES;
    return true;
}
