#include "study/crossing.h"

/* The expected difference follows a drifting clock, but not one wrong match. */
#define LARGEST_STEP_NS (100 * NS_PER_US)

static struct crossing *crossing_of(struct comparison *comparison, enum side side,
                                    struct path *path)
{
    if (LIKELY(path->crossing))
        return path->crossing;
    struct crossing *crossing = index_find(&comparison->index, &path->key, sizeof(path->key));
    if (!crossing) {
        if (!(crossing = study_allocate(comparison->studies[UPSTREAM], sizeof(*crossing))))
            return NULL;
        crossing->key = path->key;
        crossing->expected_ns = comparison->alignment.offset_ns;
        if (!index_add(&comparison->index, crossing, sizeof(crossing->key)))
            return NULL;
        *comparison->crossings_end = crossing;
        comparison->crossings_end = &crossing->next;
        crossing->reverse = index_find(&comparison->index, &path->reverse->key, sizeof(path->key));
        if (crossing->reverse)
            crossing->reverse->reverse = crossing;
    }
    crossing->paths[side] = path;
    return path->crossing = crossing;
}

static struct passage *passage_of(struct comparison *comparison, enum side side, struct half *half)
{
    if (UNLIKELY(!half->passage) && crossing_of(comparison, side, half->path))
        half->passage = study_allocate(comparison->studies[side], sizeof(*half->passage));
    return half->passage;
}

int64_t crossings_expected_ns(const struct comparison *comparison, const struct half *half)
{
    return half->path->crossing ? half->path->crossing->expected_ns
                                : comparison->alignment.offset_ns;
}

static void note_change(struct event *event, const struct trace *before, const struct trace *after)
{
    if (event->count++ == 0)
        *event = (struct event){1, after->place, after->tos, 0, before->tos, false};
}

static void note_changes(struct event *changes, const struct trace *before,
                         const struct trace *after)
{
    if (tos_ecn(before->tos) != tos_ecn(after->tos))
        note_change(&changes[tos_ecn(after->tos) == ECN_CE ? CHANGE_MARKED : CHANGE_ECN], before,
                    after);
    if (tos_dscp(before->tos) != tos_dscp(after->tos))
        note_change(&changes[CHANGE_DSCP], before, after);
    if (before->icrc == ICRC_OK && after->icrc == ICRC_BAD)
        note_change(&changes[CHANGE_CORRUPTED], before, after);
}

bool crossings_note_match(struct comparison *comparison, const struct trace pair[SIDE_COUNT])
{
    struct crossing *crossing = crossing_of(comparison, DOWNSTREAM, pair[DOWNSTREAM].half->path);
    if (!crossing)
        return false;
    int64_t step_ns =
        pair[DOWNSTREAM].place.time_ns - pair[UPSTREAM].place.time_ns - crossing->expected_ns;
    crossing->expected_ns += clamp_i64(step_ns / 4, -LARGEST_STEP_NS, LARGEST_STEP_NS);
    crossing->last_matched[DOWNSTREAM] = pair[DOWNSTREAM].place.number;
    return true;
}

static void note_difference(struct crossing *crossing, int64_t difference_ns)
{
    crossing->latest_ns = difference_ns;
    spread_add(&crossing->difference_ns, difference_ns);
    if (crossing->reverse && crossing->reverse->difference_ns.count) {
        crossing->votes++;
        crossing->later_votes += difference_ns > crossing->reverse->latest_ns;
        crossing->earlier_votes += difference_ns < crossing->reverse->latest_ns;
    }
}

bool crossings_count_pair(struct comparison *comparison, const struct trace pair[SIDE_COUNT])
{
    const struct trace *up = &pair[UPSTREAM], *down = &pair[DOWNSTREAM];
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        struct passage *passage = passage_of(comparison, side, pair[side].half);
        if (!passage)
            return false;
        passage->matched++;
        if (UNLIKELY(up->tos != down->tos || up->icrc != down->icrc))
            note_changes(pair[side].half->path->crossing->changes[side], &pair[side], &pair[!side]);
    }
    struct crossing *crossing = up->half->path->crossing;
    crossing->last_matched[UPSTREAM] = up->place.number;
    crossing->hops = up->hop_limit - down->hop_limit;
    note_difference(crossing, down->place.time_ns - up->place.time_ns);
    return true;
}

/*
 * A lone frame and its resend are counted in either order, and whichever is second finds the other.
 */
static bool settle_repair(struct comparison *comparison, enum side side, const struct trace *trace,
                          int32_t step)
{
    uint64_t hash = hash_mix(hash_mix(side, trace->half->number), trace->psn);
    struct repair *repair = &comparison->repairs[hash % REPAIR_SLOTS];
    if (repair->check != (uint32_t)(hash >> 32))
        *repair = (struct repair){(uint32_t)(hash >> 32), 0};
    bool is_repaired = (int64_t)repair->balance * step < 0;
    repair->balance = (int32_t)clamp_i64((int64_t)repair->balance + step, INT32_MIN, INT32_MAX);
    trace->half->passage->repaired += is_repaired;
    return is_repaired;
}

bool crossings_count_repeat(struct comparison *comparison, enum side side,
                            const struct trace *trace)
{
    struct passage *passage = passage_of(comparison, side, trace->half);
    if (passage && settle_repair(comparison, side, trace, 1))
        for (size_t i = 0; i < passage->listed; i++)
            passage->first_lone[i].is_repaired |= passage->first_lone[i].psn == trace->psn;
    return passage != NULL;
}

/* Once the list is full, only a frame that is known to have been dropped takes a place in it. */
static void list_lone(struct passage *passage, struct listed_frame frame)
{
    size_t at = passage->listed;
    if (at < MOST_LISTED_DROPS)
        passage->listed++;
    else
        for (at = 0;
             at < MOST_LISTED_DROPS && (!frame.is_repaired || passage->first_lone[at].is_repaired);)
            at++;
    if (at < MOST_LISTED_DROPS)
        passage->first_lone[at] = frame;
}

bool crossings_count_lone(struct comparison *comparison, enum side side, const struct trace *trace)
{
    struct passage *passage = passage_of(comparison, side, trace->half);
    if (!passage)
        return false;
    const struct alignment *alignment = &comparison->alignment;
    const struct crossing *crossing = trace->half->path->crossing;
    int64_t due_ns = trace->place.time_ns + (side == UPSTREAM ? 1 : -1) * crossing->expected_ns;
    bool is_late = due_ns > alignment->last_ns[!side] + alignment->spread_ns;
    if (is_late || (due_ns < alignment->first_ns[!side] && crossing->last_matched[side] == 0)) {
        comparison->outside++;
        if (passage->outside++ < FEW_OUTSIDE)
            passage->first_outside[passage->outside - 1] = *trace;
        if (is_late && passage->late++ == 0)
            passage->first_late = *trace;
        return true;
    }
    if (trace->is_repairable)
        passage->recent_psns[(passage->lone.repairable + passage->at_edge.repairable) %
                             RECENT_LONE_PSNS] = trace->psn;
    list_lone(passage, (struct listed_frame){trace->place, trace->psn,
                                             trace->is_repairable &&
                                                 settle_repair(comparison, side, trace, -1)});
    struct lone_frames *lone = due_ns + alignment->spread_ns < alignment->last_ns[!side]
                                   ? &passage->lone
                                   : &passage->at_edge;
    lone->count++;
    lone->repairable += trace->is_repairable;
    lone->last_number = trace->place.number;
    return true;
}
