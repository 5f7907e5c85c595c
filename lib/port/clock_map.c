#include "port/clock_map.h"

#include <stdlib.h>

/* Readings closer than this say more about their own errors than about the rate. */
#define SHORTEST_BASELINE_NS (5 * NS_PER_MS)

#define ONE_Q32 (INT64_C(1) << 32)

static int64_t tick_ns(const struct clock_map *map)
{
    return (map->ns_per_tick_q32 >> 32) + 1;
}

static int64_t error_at_ns(const struct clock_map *map, int64_t host_ns)
{
    __int128 distance_ns = labs(host_ns - map->anchor.host_ns);
    return map->anchor.error_ns + tick_ns(map) + (int64_t)(distance_ns * map->rate_error_q32 >> 32);
}

/* A clock that was stepped or steered, as PTP does, is not where the map expects it. */
static bool note_jump(struct clock_map *map, struct clock_reading reading)
{
    int64_t miss_ns = labs(clock_map_host_ns(map, reading.ticks) - reading.host_ns);
    int64_t allowed_ns = error_at_ns(map, reading.host_ns) + reading.error_ns + 2 * tick_ns(map);
    if (miss_ns <= allowed_ns)
        return false;
    map->worst_error_ns = max_i64(map->worst_error_ns, miss_ns + allowed_ns);
    return true;
}

static void take_rate(struct clock_map *map, struct clock_reading reading)
{
    int64_t baseline_ns = reading.host_ns - map->anchor.host_ns;
    int64_t ticks = (int64_t)(reading.ticks - map->anchor.ticks);
    int64_t ns_per_tick_q32 = ticks > 0 ? scale_i64(baseline_ns, ONE_Q32, ticks) : 0;
    if (ns_per_tick_q32 == 0)
        return;
    map->ns_per_tick_q32 = ns_per_tick_q32;
    int64_t errors_ns = reading.error_ns + map->anchor.error_ns + tick_ns(map);
    map->rate_error_q32 = scale_i64(errors_ns, ONE_Q32, baseline_ns) + 2;
    map->worst_error_ns = max_i64(map->worst_error_ns, reading.error_ns + errors_ns);
}

void clock_map_follow(struct clock_map *map, struct clock_reading reading)
{
    if (reading.error_ns == UNMEASURED ||
        (map->is_anchored && reading.host_ns - map->anchor.host_ns < SHORTEST_BASELINE_NS))
        return;

    /* One jump is a step, which says nothing of the rate. Two in a row are a new rate. */
    bool had_jumped = map->has_jumped;
    map->has_jumped = map->ns_per_tick_q32 > 0 && note_jump(map, reading);
    if (map->is_anchored && (!map->has_jumped || had_jumped))
        take_rate(map, reading);
    map->anchor = reading;
    map->is_anchored = true;
}

void clock_map_cover(struct clock_map *map, uint64_t ticks)
{
    map->worst_error_ns =
        max_i64(map->worst_error_ns, error_at_ns(map, clock_map_host_ns(map, ticks)));
}

uint64_t clock_map_ticks(const struct clock_map *map, int64_t host_ns)
{
    return map->anchor.ticks +
           (uint64_t)scale_i64(host_ns - map->anchor.host_ns, ONE_Q32, map->ns_per_tick_q32);
}
