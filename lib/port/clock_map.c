#include "port/clock_map.h"

struct clock_map clock_map_between(struct clock_reading earlier, struct clock_reading later)
{
    int64_t ticks = max_i64(1, (int64_t)(later.ticks - earlier.ticks));
    return (struct clock_map){
        .anchor = later,
        .ns_per_tick_q32 = scale_i64(later.host_ns - earlier.host_ns, INT64_C(1) << 32, ticks),
    };
}
