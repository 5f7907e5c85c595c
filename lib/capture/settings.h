/* What to capture, and into which files. */
#pragma once

#include "capture/writer.h"

#define CAPTURE_WHOLE_FRAMES 65535

enum trigger { TRIGGER_LOSS, TRIGGER_NAK, TRIGGER_CE, TRIGGER_CNP, TRIGGER_PAUSE, TRIGGER_COUNT };

extern const char *const TRIGGER_NAMES[TRIGGER_COUNT + 1];

/* Each is 0 for no limit. */
struct rotation {
    int64_t file_bytes, file_ns, most_files;
};

struct trigger_settings {
    unsigned kinds; /* a mask; 0 to write every frame */
    int64_t pre_bytes, post_bytes, post_ns;

    /*
     * On the writer's thread, until one fires. Returns a mask of the triggers that a frame shows.
     */
    unsigned (*inspect)(void *context, const struct captured_frame *frame, bool has_missed_any);
    void *context;
};

struct capture_settings {
    const char *path; /* classic pcap if it ends in .pcap, and otherwise pcapng */
    uint32_t snap_bytes;
    const struct capture_interface *interfaces; /* these outlive the capture */
    size_t interface_count;
    const char *filter;  /* for the taps; or NULL */
    int64_t frame_limit; /* 0 for none */
    struct rotation rotation;
    struct trigger_settings trigger;
};
