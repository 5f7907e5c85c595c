/* pcapng, in this machine's byte order, with nanosecond times and an interface for each port. */
#include "capture/writer.h"

#include "base/text.h"
#include "capture/pcapng.h"

#include <string.h>

/*
 * The body of any block but a packet's. Its strings are cut to the length of a name, so they fit.
 */
struct body {
    uint8_t bytes[6 * NAME_BYTES];
    size_t length;
};

static size_t padded(size_t length)
{
    return (length + 3) & ~(size_t)3;
}

static void put(struct body *body, const void *value, size_t length)
{
    memcpy(body->bytes + body->length, value, length);
    body->length += padded(length);
}

static void put_option(struct body *body, enum option_code code, const void *value, size_t length)
{
    put(body, (uint16_t[]){code, (uint16_t)length}, 4);
    put(body, value, length);
}

static void put_text_option(struct body *body, enum option_code code, const char *text)
{
    put_option(body, code, text, strnlen(text, NAME_BYTES));
}

/* A time is two 32-bit halves, the high one first. */
static void put_time_option(struct body *body, enum option_code code, int64_t time_ns)
{
    put_option(body, code, (uint32_t[]){(uint32_t)(time_ns >> 32), (uint32_t)time_ns}, 8);
}

static void write_block(FILE *file, enum block_type type, struct body *body)
{
    put_option(body, OPTION_END, "", 0);
    uint32_t length = (uint32_t)body->length + 12;
    fwrite((uint32_t[]){type, length}, 8, 1, file);
    fwrite(body->bytes, body->length, 1, file);
    fwrite(&length, 4, 1, file);
}

static void write_section(FILE *file)
{
    struct body body = {0};
    put(&body, &(uint32_t){BYTE_ORDER_MAGIC}, 4);
    put(&body, (uint16_t[]){1, 0}, 4); /* the format's version */
    put(&body, &(int64_t){-1}, 8);     /* the section's length is not known */
    put_text_option(&body, SECTION_APPLICATION, "rocebench " ROCEBENCH_VERSION);
    write_block(file, BLOCK_SECTION, &body);
}

static void write_interface(FILE *file, const struct capture_interface *interface,
                            uint32_t snap_bytes)
{
    struct body body = {0};
    put(&body, (uint16_t[]){(uint16_t)interface->link_type, 0}, 4);
    put(&body, &snap_bytes, 4);
    put_text_option(&body, INTERFACE_NAME, interface->name);
    put_text_option(&body, INTERFACE_DESCRIPTION, interface->description);
    if (interface->is_of_run)
        put_text_option(&body, OPTION_COMMENT, COMMENT_OF_RUN);
    if (interface->filter) {
        char option[NAME_BYTES + 1] = ""; /* its first byte says that text follows */
        text_copy(option + 1, NAME_BYTES, interface->filter);
        put_option(&body, INTERFACE_FILTER, option, 1 + strlen(option + 1));
    }
    if (interface->speed_bps)
        put_option(&body, INTERFACE_SPEED, &interface->speed_bps, 8);
    put_option(&body, INTERFACE_RESOLUTION, &(uint8_t){NANOSECOND_DIGITS}, 1);
    write_block(file, BLOCK_INTERFACE, &body);
}

static void *begin(FILE *file, const struct capture_interface *interfaces, size_t count,
                   uint32_t snap_bytes)
{
    write_section(file);
    for (size_t i = 0; i < count; i++)
        write_interface(file, &interfaces[i], snap_bytes);
    return file;
}

static void write_frame(void *file, const struct captured_frame *frame)
{
    size_t pad_bytes = padded(frame->held_bytes) - frame->held_bytes;
    uint32_t length = 32 + (uint32_t)padded(frame->held_bytes);
    uint32_t head[] = {BLOCK_PACKET,
                       length,
                       frame->interface,
                       (uint32_t)(frame->time_ns >> 32),
                       (uint32_t)frame->time_ns,
                       frame->held_bytes,
                       frame->length};
    uint32_t tail[] = {0, length};
    fwrite_unlocked(head, sizeof(head), 1, file);
    fwrite_unlocked(frame->data, frame->held_bytes, 1, file);
    fwrite_unlocked((const uint8_t *)&tail[1] - pad_bytes, pad_bytes + 4, 1, file);
}

static void write_totals(void *file, size_t interface, const struct interface_totals *totals)
{
    struct body body = {0};
    put(&body,
        (uint32_t[]){(uint32_t)interface, (uint32_t)(totals->end_ns >> 32),
                     (uint32_t)totals->end_ns},
        12);
    put_time_option(&body, STATISTICS_START, totals->start_ns);
    put_time_option(&body, STATISTICS_END, totals->end_ns);
    if (totals->missed != UNMEASURED) {
        put_option(&body, STATISTICS_RECEIVED, &(int64_t){totals->written + totals->missed}, 8);
        put_option(&body, STATISTICS_DROPPED, &totals->missed, 8);
    }
    put_option(&body, STATISTICS_DELIVERED, &totals->written, 8);
    write_block(file, BLOCK_STATISTICS, &body);
}

static void end(void *file)
{
    fclose(file);
}

const struct capture_writer PCAPNG_WRITER = {begin, write_frame, write_totals, end};
