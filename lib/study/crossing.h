/* One path's frames at two vantage points, before it is known which of them they pass first. */
#pragma once

#include "study/crossings.h"

/* Frames that changed, each counted for the side that they pass first. */
enum change { CHANGE_MARKED, CHANGE_DSCP, CHANGE_ECN, CHANGE_CORRUPTED, CHANGE_COUNT };

struct crossing {
    struct path_key key;
    struct crossing *next, *reverse;
    const struct path *paths[SIDE_COUNT]; /* NULL on a side that never saw it */
    struct spread difference_ns;          /* downstream less upstream */
    int64_t expected_ns, latest_ns;
    int64_t hops;
    int64_t votes, later_votes, earlier_votes; /* each difference against the reverse's latest */
    int64_t last_matched[SIDE_COUNT];          /* by number */
    struct event changes[SIDE_COUNT][CHANGE_COUNT];
};

/* One half's frames at one vantage point. */
struct passage {
    int64_t matched, outside;
    struct lone_frames {
        int64_t count, repairable, last_number;
        uint32_t last_psn;
    } lone, at_edge; /* the second may have been in flight when the other capture ended */
    struct place first_lone;
    int64_t numbers[MOST_LISTED_DROPS];
};
