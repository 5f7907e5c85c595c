#include "traffic/template.h"

static void fill_terms(struct icrc_terms *terms, const struct template_layout *layout)
{
    const struct frame_geometry *at = &layout->at;
    uint32_t icrc_at = layout->icrc_at;
    terms->layout = *layout;
    icrc_tables_add_field(terms->source_port, at->udp_at, 2, icrc_at);
    icrc_tables_add_field(terms->qpn, at->bth_at + BTH_QP_WORD_AT + 1, 3, icrc_at);
    icrc_tables_add_field(terms->psn, at->bth_at + BTH_PSN_WORD_AT, 4, icrc_at);
    if (layout->sequence_at)
        icrc_tables_add_field(terms->sequence, layout->sequence_at, 4, icrc_at);
    if (layout->tag_at) {
        icrc_tables_add_field(terms->qpn, layout->tag_at + TAG_QP_AT, 2, icrc_at);
        icrc_tables_add_field(terms->time, layout->tag_at + TAG_TIME_AT, TAG_TIME_BYTES, icrc_at);
    }
}

static void place_field(uint8_t *field_bytes, unsigned field_at, unsigned bytes)
{
    for (unsigned i = 0; i < bytes; i++)
        field_bytes[i] = (uint8_t)(field_at + bytes - 1 - i);
}

static void place_fields(uint8_t *field_bytes, const struct template_layout *layout)
{
    memset(field_bytes, NO_FIELD, TEMPLATE_HEAD_BYTES);
    place_field(field_bytes + layout->at.udp_at, FIELD_SOURCE_PORT_AT, 2);
    place_field(field_bytes + layout->at.bth_at + BTH_QP_WORD_AT + 1, FIELD_QPN_AT, 3);
    place_field(field_bytes + layout->at.bth_at + BTH_PSN_WORD_AT + 1, FIELD_PSN_AT, 3);
    if (layout->sequence_at)
        place_field(field_bytes + layout->sequence_at, FIELD_SEQUENCE_AT, 4);
    if (layout->tag_at)
        place_field(field_bytes + layout->tag_at + TAG_QP_AT, FIELD_QPN_AT, 2);
}

static const struct icrc_terms *find_terms(struct template_store *store,
                                           const struct template_layout *layout)
{
    for (const struct icrc_terms *terms = store->terms; terms; terms = terms->next)
        if (memcmp(&terms->layout, layout, sizeof(*layout)) == 0)
            return terms;

    struct icrc_terms *terms = arena_array(&store->arena, 1, sizeof(*terms));
    if (!terms)
        return NULL;
    fill_terms(terms, layout);
    place_fields(terms->field_bytes, layout);
    terms->next = store->terms;
    return store->terms = terms;
}

static struct template_layout layout_of(struct frame_geometry at,
                                        const struct frame_content *content)
{
    struct template_layout layout = {.at = at};
    if (content->is_roce)
        layout.icrc_at = at.ip_end - ICRC_BYTES;
    if (content->payload_bytes >= TAG_BYTES) {
        layout.tag_at = at.payload_at;
        layout.sequence_at = at.payload_at + TAG_SEQUENCE_AT;
    } else if (content->opcode == OPCODE_READ_REQUEST) {
        layout.sequence_at = at.bth_at + BTH_BYTES + READ_SEQUENCE_IN_RETH_AT;
    }
    return layout;
}

bool template_compile(struct template *template, struct template_store *store,
                      const struct trial *trial, const struct stream *stream,
                      const struct frame_content *content)
{
    uint8_t data[LONGEST_FRAME_BYTES];
    memset(data, 0, TEMPLATE_HEAD_BYTES);
    struct frame_path path = stream_path(trial, stream);
    *template = (struct template){.layout = layout_of(frame_build(data, &path, content), content)};
    const struct template_layout *layout = &template->layout;
    if (layout->tag_at) {
        struct tag tag = {
            .run_id = trial->run_id, .stream = (uint16_t)stream->index, .tos = stream->tos};
        tag_store(data + layout->tag_at, &tag);
    }
    memcpy(template->head, data, TEMPLATE_HEAD_BYTES);
    if (!content->is_roce)
        return true;

    struct frame frame;
    frame_parse(&frame, data, layout->at.length, layout->at.length, trial->roce_port);
    template->icrc = icrc_compute(&frame);
    const uint8_t *bth = data + layout->at.bth_at;
    template->qp_word = load_be32(bth + BTH_QP_WORD_AT);
    template->psn_word = load_be32(bth + BTH_PSN_WORD_AT);
    template->terms = find_terms(store, layout);
    return template->terms != NULL;
}
