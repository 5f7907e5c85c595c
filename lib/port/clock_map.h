/* Turns a port's ticks into host time. The tick rate is measured, never assumed. */
#pragma once

#include "port/port.h"

/* All zeros knows nothing yet. */
struct clock_map {
    struct clock_reading anchor;
    int64_t ns_per_tick_q32; /* 0 until there have been two readings */
    int64_t rate_error_q32;  /* as a share of the distance from the anchor */
    int64_t worst_error_ns;
    bool is_anchored, has_jumped;
};

/*
 * Takes the rate from this reading and the last. For as long again as they are apart, a time is
 * then off by at most this reading's error and the two readings' together. If the clock has jumped
 * since the last reading, the worst error grows by the jump.
 */
void clock_map_follow(struct clock_map *map, struct clock_reading reading);

/* Makes the worst error hold for this stamp too, however far it is from the last reading. */
void clock_map_cover(struct clock_map *map, uint64_t ticks);

uint64_t clock_map_ticks(const struct clock_map *map, int64_t host_ns);

static inline int64_t clock_map_host_ns(const struct clock_map *map, uint64_t ticks)
{
    __int128 since_anchor = (int64_t)(ticks - map->anchor.ticks);
    return map->anchor.host_ns +
           (int64_t)((since_anchor * map->ns_per_tick_q32 + (1U << 31)) >> 32);
}
