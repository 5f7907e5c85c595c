#include "study/fates.h"

/* One frame may be an accident of where a capture begins. */
#define LEAST_MISSES_OF_THIN 2

/*
 * A router lowers the TTL. Otherwise the way back shows the lesser difference, whatever the clocks.
 */
bool crossing_is_reverse(const struct crossing *crossing)
{
    const struct crossing *back = crossing->reverse;
    if (crossing->hops != 0)
        return crossing->hops < 0;
    if (!crossing_has_pairs(back) || back == crossing)
        return false;
    if (!crossing_has_pairs(crossing))
        return !crossing_is_reverse(back);
    return 4 * (crossing->earlier_votes + back->later_votes) > 3 * (crossing->votes + back->votes);
}

static struct lone_frames lone_frames_of(const struct crossing *crossing, enum side side,
                                         const struct passage *passage)
{
    const struct lone_frames *edge = &passage->at_edge;
    struct lone_frames lone = passage->lone;
    if (edge->count == 0 ||
        (edge->last_number > crossing->last_matched[side] && passage->repaired <= lone.repairable))
        return lone;
    return (struct lone_frames){lone.count + edge->count, lone.repairable + edge->repairable,
                                edge->last_number};
}

static int64_t all_lone(const struct passage *passage)
{
    return passage->outside + passage->lone.count + passage->at_edge.count;
}

static bool is_acknowledged(const struct half *half, uint32_t psn)
{
    if (half->carries_reads && half->peer && half->peer->requests.track.has_begun)
        return true;
    return half_is_answered(half) &&
           psn_widen(half->requests.track.next, psn) < half->requests.acked;
}

/* What the receiver acknowledged and nobody sent again did arrive. */
static int64_t delivered_of(const struct half *half, const struct lone_frames *lone)
{
    const struct passage *passage = half->passage;
    int64_t recorded = passage->lone.repairable + passage->at_edge.repairable, open = 0;
    int64_t recent = min_i64(lone->repairable, RECENT_LONE_PSNS - (recorded - lone->repairable));
    for (int64_t i = 1; i <= recent; i++)
        open +=
            !is_acknowledged(half, passage->recent_psns[(lone->repairable - i) % RECENT_LONE_PSNS]);
    if (recent > 0 ? open == recent : !half_is_answered(half))
        return 0;
    return max_i64(0, lone->repairable - passage->repaired - open);
}

static void list_drop(struct fates *fates, struct place place)
{
    struct crossing_row *row = &fates->row;
    int64_t number = place.number, *items = row->dropped_frames.items;
    size_t at = row->dropped_frames.count;
    if (at == MOST_LISTED_DROPS && number > items[--at])
        return;
    row->dropped_frames.count = at + 1;
    for (; at > 0 && items[at - 1] > number; at--)
        items[at] = items[at - 1];
    items[at] = number;
    fates->first_drop = at == 0 ? place : fates->first_drop;
}

/* Those that were sent again are the surest. */
static void list_drops(struct fates *fates, const struct half *half, int64_t dropped)
{
    const struct passage *passage = half->passage;
    for (size_t turn = 0; dropped > 0 && turn < 2 * passage->listed; turn++) {
        bool is_first_round = turn < passage->listed;
        const struct listed_frame *frame =
            &passage->first_lone[is_first_round ? turn : turn - passage->listed];
        if (frame->is_repaired != is_first_round)
            continue;
        dropped--;
        list_drop(fates, frame->place);
    }
}

/* Going back sends good frames again too, so each time proves only one drop. */
static int64_t sure_drops_of(const struct half *half)
{
    int64_t go_backs =
        half->go_backs + (half->carries_reads && half->peer ? half->peer->go_backs : 0);
    return min_i64(half->passage->repaired, go_backs);
}

/* A capture that seems to have stopped may just have had nothing more to show. */
static int64_t list_drops_outside(struct fates *fates, const struct comparison *comparison,
                                  const struct half *half)
{
    const struct passage *passage = half->passage;
    if (passage->late > 0 && half->requests.retries > 0 && passage->first_late.is_repairable &&
        !is_acknowledged(half, passage->first_late.psn)) {
        list_drop(fates, passage->first_late.place);
        return passage->late;
    }
    int64_t dropped = 0;
    for (int64_t i = 0; comparison->outside <= FEW_OUTSIDE && i < passage->outside; i++) {
        if (half->responses || (half_is_answered(half) && half->go_backs == 0))
            break;
        list_drop(fates, passage->first_outside[i].place);
        dropped++;
    }
    return dropped;
}

/* A QP of which no frame shows up took another link, unless it gave up or had hardly any. */
static bool is_elsewhere(const struct crossing *crossing, const struct half *half)
{
    return half->passage->matched == 0 &&
           (!crossing_has_pairs(crossing) || half->responses || half_is_answered(half) ||
            (half->go_backs == 0 && all_lone(half->passage) >= FEW_OUTSIDE));
}

static void judge_entry(struct fates *fates, const struct comparison *comparison,
                        const struct crossing *crossing, enum side side, bool is_exit_thin)
{
    FOR_EACH_LINKED(half, crossing->paths[side]->halves) {
        const struct passage *passage = half->passage;
        fates->row.unjudged += passage ? all_lone(passage) : 0;
        if (!passage || is_elsewhere(crossing, half))
            continue;
        struct lone_frames lone = lone_frames_of(crossing, side, passage);
        int64_t missed = delivered_of(half, &lone);
        int64_t dropped =
            min_i64(lone.count - missed, is_exit_thin ? sure_drops_of(half) : INT64_MAX);
        list_drops(fates, half, dropped);
        dropped += is_exit_thin ? 0 : list_drops_outside(fates, comparison, half);
        fates->row.missed_by_capture += missed;
        fates->row.dropped += dropped;
        fates->row.unjudged -= missed + dropped;
        fates->is_lossless |=
            dropped > 0 && study_is_lossless(comparison->studies[side], half->tos, half->pcp);
    }
}

static void judge_exit(struct crossing_row *row, const struct crossing *crossing, enum side side)
{
    FOR_EACH_LINKED(half, crossing->paths[side]->halves) {
        const struct passage *passage = half->passage;
        int64_t unseen =
            passage && passage->matched ? lone_frames_of(crossing, side, passage).count : 0;
        row->unseen_before += unseen;
        row->unjudged += passage ? all_lone(passage) - unseen : 0;
    }
    /* Where no ICRC is right, a mirror has rewritten them all. */
    if (crossing->paths[side]->icrc_ok > 0)
        row->corrupted = crossing->changes[!side][CHANGE_CORRUPTED].count;
}

struct fates fates_of(const struct comparison *comparison, const struct crossing *crossing,
                      const bool is_thin[SIDE_COUNT])
{
    enum side entry = crossing_is_reverse(crossing) ? DOWNSTREAM : UPSTREAM, exit = !entry;
    const struct path *path =
        crossing->paths[entry] ? crossing->paths[entry] : crossing->paths[exit];
    const struct event *changes = crossing->changes[entry];
    struct fates fates = {0};
    fates.row = (struct crossing_row){
        .from = path->from->row.address,
        .to = path->to->row.address,
        .is_reverse = entry == DOWNSTREAM,
        .matched = crossing->difference_ns.count,
        .marked = changes[CHANGE_MARKED].count,
        .rewritten = changes[CHANGE_DSCP].count,
        .ecn_changed = changes[CHANGE_ECN].count,
        .dscp_before = (uint8_t)tos_dscp(changes[CHANGE_DSCP].other_tos),
        .dscp_after = (uint8_t)tos_dscp(changes[CHANGE_DSCP].tos),
    };
    if (crossing->paths[entry])
        judge_entry(&fates, comparison, crossing, entry, is_thin[exit]);
    if (crossing->paths[exit])
        judge_exit(&fates.row, crossing, exit);
    return fates;
}

void fates_find_thin_sides(const struct comparison *comparison, bool is_thin[SIDE_COUNT])
{
    int64_t misses[SIDE_COUNT] = {0};
    FOR_EACH_LINKED(crossing, comparison->crossings) {
        struct crossing_row row = fates_of(comparison, crossing, is_thin).row;
        misses[row.is_reverse] += row.unseen_before;
        misses[!row.is_reverse] += row.missed_by_capture;
    }
    for (enum side side = 0; side < SIDE_COUNT; side++)
        is_thin[side] |= misses[side] >= LEAST_MISSES_OF_THIN;
}
