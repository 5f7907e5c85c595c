/*
 * Writes any frame of any message of a stream, and the frames that answer them. Most come from
 * templates. The rest are built whole: those of drawn sizes, for a remote QP, or with an AETH.
 */
#pragma once

#include "traffic/framer.h"
#include "traffic/outbox.h"
#include "traffic/seeded.h"
#include "traffic/send_queue.h"

struct qp_framer {
    const struct trial *trial;
    const struct stream *stream;
    struct frame_path path;
    struct message_plan *plans; /* by size; NULL where sizes are not known beforehand */
    struct template middle;
    bool has_plain_middle; /* such frames all come from it, and none is spoilt on purpose */
    const struct seeded_payload *seeded; /* for a remote QP */
    struct random random;                /* for misbehaviour */
};

/* A READ's requester has `path` for its requests, and everyone else for the data. */
bool qp_framer_init(struct qp_framer *framer, struct template_store *store,
                    const struct trial *trial, const struct stream *stream, bool sends_data);

struct qp_frame {
    const struct message *message;
    uint32_t qp, psn;
    uint32_t *sequence; /* counts the QP's frames that have a tag, and can be trusted */
    bool asks_for_ack;
    int64_t now_ns;
};

/* These add a frame to an outbox that has room, and return its length. */
uint32_t qp_framer_add_data(struct qp_framer *framer, struct outbox *outbox,
                            struct flow_counts *counts, struct qp_frame frame);
uint32_t qp_framer_add_read(const struct qp_framer *framer, struct outbox *outbox, int64_t *count,
                            struct qp_frame frame);

/* Plain middle frames that ask for no ACK are noted, and then added after another of the stream. */
static inline void qp_framer_note_middle(const struct qp_framer *framer, struct qp_frames *middles,
                                         uint32_t qp, uint32_t psn, uint32_t sequence)
{
    middles->qpns[middles->count] = framer->stream->first_qpn + qp;
    middles->qps[middles->count++] = (struct qp_sender){
        sequence, psn & BTH_24_BITS, .source_port = stream_source_port(framer->stream, qp)};
}

void qp_framer_append_middles(struct qp_framer *framer, struct outbox *outbox,
                              const struct qp_frames *middles, int64_t now_ns);

/* Adds a RoCE frame without payload. */
uint32_t outbox_add_built(struct outbox *outbox, const struct frame_path *path,
                          const struct frame_content *content, int64_t *count);
