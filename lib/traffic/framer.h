/* Writes one stream's frames into buffers. Its QPs take turns, frame by frame. */
#pragma once

#include "port/port.h"
#include "traffic/pacer.h"
#include "traffic/size_picker.h"
#include "traffic/template.h"
#include "trial/message.h"

/* One size of message. */
struct message_plan {
    struct template templates[PLACE_COUNT];
    uint32_t frame_count, psns_per_frame;
};

/* One for each of the stream's sizes, or NULL without memory. They belong to the store. */
struct message_plan *message_plans_compile(struct template_store *store, const struct trial *trial,
                                           const struct stream *stream);

/* Its first three members move on together, as one vector. */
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
    bool uses_vectors;
    struct size_picker picker;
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

/* Writes one frame over zeros, all but its ICRC. The flag may be false for any template. */
static ALWAYS_INLINE void framer_write_head(uint8_t *restrict data,
                                            const struct template *restrict template,
                                            struct qp_sender qp, uint32_t qpn, bool is_tagged_roce)
{
    /* Unlike memcpy(), this takes the widest moves that its caller is compiled for. */
    typedef uint8_t part __attribute__((vector_size(32), aligned(1), may_alias));
#pragma GCC unroll 4
    for (size_t at = 0; at < TEMPLATE_HEAD_BYTES; at += sizeof(part))
        *(part *)(data + at) = *(const part *)(template->head + at);

    const struct template_layout *layout = &template->layout;
    uint8_t *udp = data + layout->at.udp_at;
    store_be16(udp, qp.source_port);
    if (is_tagged_roce || layout->tag_at) {
        store_be16(data + layout->tag_at + TAG_QP_AT, (uint16_t)qpn);
        store_be32(data + layout->tag_at + TAG_SEQUENCE_AT, qp.sequence);
    } else if (layout->sequence_at) {
        store_be32(data + layout->sequence_at, qp.sequence);
    }
    if (is_tagged_roce || template->terms) {
        store_be32(udp + UDP_HEADER_BYTES + BTH_QP_WORD_AT, template->qp_word | qpn);
        store_be32(udp + UDP_HEADER_BYTES + BTH_PSN_WORD_AT, template->psn_word | qp.psn);
    } else {
        store_be16(udp + UDP_CHECKSUM_AT, frame_udp_checksum(data, &layout->at, TAG_BYTES));
    }
}

/* Of a RoCE template. */
static ALWAYS_INLINE uint32_t framer_icrc(const struct template *template, struct qp_sender qp,
                                          uint32_t qpn)
{
    const struct icrc_terms *terms = template->terms;
    return template->icrc ^ icrc_term(terms->source_port, 2, qp.source_port) ^
           icrc_term(terms->qpn, 3, qpn) ^ icrc_term(terms->psn, 3, qp.psn) ^
           icrc_term(terms->sequence, 4, qp.sequence);
}

/* Writes one frame of any template over zeros. */
static ALWAYS_INLINE void framer_write(uint8_t *restrict data,
                                       const struct template *restrict template,
                                       struct qp_sender qp, uint32_t qpn)
{
    framer_write_head(data, template, qp, qpn, false);
    if (template->terms)
        store_le32(data + template->layout.icrc_at, framer_icrc(template, qp, qpn));
}

/* One frame each of any QPs. */
struct qp_frames {
    size_t count;
    struct qp_sender qps[PORT_BURST_FRAMES];
    uint32_t qpns[PORT_BURST_FRAMES];
};

/* From one template of tagged RoCE, into allocated buffers from `first` on. */
void framer_write_each(struct port_burst *burst, unsigned first, const struct template *template,
                       const struct qp_frames *frames, bool uses_vectors);
