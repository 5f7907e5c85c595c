/* Each sender has random sequences of its own. Their numbering decides what a seed gives. */
#pragma once

#include "base/random.h"
#include "trial/trial.h"

#define DRAWS_OF_QPS_PURPOSE (UINT64_C(3) << 32)

enum draw { DRAW_GAPS, DRAW_SIZES, DRAW_MISBEHAVIOUR };

/* Only a stream that is followed QP by QP can misbehave. */
static inline struct random draws_of(int64_t seed, size_t stream, size_t share, bool follows_qps,
                                     enum draw draw)
{
    uint64_t sender = stream + share * MOST_STREAMS;
    return random_seeded((uint64_t)seed,
                         follows_qps ? DRAWS_OF_QPS_PURPOSE + 3 * sender + DRAW_MISBEHAVIOUR - draw
                                     : 2 * sender + draw);
}
