#include "sketch/strands.h"

#include "wire/cm.h"
#include "wire/tag.h"

#include <math.h>
#include <stdlib.h>

#define DISCARD_PORT 9
#define ATOMIC_BYTES 8
#define RETH_SIZE 16
#define WORD_BYTES 4
#define LARGEST_ACK_STEP_PSNS 4096

#define METER_FRAMES 64
#define METER_NS (20 * NS_PER_US)

struct meter {
    uint64_t address[2];
    struct knot start, now;
};

static enum strand_kind kind_of(const struct frame *frame)
{
    if (!frame_is_roce(frame))
        return frame->kind == FRAME_UDP ? STRAND_UDP : STRAND_OTHER_IP;
    enum opcode operation = opcode_operation(frame->opcode);
    if (frame->opcode == OPCODE_CNP)
        return STRAND_CNP;
    if (frame->qpn == CM_QPN)
        return STRAND_MANAGEMENT;
    if (!frame->layout.known || opcode_transport(frame->opcode) == TRANSPORT_UD)
        return STRAND_DATAGRAM;
    if (frame->layout.is_response)
        return frame->layout.has_payload ? STRAND_READ_DATA : STRAND_ACK;
    if (operation == OPCODE_READ_REQUEST)
        return STRAND_READ_REQUEST;
    if (operation >= OPCODE_WRITE_FIRST && operation <= OPCODE_WRITE_ONLY_IMMEDIATE)
        return STRAND_WRITE;
    return operation < OPCODE_WRITE_FIRST || operation == OPCODE_SEND_LAST_INVALIDATE ||
                   operation == OPCODE_SEND_ONLY_INVALIDATE
               ? STRAND_SEND
               : STRAND_ATOMIC;
}

static struct strand_key key_of(const struct sighting *sighting)
{
    const struct frame *frame = &sighting->frame;
    const struct wrapping *wrapping = &sighting->wrapping;
    struct strand_key key = {half_key_of(frame),
                             {0, (uint8_t)kind_of(frame), (uint8_t)tos_dscp(frame->tos),
                              wrapping->pcp, wrapping->has_vlan, tos_ecn(frame->tos) != ECN_NOT_ECT,
                              frame->ip_version == 6}};
    key.ends.qpn = 0;
    if (wrapping->has_vlan)
        key.marking.vlan = load_be16(frame->data + wrapping->content_at - VLAN_TAG_BYTES) & 0xfff;
    return key;
}

/* Up to the power of two that takes at least half of them. */
static bool forget_smaller_half(struct strands *strands)
{
    size_t counts[64] = {0}, wanted = MOST_STRANDS / 2;
    FOR_EACH(strand, *strands)
        counts[__builtin_clzll((uint64_t)strand->timeline.last.bytes | 1)]++;
    int zeros = 63;
    for (; counts[zeros] < wanted; zeros--)
        wanted -= counts[zeros];
    index_free(&strands->index);
    strands->index = (struct index){0};
    strands->next_free = 0;
    FOR_EACH(strand, *strands) {
        int own = __builtin_clzll((uint64_t)strand->timeline.last.bytes | 1);
        if (own > zeros || (own == zeros && wanted > 0)) {
            wanted -= own == zeros;
            strands->forgotten_bytes += strand->timeline.last.bytes;
            strand->number = 0;
        } else if (!index_add(&strands->index, strand, sizeof(strand->key))) {
            return false;
        }
    }
    return true;
}

/* NULL past the limit, or without memory. */
static void *find_or_add(struct strands *strands, struct index *index, const uint64_t key[2],
                         size_t bytes)
{
    void *record = index_find(index, key, 2 * sizeof(*key));
    if (record || index->count == MOST_STRAND_QPS ||
        !(record = arena_array(&strands->arena, 1, bytes)))
        return record;
    return index_add(index, memcpy(record, key, 2 * sizeof(*key)), 2 * sizeof(*key)) ? record
                                                                                     : NULL;
}

static struct strand *add_strand(struct strands *strands, const struct strand_key *key,
                                 const struct sighting *sighting)
{
    if ((!strands->items && !(strands->items = calloc(MOST_STRANDS, sizeof(*strands->items)))) ||
        (strands->index.count == MOST_STRANDS && !forget_smaller_half(strands)))
        return NULL;
    while (strands->items[strands->next_free].number)
        strands->next_free++;
    strands->count += strands->next_free == strands->count;
    struct strand *strand = &strands->items[strands->next_free];
    const struct frame *frame = &sighting->frame;
    const uint8_t *ip = frame->data + frame->ip_at;
    unsigned hops = ip[frame->ip_version == 4 ? IPV4_TTL_AT : IPV6_HOP_LIMIT_AT];
    *strand = (struct strand){*key, ++strands->made, .vantage = sighting->vantage,
                              /* Hosts start with a power of two, or with 255. */
                              .was_routed = hops != UINT8_MAX && (hops & (hops - 1)) != 0,
                              .is_ours = frame->kind == FRAME_UDP
                                             ? load_be16(frame->data + frame->payload_at -
                                                         UDP_HEADER_BYTES + 2) == DISCARD_PORT
                                             : sighting->half && sighting->half->is_ours,
                              .meter = find_or_add(strands, &strands->meter_index,
                                                   key->ends.destination, sizeof(struct meter))};
    if (sighting->wrapping.source_mac)
        memcpy(&strand->source_mac, sighting->wrapping.source_mac, sizeof(strand->source_mac));
    if (sighting->wrapping.destination_mac)
        memcpy(&strand->destination_mac, sighting->wrapping.destination_mac,
               sizeof(strand->destination_mac));
    return index_add(&strands->index, strand, sizeof(*key)) ? strand : NULL;
}

static struct strand_qp *find_qp(struct strands *strands, struct strand *strand,
                                 const struct sighting *sighting)
{
    const struct frame *frame = &sighting->frame;
    uint64_t key[2] = {strand->number, sighting->half ? frame->qpn : 0};
    if (frame->kind == FRAME_UDP)
        key[1] = load_be16(frame->data + frame->payload_at - UDP_HEADER_BYTES);
    struct strand_qp *qp = find_or_add(strands, &strands->qp_index, key, sizeof(*qp));
    if (qp && qp->frames++ == 0) {
        qp->half = sighting->half;
        qp->next = strand->qps;
        strand->qps = qp;
        strand->qp_count++;
    }
    return qp;
}

uint32_t strand_mtu_bytes(const struct strand *strand)
{
    bool fits = strand->mtu_bytes && strand->mtu_bytes >= strand->largest_payload_bytes;
    return fits ? strand->mtu_bytes : LARGEST_PATH_MTU;
}

static int64_t bytes_before_last(const struct strand *strand, const struct strand_qp *qp)
{
    return min_i64((int64_t)((qp->last_psn - qp->first_psn) & BTH_24_BITS) *
                       strand_mtu_bytes(strand),
                   2 * GIB - LARGEST_PATH_MTU);
}

/* DC has the opcodes of RD, but other headers. And a message of one frame shows its own size. */
static const uint8_t *trusted_reth(const struct frame *frame, bool is_whole)
{
    return is_whole || opcode_transport(frame->opcode) == TRANSPORT_RD ? NULL : frame_reth(frame);
}

/* A RETH says a message's size. Without one its PSNs do, whatever frames the capture missed. */
static void follow_message(struct strand *strand, struct strand_qp *qp, const struct frame *frame)
{
    uint8_t operation = opcode_operation(frame->opcode);
    bool starts = opcode_starts_message(operation) || operation >= OPCODE_SEND_ONLY_INVALIDATE ||
                  operation == OPCODE_READ_REQUEST;
    bool ends = opcode_ends_message(operation) || operation >= OPCODE_SEND_LAST_INVALIDATE;
    uint32_t bytes = frame->payload_bytes;
    if (!ends && bytes >= LEAST_PATH_MTU && bytes <= LARGEST_PATH_MTU && !(bytes & (bytes - 1)))
        strand->mtu_bytes = (uint32_t)max_i64(strand->mtu_bytes, bytes);
    if (starts || !qp->is_in_message) {
        const uint8_t *reth = trusted_reth(frame, ends && operation != OPCODE_READ_REQUEST);
        qp->first_psn = frame->psn;
        qp->saw_start = starts;
        if ((qp->is_sized = reth != NULL))
            mix_add(&strand->mix, (double)min_i64(load_be32(reth + RETH_LENGTH_AT), 2 * GIB), 1);
    }
    if (starts)
        strand->last_message = strand->timeline.last;
    qp->last_psn = frame->psn;
    qp->is_in_message = !ends;
    strand->endings += ends;
    if (ends && !qp->is_sized && qp->saw_start && operation != OPCODE_READ_REQUEST)
        mix_add(&strand->mix, (double)min_i64(bytes_before_last(strand, qp) + bytes, 2 * GIB), 1);
}

void strand_end(struct strand *strand)
{
    int64_t longest_bytes = 0, cut = 0;
    FOR_EACH_LINKED(qp, strand->qps) {
        int64_t bytes = bytes_before_last(strand, qp) + strand_mtu_bytes(strand);
        if (qp->is_sized || !(qp->is_in_message || strand->mix.count == 0))
            continue;
        longest_bytes = max_i64(longest_bytes, bytes);
        cut++;
    }
    if (strand->mix.count == 0 && !strand->mtu_bytes)
        longest_bytes = strand->largest_payload_bytes;
    if (cut > 0 || strand->mix.count == 0)
        mix_add(&strand->mix, mix_size_above(&strand->mix, longest_bytes), max_i64(cut, 1));
}

static bool has_immediate(const struct frame *frame)
{
    return has_bit(1 << OPCODE_SEND_LAST_IMMEDIATE | 1 << OPCODE_SEND_ONLY_IMMEDIATE |
                       1 << OPCODE_WRITE_LAST_IMMEDIATE | 1 << OPCODE_WRITE_ONLY_IMMEDIATE,
                   opcode_operation(frame->opcode));
}

/* Counts its message. Returns what follows the UDP header in the nearest frame that a run sends. */
static int64_t observe_content(struct strand *strand, struct strand_qp *qp,
                               const struct frame *frame)
{
    enum strand_kind kind = strand_kind(strand);
    if (kind == STRAND_CNP)
        return frame->icrc_at + ICRC_BYTES - frame->bth_at;
    int64_t bytes = kind == STRAND_ATOMIC ? ATOMIC_BYTES : frame->payload_bytes;
    if (kind == STRAND_OTHER_IP) {
        const uint8_t *ip = frame->data + frame->ip_at;
        bytes =
            (frame->ip_version == 4 ? load_be16(ip + 2) - IPV4_HEADER_BYTES : load_be16(ip + 4)) -
            UDP_HEADER_BYTES;
    }
    if (kind >= STRAND_UDP) {
        mix_add(&strand->mix, (double)clamp_i64(bytes, TAG_BYTES, LONGEST_WHOLE_DATAGRAM_BYTES), 1);
        return max_i64(bytes, TAG_BYTES);
    }
    strand->largest_payload_bytes = (uint32_t)max_i64(strand->largest_payload_bytes, bytes);
    strand->immediates += has_immediate(frame);
    if (kind == STRAND_ATOMIC || kind == STRAND_DATAGRAM || kind == STRAND_MANAGEMENT) {
        mix_add(&strand->mix, (double)bytes, 1);
        strand->endings++;
    } else if (qp) {
        follow_message(strand, qp, frame);
    }
    bool has_word = has_immediate(frame) || frame->layout.aeth_at >= 0;
    return BTH_BYTES + (kind == STRAND_ATOMIC || frame->layout.reth_at >= 0 ? RETH_SIZE : 0) +
           WORD_BYTES * (has_word + divide_up(bytes, WORD_BYTES)) + ICRC_BYTES;
}

static int64_t wire_bytes_with(const struct marking *marking, int64_t content_bytes)
{
    return wire_bytes(max_i64(ETHERNET_HEADER_BYTES + (marking->has_vlan ? VLAN_TAG_BYTES : 0) +
                                  (marking->is_ipv6 ? IPV6_HEADER_BYTES : IPV4_HEADER_BYTES) +
                                  UDP_HEADER_BYTES + content_bytes,
                              ETHERNET_SHORTEST_BYTES));
}

/* Nothing says how large the requests were, so they count as full frames. */
static void observe_ack(struct strand *strand, struct strand_qp *qp, const struct frame *frame,
                        int64_t time_ns)
{
    int64_t psns = qp && qp->frames > 1 ? psn_widen(qp->last_psn, frame->psn) - qp->last_psn : 1;
    if (psns <= 0)
        return;
    if (qp)
        qp->last_psn = frame->psn;
    psns = psns > LARGEST_ACK_STEP_PSNS ? 1 : psns;
    timeline_add(
        &strand->timeline, time_ns,
        psns * wire_bytes_with(&strand->key.marking, BTH_BYTES + LARGEST_PATH_MTU + ICRC_BYTES));
}

static void measure_peak(struct strands *strands, struct meter *meter, int64_t time_ns,
                         int64_t bytes)
{
    meter->now = (struct knot){time_ns, meter->now.frames + 1, meter->now.bytes + bytes};
    bool is_full = meter->now.frames - meter->start.frames >= METER_FRAMES &&
                   time_ns - meter->start.time_ns >= METER_NS;
    if (is_full)
        strands->peak_bps = fmax(strands->peak_bps, knots_rate_bps(&meter->start, &meter->now));
    if (is_full || meter->now.frames == 1)
        meter->start = meter->now;
}

/* The study tells the copies of RoCE frames alone. */
static bool is_other_copy(struct strand *strand, const struct frame *frame)
{
    if (frame_is_roce(frame) || frame->ip_version != 4)
        return false;
    uint16_t before = strand->last_ip_id;
    strand->last_ip_id = load_be16(frame->data + frame->ip_at + IPV4_ID_AT);
    return before != 0 && before == strand->last_ip_id && !strand->is_ours;
}

bool strands_observe(struct strands *strands, const struct sighting *sighting, int64_t time_ns)
{
    const struct frame *frame = &sighting->frame;
    struct strand_key key = key_of(sighting);
    struct strand *strand = index_find(&strands->index, &key, sizeof(key));
    if (!strand && !(strand = add_strand(strands, &key, sighting)))
        return false;
    if (is_other_copy(strand, frame))
        return true;
    strand->ce += tos_ecn(frame->tos) == ECN_CE;
    strand->has_ect1 |= tos_ecn(frame->tos) == ECN_ECT1;
    strand->resent += sighting->is_repeat;
    if (sighting->is_repeat && sighting->new_bytes == 0)
        return true;
    struct strand_qp *qp = find_qp(strands, strand, sighting);
    if (key.marking.kind == STRAND_ACK) {
        observe_ack(strand, qp, frame, time_ns);
        return true;
    }
    int64_t frames_before = strand->last_message.frames;
    int64_t bytes = wire_bytes_with(&key.marking, observe_content(strand, qp, frame));
    if (strand->last_message.frames != frames_before)
        strand->last_message.time_ns = time_ns;
    timeline_add(&strand->timeline, time_ns, bytes);
    if (strand->meter)
        measure_peak(strands, strand->meter, time_ns, bytes);
    return true;
}

void strands_free(struct strands *strands)
{
    index_free(&strands->index);
    index_free(&strands->qp_index);
    index_free(&strands->meter_index);
    arena_free(&strands->arena);
    free(strands->items);
}
