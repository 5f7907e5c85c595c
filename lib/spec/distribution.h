/* A file of message sizes and their cumulative probabilities, as traffic generators share them. */
#pragma once

#include "spec/schema.h"

#define MOST_DISTRIBUTION_POINTS 10000

struct size_point {
    int64_t bytes;
    int64_t cumulative_ppb; /* the last point's is the whole */
};

typedef LIST_OF(struct size_point) size_points;

/* The points belong to the arena. An error names the file, and the line if there is one. */
bool distribution_load(size_points *points, const char *path, struct arena *arena,
                       struct error *error);
