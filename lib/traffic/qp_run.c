/*
 * A group that has its lane to itself sends many frames in one turn, and they are paced together,
 * as those of plain streams are. Frames from the middle of messages are then written together too.
 */
#include "traffic/qp_group.h"

/* It keeps the arithmetic of a late lcore in 64 bits. */
#define LONGEST_RUN_PS (20 * NS_PER_US * PS_PER_NS)

#define QPS_FETCHED_AHEAD 16

struct run {
    struct qp_group *group;
    struct outbox *outbox;
    int64_t now_ns;
    struct allowance used, most;
    int64_t middle_bytes; /* on the wire */
};

static int64_t end_ps_of(const struct qp_group *group, const struct qp_turn *turn)
{
    return min_i64(turn->alone_until_ps, group->pacer.window.end_ns * PS_PER_NS);
}

/* `until_ps` is after the pacer's due time. */
static struct run begin(struct qp_group *group, struct outbox *outbox, struct allowance used,
                        const struct qp_turn *turn, int64_t until_ps)
{
    struct allowance most = pacer_allowance(&group->pacer, until_ps);
    int64_t span_ps = clamp_i64(end_ps_of(group, turn) - turn->link_free_ps, 0, LONGEST_RUN_PS);
    most.wire_bytes =
        min_i64(most.wire_bytes, divide_up(span_ps * (outbox->port->speed_bps / 8), PS_PER_SECOND));
    most.frames = min_i64(most.frames, used.frames + PORT_BURST_FRAMES - outbox->built);
    return (struct run){group, outbox, turn->now_ns,
                        used,  most,   wire_bytes(group->framer.middle.layout.at.length)};
}

static bool has_room(const struct run *run, const struct qp_frames *middles)
{
    return run->used.frames < run->most.frames && run->used.wire_bytes < run->most.wire_bytes &&
           run->group->frames_left - (int64_t)middles->count > run->group->open_qps;
}

static void write_middles(const struct run *run, struct qp_frames *middles)
{
    if (middles->count == 0)
        return;
    run->group->unacked_frames += (int64_t)middles->count;
    run->group->frames_left -= (int64_t)middles->count;
    qp_framer_append_middles(&run->group->framer, run->outbox, middles, run->now_ns);
    middles->count = 0;
}

/* For the QP that is first in line, asks, and may send. Returns the bytes on the wire. */
static int64_t send_first(struct run *run, struct qp_frames *middles, uint32_t place)
{
    struct qp_group *group = run->group;
    struct qp *qp = &group->qps[place];
    int64_t frame_bytes = run->middle_bytes;
    if (LIKELY(qp->middles_left > 0)) {
        qp->middles_left--;
        turns_pass(&group->asking);
        qp_framer_note_middle(&group->framer, middles, place, qp->queue.next, qp->sequence++);
        qp->queue.reached = ++qp->queue.next;
    } else {
        write_middles(run, middles);
        frame_bytes =
            qp_send_new_frame(group, run->outbox, turns_take(&group->asking), run->now_ns);
        if (qp_asks_pacer(group, qp))
            turns_join(&group->asking, place);
    }
    run->used = (struct allowance){run->used.frames + 1, run->used.wire_bytes + frame_bytes};
    return frame_bytes;
}

static bool asks(const struct qp_group *group, struct qp *qp)
{
    if (UNLIKELY(qp->middles_left == 0))
        qp->middles_left = (uint16_t)min_i64(qp_count_middles(group, qp), UINT16_MAX);
    return qp->middles_left > 0 || qp_asks_pacer(group, qp);
}

NEVER_INLINE INLINES_ALL struct allowance qp_run_unhindered(struct qp_group *group,
                                                            struct outbox *outbox,
                                                            struct allowance used,
                                                            const struct qp_turn *turn)
{
    int64_t until_ps = min_i64(end_ps_of(group, turn), agenda_first_time(&group->waits));
    if (until_ps <= group->pacer.due_ps || group->owing.count > 0)
        return used;
    struct run run = begin(group, outbox, used, turn, until_ps);
    struct qp_frames middles;
    for (middles.count = 0; has_room(&run, &middles) && group->asking.count > 0;) {
        uint32_t place = turns_peek(&group->asking);
        if (group->asking.count > QPS_FETCHED_AHEAD)
            __builtin_prefetch(
                &group->qps[turns_peek_at(&group->asking, QPS_FETCHED_AHEAD)].sequence, 1);
        if (!qp_limiter_is_idle(group, place) || !asks(group, &group->qps[place]))
            break;
        send_first(&run, &middles, place);
    }
    write_middles(&run, &middles);
    return run.used;
}

/* At the stream's rate, or the link's if that is less. */
static int64_t time_of_frame_ps(const struct run *run, int64_t frame_bytes)
{
    const struct qp_group *group = run->group;
    return max_i64(time_of_bits_ps(8 * frame_bytes, run->outbox->port->speed_bps),
                   qp_group_line_time_ps(group, (struct allowance){1, frame_bytes}));
}

NEVER_INLINE INLINES_ALL struct allowance
qp_run_throttled(struct qp_group *group, struct outbox *outbox, struct allowance used,
                 const struct qp_turn *turn, int64_t *reached_ps)
{
    int64_t end_ps = end_ps_of(group, turn);
    if (end_ps <= group->pacer.due_ps)
        return used;
    struct run run = begin(group, outbox, used, turn, end_ps);
    int64_t at_ps = turn->at_ps + time_of_frame_ps(&run, used.wire_bytes);
    int64_t middle_ps = time_of_frame_ps(&run, run.middle_bytes);
    struct qp_frames middles;
    for (middles.count = 0; has_room(&run, &middles);) {
        if (group->asking.count == 0)
            at_ps = max_i64(at_ps, agenda_first_time(&group->waits));
        if (at_ps >= end_ps)
            break;
        qp_group_end_waits(group, *reached_ps = at_ps);
        if (group->owing.count > 0 || group->asking.count == 0 ||
            !asks(group, &group->qps[turns_peek(&group->asking)]))
            break;
        uint32_t place = turns_peek(&group->asking);
        if (!qp_limiter_passes(group, place, at_ps, run.now_ns)) {
            turns_take(&group->asking);
            continue;
        }
        int64_t frame_bytes = send_first(&run, &middles, place);
        qp_limiter_charge(group, place, frame_bytes, at_ps);
        at_ps += frame_bytes == run.middle_bytes ? middle_ps : time_of_frame_ps(&run, frame_bytes);
    }
    write_middles(&run, &middles);
    return run.used;
}
