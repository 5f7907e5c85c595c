/*
 * Draws the sizes of a stream's messages: from its mix, or from between its distribution's points.
 */
#pragma once

#include "base/random.h"
#include "trial/trial.h"

struct size_picker {
    const struct weighted_size *sizes;
    uint64_t *weights_so_far;
    uint32_t count;
    struct random random;
};

bool size_picker_init(struct size_picker *picker, struct arena *arena, const struct trial *trial,
                      const struct stream *stream, struct random random);

/* A place among the sizes, by weight. */
uint32_t size_picker_draw(struct size_picker *picker);

/* A size above the one before that place, and up to its own. */
int64_t size_picker_draw_below(struct size_picker *picker, uint32_t place);
