#include "traffic/qp_group.h"

static bool is_in_window(const struct qp_group *group, const struct qp *qp)
{
    return qp->queue.next - qp->queue.acked < group->window_frames;
}

static bool owes_frame(const struct qp_group *group, const struct qp *qp)
{
    if (qp->queue.next != qp->queue.reached)
        return true;
    if (group->is_closing)
        return qp->is_open;
    return group->feed != FEED_FRAMES && qp->queue.current && is_in_window(group, qp);
}

bool qp_asks_pacer(const struct qp_group *group, const struct qp *qp)
{
    if (group->is_closing || qp->has_failed)
        return false;
    if (group->feed == FEED_MESSAGES)
        return qp_feed_can_post(group, qp);
    return group->feed == FEED_FRAMES && qp->queue.next == qp->queue.reached &&
           is_in_window(group, qp) && (qp->queue.current || qp_feed_can_post(group, qp));
}

/* Time in which no QP waited for a turn is not saved up. */
static void join(struct qp_group *group, struct turns *turns, uint32_t qp, int64_t at_ps)
{
    if (turns->count == 0)
        group->line_ps = max_i64(group->line_ps, at_ps);
    turns_join(turns, qp);
}

void qp_group_wake(struct qp_group *group, uint32_t qp, int64_t at_ps)
{
    bool is_held = agenda_has(&group->waits, qp);
    if (!is_held && owes_frame(group, &group->qps[qp]))
        join(group, &group->owing, qp, at_ps);
    if ((!is_held || group->feed == FEED_MESSAGES) && qp_asks_pacer(group, &group->qps[qp]))
        join(group, &group->asking, qp, at_ps);
}

void qp_group_close(struct qp_group *group, int64_t now_ns)
{
    if (group->is_closing || group->feed == FEED_READS)
        return;
    group->is_closing = true;
    for (uint32_t qp = 0; qp < group->stream.qps; qp++)
        qp_group_wake(group, qp, min_i64(now_ns * PS_PER_NS, group->line_ps));
}

bool qp_group_is_finished(const struct qp_group *group)
{
    bool has_no_more =
        group->is_closing || (group->messages_left == 0 && group->messages.in_use == 0);
    return group->feed == FEED_READS || (has_no_more && group->unacked_frames == 0);
}

static int64_t pacer_due_ps(const struct qp_group *group)
{
    return group->asking.count && !group->is_closing ? max_i64(group->pacer.due_ps, group->line_ps)
                                                     : TIME_NEVER;
}

int64_t qp_group_due_ps(const struct qp_group *group)
{
    int64_t due_ps = min_i64(pacer_due_ps(group), agenda_first_time(&group->waits));
    return group->owing.count ? min_i64(due_ps, group->line_ps) : due_ps;
}

static void charge_line(struct qp_group *group, struct allowance used, int64_t at_ps)
{
    group->line_ps = at_ps + qp_group_line_time_ps(group, used);
}

static int64_t send_owed(struct qp_group *group, struct outbox *outbox, int64_t at_ps,
                         int64_t now_ns)
{
    uint32_t place = turns_take(&group->owing);
    if (!owes_frame(group, &group->qps[place]) || !qp_limiter_passes(group, place, at_ps, now_ns))
        return 0;
    int64_t frame_bytes = qp_send_frame(group, outbox, place, now_ns);
    qp_limiter_charge(group, place, frame_bytes, at_ps);
    charge_line(group, (struct allowance){1, frame_bytes}, at_ps);
    qp_group_wake(group, place, at_ps);
    return frame_bytes;
}

/* A group that is alone need not end its turn with a QP that cannot send. */
static bool take_asker(struct qp_group *group, const struct qp_turn *turn, uint32_t *place)
{
    do {
        *place = turns_take(&group->asking);
        if (qp_asks_pacer(group, &group->qps[*place]) &&
            qp_limiter_passes(group, *place, turn->at_ps, turn->now_ns))
            return true;
    } while (turn->alone_until_ps && group->asking.count > 0);
    return false;
}

static int64_t send_paced(struct qp_group *group, struct outbox *outbox, const struct qp_turn *turn)
{
    int64_t at_ps = turn->at_ps;
    uint32_t place;
    if (!take_asker(group, turn, &place))
        return 0;
    struct allowance used = {1, qp_send_new_frame(group, outbox, place, turn->now_ns)};
    qp_limiter_charge(group, place, used.wire_bytes, at_ps);
    qp_group_wake(group, place, at_ps);
    int64_t reached_ps = at_ps;
    if (turn->alone_until_ps > at_ps && !group->pacer.group_frames) {
        if (group->qps[place].paced_bits)
            used = qp_run_throttled(group, outbox, used, turn, &reached_ps);
        else
            used = qp_run_unhindered(group, outbox, used, turn);
    }

    if (pacer_is_rushing(&group->pacer, used, turn->now_ns * PS_PER_NS))
        group->counts.rushed_frames += used.frames;
    pacer_spend(&group->pacer, used.frames, used.wire_bytes, at_ps);
    /* A burst goes back to back, and otherwise the pacer has the time more exactly. */
    charge_line(group, used, at_ps);
    group->line_ps =
        max_i64(min_i64(group->line_ps, max_i64(at_ps, group->pacer.due_ps)), reached_ps);
    return used.wire_bytes;
}

static int64_t follow_pacer(struct qp_group *group, struct outbox *outbox,
                            const struct qp_turn *turn)
{
    if (group->feed == FEED_MESSAGES) {
        qp_feed_post_arrival(group, turn->at_ps, turn->now_ns);
        return 0;
    }
    pacer_give_up_until(&group->pacer, turn->at_ps);
    int64_t bytes = group->pacer.due_ps <= turn->at_ps ? send_paced(group, outbox, turn) : 0;
    if (group->pacer.due_ps == TIME_NEVER || group->frames_left <= group->open_qps)
        qp_group_close(group, turn->now_ns);
    return bytes;
}

void qp_group_end_waits(struct qp_group *group, int64_t at_ps)
{
    while (agenda_first_time(&group->waits) <= at_ps) {
        uint32_t place = agenda_first(&group->waits);
        agenda_set(&group->waits, place, TIME_NEVER);
        qp_group_wake(group, place, at_ps);
    }
}

int64_t qp_group_step(struct qp_group *group, struct outbox *outbox, const struct qp_turn *turn)
{
    int64_t at_ps = turn->at_ps;
    qp_group_end_waits(group, at_ps);
    bool is_pacer_due = pacer_due_ps(group) <= at_ps;
    bool posts_first = is_pacer_due && group->feed == FEED_MESSAGES;
    if (!posts_first && group->owing.count && group->line_ps <= at_ps)
        return send_owed(group, outbox, at_ps, turn->now_ns);
    return is_pacer_due ? follow_pacer(group, outbox, turn) : 0;
}
