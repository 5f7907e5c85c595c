/* A capture file format, as the capture needs it. */
#pragma once

#include "base/common.h"

#include <stdio.h>

struct capture_interface {
    const char *name, *description;
    int64_t speed_bps; /* 0 if it is unknown */
    uint32_t link_type;
    const char *filter; /* that its frames passed, or NULL */
    bool is_of_run;     /* so that it has only what was received, and no mirror came first */
};

struct captured_frame {
    const uint8_t *data;
    int64_t time_ns;
    uint32_t held_bytes, length, interface;
};

struct interface_totals {
    int64_t written, missed; /* the second may be UNMEASURED */
    int64_t start_ns, end_ns;
};

/* Times are nanoseconds since 1970. A write that fails shows in the stream's error flag. */
struct capture_writer {
    /* Returns the writer's state, or NULL with errno set. */
    void *(*begin)(FILE *file, const struct capture_interface *interfaces, size_t count,
                   uint32_t snap_bytes);
    void (*write)(void *state, const struct captured_frame *frame);
    void (*write_totals)(void *state, size_t interface, const struct interface_totals *totals);

    /* Closes the file. */
    void (*end)(void *state);
};

extern const struct capture_writer PCAPNG_WRITER, CLASSIC_PCAP_WRITER;
