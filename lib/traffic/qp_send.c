/* Sends one frame of a QP, and keeps its account of what is unacknowledged. */
#include "traffic/qp_group.h"

/*
 * Only frames that ask for an ACK are timed, so a slow or bursty flow has no false timeouts. The
 * frames that remain of a limit are kept for closing the QPs that are open.
 */
static bool asks_for_ack(const struct qp_group *group, const struct qp *qp,
                         const struct message *message)
{
    const struct send_queue *queue = &qp->queue;
    uint32_t end = queue->next + 1;
    if (end - message->first_psn == message->psns)
        return group->feed != FEED_READS;
    if (!group->awaits_acks)
        return false;
    if (end - queue->asked_for >= group->ack_every_frames ||
        end - queue->acked >= group->window_frames)
        return true;
    if (queue->next != queue->reached)
        return queue->next == queue->acked || end == queue->reached;
    return group->is_closing ||
           (group->feed == FEED_FRAMES && group->frames_left + qp->is_open <= group->open_qps + 1);
}

static void start_timer(struct qp_group *group, uint32_t place, int64_t now_ns)
{
    struct qp *qp = &group->qps[place];
    qp->deadline_ns = now_ns + group->timeout_ns;
    if (!agenda_has(&group->timers, place))
        agenda_set(&group->timers, place, qp->deadline_ns);
}

static void note_sent(struct qp_group *group, uint32_t place, uint32_t psns, bool asks,
                      int64_t now_ns)
{
    struct qp *qp = &group->qps[place];
    qp->middles_left = 0;
    if (qp->queue.reached == qp->queue.acked)
        qp->progress_ns = now_ns;
    if (group->awaits_acks && asks && qp->queue.asked_for == qp->queue.acked)
        start_timer(group, place, now_ns);
    uint32_t fresh = send_queue_advance(&qp->queue, &group->messages, psns, asks);
    group->unacked_frames += fresh;
    group->counts.qp.last_sent_ns = now_ns;
    if (!group->awaits_acks) {
        qp_group_complete(group, qp, qp->queue.next, now_ns);
    } else if (fresh) {
        group->open_qps += !asks - qp->is_open;
        qp->is_open = !asks;
    } else {
        group->counts.qp.of[QP_RESENT]++;
    }
}

int64_t qp_send_frame(struct qp_group *group, struct outbox *outbox, uint32_t place, int64_t now_ns)
{
    struct qp *qp = &group->qps[place];
    const struct message *message = &group->messages.items[qp->queue.current];
    struct qp_frame frame = {message,
                             place,
                             qp->queue.next,
                             &qp->sequence,
                             group->requests_reads || asks_for_ack(group, qp, message),
                             now_ns};
    int64_t frame_bytes = wire_bytes(
        group->requests_reads
            ? qp_framer_add_read(&group->framer, outbox, &group->counts.qp.of[QP_READS_SENT], frame)
            : qp_framer_add_data(&group->framer, outbox, &group->counts, frame));
    uint32_t psns = group->requests_reads ? message->first_psn + message->psns - frame.psn : 1;
    note_sent(group, place, psns, frame.asks_for_ack, now_ns);
    return frame_bytes;
}

int64_t qp_send_new_frame(struct qp_group *group, struct outbox *outbox, uint32_t place,
                          int64_t now_ns)
{
    if (!group->qps[place].queue.current)
        qp_feed_post(group, place, now_ns);
    int64_t frame_bytes = qp_send_frame(group, outbox, place, now_ns);
    group->frames_left--;
    return frame_bytes;
}

uint32_t qp_count_middles(const struct qp_group *group, const struct qp *qp)
{
    const struct send_queue *queue = &qp->queue;
    if (!group->framer.has_plain_middle || !qp->is_open || queue->next != queue->reached ||
        queue->next == queue->acked)
        return 0;
    const struct message *message = &group->messages.items[queue->current];
    int64_t to_next_ask =
        min_i64((int64_t)group->ack_every_frames - (queue->next - queue->asked_for),
                (int64_t)group->window_frames - (queue->next - queue->acked));
    return (uint32_t)max_i64(
        0, min_i64(message->first_psn + message->psns - queue->next, to_next_ask) - 1);
}
