/*
 * A template is one kind of frame of one stream, compiled once. Only its head differs from zeros,
 * apart from the ICRC, which is patched for the few fields that change from frame to frame.
 */
#pragma once

#include "base/arena.h"
#include "trial/trial.h"
#include "wire/icrc.h"
#include "wire/tag.h"

/* The longest headers (tagged IPv6, with RETH and immediate data) and a tag. */
#define TEMPLATE_HEAD_BYTES 128

struct template_layout {
    struct frame_geometry at;
    uint32_t icrc_at;     /* 0 for plain UDP */
    uint32_t tag_at;      /* 0 without room for a tag */
    uint32_t sequence_at; /* 0 where only the PSN counts frames */
};

/* A QP's fields as four words in the host's order, which a vector shuffles into a head. */
enum {
    FIELD_SEQUENCE_AT = 0,
    FIELD_PSN_AT = 4,
    FIELD_QPN_AT = 8,
    FIELD_SOURCE_PORT_AT = 14,
    NO_FIELD = 0x80
};

/* These depend only on the layout, so templates share them. The PSN's top byte asks for an ACK. */
struct icrc_terms {
    icrc_table source_port[2], qpn[3], psn[4], sequence[4], time[TAG_TIME_BYTES];
    uint8_t field_bytes[TEMPLATE_HEAD_BYTES]; /* the shuffle of a QP's fields into a head */
    struct template_layout layout;
    struct icrc_terms *next;
};

struct template
{
    uint8_t head[TEMPLATE_HEAD_BYTES];
    struct template_layout layout;
    const struct icrc_terms *terms;
    uint32_t icrc;              /* of the head as it stands, with its changing fields at zero */
    uint32_t qp_word, psn_word; /* of the BTH, without the QP number and the PSN */
    int64_t stamp_ns;           /* the send time that the head holds */
};

/* Owns one generator's templates. All zeros is an empty store. */
struct template_store {
    struct arena arena;
    struct icrc_terms *terms;
    struct seeded_payload *seeded; /* once a stream needs it */
};

bool template_compile(struct template *template, struct template_store *store,
                      const struct trial *trial, const struct stream *stream,
                      const struct frame_content *content);

/* All frames of a burst share a send time, so it goes into the template and not into each. */
static inline void template_stamp(struct template *template, int64_t now_ns)
{
    if (template->layout.tag_at)
        tag_store_time(template->head + template->layout.tag_at, (uint64_t)now_ns);
    if (template->terms)
        template->icrc ^= icrc_term(template->terms->time, TAG_TIME_BYTES,
                                    (uint64_t)(template->stamp_ns ^ now_ns));
    template->stamp_ns = now_ns;
}
