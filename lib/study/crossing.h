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

#define RECENT_LONE_PSNS 32

/* Captures that are started by hand differ by far more. These covered all the traffic. */
#define FEW_OUTSIDE 3

/* One half's frames at one vantage point. Those that the other does not show are lone. */
struct passage {
    int64_t matched;
    struct lone_frames {
        int64_t count, repairable, last_number;
    } lone, at_edge;  /* the second may have been in flight when the other capture ended */
    int64_t repaired; /* lone frames that were sent again */
    uint32_t recent_psns[RECENT_LONE_PSNS]; /* of the repairable ones, in a ring */
    size_t listed;
    struct listed_frame {
        struct place place;
        uint32_t psn;
        bool is_repaired;
    } first_lone[MOST_LISTED_DROPS];

    /* From before the other capture's first frame, or after its last. */
    int64_t outside, late;
    struct trace first_outside[FEW_OUTSIDE], first_late;
};
