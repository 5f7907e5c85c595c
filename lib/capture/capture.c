#include "capture/capture.h"

#include "base/ring.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define FRAMES_PER_TURN 256
#define FILE_BUFFER_BYTES (256 * KIB)

struct capture_tap {
    struct ring ring; /* of bytes */
    uint8_t *bytes;   /* has room past the ring's end, so that no record has to wrap */
    size_t interface;
    uint32_t snap_bytes;
    int64_t missed;
    struct capture_tap *next;
};

struct capture {
    struct capture_settings settings;
    const struct capture_writer *writer;
    void *writer_state;
    FILE *file;
    int failure; /* the errno of the first write that failed */
    int64_t start_ns;
    struct capture_tap *taps;
    char file_buffer[FILE_BUFFER_BYTES];
    struct interface_totals totals[];
};

static size_t record_bytes(uint32_t held_bytes)
{
    size_t alignment = _Alignof(struct captured_frame);
    return (sizeof(struct captured_frame) + held_bytes + alignment - 1) & ~(alignment - 1);
}

static const struct capture_writer *writer_for(const char *path)
{
    const char *extension = strrchr(path, '.');
    return extension && strcasecmp(extension, ".pcap") == 0 ? &CLASSIC_PCAP_WRITER : &PCAPNG_WRITER;
}

struct capture *capture_open(const struct capture_settings *settings, struct error *error)
{
    struct capture *capture =
        calloc(1, sizeof(*capture) + settings->interface_count * sizeof(capture->totals[0]));
    if (!capture) {
        error_no_memory(error);
        return NULL;
    }
    capture->settings = *settings;
    capture->writer = writer_for(settings->path);
    capture->file = fopen(settings->path, "wb");
    if (capture->file) {
        setvbuf(capture->file, capture->file_buffer, _IOFBF, sizeof(capture->file_buffer));
        capture->writer_state = capture->writer->begin(
            capture->file, settings->interfaces, settings->interface_count, settings->snap_bytes);
    }
    if (capture->writer_state)
        return capture;

    error_set(error, "cannot write the capture %s: %s", settings->path, strerror(errno));
    if (capture->file)
        fclose(capture->file);
    free(capture);
    return NULL;
}

struct capture_tap *capture_add_tap(struct capture *capture, size_t interface, size_t ring_bytes)
{
    struct capture_tap *tap = calloc(1, sizeof(*tap));
    uint8_t *bytes = malloc(ring_bytes + record_bytes(capture->settings.snap_bytes));
    if (!tap || !bytes) {
        free(tap);
        free(bytes);
        return NULL;
    }
    memset(bytes, 0, ring_bytes); /* so that no page is first touched on the data path */
    tap->ring.capacity = ring_bytes;
    tap->bytes = bytes;
    tap->interface = interface;
    tap->snap_bytes = capture->settings.snap_bytes;
    tap->next = capture->taps;
    return capture->taps = tap;
}

void capture_set_start(struct capture *capture, int64_t start_ns)
{
    capture->start_ns = start_ns;
}

static struct captured_frame *record_at(const struct capture_tap *tap, size_t position)
{
    return (struct captured_frame *)(tap->bytes + ring_slot(&tap->ring, position));
}

void capture_tap_add(struct capture_tap *tap, const uint8_t *data, uint32_t held_bytes,
                     uint32_t length, int64_t trial_time_ns)
{
    held_bytes = (uint32_t)min_i64(held_bytes, tap->snap_bytes);
    size_t position;
    if (ring_space(&tap->ring, &position) < record_bytes(held_bytes)) {
        tap->missed++;
        return;
    }
    struct captured_frame *record = record_at(tap, position);
    *record = (struct captured_frame){trial_time_ns, held_bytes, length};
    memcpy(record->data, data, held_bytes);
    ring_written_to(&tap->ring, position + record_bytes(held_bytes));
}

static struct capture_tap *tap_with_oldest(struct capture *capture, size_t *position)
{
    struct capture_tap *oldest = NULL;
    for (struct capture_tap *tap = capture->taps; tap; tap = tap->next) {
        size_t head;
        if (ring_filled(&tap->ring, &head) &&
            (!oldest || record_at(tap, head)->time_ns <= record_at(oldest, *position)->time_ns)) {
            oldest = tap;
            *position = head;
        }
    }
    return oldest;
}

static void note_failure(struct capture *capture)
{
    if (!capture->failure && ferror_unlocked(capture->file))
        capture->failure = errno ? errno : EIO;
}

static void write_record(struct capture *capture, size_t interface,
                         const struct captured_frame *record)
{
    struct interface_totals *totals = &capture->totals[interface];
    if (capture->failure) {
        totals->missed++;
        return;
    }
    totals->end_ns = max_i64(0, capture->start_ns + record->time_ns);
    totals->written++;
    capture->writer->write(capture->writer_state, interface, totals->end_ns, record);
    note_failure(capture);
}

bool capture_write_some(struct capture *capture)
{
    for (size_t i = 0; i < FRAMES_PER_TURN; i++) {
        size_t position = 0;
        struct capture_tap *tap = tap_with_oldest(capture, &position);
        if (!tap)
            return false;
        const struct captured_frame *record = record_at(tap, position);
        write_record(capture, tap->interface, record);
        ring_read_to(&tap->ring, position + record_bytes(record->held_bytes));
    }
    return true;
}

static void remove_taps(struct capture *capture)
{
    while (capture_write_some(capture))
        continue;
    while (capture->taps) {
        struct capture_tap *tap = capture->taps;
        capture->totals[tap->interface].missed += tap->missed;
        capture->taps = tap->next;
        free(tap->bytes);
        free(tap);
    }
}

bool capture_close(struct capture *capture, struct capture_result *result, struct error *error)
{
    remove_taps(capture);
    *result = (struct capture_result){.path = capture->settings.path};
    for (size_t i = 0; i < capture->settings.interface_count; i++) {
        struct interface_totals *totals = &capture->totals[i];
        totals->start_ns = capture->start_ns;
        totals->end_ns = max_i64(totals->end_ns, totals->start_ns);
        if (capture->writer->write_totals && !capture->failure)
            capture->writer->write_totals(capture->writer_state, i, totals);
        result->frames += totals->written;
        result->missed += totals->missed;
    }
    fflush(capture->file);
    note_failure(capture);
    capture->writer->end(capture->writer_state);

    int failure = capture->failure;
    free(capture);
    if (!failure)
        return true;
    result->frames = result->missed = UNMEASURED;
    return error_set(error, "the capture %s is incomplete: %s", result->path, strerror(failure));
}
