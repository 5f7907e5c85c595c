#include "traffic/framer.h"

_Static_assert(TEMPLATE_HEAD_BYTES <= PORT_LEAST_BUFFER_BYTES, "a head fits any buffer");

static bool compile_plans(struct framer *framer, struct template_store *store,
                          const struct trial *trial, const struct stream *stream)
{
    uint64_t weight = 0;
    for (size_t i = 0; i < framer->plan_count; i++) {
        const struct weighted_size *size = &trial->sizes.items[stream->first_size + i];
        struct message_frames frames = message_split(trial, stream, size->bytes);
        struct message_plan *plan = &framer->plans[i];
        plan->frame_count = frames.count;
        plan->psns_per_frame = frames.psns_per_frame;
        plan->weight_so_far = weight += (uint64_t)size->weight;
        for (size_t place = 0; place < PLACE_COUNT; place++)
            if (!template_compile(&plan->templates[place], store, trial, stream, &frames.at[place]))
                return false;
    }
    return true;
}

bool framer_init(struct framer *framer, struct template_store *store, const struct trial *trial,
                 const struct stream *stream, struct random random)
{
    *framer = (struct framer){
        .plans = arena_array(&store->arena, stream->size_count, sizeof(*framer->plans)),
        .plan_count = stream->size_count,
        .qps = arena_array(&store->arena, stream->qps, sizeof(*framer->qps)),
        .qp_count = stream->qps,
        .first_qpn = stream->first_qpn,
        .random = random,
    };
    if (!framer->plans || !framer->qps)
        return false;
    for (uint32_t qp = 0; qp < stream->qps; qp++) {
        framer->qps[qp].psn = stream_first_psn(stream, qp);
        framer->qps[qp].source_port = stream_source_port(stream, qp);
    }
    return compile_plans(framer, store, trial, stream);
}

static uint16_t draw_plan(struct framer *framer)
{
    uint64_t total_weight = framer->plans[framer->plan_count - 1].weight_so_far;
    uint64_t draw = random_below(&framer->random, total_weight);
    uint16_t plan = 0;
    while (draw >= framer->plans[plan].weight_so_far)
        plan++;
    return plan;
}

static inline enum frame_place advance_message(struct framer *framer, struct qp_sender *qp)
{
    if (LIKELY(qp->frames_left > 0))
        return --qp->frames_left ? PLACE_MIDDLE : PLACE_LAST;
    if (framer->plan_count > 1)
        qp->plan = draw_plan(framer);
    qp->frames_left = framer->plans[qp->plan].frame_count - 1;
    return PLACE_FIRST;
}

static inline void write_frame(uint8_t *restrict data, const struct template *restrict template,
                               struct qp_sender qp, uint32_t qpn)
{
    const struct template_layout *layout = &template->layout;
    memcpy(data, template->head, TEMPLATE_HEAD_BYTES);
    store_be16(data + layout->at.udp_at, qp.source_port);
    if (LIKELY(layout->tag_at))
        store_be16(data + layout->tag_at + TAG_QP_AT, (uint16_t)qpn);
    if (LIKELY(layout->sequence_at))
        store_be32(data + layout->sequence_at, qp.sequence);

    const struct icrc_terms *terms = template->terms;
    if (UNLIKELY(!terms)) {
        store_be16(data + layout->at.udp_at + UDP_CHECKSUM_AT,
                   frame_udp_checksum(data, &layout->at, TAG_BYTES));
        return;
    }
    store_be32(data + layout->at.bth_at + BTH_QP_WORD_AT, template->qp_word | qpn);
    store_be32(data + layout->at.bth_at + BTH_PSN_WORD_AT, template->psn_word | qp.psn);
    store_le32(data + layout->icrc_at,
               template->icrc ^ icrc_term(terms->source_port, 2, qp.source_port) ^
                   icrc_term(terms->qpn, 3, qpn) ^ icrc_term(terms->psn, 3, qp.psn) ^
                   icrc_term(terms->sequence, 4, qp.sequence));
}

struct allowance framer_fill(struct framer *framer, struct port_burst *burst, unsigned first,
                             struct allowance allowance, int64_t now_ns)
{
    unsigned end = first + (unsigned)min_i64(allowance.frames, PORT_BURST_FRAMES - first);
    uint32_t next_qp = framer->next_qp;
    int64_t used_bytes = 0;
    unsigned slot = first;
    for (; slot < end && used_bytes < allowance.wire_bytes; slot++) {
        struct qp_sender *qp = &framer->qps[next_qp];
        enum frame_place place = advance_message(framer, qp);
        struct message_plan *plan = &framer->plans[qp->plan];
        struct template *template = &plan->templates[place];
        if (UNLIKELY(template->stamp_ns != now_ns))
            template_stamp(template, now_ns);

        struct qp_sender as_sent = *qp;
        qp->sequence++;
        qp->psn = (qp->psn + plan->psns_per_frame) & BTH_24_BITS;

        uint32_t length = template->layout.at.length;
        framer_erase_icrc(burst->data[slot], burst->length[slot]);
        burst->length[slot] = length;
        write_frame(burst->data[slot], template, as_sent, framer->first_qpn + next_qp);
        used_bytes += wire_bytes(length);
        next_qp = next_qp + 1 == framer->qp_count ? 0 : next_qp + 1;
    }
    framer->next_qp = next_qp;
    return (struct allowance){slot - first, used_bytes};
}
