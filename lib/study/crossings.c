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

bool crossings_count_lone(struct comparison *comparison, enum side side, const struct trace *trace)
{
    struct passage *passage = passage_of(comparison, side, trace->half);
    if (!passage)
        return false;
    const struct alignment *alignment = &comparison->alignment;
    const struct crossing *crossing = trace->half->path->crossing;
    int64_t due_ns = trace->place.time_ns + (side == UPSTREAM ? 1 : -1) * crossing->expected_ns;
    if ((due_ns < alignment->first_ns[!side] && crossing->last_matched[side] == 0) ||
        due_ns > alignment->last_ns[!side] + alignment->spread_ns) {
        passage->outside++;
        return true;
    }
    int64_t listed = passage->lone.count + passage->at_edge.count;
    if (listed == 0)
        passage->first_lone = trace->place;
    if (listed < MOST_LISTED_DROPS)
        passage->numbers[listed] = trace->place.number;
    struct lone_frames *lone = due_ns + alignment->spread_ns < alignment->last_ns[!side]
                                   ? &passage->lone
                                   : &passage->at_edge;
    lone->count++;
    lone->repairable += trace->is_repairable;
    lone->last_number = trace->place.number;
    lone->last_psn = trace->is_repairable ? trace->psn : lone->last_psn;
    return true;
}
