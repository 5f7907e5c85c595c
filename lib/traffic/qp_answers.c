/* What a group's QPs do about ACKs, NAKs, CNPs and silence. */
#include "traffic/qp_group.h"

/* Of a remote QP, the ACKs are all that tells what arrived. */
static void count_remote_arrival(struct qp_group *group, int64_t frames, int64_t bytes,
                                 int64_t time_ns)
{
    int64_t *bin = series_at(&group->counts.series, time_ns);
    bin[FLOW_RECEIVED] += frames;
    bin[FLOW_PAYLOAD_BYTES] += bytes;
    bin[FLOW_LAST_ARRIVAL_NS] = group->counts.last_arrival_ns = time_ns;
}

void qp_group_complete(struct qp_group *group, struct qp *qp, uint32_t psn, int64_t time_ns)
{
    struct qp_counts *counts = &group->counts.qp;
    int64_t frames = psn - qp->queue.acked, mtu_bytes = group->stream.mtu_bytes,
            bytes = frames * mtu_bytes;
    group->unacked_frames -= frames;
    send_queue_acknowledge(&qp->queue, psn);
    for (const struct message *message;
         (message = send_queue_take_completed(&qp->queue, &group->messages));) {
        counts->of[QP_COMPLETED] += group->feed != FEED_READS;
        bytes -= message->psns * mtu_bytes - message->bytes;
        if (group->awaits_acks)
            histogram_add(counts->delays[DELAY_COMPLETION],
                          max_i64(0, time_ns - message->posted_ns));
    }
    if (stream_is_remote(&group->stream) && !group->requests_reads)
        count_remote_arrival(group, frames, bytes, time_ns);
}

/* The other ranks would wait for ever. */
static void break_collective(const struct qp_group *group)
{
    const struct trial *trial = group->framer.trial;
    FOR_EACH(stream, trial->streams)
        if (stream->flow == group->stream.flow)
            atomic_store(&group->exchange->streams[stream->index].is_broken, true);
    for (size_t port = 0; port < trial->ports.count; port++)
        exchange_ring_bell(&group->exchange->ports[port]);
}

static void fail(struct qp_group *group, uint32_t place, struct qp_failure failure)
{
    struct qp *qp = &group->qps[place];
    struct qp_counts *counts = &group->counts.qp;
    failure.qpn = stream_far_qpn(&group->stream, place);
    failure.psn = qp->queue.acked & BTH_24_BITS;
    if (counts->of[QP_FAILED]++ == 0)
        counts->first_failure = failure;
    group->unacked_frames -= qp->queue.reached - qp->queue.acked;
    group->open_qps -= qp->is_open;
    qp->is_open = false;
    qp->middles_left = 0;
    qp->has_failed = true;
    send_queue_reset(&qp->queue, &group->messages, qp->queue.acked);
    if (group->feed == FEED_ROUNDS && !group->is_closing)
        break_collective(group);
    if (group->feed == FEED_ROUNDS || counts->of[QP_FAILED] == group->stream.qps)
        qp_group_close(group, failure.time_ns);
}

static void retry(struct qp_group *group, uint32_t place, uint32_t psn, enum qp_failure_cause cause,
                  int64_t now_ns)
{
    struct qp *qp = &group->qps[place];
    qp->middles_left = 0;
    if (qp->retries_left-- == 0)
        fail(group, place, (struct qp_failure){cause, .time_ns = now_ns});
    else
        send_queue_go_back(&qp->queue, &group->messages, psn);
}

static void acknowledge(struct qp_group *group, struct qp *qp, uint32_t psn, int64_t arrival_ns,
                        int64_t now_ns)
{
    if (psn == qp->queue.acked)
        return;
    qp_group_complete(group, qp, psn, arrival_ns);
    qp->retries_left = (uint8_t)group->stream.rc.retries;
    qp->progress_ns = now_ns;
    qp->deadline_ns = now_ns + group->timeout_ns;
}

/* These use up no retries, since a receiver may ask for a very short wait. */
static void wait_for_receiver(struct qp_group *group, uint32_t place, uint8_t syndrome,
                              int64_t now_ns)
{
    struct qp *qp = &group->qps[place];
    if (now_ns - qp->progress_ns > qp_group_patience_ns(group)) {
        fail(group, place, (struct qp_failure){FAILURE_NOT_READY, .time_ns = now_ns});
        return;
    }
    qp->was_not_ready = true;
    qp->is_unhindered = false;
    send_queue_go_back(&qp->queue, &group->messages, qp->queue.acked);
    agenda_set(&group->waits, place, (now_ns + aeth_wait_ns(syndrome)) * PS_PER_NS);
}

static void take_answer(struct qp_group *group, uint32_t place, const struct event *event,
                        int64_t now_ns)
{
    struct qp *qp = &group->qps[place];
    uint32_t psn;
    if (qp->has_failed || !send_queue_widen(&qp->queue, event->psn, &psn))
        return;
    bool follows_not_ready = qp->was_not_ready && psn == qp->queue.acked;
    qp->was_not_ready = false;
    qp->middles_left = 0;
    /* A NAK acknowledges the requests before it, but only its response completes a READ. */
    if (event->kind != EVENT_NAKED || !group->requests_reads)
        acknowledge(group, qp, psn, event->time_ns, now_ns);
    if (event->kind == EVENT_ACKED || psn == qp->queue.reached)
        return;

    enum nak_kind kind =
        event->kind == EVENT_READ_GAP ? NAK_SEQUENCE : aeth_nak_kind(event->syndrome);
    /* Soft-RoCE also NAKs the frames behind one that it was not ready for. That is no loss. */
    if (kind == NAK_SEQUENCE && follows_not_ready)
        send_queue_go_back(&qp->queue, &group->messages, psn);
    else if (kind == NAK_SEQUENCE)
        retry(group, place, psn, FAILURE_NAKS, now_ns);
    else if (kind == NAK_NOT_READY)
        wait_for_receiver(group, place, event->syndrome, now_ns);
    else
        fail(group, place,
             (struct qp_failure){FAILURE_REFUSED, event->syndrome, .time_ns = now_ns});
}

void qp_group_take_event(struct qp_group *group, const struct event *event, int64_t now_ns)
{
    uint32_t place = event->qp - group->first_qp;
    if (event->kind == EVENT_READ) {
        qp_feed_post_read(group, place, event, now_ns);
    } else if (event->kind != EVENT_CNP) {
        take_answer(group, place, event, now_ns);
        qp_group_wake(group, place, now_ns * PS_PER_NS);
        if (group->feed == FEED_ROUNDS)
            qp_feed_post_rounds(group, now_ns);
    } else if (group->rates) {
        group->qps[place].is_unhindered = false;
        dcqcn_take_cnp(&group->dcqcn, &group->rates[place], now_ns);
        histogram_add(group->counts.qp.delays[DELAY_REACTING], max_i64(0, now_ns - event->time_ns));
    }
}

/* A deadline moves with every ACK, and the agenda hears of that only when the old one has come. */
void qp_group_run_timers(struct qp_group *group, int64_t now_ns)
{
    while (agenda_first_time(&group->timers) <= now_ns) {
        uint32_t place = agenda_first(&group->timers);
        struct qp *qp = &group->qps[place];
        bool awaits_ack = qp->queue.asked_for != qp->queue.acked;
        bool has_expired = awaits_ack && qp->deadline_ns <= now_ns;
        agenda_set(&group->timers, place,
                   awaits_ack && !has_expired ? qp->deadline_ns : TIME_NEVER);
        if (has_expired) {
            group->counts.qp.of[QP_TIMEOUTS]++;
            retry(group, place, qp->queue.acked, FAILURE_TIMEOUTS, now_ns);
            qp_group_wake(group, place, now_ns * PS_PER_NS);
        }
    }
}

void qp_group_give_up(struct qp_group *group, int64_t now_ns)
{
    for (uint32_t place = 0; place < group->stream.qps; place++)
        if (group->qps[place].queue.reached != group->qps[place].queue.acked)
            fail(group, place, (struct qp_failure){FAILURE_PORT_STUCK, .time_ns = now_ns});
}
