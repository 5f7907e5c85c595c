/*
 * Most frames are like the one before them: of the same stream, with the same headers and marks,
 * and the next of their QPs. Those need no parsing, and are counted together.
 */
#pragma once

#include "analysis/receiver.h"
#include "capture/capture.h"
#include "port/clock_map.h"
#include "wire/icrc.h"

struct streak {
    const struct port_burst *burst;
    unsigned lead, end;        /* it may take the slots between these */
    const struct frame *frame; /* the lead: RoCEv2 data with a tag, which the receiver has had */
    const struct stream *stream;
    struct receiver *receiver;

    const struct clock_map *clock;
    int64_t start_host_ns;
    struct icrc_checker *checker; /* NULL to check none. A wrong ICRC ends the streak */
    struct capture_tap *tap;      /* or NULL */
};

#define FRAMES_FETCHED_AHEAD 2

/* For the check of its ICRC, if the slot is before the end. */
static inline void streak_fetch(const struct port_burst *burst, unsigned slot, unsigned end)
{
    if (slot < end)
        icrc_prefetch(burst->data[slot], burst->held_bytes[slot]);
}

/* Each AETH has to be read. */
static inline bool streak_can_follow(const struct frame *tagged)
{
    return tagged->kind == FRAME_ROCE_V2 && tagged->layout.aeth_at < 0;
}

/* Whether a slot has a frame like the one before it, which is such a lead, and of its stream. */
static inline bool streak_continues(const struct port_burst *burst, unsigned slot,
                                    const struct frame *lead)
{
    const uint8_t *data = burst->data[slot];
    return burst->length[slot] == burst->length[slot - 1] &&
           burst->held_bytes[slot] == lead->held_bytes &&
           tags_share_stream(data + lead->payload_at, lead->data + lead->payload_at) &&
           frame_is_like(lead, data);
}

/* Does for each frame all that the analyzer would, but the totals. Returns how many it took. */
unsigned streak_count(const struct streak *streak);
