/* The streams of a collective: who sends to whom, how much, and what each round waits for. */
#pragma once

#include "trial/trial.h"

/* They stand in the order of their receivers, so that all that a rank awaits is side by side. */
size_t collective_stream_count(const struct flow *flow);

/* Places in the flow's `from`. */
struct rank_pair {
    size_t from, to;
};

struct rank_pair collective_ranks(const struct flow *flow, size_t place);

/* Makes a stream of the flow into the one at that place of the collective. */
void collective_shape(struct trial *trial, struct stream *stream, const struct flow *flow,
                      size_t place);
