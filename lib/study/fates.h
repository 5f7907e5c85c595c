/* Judges a path's lone frames: dropped by the device, or only missed by a capture. */
#pragma once

#include "study/crossing.h"

struct fates {
    struct crossing_row row; /* without its delay */
    struct place first_drop;
    bool is_lossless;
};

static inline bool crossing_has_pairs(const struct crossing *crossing)
{
    return crossing && crossing->difference_ns.count > 0;
}

bool crossing_is_reverse(const struct crossing *crossing);

/* Adds the sides that are seen to miss frames. At those, only a sure drop counts as one. */
void fates_find_thin_sides(const struct comparison *comparison, bool is_thin[SIDE_COUNT]);

struct fates fates_of(const struct comparison *comparison, const struct crossing *crossing,
                      const bool is_thin[SIDE_COUNT]);
