/* One direction of a cable, with the transmitter that feeds it and the PFC timers that stop it. */
#pragma once

#include "fabric/world.h"
#include "wire/pause.h"
#include "wire/protocol.h"

#define LINK_TIMER_COUNT 2

typedef void link_arrival(void *owner, struct fabric_frame *frame);

struct link_end {
    void *owner;
    bool is_nic; /* only pause frames must reach it on time; it fetches the others itself */
};

struct link {
    struct world *world;
    int64_t speed_bps, delay_ps;
    uint64_t ps_per_byte_q32, leftover_q32;

    int64_t send_ps;     /* when the transmitter may have something to do */
    int64_t leeway_ps;   /* how long it may put that off, if it then catches up */
    struct timer sender; /* fires after both */
    int64_t busy_until_ps;
    int64_t paused_until_ps[PRIORITY_COUNT];
    int64_t paused_ps[PRIORITY_COUNT]; /* in all, up to those times */
    struct hop_counts counts;

    struct frame_queue in_flight;
    struct timer arrival; /* of the first frame that is urgent */
    uint32_t urgent_count;
    struct link_end far_end;
};

void link_init(struct link *link, struct world *world, int64_t speed_bps,
               struct timer_handler sender);
void link_connect(struct link *link, struct link_end far_end, int64_t delay_ps);
void link_free(struct link *link);

struct hop_counts link_counts(const struct link *link, int64_t now_ps);

static inline bool link_is_urgent(const struct link *link, const struct fabric_frame *frame)
{
    return !link->far_end.is_nic || frame->priority == PRIORITY_OF_PAUSE;
}

/* Starts a frame on an idle link, which is then busy. */
static ALWAYS_INLINE void link_transmit(struct link *link, const struct fabric_frame *frame,
                                        int64_t now_ps)
{
    bool is_urgent = link_is_urgent(link, frame);
    int64_t bytes = wire_bytes(frame->length);
    unsigned __int128 duration_q32 =
        (unsigned __int128)link->ps_per_byte_q32 * (uint64_t)bytes + link->leftover_q32;
    link->leftover_q32 = (uint32_t)duration_q32;
    link->busy_until_ps = now_ps + (int64_t)(duration_q32 >> 32);
    if (LIKELY(frame->priority != PRIORITY_OF_PAUSE)) {
        link->counts.frames++;
        link->counts.wire_bytes += bytes;
    }

    int64_t arrival_ps = link->busy_until_ps + link->delay_ps;
    struct fabric_frame *in_flight = frame_queue_push(&link->in_flight, frame);
    if (UNLIKELY(!in_flight)) {
        world_drop(link->world, frame, DROP_NO_MEMORY);
        return;
    }
    in_flight->time_ps = arrival_ps;
    if (is_urgent && link->urgent_count++ == 0)
        timer_set(link->arrival, arrival_ps);
}

/* Hands over what has arrived by now, and returns when the next frame will. */
static ALWAYS_INLINE int64_t link_deliver_until(struct link *link, int64_t now_ps,
                                                link_arrival *arrive)
{
    while (link->in_flight.count > 0) {
        struct fabric_frame *frame = frame_queue_at(&link->in_flight, 0);
        if (frame->time_ps > now_ps)
            return frame->time_ps;
        __builtin_prefetch(frame_queue_at(&link->in_flight, FRAME_QUEUE_AHEAD));
        link->urgent_count -= link_is_urgent(link, frame);
        arrive(link->far_end.owner, frame);
        frame_queue_pop(&link->in_flight);
    }
    return TIME_NEVER;
}

/* For a link into a NIC: when its next pause frame arrives. */
int64_t link_next_urgent_ps(const struct link *link);

static inline void link_set_sender(struct link *link, int64_t send_ps)
{
    link->send_ps = send_ps;
    timer_set(link->sender, send_ps == TIME_NEVER ? TIME_NEVER : send_ps + link->leeway_ps);
}

static inline void link_wake_sender(struct link *link, int64_t now_ps)
{
    int64_t send_ps = max_i64(now_ps, link->busy_until_ps);
    if (send_ps < link->send_ps)
        link_set_sender(link, send_ps);
}

/* A frame that has started is finished. */
static inline void link_pause(struct link *link, size_t priority, uint16_t quanta, int64_t now_ps)
{
    int64_t until_ps = now_ps + pause_quanta_ps(quanta, link->speed_bps);
    link->paused_ps[priority] += until_ps - max_i64(now_ps, link->paused_until_ps[priority]);
    link->paused_until_ps[priority] = until_ps;
    link_wake_sender(link, link->paused_until_ps[priority]);
}

/*
 * Start-time fair queuing, in bytes: each queue has a virtual time, and the earliest goes next.
 * A queue that was idle starts at the link's virtual time, so it has saved nothing up.
 */
static inline uint64_t fair_start(uint64_t queue_time, uint64_t link_time)
{
    /* No queue is ahead by more than one frame's cost, so the counters are free to wrap. */
    return queue_time - link_time < (UINT64_C(1) << 48) ? queue_time - link_time : 0;
}
