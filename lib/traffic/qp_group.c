#include "traffic/qp_group.h"

/* A NIC's rate limiter never makes up for lost time. This much allows for an lcore's turn. */
#define THROTTLED_CATCH_UP_PS (16 * NS_PER_US * PS_PER_NS)

/* It keeps the arithmetic of a late lcore in 64 bits. */
#define LONGEST_RUN_PS (20 * NS_PER_US * PS_PER_NS)

#define QPS_THAT_STAY_IN_CACHE 2048
#define QPS_FETCHED_AHEAD 8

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

static bool asks_pacer(const struct qp_group *group, const struct qp *qp)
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
    if ((!is_held || group->feed == FEED_MESSAGES) && asks_pacer(group, &group->qps[qp]))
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

static int64_t time_of_bits_ps(int64_t bits, int64_t bps)
{
    return bits * PS_PER_SECOND / bps;
}

/* Returns whether its rate lets the QP send. If not, it waits: for its time, or for a new rate. */
static NEVER_INLINE bool passes_limiter(struct qp_group *group, uint32_t place, int64_t at_ps,
                                        int64_t now_ns)
{
    struct qp *qp = &group->qps[place];
    struct dcqcn_rate *rate = &group->rates[place];
    int64_t at_ns = max_i64(at_ps / PS_PER_NS, now_ns);
    if (UNLIKELY(dcqcn_next_change_ns(rate) <= at_ns))
        dcqcn_advance(&group->dcqcn, rate, at_ns);
    if (!qp->paced_bits)
        return true;
    int64_t gap_ps = time_of_bits_ps(qp->paced_bits, rate->current_bps);
    int64_t due_ps = qp->paced_ps + gap_ps;
    if (due_ps > at_ps) {
        int64_t change_ns = min_i64(dcqcn_next_change_ns(rate), due_ps / PS_PER_NS + 1);
        agenda_set(&group->waits, place, min_i64(due_ps, change_ns * PS_PER_NS));
        return false;
    }
    /* A QP that had to wait for its turn keeps up to one gap of that time. */
    qp->paced_ps =
        max_i64(due_ps, max_i64(at_ps, now_ns * PS_PER_NS - THROTTLED_CATCH_UP_PS) - gap_ps);
    return true;
}

static bool is_at_full_rate(const struct qp_group *group, const struct dcqcn_rate *rate)
{
    return rate->current_bps == group->dcqcn.knobs.most_bps && !group->stream.dcqcn.most_bps;
}

/* Whether nothing holds the QP back, at whatever time it sends. */
static bool is_unhindered(struct qp_group *group, uint32_t place)
{
    struct qp *qp = &group->qps[place];
    if (UNLIKELY(!qp->is_unhindered))
        qp->is_unhindered =
            !agenda_has(&group->waits, place) &&
            (!group->rates || (!qp->paced_bits && is_at_full_rate(group, &group->rates[place]) &&
                               dcqcn_next_change_ns(&group->rates[place]) == TIME_NEVER));
    return qp->is_unhindered;
}

static void charge_limiter(struct qp_group *group, uint32_t place, int64_t frame_bytes,
                           int64_t at_ps)
{
    if (!group->rates)
        return;
    struct qp *qp = &group->qps[place];
    struct dcqcn_rate *rate = &group->rates[place];
    qp->paced_ps = qp->paced_bits ? qp->paced_ps : at_ps;
    qp->paced_bits = is_at_full_rate(group, rate) ? 0 : 8 * (uint32_t)frame_bytes;
    dcqcn_count_sent(&group->dcqcn, rate, frame_bytes);
}

static void charge_line(struct qp_group *group, struct allowance used, int64_t at_ps)
{
    int64_t units = group->stream.rate.kind == RATE_FRAMES ? used.frames : 8 * used.wire_bytes;
    group->line_ps =
        at_ps + (group->line_units_per_s ? time_of_bits_ps(units, group->line_units_per_s) : 0);
}

static bool may_send(struct qp_group *group, uint32_t place, int64_t at_ps, int64_t now_ns)
{
    return !agenda_has(&group->waits, place) &&
           (!group->rates || passes_limiter(group, place, at_ps, now_ns));
}

static int64_t send_owed(struct qp_group *group, struct outbox *outbox, int64_t at_ps,
                         int64_t now_ns)
{
    uint32_t place = turns_take(&group->owing);
    if (!owes_frame(group, &group->qps[place]) || !may_send(group, place, at_ps, now_ns))
        return 0;
    int64_t frame_bytes = qp_send_frame(group, outbox, place, now_ns);
    charge_limiter(group, place, frame_bytes, at_ps);
    charge_line(group, (struct allowance){1, frame_bytes}, at_ps);
    qp_group_wake(group, place, at_ps);
    return frame_bytes;
}

/* A QP's message can be fetched only some turns after the QP itself. */
static void fetch_later_qps(const struct qp_group *group)
{
    const struct qp *soon = &group->qps[turns_peek_at(&group->asking, QPS_FETCHED_AHEAD)];
    __builtin_prefetch(&group->qps[turns_peek_at(&group->asking, 2 * QPS_FETCHED_AHEAD)].sequence);
    __builtin_prefetch(&group->messages.items[soon->queue.current].psns);
}

/* Returns 0, with nothing done, unless the QP that is first in line is unhindered and asks. */
static int64_t send_if_unhindered(struct qp_group *group, struct outbox *outbox, int64_t now_ns)
{
    uint32_t place = turns_peek(&group->asking);
    if (group->asking.count > QPS_THAT_STAY_IN_CACHE)
        fetch_later_qps(group);
    if (!is_unhindered(group, place))
        return 0;
    if (qp_is_in_mid_message(group, &group->qps[place])) {
        turns_pass(&group->asking);
        return qp_continue_message(group, outbox, place, now_ns);
    }
    if (!asks_pacer(group, &group->qps[place]))
        return 0;
    int64_t frame_bytes = qp_send_new_frame(group, outbox, turns_take(&group->asking), now_ns);
    if (asks_pacer(group, &group->qps[place]))
        turns_join(&group->asking, place);
    return frame_bytes;
}

/*
 * QPs that nothing holds back need no time of their own, so they are paced together, as plain
 * streams are. That is most of them, whenever there are many frames to send.
 */
static NEVER_INLINE INLINES_ALL struct allowance send_unhindered(struct qp_group *group,
                                                                 struct outbox *outbox,
                                                                 struct allowance used,
                                                                 const struct qp_turn *turn)
{
    int64_t end_ps = min_i64(turn->alone_until_ps, group->pacer.window.end_ns * PS_PER_NS);
    int64_t until_ps = min_i64(end_ps, agenda_first_time(&group->waits));
    if (until_ps <= group->pacer.due_ps || group->owing.count > 0)
        return used;
    struct allowance most = pacer_allowance(&group->pacer, until_ps);
    int64_t span_ps = clamp_i64(end_ps - turn->link_free_ps, 0, LONGEST_RUN_PS);
    most.wire_bytes =
        min_i64(most.wire_bytes, divide_up(span_ps * (outbox->port->speed_bps / 8), PS_PER_SECOND));
    while (used.frames < most.frames && used.wire_bytes < most.wire_bytes &&
           outbox_has_room(outbox) && group->asking.count > 0 &&
           group->frames_left > group->open_qps) {
        int64_t frame_bytes = send_if_unhindered(group, outbox, turn->now_ns);
        if (!frame_bytes)
            break;
        used = (struct allowance){used.frames + 1, used.wire_bytes + frame_bytes};
    }
    return used;
}

static int64_t send_paced(struct qp_group *group, struct outbox *outbox, const struct qp_turn *turn)
{
    int64_t at_ps = turn->at_ps;
    uint32_t place = turns_take(&group->asking);
    if (!asks_pacer(group, &group->qps[place]) || !may_send(group, place, at_ps, turn->now_ns))
        return 0;
    struct allowance used = {1, qp_send_new_frame(group, outbox, place, turn->now_ns)};
    charge_limiter(group, place, used.wire_bytes, at_ps);
    qp_group_wake(group, place, at_ps);
    if (turn->alone_until_ps > at_ps && !group->pacer.group_frames && !group->qps[place].paced_bits)
        used = send_unhindered(group, outbox, used, turn);

    if (pacer_is_rushing(&group->pacer, used, turn->now_ns * PS_PER_NS))
        group->counts.rushed_frames += used.frames;
    pacer_spend(&group->pacer, used.frames, used.wire_bytes, at_ps);
    /* A burst goes back to back, and otherwise the pacer has the time more exactly. */
    charge_line(group, used, at_ps);
    group->line_ps = min_i64(group->line_ps, max_i64(at_ps, group->pacer.due_ps));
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

int64_t qp_group_step(struct qp_group *group, struct outbox *outbox, const struct qp_turn *turn)
{
    int64_t at_ps = turn->at_ps;
    while (agenda_first_time(&group->waits) <= at_ps) {
        uint32_t place = agenda_first(&group->waits);
        agenda_set(&group->waits, place, TIME_NEVER);
        qp_group_wake(group, place, at_ps);
    }
    bool is_pacer_due = pacer_due_ps(group) <= at_ps;
    bool posts_first = is_pacer_due && group->feed == FEED_MESSAGES;
    if (!posts_first && group->owing.count && group->line_ps <= at_ps)
        return send_owed(group, outbox, at_ps, turn->now_ns);
    return is_pacer_due ? follow_pacer(group, outbox, turn) : 0;
}
