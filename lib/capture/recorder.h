/* The flight recorder's memory: the newest frames until it is triggered, and then those that
 * follow. */
#pragma once

#include "capture/stored.h"

struct recorder {
    uint8_t *bytes;
    size_t capacity, oldest_at, end_at, used_bytes;
    size_t pre_bytes, post_bytes, bytes_since_trigger;
    int64_t frames;
    bool is_triggered;
};

/* Each frame takes its bytes and 16 more. False without memory. */
bool recorder_init(struct recorder *recorder, size_t pre_bytes, size_t post_bytes,
                   uint32_t snap_bytes);
void recorder_free(struct recorder *recorder);

/* Returns whether it has room for more. */
bool recorder_add(struct recorder *recorder, const struct captured_frame *frame);

/* False when it is empty. The frame stays valid until the next one is added. */
bool recorder_take_oldest(struct recorder *recorder, struct captured_frame *frame);
