/*
 * Mbufs change hands through DPDK's pools and drivers, which ThreadSanitizer cannot see into.
 * These tell it of each hand-over, and are nothing in any other build.
 */
#pragma once

#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#else
#define __tsan_release(address) ((void)(address)) /* NOLINT(bugprone-reserved-identifier) */
#define __tsan_acquire(address) ((void)(address)) /* NOLINT(bugprone-reserved-identifier) */
#endif

static inline void handover_give(void *const *things, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        __tsan_release(things[i]);
}

static inline void handover_take(void *const *things, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        __tsan_acquire(things[i]);
}
