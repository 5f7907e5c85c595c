/* Turns a port's ticks into host time. The tick rate is measured, never assumed. */
#pragma once

#include "port/port.h"

struct clock_map {
    struct clock_reading anchor;
    int64_t ns_per_tick_q32;
};

/* The two readings should be some milliseconds apart. */
struct clock_map clock_map_between(struct clock_reading earlier, struct clock_reading later);

static inline int64_t clock_map_host_ns(const struct clock_map *map, uint64_t ticks)
{
    __int128 since_anchor = (int64_t)(ticks - map->anchor.ticks);
    return map->anchor.host_ns +
           (int64_t)((since_anchor * map->ns_per_tick_q32 + (1U << 31)) >> 32);
}
