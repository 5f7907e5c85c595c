#include "port/clock_map.h"

/* Readings closer than this say more about their own errors than about the rate. */
#define SHORTEST_BASELINE_NS (5 * NS_PER_MS)

void clock_map_follow(struct clock_map *map, struct clock_reading reading)
{
    int64_t baseline_ns = reading.host_ns - map->anchor.host_ns;
    int64_t ticks = (int64_t)(reading.ticks - map->anchor.ticks);
    if (reading.error_ns == UNMEASURED || (map->is_anchored && baseline_ns < SHORTEST_BASELINE_NS))
        return;
    if (map->is_anchored && ticks > 0) {
        map->ns_per_tick_q32 = scale_i64(baseline_ns, INT64_C(1) << 32, ticks);
        int64_t tick_ns = (map->ns_per_tick_q32 >> 32) + 1;
        map->worst_error_ns =
            max_i64(map->worst_error_ns, 2 * reading.error_ns + map->anchor.error_ns + tick_ns);
    }
    map->anchor = reading;
    map->is_anchored = true;
}

uint64_t clock_map_ticks(const struct clock_map *map, int64_t host_ns)
{
    return map->anchor.ticks + (uint64_t)scale_i64(host_ns - map->anchor.host_ns, INT64_C(1) << 32,
                                                   map->ns_per_tick_q32);
}
