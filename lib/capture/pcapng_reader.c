/* pcapng, with any number of sections, each in its own byte order and with its own interfaces. */
#include "capture/format.h"
#include "capture/pcapng.h"

#include "base/text.h"

/* Each block has its type and length in front, and its length again behind. */
enum { HEAD_BYTES = 8, TAIL_BYTES = 4, LEAST_BLOCK_BYTES = HEAD_BYTES + TAIL_BYTES };

/* The fixed part of each body. */
enum { SECTION_BYTES = 16, INTERFACE_BYTES = 8, STATISTICS_BYTES = 12, PACKET_BYTES = 20 };

#define RESOLUTION_IS_BINARY 0x80
#define MOST_DECIMAL_DIGITS 30
#define DAMAGED "a block's lengths contradict each other, so the file is damaged"

struct span {
    const uint8_t *at;
    uint32_t bytes;
};

static struct span find_option(const struct reader *reader, struct span body, uint32_t at,
                               enum option_code code)
{
    for (uint32_t bytes; at + 4 <= body.bytes; at += 4 + ((bytes + 3) & ~3U)) {
        uint16_t found = reader_u16(reader, body.at + at);
        bytes = reader_u16(reader, body.at + at + 2);
        if (found == OPTION_END || at + 4 + bytes > body.bytes)
            break;
        if (found == code)
            return (struct span){body.at + at + 4, bytes};
    }
    return (struct span){body.at, 0};
}

static int64_t number_option(const struct reader *reader, struct span body, uint32_t at,
                             enum option_code code, int64_t fallback)
{
    struct span value = find_option(reader, body, at, code);
    return value.bytes == sizeof(int64_t) ? (int64_t)reader_u64(reader, value.at) : fallback;
}

static void take_section(struct reader *reader)
{
    reader->missed_before = reader_missed(reader);
    reader->interface_count = 0;
}

static void set_resolution(struct file_interface *interface, struct span option)
{
    uint8_t code = option.bytes ? option.at[0] : 6;
    interface->ticks_per_s = 1;
    if (code & RESOLUTION_IS_BINARY)
        interface->ticks_per_s <<= code & ~RESOLUTION_IS_BINARY;
    else
        for (int64_t digit = 0; digit < min_i64(code, MOST_DECIMAL_DIGITS); digit++)
            interface->ticks_per_s *= 10;
    if (NS_PER_SECOND % interface->ticks_per_s == 0)
        interface->ns_per_tick = (int64_t)(NS_PER_SECOND / interface->ticks_per_s);
}

static bool take_interface(struct reader *reader, struct span body)
{
    if (reader->interface_count == MOST_INTERFACES)
        return reader_stop(reader, "a section has more than 1,024 interfaces, which is the limit");
    struct file_interface *interface = &reader->interfaces[reader->interface_count++];
    *interface = (struct file_interface){
        .link_type = reader_u16(reader, body.at),
        .snap_bytes = reader_u32(reader, body.at + 4),
        .speed_bps = number_option(reader, body, INTERFACE_BYTES, INTERFACE_SPEED, 0),
        .offset_s = number_option(reader, body, INTERFACE_BYTES, INTERFACE_OFFSET, 0),
        .missed = UNMEASURED,
    };
    struct span name = find_option(reader, body, INTERFACE_BYTES, INTERFACE_NAME);
    text_append(interface->name, sizeof(interface->name), "%.*s", (int)name.bytes, name.at);
    struct span comment = find_option(reader, body, INTERFACE_BYTES, OPTION_COMMENT);
    interface->is_of_run = comment.bytes == strlen(COMMENT_OF_RUN) &&
                           memcmp(comment.at, COMMENT_OF_RUN, comment.bytes) == 0;
    reader->is_filtered |= find_option(reader, body, INTERFACE_BYTES, INTERFACE_FILTER).bytes > 1;
    set_resolution(interface, find_option(reader, body, INTERFACE_BYTES, INTERFACE_RESOLUTION));
    reader->version++;
    return true;
}

static int64_t count_option(const struct reader *reader, struct span body, enum option_code code)
{
    return max_i64(UNMEASURED, number_option(reader, body, STATISTICS_BYTES, code, UNMEASURED));
}

static void take_statistics(struct reader *reader, struct span body)
{
    uint32_t interface = reader_u32(reader, body.at);
    if (interface >= reader->interface_count)
        return;
    reader->interfaces[interface].missed =
        count_sum(count_option(reader, body, STATISTICS_DROPPED),
                  count_option(reader, body, STATISTICS_SYSTEM_DROPPED));
    reader->stated_frames =
        count_sum(reader->stated_frames, count_option(reader, body, STATISTICS_DELIVERED));
}

static int64_t time_ns_of(const struct file_interface *interface, uint64_t ticks)
{
    __int128 ns =
        LIKELY(interface->ns_per_tick)
            ? (__int128)ticks * interface->ns_per_tick
            : (__int128)((unsigned __int128)ticks * NS_PER_SECOND / interface->ticks_per_s);
    ns += (__int128)interface->offset_s * NS_PER_SECOND;
    return ns < 0 ? 0 : ns > LATEST_TIME_NS ? LATEST_TIME_NS : (int64_t)ns;
}

static bool take_packet(struct reader *reader, uint32_t type, struct span body,
                        struct record *record)
{
    uint32_t interface =
        type == BLOCK_PACKET ? reader_u32(reader, body.at) : reader_u16(reader, body.at);
    uint32_t held_bytes = reader_u32(reader, body.at + 12);
    if (UNLIKELY(held_bytes > body.bytes - PACKET_BYTES))
        return reader_stop(reader, DAMAGED);
    if (UNLIKELY(interface >= reader->interface_count))
        return reader_stop(reader, "a frame is of an interface that the file does not describe");
    uint64_t ticks =
        (uint64_t)reader_u32(reader, body.at + 4) << 32 | reader_u32(reader, body.at + 8);
    reader->last_time_ns = time_ns_of(&reader->interfaces[interface], ticks);
    *record = (struct record){body.at + PACKET_BYTES, held_bytes,
                              (uint32_t)max_i64(reader_u32(reader, body.at + 16), held_bytes),
                              reader->last_time_ns, interface};
    return true;
}

/* It has no time, so it gets that of the frame before it. */
static bool take_simple_packet(struct reader *reader, struct span body, struct record *record)
{
    if (reader->interface_count == 0)
        return reader_stop(reader, "a frame is of an interface that the file does not describe");
    uint32_t length = reader_u32(reader, body.at), snap_bytes = reader->interfaces[0].snap_bytes;
    int64_t held_bytes = min_i64(min_i64(length, body.bytes - 4), snap_bytes ? snap_bytes : length);
    *record = (struct record){body.at + 4, (uint32_t)held_bytes, length, reader->last_time_ns, 0};
    return true;
}

/* 0 for a block that is passed over, and so may have any length. */
static uint32_t fixed_bytes_of(uint32_t type)
{
    switch (type) {
    case BLOCK_PACKET:
    case BLOCK_OLD_PACKET:
        return PACKET_BYTES;
    case BLOCK_SIMPLE_PACKET:
        return 4;
    case BLOCK_SECTION:
        return SECTION_BYTES;
    case BLOCK_INTERFACE:
        return INTERFACE_BYTES;
    case BLOCK_STATISTICS:
        return STATISTICS_BYTES;
    default:
        return 0;
    }
}

/* Moves past the next block that means something here. */
static bool take_block(struct reader *reader, uint32_t *type, struct span *body)
{
    for (const uint8_t *at; (at = input_peek(&reader->input, LEAST_BLOCK_BYTES));) {
        *type = reader_u32(reader, at);
        if (UNLIKELY(*type == BLOCK_SECTION) && reader_u32(reader, at + 8) != BYTE_ORDER_MAGIC)
            reader->is_swapped = !reader->is_swapped;
        uint32_t bytes = reader_u32(reader, at + 4), fixed_bytes = fixed_bytes_of(*type);
        if (UNLIKELY(bytes < LEAST_BLOCK_BYTES + fixed_bytes || bytes % 4 != 0 ||
                     (fixed_bytes && bytes > INPUT_MOST_BYTES)))
            return reader_stop(reader, DAMAGED);
        if (UNLIKELY(!fixed_bytes)) {
            if (!input_skip(&reader->input, bytes))
                return reader_stop(reader, "it ends in the middle of a record");
            continue;
        }
        if (UNLIKELY(!(at = input_peek(&reader->input, bytes))))
            break;
        if (UNLIKELY(reader_u32(reader, at + bytes - TAIL_BYTES) != bytes))
            return reader_stop(reader, DAMAGED);
        *body = (struct span){at + HEAD_BYTES, bytes - LEAST_BLOCK_BYTES};
        reader->input.at += bytes;
        return true;
    }
    return reader_run_out(reader);
}

static bool next(struct reader *reader, struct record *record)
{
    uint32_t type = 0;
    for (struct span body = {0}; take_block(reader, &type, &body);) {
        if (LIKELY(type == BLOCK_PACKET) || type == BLOCK_OLD_PACKET)
            return take_packet(reader, type, body, record);
        if (type == BLOCK_SIMPLE_PACKET)
            return take_simple_packet(reader, body, record);
        if (type == BLOCK_SECTION)
            take_section(reader);
        else if (type == BLOCK_STATISTICS)
            take_statistics(reader, body);
        else if (!take_interface(reader, body))
            return false;
    }
    return false;
}

static bool next_at_hand(struct reader *reader, struct record *record)
{
    const uint8_t *at = reader->input.at;
    size_t bytes_at_hand = input_at_hand(&reader->input);
    if (bytes_at_hand < LEAST_BLOCK_BYTES || reader_u32(reader, at) != BLOCK_PACKET ||
        reader_u32(reader, at + 4) > bytes_at_hand)
        return false;
    if (LIKELY(next(reader, record)))
        return true;
    reader->input.at = at;
    reader->stop_reason = NULL;
    return false;
}

bool pcapng_reader_begin(struct reader *reader)
{
    const uint8_t *at = input_peek(&reader->input, sizeof(uint32_t));
    if (reader->stop_reason || !at || reader_u32(reader, at) != BLOCK_SECTION)
        return false;
    uint32_t type;
    struct span body = {0};
    if (!take_block(reader, &type, &body))
        return false;
    take_section(reader);
    reader->next = next;
    reader->next_at_hand = next_at_hand;
    return true;
}
