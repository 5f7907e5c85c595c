#include "fabric/link.h"

#include "wire/protocol.h"

static void deliver(void *owner, int64_t now_ps)
{
    (void)now_ps;
    struct link *link = owner;
    struct fabric_frame frame = frame_queue_pop(&link->in_flight);
    timer_set(link->arrival,
              link->in_flight.count ? frame_queue_at(&link->in_flight, 0)->time_ps : TIME_NEVER);
    link->far_end.arrive(link->far_end.owner, &frame);
}

void link_init(struct link *link, struct world *world, int64_t speed_bps,
               struct timer_handler sender)
{
    *link = (struct link){
        .world = world,
        .speed_bps = speed_bps,
        .ps_per_byte_q32 = (uint64_t)scale_i64(8 * PS_PER_S, INT64_C(1) << 32, speed_bps),
        .sender = timers_add(&world->timers, sender),
    };
    link->arrival = timers_add(&world->timers, (struct timer_handler){deliver, link});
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

void link_transmit(struct link *link, struct fabric_frame *frame, int64_t now_ps)
{
    unsigned __int128 duration_q32 =
        (unsigned __int128)link->ps_per_byte_q32 * (uint64_t)wire_bytes(frame->length) +
        link->leftover_q32;
    link->leftover_q32 = (uint32_t)duration_q32;
    link->busy_until_ps = now_ps + (int64_t)(duration_q32 >> 32);
    timer_set(link->sender, link->busy_until_ps);

    frame->time_ps = link->busy_until_ps + link->delay_ps;
    if (!frame_queue_push(&link->in_flight, frame))
        world_drop(link->world, frame, DROP_NO_MEMORY);
    else if (link->in_flight.count == 1)
        timer_set(link->arrival, frame->time_ps);
}
