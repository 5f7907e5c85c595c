/* Gives a group's QPs their messages. */
#include "traffic/qp_group.h"

#include <math.h>

#define NO_LIMIT INT64_MAX

static bool is_steady(const struct stream *stream)
{
    return !stream->paces_messages && !stream->burst_frames &&
           stream->arrivals == ARRIVALS_CONSTANT;
}

/* The group keeps the limits itself. A READ is paced by the frames of its response. */
static void init_pacer(struct qp_group *group, const struct trial *trial, struct random random)
{
    struct stream *paced = &group->paced;
    struct mean_message mean = stream_mean_message(trial, &group->stream);
    *paced = group->stream;
    paced->frame_limit = 0;
    if (group->requests_reads && !paced->paces_messages && paced->rate.kind == RATE_FRAMES)
        paced->rate = (struct rate){
            RATE_BITS, llround((double)paced->rate.value * 8 * mean.wire_bytes / mean.frames)};
    group->mean_wire_bytes = llround(mean.wire_bytes);
    pacer_init(&group->pacer, paced, trial->duration_ns, trial->ports.items[paced->from].speed_bps,
               random);
}

/* The tester keeps READ responses to the stream's rates, so a QP may hear nothing for this long. */
static int64_t response_gap_ns(const struct qp_group *group)
{
    const struct stream *stream = &group->stream;
    if (!group->requests_reads || stream_is_remote(stream))
        return 0;
    int64_t bits = 8 * (int64_t)wire_bytes(stream->mtu_bytes + TEMPLATE_HEAD_BYTES);
    int64_t bps = is_steady(stream) ? group->pacer.units_per_s : 0;
    int64_t most_bps = stream->has_dcqcn ? stream->dcqcn.most_bps : 0;
    return max_i64(bps ? scale_i64(bits * stream->qps, NS_PER_SECOND, bps) : 0,
                   most_bps ? scale_i64(bits, NS_PER_SECOND, most_bps) : 0);
}

void qp_feed_init(struct qp_group *group, const struct trial *trial, struct random random)
{
    const struct stream *stream = &group->stream;
    init_pacer(group, trial, random);
    group->timeout_ns = stream->rc.timeout_ns + response_gap_ns(group);
    bool keeps_rate = group->feed == FEED_READS ? is_steady(stream) : group->feed != FEED_MESSAGES;
    group->line_units_per_s = keeps_rate ? group->pacer.units_per_s : 0;
    group->frames_left = stream->frame_limit ? stream->frame_limit : NO_LIMIT;
    group->messages_left = stream->message_limit ? stream->message_limit : NO_LIMIT;
    if (group->feed == FEED_ROUNDS) {
        group->line_ps = stream->timing.start_ns * PS_PER_NS;
        group->messages_left =
            stream->collective.iterations * stream->rounds.per_iteration * stream->qps;
        qp_feed_post_rounds(group, 0);
    }
    for (uint32_t qp = 0; qp < stream->qps; qp++)
        qp_group_wake(group, qp, 0);
}

bool qp_feed_can_post(const struct qp_group *group, const struct qp *qp)
{
    return group->messages_left > 0 && qp->queue.count < group->depth;
}

/* Messages follow each other in a remote buffer, and start over where one would not fit. */
static uint64_t take_offset(struct qp_group *group, int64_t bytes)
{
    uint64_t offset = group->next_offset;
    offset = offset + (uint64_t)bytes <= (uint64_t)group->stream.remote.buffer_bytes ? offset : 0;
    group->next_offset = offset + (uint64_t)bytes;
    return offset;
}

void qp_feed_post(struct qp_group *group, uint32_t qp, int64_t posted_ns)
{
    uint32_t place = size_picker_draw(&group->picker);
    int64_t bytes = group->stream.has_distribution ? size_picker_draw_below(&group->picker, place)
                                                   : group->picker.sizes[place].bytes;
    send_queue_post(&group->qps[qp].queue, &group->messages,
                    (struct message){posted_ns, take_offset(group, bytes), (uint32_t)bytes,
                                     .psns = message_piece_count(&group->stream, bytes),
                                     .size_place = place});
    group->messages_left--;
    group->counts.qp.of[QP_POSTED]++;
    if (stream_is_remote(&group->stream) && !group->requests_reads)
        group->counts.first_arrival_ns = min_i64(group->counts.first_arrival_ns, posted_ns);
}

/* Gaps that went by each message's own size would not be a Poisson process. */
static int64_t charged_bytes(const struct qp_group *group, const struct message *message)
{
    const struct stream *stream = &group->stream;
    if (stream->arrivals == ARRIVALS_POISSON ||
        (stream->size_count == 1 && !stream->has_distribution))
        return group->mean_wire_bytes;
    struct message_frames frames = message_split(group->framer.trial, stream, message->bytes);
    return message_wire_bytes(&group->framer.path, &frames);
}

/* With `pace: messages` none is forgone, and the wait for room is part of its completion time. */
void qp_feed_post_arrival(struct qp_group *group, int64_t at_ps, int64_t now_ns)
{
    struct pacer *pacer = &group->pacer;
    if (!group->stream.paces_messages)
        pacer_give_up_until(pacer, at_ps);
    uint32_t place = pacer->due_ps <= at_ps ? turns_take(&group->asking) : UINT32_MAX;
    struct qp *qp = place == UINT32_MAX ? NULL : &group->qps[place];
    if (qp && !qp->has_failed && qp_feed_can_post(group, qp)) {
        qp_feed_post(group, place,
                     group->stream.paces_messages ? min_i64(pacer->due_ps / PS_PER_NS, now_ns)
                                                  : now_ns);
        const struct message *message = &group->messages.items[qp->queue.newest];
        group->frames_left -= message->psns;
        pacer_spend(pacer, 1, charged_bytes(group, message), at_ps);
        qp_group_wake(group, place, at_ps);
    }
    if (pacer->due_ps == TIME_NEVER || group->frames_left <= 0)
        group->messages_left = 0;
}

/* It goes on from the QP that was behind the last time. */
static bool have_awaited_arrived(struct qp_group *group)
{
    const struct round_rule *rule = &group->stream.rounds;
    int64_t needed = (int64_t)group->rounds.posted + 1 - rule->lead;
    for (; group->rounds.stream < rule->awaited_count; group->rounds.stream++) {
        size_t index = rule->first_awaited + group->rounds.stream;
        for (; group->rounds.qp < group->framer.trial->streams.items[index].qps; group->rounds.qp++)
            if (tally_read(&group->exchange->streams[index].arrived[group->rounds.qp]) < needed)
                return false;
        group->rounds.qp = 0;
    }
    return true;
}

void qp_feed_post_rounds(struct qp_group *group, int64_t now_ns)
{
    const struct stream *stream = &group->stream;
    if (atomic_load_explicit(&group->exchange->streams[stream->index].is_broken,
                             memory_order_relaxed))
        qp_group_close(group, now_ns);
    while (!group->is_closing && group->messages_left > 0 &&
           group->messages.in_use + stream->qps <= group->messages.capacity &&
           have_awaited_arrived(group)) {
        for (uint32_t qp = 0; qp < stream->qps; qp++) {
            qp_feed_post(group, qp, max_i64(now_ns, stream->timing.start_ns));
            qp_group_wake(group, qp, now_ns * PS_PER_NS);
        }
        group->rounds.posted++;
        group->rounds.stream = 0;
    }
}

/* A request that does not follow the last one means that the requester has gone back. */
void qp_feed_post_read(struct qp_group *group, uint32_t qp, const struct event *request,
                       int64_t now_ns)
{
    struct send_queue *queue = &group->qps[qp].queue;
    if ((queue->posted - request->psn) & BTH_24_BITS)
        send_queue_reset(queue, &group->messages, request->psn);
    if (queue->count == group->depth)
        return;
    send_queue_post(queue, &group->messages,
                    (struct message){.bytes = request->bytes,
                                     .psns = message_piece_count(&group->stream, request->bytes),
                                     .msn = request->msn});
    qp_group_wake(group, qp, now_ns * PS_PER_NS);
}
