#include "traffic/qp_lane.h"

#include "base/prefetch.h"
#include "port/role.h"

/* A port that takes nothing for this long, and for all of a QP's retries, is stuck for good. */
#define LEAST_PATIENCE_NS NS_PER_SECOND

/*
 * Among hundreds of a collective's flows, fetching one's state costs more than sending its frame.
 */
#define STEPS_OF_A_LONG_TURN 8

static int64_t link_time_ps(const struct qp_lane *lane, int64_t frame_bytes)
{
    return time_of_bits_ps(8 * frame_bytes, lane->outbox.port->speed_bps);
}

bool qp_lane_init(struct qp_lane *lane, struct arena *arena)
{
    lane->unfinished_count = lane->group_count;
    lane->slack_ps = lane->group_count * link_time_ps(lane, LARGEST_PATH_MTU + TEMPLATE_HEAD_BYTES);
    lane->patience_ns = LEAST_PATIENCE_NS;
    lane->given_up_ns = -1;
    lane->is_finished = arena_array(arena, lane->group_count, sizeof(*lane->is_finished));
    if (!lane->is_finished || !agenda_init(&lane->sending, arena, lane->group_count) ||
        !agenda_init(&lane->timers, arena, lane->group_count))
        return false;
    if (lane->group_count > 0 &&
        lane->groups[0]->framer.trial->streams.count >= FLOWS_WORTH_PREFETCHING)
        lane->followers = arena_array(arena, lane->group_count, sizeof(*lane->followers));
    for (uint32_t place = 0; place < lane->group_count; place++) {
        lane->patience_ns = max_i64(lane->patience_ns, qp_group_patience_ns(lane->groups[place]));
        qp_lane_reschedule(lane, place);
    }
    return true;
}

void qp_lane_reschedule(struct qp_lane *lane, uint32_t place)
{
    const struct qp_group *group = lane->groups[place];
    agenda_set(&lane->sending, place, qp_group_due_ps(group));
    if (agenda_time_of(&lane->timers, place) != agenda_first_time(&group->timers))
        agenda_set(&lane->timers, place, agenda_first_time(&group->timers));
    if (UNLIKELY(qp_group_is_finished(group)) && !lane->is_finished[place]) {
        lane->is_finished[place] = true;
        lane->unfinished_count--;
    }
}

static int64_t due_ps_of(const struct qp_lane *lane)
{
    return max_i64(agenda_first_time(&lane->sending), lane->link_ps);
}

/*
 * Groups mostly keep their order. What a group points at can be fetched only a turn after itself.
 */
static void prefetch_followers(struct qp_lane *lane, uint32_t place)
{
    lane->followers[lane->last_place] = place;
    lane->last_place = place;
    const struct qp_group *next = lane->groups[lane->followers[place]];
    const struct qp_group *later = lane->groups[lane->followers[lane->followers[place]]];
    prefetch_between(&later->stream.index, &later->paced);
    prefetch_between(&later->pacer, later->counts.tos_seen);
    prefetch_between(&later->counts.qp, later + 1);
    const void *const parts[] = {next->qps,
                                 next->qps + 1,
                                 next->rates,
                                 next->owing.things,
                                 next->owing.is_waiting,
                                 next->waits.heap,
                                 next->waits.places,
                                 next->timers.heap,
                                 next->timers.places,
                                 next->counts.series.recent_bin};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        __builtin_prefetch(parts[i]);
}

static void step(struct qp_lane *lane, struct qp_group *group, int64_t group_due_ps, int64_t now_ns)
{
    int64_t now_ps = now_ns * PS_PER_NS;
    int64_t floor_ps = max_i64(lane->outbox.blocked_ps, now_ps - MOST_CATCH_UP_PS);
    int64_t due_ps = max_i64(group_due_ps, lane->link_ps - lane->slack_ps);
    int64_t at_ps = max_i64(due_ps, group->stream.never_rushes ? now_ps : floor_ps);
    int64_t horizon_ps = now_ps + POLL_PERIOD_NS * PS_PER_NS;
    struct qp_turn turn = {at_ps, now_ns, max_i64(lane->link_ps, at_ps),
                           agenda_second_time(&lane->sending) < horizon_ps ? 0 : horizon_ps};
    int64_t bytes = qp_group_step(group, &lane->outbox, &turn);
    if (bytes) {
        group->shortfall_ps += at_ps - due_ps;
        lane->link_ps = turn.link_free_ps + link_time_ps(lane, bytes);
    }
}

static void build(struct qp_lane *lane, int64_t now_ns, int64_t horizon_ps)
{
    while (outbox_has_room(&lane->outbox) && due_ps_of(lane) < horizon_ps) {
        uint32_t place = agenda_first(&lane->sending);
        struct qp_group *group = lane->groups[place];
        if (UNLIKELY(lane->followers))
            prefetch_followers(lane, place);
        step(lane, group, agenda_first_time(&lane->sending), now_ns);
        for (int steps = 1; UNLIKELY(lane->followers) && group->feed == FEED_ROUNDS &&
                            steps < STEPS_OF_A_LONG_TURN && outbox_has_room(&lane->outbox) &&
                            qp_group_due_ps(group) <= lane->link_ps;
             steps++)
            step(lane, group, qp_group_due_ps(group), now_ns);
        qp_lane_reschedule(lane, place);
    }
}

/* Returns when to look again. */
static int64_t watch_port(struct qp_lane *lane, int64_t now_ns)
{
    int64_t deadline_ns = lane->outbox.moved_ns + lane->patience_ns;
    if (!lane->outbox.is_blocked || lane->given_up_ns >= deadline_ns)
        return TIME_NEVER;
    if (now_ns < deadline_ns)
        return deadline_ns;
    lane->given_up_ns = now_ns;
    for (uint32_t place = 0; place < lane->group_count; place++) {
        qp_group_give_up(lane->groups[place], now_ns);
        qp_lane_reschedule(lane, place);
    }
    return TIME_NEVER;
}

/* Returns whether the port has taken all that is due. */
static bool send_due(struct qp_lane *lane, int64_t now_ns)
{
    int64_t horizon_ps = (now_ns + POLL_PERIOD_NS) * PS_PER_NS;
    if (!outbox_flush(&lane->outbox, now_ns))
        return false;
    if (due_ps_of(lane) >= horizon_ps)
        return true;
    if (!outbox_restock(&lane->outbox, now_ns))
        return false;
    outbox_note_lateness(&lane->outbox, due_ps_of(lane), now_ns);
    build(lane, now_ns, horizon_ps);
    return outbox_flush(&lane->outbox, now_ns);
}

int64_t qp_lane_poll(struct qp_lane *lane, int64_t now_ns)
{
    while (agenda_first_time(&lane->timers) <= now_ns) {
        uint32_t place = agenda_first(&lane->timers);
        qp_group_run_timers(lane->groups[place], now_ns);
        qp_lane_reschedule(lane, place);
    }
    int64_t deadline_ns = !send_due(lane, now_ns) ? watch_port(lane, now_ns)
                          : due_ps_of(lane) == TIME_NEVER
                              ? TIME_NEVER
                              : due_ps_of(lane) / PS_PER_NS - POLL_PERIOD_NS + 1;
    return min_i64(deadline_ns, agenda_first_time(&lane->timers));
}
