#include "study/psn_track.h"

#include <string.h>

static void remove_gap(struct psn_track *track, struct psn_gap *gap)
{
    track->gap_count--;
    memmove(gap, gap + 1, (size_t)(track->gaps + track->gap_count - gap) * sizeof(*gap));
}

bool psn_track_skip_to(struct psn_track *track, int64_t psn, int64_t now_ns, struct arena *arena)
{
    if (!track->gaps && !(track->gaps = arena_array(arena, PSN_MOST_GAPS, sizeof(*track->gaps))))
        return false;
    struct psn_gap *gaps = track->gaps;
    if (track->gap_count == PSN_MOST_GAPS) {
        gaps[1].first = gaps[0].first;
        gaps[1].missing += gaps[0].missing;
        remove_gap(track, gaps);
    }
    gaps[track->gap_count++] = (struct psn_gap){track->next, psn, psn - track->next, now_ns};
    return true;
}

int64_t psn_track_fill(struct psn_track *track, int64_t psn, int64_t count, int64_t *opened_ns)
{
    for (uint32_t i = 0; i < track->gap_count; i++) {
        struct psn_gap *gap = &track->gaps[i];
        if (psn < gap->first || psn >= gap->end)
            continue;
        int64_t filled = min_i64(min_i64(count, gap->end - psn), gap->missing);
        *opened_ns = gap->opened_ns;
        gap->first += psn == gap->first ? filled : 0;
        if ((gap->missing -= filled) == 0)
            remove_gap(track, gap);
        return filled;
    }
    return 0;
}
