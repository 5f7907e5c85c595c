/* Follows a sequence of PSNs that may have gaps and go back. Its PSNs never wrap. */
#pragma once

#include "base/arena.h"
#include "wire/protocol.h"

#define PSN_MOST_GAPS 8

/* When gaps run out the two oldest merge, and then not all of the range is missing. */
struct psn_gap {
    int64_t first, end, missing, opened_ns;
};

struct psn_track {
    int64_t first, next;
    struct psn_gap *gaps; /* oldest first; made when the first one opens */
    uint32_t gap_count;
    bool has_begun;
};

/* The PSN with these 24 bits that is nearest to `near`. */
static inline int64_t psn_widen(int64_t near, uint32_t psn)
{
    const uint32_t half = (BTH_24_BITS + 1) / 2;
    return near + (int64_t)((psn - (uint32_t)near + half) & BTH_24_BITS) - half;
}

static inline void psn_track_begin(struct psn_track *track, int64_t psn)
{
    *track = (struct psn_track){psn, psn, track->gaps, 0, true};
}

/* The PSNs from the next one up to `psn` are missing. False without memory. */
bool psn_track_skip_to(struct psn_track *track, int64_t psn, int64_t now_ns, struct arena *arena);

/* Returns how many of these PSNs were missing, and since when. */
int64_t psn_track_fill(struct psn_track *track, int64_t psn, int64_t count, int64_t *opened_ns);
