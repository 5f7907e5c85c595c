#include "traffic/qp_framer.h"

#include "base/cpu.h"

/* Far past any window, and still ahead of the right PSN and not behind it. */
#define BAD_PSN_DISTANCE 0x500000

bool qp_framer_init(struct qp_framer *framer, struct template_store *store,
                    const struct trial *trial, const struct stream *stream, bool sends_data)
{
    framer->trial = trial;
    framer->stream = stream;
    framer->path = sends_data ? stream_path(trial, stream) : stream_reply_path(trial, stream);
    if (!sends_data)
        return true;
    if (stream_is_remote(stream)) {
        if (!store->seeded &&
            (store->seeded = arena_array(&store->arena, 1, sizeof(*store->seeded))))
            seeded_payload_init(store->seeded, trial->seed);
        return (framer->seeded = store->seeded) != NULL;
    }
    if (!stream->has_distribution && !stream_is_pulled(stream) &&
        !(framer->plans = message_plans_compile(store, trial, stream)))
        return false;
    framer->has_plain_middle = !stream->misbehave.bad_psn_ppb && !stream->misbehave.bad_icrc_ppb;
    struct message_frames three = message_split(trial, stream, 3 * (int64_t)stream->mtu_bytes);
    return template_compile(&framer->middle, store, trial, stream, &three.at[PLACE_MIDDLE]);
}

static void seal(uint8_t *data, uint32_t length, uint16_t roce_port)
{
    struct frame frame;
    frame_parse(&frame, data, length, length, roce_port);
    store_le32(data + frame.icrc_at, icrc_compute(&frame));
}

/* The next free buffer, all zeros after its head. */
static uint8_t *next_buffer(struct outbox *outbox)
{
    uint8_t *data = outbox->burst.data[outbox->built];
    framer_erase_icrc(data, outbox->burst.length[outbox->built]);
    return data;
}

uint32_t outbox_add_built(struct outbox *outbox, const struct frame_path *path,
                          const struct frame_content *content, int64_t *count)
{
    uint8_t *data = next_buffer(outbox);
    uint32_t length = outbox->burst.length[outbox->built] = frame_build(data, path, content).length;
    seal(data, length, content->destination_port);
    outbox_add_reply(outbox, count);
    return length;
}

static uint32_t index_of(const struct qp_frame *frame)
{
    return frame->psn - frame->message->first_psn;
}

/* From the frame's own place in the message on. */
static void address(const struct qp_framer *framer, const struct qp_frame *frame,
                    struct frame_content *content)
{
    const struct stream *stream = framer->stream;
    uint32_t skipped_bytes = index_of(frame) * stream->mtu_bytes;
    content->source_port = stream_source_port(stream, frame->qp);
    content->qpn = stream_far_qpn(stream, frame->qp);
    content->psn = frame->psn & BTH_24_BITS;
    content->requests_ack = frame->asks_for_ack;
    if (stream_is_remote(stream)) {
        content->reth_address = (uint64_t)stream->remote.buffer + frame->message->offset;
        content->reth_key = (uint32_t)stream->remote.key;
    }
    content->reth_address += skipped_bytes;
    content->reth_length -= skipped_bytes;
}

NEVER_INLINE uint32_t qp_framer_add_read(const struct qp_framer *framer, struct outbox *outbox,
                                         int64_t *count, struct qp_frame frame)
{
    struct frame_content content =
        message_frame(framer->trial, framer->stream, frame.message->bytes, 1, PLACE_LAST);
    content.opcode = OPCODE_READ_REQUEST;
    content.payload_bytes = 0;
    address(framer, &frame, &content);
    return outbox_add_built(outbox, &framer->path, &content, count);
}

struct written {
    uint32_t length, icrc_at;
    bool has_tag;
};

static NEVER_INLINE struct written build_whole(const struct qp_framer *framer, uint8_t *data,
                                               const struct qp_frame *frame, enum frame_place place,
                                               uint32_t wire_psn)
{
    const struct stream *stream = framer->stream;
    const struct message *message = frame->message;
    struct frame_content content =
        message_frame(framer->trial, stream, message->bytes, message->psns, place);
    address(framer, frame, &content);
    content.psn = wire_psn;
    content.msn = message->msn;
    struct frame_geometry at = frame_build(data, &framer->path, &content);
    bool has_tag = !framer->seeded && content.payload_bytes >= TAG_BYTES;
    if (framer->seeded)
        memcpy(data + at.payload_at,
               seeded_payload_at(framer->seeded,
                                 message->offset + (uint64_t)index_of(frame) * stream->mtu_bytes),
               content.payload_bytes);
    if (has_tag)
        tag_store(data + at.payload_at,
                  &(struct tag){framer->trial->run_id, *frame->sequence, (uint16_t)stream->index,
                                (uint16_t)content.qpn, stream->tos, (uint64_t)frame->now_ns});
    seal(data, at.length, content.destination_port);
    return (struct written){at.length, at.ip_end - ICRC_BYTES, has_tag};
}

static void flip_icrc(uint8_t *icrc, uint32_t bits)
{
    store_le32(icrc, load_le32(icrc) ^ bits);
}

static struct written copy_template(const struct qp_framer *framer, uint8_t *data,
                                    const struct qp_frame *frame, struct template *template,
                                    uint32_t wire_psn)
{
    const struct template_layout *layout = &template->layout;
    if (template->stamp_ns != frame->now_ns)
        template_stamp(template, frame->now_ns);
    struct qp_sender fields = {*frame->sequence, wire_psn,
                               .source_port = stream_source_port(framer->stream, frame->qp)};
    framer_write(data, template, fields, framer->stream->first_qpn + frame->qp);
    uint8_t *ack_request = data + layout->at.bth_at + BTH_PSN_WORD_AT;
    if (UNLIKELY(frame->asks_for_ack) && !*ack_request) {
        *ack_request = BTH_ACK_REQUEST;
        flip_icrc(data + layout->icrc_at, template->terms->psn[3][BTH_ACK_REQUEST]);
    }
    return (struct written){layout->at.length, layout->icrc_at, layout->tag_at != 0};
}

void qp_framer_append_middles(struct qp_framer *framer, struct outbox *outbox,
                              const struct qp_frames *middles, int64_t now_ns)
{
    if (framer->middle.stamp_ns != now_ns)
        template_stamp(&framer->middle, now_ns);
    framer_write_each(&outbox->burst, outbox->built, &framer->middle, middles, cpu_has_vectors());
    outbox_append_data(outbox, (unsigned)middles->count);
}

static bool happens(struct qp_framer *framer, int64_t ppb)
{
    return UNLIKELY(ppb) && (int64_t)random_below(&framer->random, PPB_WHOLE) < ppb;
}

uint32_t qp_framer_add_data(struct qp_framer *framer, struct outbox *outbox,
                            struct flow_counts *counts, struct qp_frame frame)
{
    uint32_t index = index_of(&frame);
    enum frame_place place = index + 1 == frame.message->psns ? PLACE_LAST
                             : index                          ? PLACE_MIDDLE
                                                              : PLACE_FIRST;
    struct template *template = framer->seeded          ? NULL
                                : place == PLACE_MIDDLE ? &framer->middle
                                : framer->plans
                                    ? &framer->plans[frame.message->size_place].templates[place]
                                    : NULL;
    bool has_bad_psn = happens(framer, framer->stream->misbehave.bad_psn_ppb);
    uint32_t wire_psn = (frame.psn + (has_bad_psn ? BAD_PSN_DISTANCE : 0)) & BTH_24_BITS;
    counts->qp.of[QP_BAD_PSNS_SENT] += has_bad_psn;

    uint8_t *data = next_buffer(outbox);
    struct written written = template ? copy_template(framer, data, &frame, template, wire_psn)
                                      : build_whole(framer, data, &frame, place, wire_psn);
    if (happens(framer, framer->stream->misbehave.bad_icrc_ppb)) {
        flip_icrc(data + written.icrc_at, UINT32_MAX);
        counts->qp.of[QP_BAD_ICRCS_SENT]++;
    } else {
        *frame.sequence += written.has_tag;
    }
    outbox->burst.length[outbox->built] = written.length;
    outbox_add_data(outbox, counts, 1);
    return written.length;
}
