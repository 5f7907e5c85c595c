/* A count that one thread writes and any thread may read, at the cost of a plain variable. */
#pragma once

#include "base/common.h"

#include <stdatomic.h>

struct tally {
    _Atomic int64_t value;
};

static inline int64_t tally_read(const struct tally *tally)
{
    return atomic_load_explicit(&tally->value, memory_order_relaxed);
}

static inline void tally_add(struct tally *tally, int64_t amount)
{
    atomic_store_explicit(&tally->value, tally_read(tally) + amount, memory_order_relaxed);
}
