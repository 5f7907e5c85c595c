/*
 * A switch counts its buffer in cells, and a frame takes whole ones. Frames that fill their last
 * cell waste nothing, whatever the cells' size, so thresholds are measured with those.
 */
#pragma once

#include "measure/filler.h"

/* Finds such a size with a code that draws pauses, unless one is known. */
void cells_learn(struct bench *bench, uint8_t code);

/* Gives the filler the best frames of about this size. Returns what one takes of the buffer. */
struct estimate cells_fit(const struct bench *bench, struct filler *filler, int64_t wanted_bytes);
