/*
 * Counts ECN marks by queue depth. In each round a queue is filled and then left to drain, so a
 * frame's place among the arrivals tells how deep the queue was when it came, and when it left.
 */
#pragma once

#include "measure/curve_fit.h"
#include "measure/filler.h"

struct mark_sampler {
    struct bench *bench;
    struct filler filler;
    struct estimate frame;     /* what one frame takes of the buffer */
    int64_t frames_per_sender; /* that stay below its XOFF */
    int64_t reach;             /* the deepest that it still tries, in frames */
    bool is_not_ect;

    struct mark_counts by_point[2]; /* by enum marking_point: the counts if it marks there */
    double lateness;                /* above 0 if a round's later frames have more of the marks */
    double enqueue_error;           /* of the depth at which a frame came, in frames */
    int64_t frames, marks;
};

/*
 * For the switch's port towards `to`. NULL, with the bench in doubt or not, if it cannot be filled.
 */
struct mark_sampler *marks_begin(struct bench *bench, size_t to, uint8_t code, int64_t frame_bytes);

/* Adds about this many frames, in rounds that fill the queue to `depth` or as near as they can. */
void marks_sample(struct mark_sampler *sampler, int64_t depth, int64_t frames);

enum marking_point marks_point(const struct mark_sampler *sampler);
