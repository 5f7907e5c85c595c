/*
 * Records what the ports receive. Each analyzer copies frames into its own ring, and one thread
 * writes them out in order of time. A frame that finds its ring full is counted as missed.
 */
#pragma once

#include "base/error.h"
#include "capture/writer.h"
#include "result/result.h"

#define CAPTURE_WHOLE_FRAMES 65535

struct capture;
struct capture_tap;

struct capture_settings {
    const char *path; /* classic pcap if it ends in .pcap, and otherwise pcapng */
    uint32_t snap_bytes;
    const struct capture_interface *interfaces;
    size_t interface_count;
};

struct capture *capture_open(const struct capture_settings *settings, struct error *error);

/* Before frames come. `ring_bytes` is a power of two. Returns NULL without memory. */
struct capture_tap *capture_add_tap(struct capture *capture, size_t interface, size_t ring_bytes);

/* The time of the trial's start, in nanoseconds since 1970. */
void capture_set_start(struct capture *capture, int64_t start_ns);

void capture_tap_add(struct capture_tap *tap, const uint8_t *data, uint32_t held_bytes,
                     uint32_t length, int64_t trial_time_ns);

/* Writes a bounded number of frames, and returns whether more are waiting. */
bool capture_write_some(struct capture *capture);

/* Once the taps are idle. It frees the capture, and returns false if the file is incomplete. */
bool capture_close(struct capture *capture, struct capture_result *result, struct error *error);
