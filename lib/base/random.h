/* Seeded random numbers (SplitMix64). Integers only, so a seed means the same on any machine. */
#pragma once

#include "base/common.h"

struct random {
    uint64_t state;
};

static inline uint64_t random_next(struct random *random)
{
    uint64_t value = random->state += UINT64_C(0x9e3779b97f4a7c15);
    value = (value ^ value >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    value = (value ^ value >> 27) * UINT64_C(0x94d049bb133111eb);
    return value ^ value >> 31;
}

/* Each `purpose` gets its own sequence, so that one user's draws do not shift another's. */
static inline struct random random_seeded(uint64_t seed, uint64_t purpose)
{
    struct random of_seed = {seed};
    struct random of_purpose = {random_next(&of_seed) ^ purpose};
    return (struct random){random_next(&of_purpose)};
}

/* From 0 to limit - 1. */
static inline uint64_t random_below(struct random *random, uint64_t limit)
{
    return (uint64_t)((unsigned __int128)random_next(random) * limit >> 64);
}

/* Exponentially distributed with a mean of 1, as a fixed-point number with 32 fraction bits. */
uint64_t random_exponential_q32(struct random *random);
