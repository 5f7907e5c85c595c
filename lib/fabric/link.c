#include "fabric/link.h"

void link_init(struct link *link, struct world *world, int64_t speed_bps,
               struct timer_handler sender)
{
    *link = (struct link){
        .world = world,
        .speed_bps = speed_bps,
        .ps_per_byte_q32 = (uint64_t)scale_i64(8 * PS_PER_SECOND, INT64_C(1) << 32, speed_bps),
        .send_ps = TIME_NEVER,
        .sender = timers_add(&world->timers, sender),
    };
    link->arrival = timers_add(&world->timers, (struct timer_handler){TIMER_ARRIVAL, link});
}

void link_connect(struct link *link, struct link_end far_end, int64_t delay_ps)
{
    link->far_end = far_end;
    link->delay_ps = delay_ps;
}

void link_free(struct link *link)
{
    if (link->world)
        frame_queue_free(&link->in_flight, &link->world->buffers);
}

struct hop_counts link_counts(const struct link *link, int64_t now_ps)
{
    struct hop_counts counts = link->counts;
    for (size_t i = 0; i < PRIORITY_COUNT; i++)
        counts.paused_ns = max_i64(
            counts.paused_ns,
            (link->paused_ps[i] - max_i64(0, link->paused_until_ps[i] - now_ps)) / PS_PER_NS);
    return counts;
}

int64_t link_next_urgent_ps(const struct link *link)
{
    for (uint32_t place = 0; link->urgent_count > 0; place++)
        if (link_is_urgent(link, frame_queue_at(&link->in_flight, place)))
            return frame_queue_at(&link->in_flight, place)->time_ps;
    return TIME_NEVER;
}
