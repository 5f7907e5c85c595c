#include "traffic/framer.h"

#include "base/cpu.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

/* Fewer frames do not repay the setting up of the hot loop. */
#define LEAST_RUN_IN_STEP 4

_Static_assert(TEMPLATE_HEAD_BYTES <= PORT_LEAST_BUFFER_BYTES, "a head fits any buffer");

struct message_plan *message_plans_compile(struct template_store *store, const struct trial *trial,
                                           const struct stream *stream)
{
    struct message_plan *plans = arena_array(&store->arena, stream->size_count, sizeof(*plans));
    for (size_t i = 0; plans && i < stream->size_count; i++) {
        struct message_frames frames =
            message_split(trial, stream, trial->sizes.items[stream->first_size + i].bytes);
        plans[i].frame_count = frames.count;
        plans[i].psns_per_frame = frames.psns_per_frame;
        for (size_t place = 0; place < PLACE_COUNT; place++)
            if (!template_compile(&plans[i].templates[place], store, trial, stream,
                                  &frames.at[place]))
                return NULL;
    }
    return plans;
}

bool framer_init(struct framer *framer, struct template_store *store, const struct trial *trial,
                 const struct stream *stream, struct random random)
{
    *framer = (struct framer){
        .plans = message_plans_compile(store, trial, stream),
        .plan_count = stream->size_count,
        .qps = arena_array(&store->arena, stream->qps, sizeof(*framer->qps)),
        .qp_count = stream->qps,
        .first_qpn = stream->first_qpn,
        .uses_vectors = cpu_has_vectors(),
    };
    if (!framer->plans || !framer->qps)
        return false;
    for (uint32_t qp = 0; qp < stream->qps; qp++) {
        framer->qps[qp].psn = stream_first_psn(stream, qp);
        framer->qps[qp].source_port = stream_source_port(stream, qp);
    }
    return size_picker_init(&framer->picker, &store->arena, trial, stream, random);
}

/* What is left of a burst and of its allowance. */
struct filling {
    struct port_burst *burst;
    unsigned slot, end;
    int64_t wire_bytes_left;
};

static inline enum frame_place place_of(const struct qp_sender *qp)
{
    return qp->frames_left > 1 ? PLACE_MIDDLE : qp->frames_left ? PLACE_LAST : PLACE_FIRST;
}

/* How many QPs from `qps` on, up to `most`, send the same kind of frame next. */
static unsigned run_length(const struct framer *framer, const struct qp_sender *qps, unsigned most)
{
    /* With one size of message, all QPs keep in step. */
    if (framer->plan_count == 1)
        return most;
    unsigned count = 1;
    while (count < most && qps->frames_left > 1 && qps[count].frames_left > 1 &&
           qps[count].plan == qps->plan)
        count++;
    return count;
}

/* QPs in a row that send the same kind of frame, into the burst from `first` on. */
struct run {
    struct port_burst *burst;
    unsigned first, count;
    const struct template *template;
    const struct qp_sender *qps;
    uint32_t qpn;
};

static ALWAYS_INLINE void resize_buffer(struct port_burst *burst, size_t slot, uint32_t length)
{
    framer_erase_icrc(burst->data[slot], burst->length[slot]);
    burst->length[slot] = length;
}

static ALWAYS_INLINE void write_any(const struct run *run)
{
    for (uint32_t i = 0; i < run->count; i++) {
        resize_buffer(run->burst, run->first + i, run->template->layout.at.length);
        framer_write(run->burst->data[run->first + i], run->template, run->qps[i], run->qpn + i);
    }
}

typedef void head_writer(uint8_t *restrict data, const struct template *restrict template,
                         const struct qp_sender *qp, uint32_t qpn);

static ALWAYS_INLINE void store_head(uint8_t *restrict data,
                                     const struct template *restrict template,
                                     const struct qp_sender *qp, uint32_t qpn)
{
    framer_write_head(data, template, *qp, qpn, true);
}

#ifdef __x86_64__
_Static_assert(offsetof(struct qp_sender, sequence) == FIELD_SEQUENCE_AT &&
                   offsetof(struct qp_sender, psn) == FIELD_PSN_AT &&
                   offsetof(struct qp_sender, source_port) == FIELD_SOURCE_PORT_AT,
               "a QP is loaded as its fields");

/* Stores are what limits the loop, and this takes four in place of nine. */
static ALWAYS_INLINE WITH_VECTORS void shuffle_head(uint8_t *restrict data,
                                                    const struct template *restrict template,
                                                    const struct qp_sender *qp, uint32_t qpn)
{
    __m256i fields = _mm256_broadcastsi128_si256(
        _mm_insert_epi32(_mm_loadu_si128((const void *)qp), (int)qpn, FIELD_QPN_AT / 4));
#pragma GCC unroll 4
    for (size_t at = 0; at < TEMPLATE_HEAD_BYTES; at += sizeof(fields))
        _mm256_storeu_si256(
            (void *)(data + at),
            _mm256_loadu_si256((const void *)(template->head + at)) |
                _mm256_shuffle_epi8(
                    fields, _mm256_loadu_si256((const void *)(template->terms->field_bytes + at))));
}
#else
#define shuffle_head store_head
#endif

/*
 * The hot loop, for tagged RoCE whose QPs keep in step. They share their sequence and all but the
 * last byte of their number, which halves the look-ups for an ICRC.
 */
static ALWAYS_INLINE void write_in_step(const struct run *run, head_writer *write_head)
{
    /* Copies, which the compiler can keep in registers while frames are stored. */
    struct port_burst *burst = run->burst;
    const struct template copy = *run->template, *template = &copy;
    const struct qp_sender *qps = run->qps;
    size_t first = run->first, count = run->count;
    uint32_t qpn = run->qpn;

    const struct icrc_terms *terms = template->terms;
    uint32_t shared = template->icrc ^ icrc_term(terms->sequence, 4, qps->sequence) ^
                      icrc_term(terms->qpn + 1, 2, qpn >> 8);
    for (size_t i = 0; i < count; i++, qpn++) {
        uint8_t *data = burst->data[first + i];
        if (UNLIKELY(burst->length[first + i] != template->layout.at.length))
            resize_buffer(burst, first + i, template->layout.at.length);
        uint32_t icrc = shared ^ icrc_term(terms->source_port, 2, qps[i].source_port) ^
                        icrc_term(terms->qpn, 1, qpn) ^ icrc_term(terms->psn, 3, qps[i].psn);
        write_head(data, template, &qps[i], qpn);
        store_le32(data + template->layout.icrc_at, icrc);
    }
}

static NEVER_INLINE void write_in_step_portably(const struct run *run)
{
    write_in_step(run, store_head);
}

static WITH_VECTORS void write_in_step_with_vectors(const struct run *run)
{
    write_in_step(run, shuffle_head);
}

static ALWAYS_INLINE void write_each(const struct run *run, const uint32_t *qpns,
                                     head_writer *write_head)
{
    struct port_burst *burst = run->burst;
    const struct template copy = *run->template, *template = &copy;
    const struct qp_sender *qps = run->qps;
    for (size_t i = 0, first = run->first, count = run->count; i < count; i++) {
        uint8_t *data = burst->data[first + i];
        if (UNLIKELY(burst->length[first + i] != template->layout.at.length))
            resize_buffer(burst, first + i, template->layout.at.length);
        uint32_t icrc = framer_icrc(template, qps[i], qpns[i]);
        write_head(data, template, &qps[i], qpns[i]);
        store_le32(data + template->layout.icrc_at, icrc);
    }
}

static WITH_VECTORS void write_each_with_vectors(const struct run *run, const uint32_t *qpns)
{
    write_each(run, qpns, shuffle_head);
}

NEVER_INLINE void framer_write_each(struct port_burst *burst, unsigned first,
                                    const struct template *template, const struct qp_frames *frames,
                                    bool uses_vectors)
{
    struct run run = {burst, first, (unsigned)frames->count, template, .qps = frames->qps};
    if (uses_vectors)
        write_each_with_vectors(&run, frames->qpns);
    else
        write_each(&run, frames->qpns, store_head);
}

static void advance_qps(struct qp_sender *qps, unsigned count, const struct message_plan *plan,
                        enum frame_place place)
{
    /* A QP between messages has no frames left, so this is right for the first frame too. */
    uint32_t added_frames = place == PLACE_FIRST ? plan->frame_count - 1 : UINT32_MAX;
    typedef uint32_t words __attribute__((vector_size(sizeof(*qps)), aligned(4), may_alias));
    words step = {1, plan->psns_per_frame, added_frames, 0};
    words kept = {UINT32_MAX, BTH_24_BITS, UINT32_MAX, UINT32_MAX};
    for (words *qp = (words *)qps; qp < (words *)(qps + count); qp++)
        *qp = (*qp + step) & kept;
}

/* Gives a turn to the next QP, and to those after it that send the same kind of frame. */
static void fill_run(struct framer *framer, struct filling *filling, int64_t now_ns)
{
    struct qp_sender *qps = &framer->qps[framer->next_qp];
    enum frame_place place = place_of(qps);
    bool draws = place == PLACE_FIRST && framer->plan_count > 1;
    uint16_t plan_place = draws ? (uint16_t)size_picker_draw(&framer->picker) : qps->plan;
    struct message_plan *plan = &framer->plans[plan_place];
    struct template *template = &plan->templates[place];
    if (template->stamp_ns != now_ns)
        template_stamp(template, now_ns);

    int64_t frame_bytes = wire_bytes(template->layout.at.length);
    uint32_t qpn = framer->first_qpn + framer->next_qp;
    int64_t most =
        min_i64(min_i64(filling->end - filling->slot, framer->qp_count - framer->next_qp),
                UINT8_MAX + 1 - (uint8_t)qpn);
    if (most * frame_bytes > filling->wire_bytes_left)
        most = divide_up(filling->wire_bytes_left, frame_bytes);
    unsigned count = run_length(framer, qps, (unsigned)most);

    struct run run = {filling->burst, filling->slot, count, template, qps, qpn};
    if (count < LEAST_RUN_IN_STEP || framer->plan_count > 1 || !template->terms ||
        !template->layout.tag_at)
        write_any(&run);
    else if (framer->uses_vectors)
        write_in_step_with_vectors(&run);
    else
        write_in_step_portably(&run);
    advance_qps(qps, count, plan, place);
    qps->plan = plan_place; /* only now, since the load of a whole QP would wait for this store */

    filling->slot += count;
    filling->wire_bytes_left -= count * frame_bytes;
    framer->next_qp = framer->next_qp + count < framer->qp_count ? framer->next_qp + count : 0;
}

struct allowance framer_fill(struct framer *framer, struct port_burst *burst, unsigned first,
                             struct allowance allowance, int64_t now_ns)
{
    unsigned end = first + (unsigned)min_i64(allowance.frames, PORT_BURST_FRAMES - first);
    struct filling filling = {burst, first, end, allowance.wire_bytes};
    while (filling.slot < end && filling.wire_bytes_left > 0)
        fill_run(framer, &filling, now_ns);
    return (struct allowance){filling.slot - first, allowance.wire_bytes - filling.wire_bytes_left};
}
