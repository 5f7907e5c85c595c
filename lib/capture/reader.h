/* Reads the records of one pcap or pcapng file. */
#pragma once

#include "capture/input.h"

#define LONGEST_RECORD_BYTES (256 * KIB)
#define MOST_INTERFACES 1024

struct file_interface {
    char name[NAME_BYTES]; /* empty unless the file gives one */
    uint32_t link_type;
    int64_t speed_bps; /* 0 unless the file gives it */
    int64_t missed;    /* by the capture's own count, or UNMEASURED */
    bool is_of_run;

    /* For the format's own use. */
    unsigned __int128 ticks_per_s;
    int64_t ns_per_tick, offset_s; /* the first is 0 unless it is whole */
    uint32_t snap_bytes;
};

struct record {
    const uint8_t *data; /* valid until the next record is read */
    uint32_t held_bytes, length;
    int64_t time_ns; /* since 1970 */
    uint32_t interface;
};

struct reader {
    struct input input;
    bool (*next)(struct reader *reader, struct record *record);
    bool (*next_at_hand)(struct reader *reader, struct record *record);
    bool is_swapped;
    uint32_t record_header_bytes;
    int64_t last_time_ns;

    /* Those of the present section. `version` changes whenever one is added. */
    struct file_interface interfaces[MOST_INTERFACES];
    size_t interface_count, version;
    int64_t missed_before;   /* in earlier sections, or UNMEASURED */
    int64_t stated_frames;   /* that its statistics say that it holds */
    bool is_filtered;        /* when it was captured */
    const char *stop_reason; /* a phrase, once it has ended before its end */
};

/* Returns NULL on failure, and then the error says what the file is. */
struct reader *reader_open(const char *path, struct error *error);
void reader_close(struct reader *reader);

/* False at the end of the file, or where it cannot go on. */
static inline bool reader_next(struct reader *reader, struct record *record)
{
    return reader->next(reader, record);
}

/* Leaves the earlier records valid. If it cannot, it is false, and `reader_next` goes on from
 * there. */
static inline bool reader_next_at_hand(struct reader *reader, struct record *record)
{
    return reader->next_at_hand(reader, record);
}

/* What the file says that its capture missed so far, or UNMEASURED. */
int64_t reader_missed(const struct reader *reader);

/* As the user should read it. */
const char *reader_name(const char *path);
