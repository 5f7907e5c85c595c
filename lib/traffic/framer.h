/* Writes one stream's frames into buffers. Its QPs take turns, frame by frame. */
#pragma once

#include "port/port.h"
#include "traffic/pacer.h"
#include "traffic/template.h"
#include "trial/message.h"

/* One size of message. */
struct message_plan {
    struct template templates[PLACE_COUNT];
    uint32_t frame_count, psns_per_frame;
    uint64_t weight_so_far;
};

struct qp_sender {
    uint32_t sequence, psn;
    uint32_t frames_left; /* of the message that it is sending */
    uint16_t plan, source_port;
};

struct framer {
    struct message_plan *plans;
    size_t plan_count;
    struct qp_sender *qps;
    uint32_t qp_count, next_qp, first_qpn;
    struct random random;
};

/* What it allocates belongs to the store. */
bool framer_init(struct framer *framer, struct template_store *store, const struct trial *trial,
                 const struct stream *stream, struct random random);

/*
 * Fills allocated buffers from `first` on, as far as the allowance and the burst reach, and
 * returns what it used. Each buffer must be zeros, but for the head and ICRC of its last frame.
 */
struct allowance framer_fill(struct framer *framer, struct port_burst *burst, unsigned first,
                             struct allowance allowance, int64_t now_ns);

/* Restores the zeros where a buffer's last frame had its ICRC, unless a head will cover that. */
static inline void framer_erase_icrc(uint8_t *data, uint32_t old_length)
{
    if (old_length > TEMPLATE_HEAD_BYTES)
        store_le32(data + old_length - ICRC_BYTES, 0);
}
