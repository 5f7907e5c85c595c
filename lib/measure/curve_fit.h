/*
 * Fits RED's curve to counts of marks by depth. It is arithmetic alone, and depths are in frames.
 */
#pragma once

#include "base/common.h"
#include "measure/estimate.h"

#define DEEPEST_FRAMES 32768

struct mark_counts {
    int64_t deepest;
    int32_t seen[DEEPEST_FRAMES + 1], marked[DEEPEST_FRAMES + 1]; /* by depth, from 1 */
};

/* Errors are those of a 99.9% confidence interval. What the counts do not show has no estimate. */
struct curve_fit {
    int64_t marks, marks_on_slope;
    struct estimate kmin, kmax, pmax;
    struct estimate slope; /* probability per frame */
};

/* `blur` is how far a frame's depth may have been from the one that it is counted at. */
struct curve_fit curve_fit(const struct mark_counts *counts, double blur);

/* The marks that a curve would have made in the same frames. */
double curve_expected_marks(const struct mark_counts *counts, double kmin, double kmax,
                            double slope);
