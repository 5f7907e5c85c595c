#include "fabric/nic.h"

#include "base/units.h"
#include "fabric/headers.h"

#include <stdlib.h>

/* Not 1 GHz, and no two NICs agree, so that software has to measure the clock. */
#define TICK_PS 800
#define FIRST_TICK_STEP UINT64_C(0x1234567890ab)

#define NIC_RANDOM_PURPOSE (UINT64_C(2) << 32)

#define NO_QUEUE PORT_QUEUE_COUNT

/* Of a transmit ring; NULL unless it has been noticed. */
static struct fabric_frame *head_of(struct nic_ring *ring)
{
    size_t position = ring_read_position(&ring->ring);
    return position != ring->noticed ? &ring->slots[ring_slot(&ring->ring, position)] : NULL;
}

/* The frame's own marks decide, not its ring, so a paused frame blocks whatever is behind it. */
static unsigned priority_of(const struct nic *nic, const struct fabric_frame *frame)
{
    return nic_qos_priority(&nic->qos, frame->tos, frame->pcp);
}

static int64_t ready_ps(struct nic *nic, struct fabric_frame *frame)
{
    if (UNLIKELY(nic->jitter_ps) && !frame->has_jitter) {
        frame->has_jitter = true;
        frame->time_ps += (int64_t)random_below(&nic->random, (uint64_t)nic->jitter_ps);
    }
    if (frame->priority == PRIORITY_OF_PAUSE)
        return frame->time_ps;
    return max_i64(max_i64(frame->time_ps, nic->bus_busy_until_ps),
                   nic->link.paused_until_ps[priority_of(nic, frame)]);
}

/* Rings share the link equally, after the control ring. Says when to look again if none can go. */
static ALWAYS_INLINE size_t choose_queue(struct nic *nic, int64_t now_ps, int64_t *wake_ps)
{
    size_t chosen = NO_QUEUE;
    uint64_t earliest = UINT64_MAX;
    *wake_ps = TIME_NEVER;
    FOR_EACH_BIT(queue, nic->queues) {
        struct fabric_frame *head = head_of(&nic->transmit[queue]);
        int64_t head_ready_ps = head ? ready_ps(nic, head) : TIME_NEVER;
        *wake_ps = min_i64(*wake_ps, head_ready_ps);
        uint64_t start = fair_start(nic->queue_fair_time[queue], nic->fair_time);
        if (head_ready_ps <= now_ps && (start < earliest || queue == PORT_CONTROL_QUEUE)) {
            chosen = queue;
            earliest = start;
        }
    }
    return chosen;
}

static void charge(struct nic *nic, size_t queue, const struct fabric_frame *frame, int64_t now_ps)
{
    nic->fair_time += fair_start(nic->queue_fair_time[queue], nic->fair_time);
    nic->queue_fair_time[queue] = nic->fair_time + (uint64_t)wire_bytes(frame->length);
    tally_add(&nic->counters[NIC_TX_PRIORITY_PACKETS + priority_of(nic, frame)], 1);
    if (UNLIKELY(nic->most_bps))
        nic->bus_busy_until_ps =
            now_ps + scale_i64(8 * wire_bytes(frame->length), PS_PER_SECOND, nic->most_bps);
}

/* Returns when to look again. */
static int64_t send_next(struct nic *nic, int64_t now_ps)
{
    int64_t wake_ps;
    size_t queue = choose_queue(nic, now_ps, &wake_ps);
    nic->is_sending = queue != NO_QUEUE;
    if (queue == NO_QUEUE)
        return wake_ps;

    struct nic_ring *ring = &nic->transmit[queue];
    const struct fabric_frame *frame = head_of(ring);
    __builtin_prefetch(frame + FRAME_QUEUE_AHEAD);
    if (LIKELY(frame->priority != PRIORITY_OF_PAUSE))
        charge(nic, queue, frame, now_ps);
    if (LIKELY(frame->priority != PRIORITY_OF_PAUSE) || nic->model != NIC_NO_PAUSE_TX) {
        tally_add(&nic->counters[NIC_TX_PACKETS], 1);
        link_transmit(&nic->link, frame, now_ps);
    } else {
        world_consume(nic->link.world, frame);
    }
    ring_read_to(&ring->ring, ring_read_position(&ring->ring) + 1);
    return max_i64(now_ps, nic->link.busy_until_ps);
}

NEVER_INLINE INLINES_ALL bool nic_send_until(struct nic *nic, int64_t now_ps)
{
    int64_t send_ps = nic->link.send_ps;
    if (send_ps > now_ps)
        return false;
    while (send_ps <= now_ps)
        send_ps = send_next(nic, send_ps);
    link_set_sender(&nic->link, send_ps);
    return true;
}

void nic_read_headers(const struct nic *nic, struct fabric_frame *frame)
{
    headers_fetch(frame, nic->link.world->has_cables);
}

void nic_notice_frames(struct nic *nic, int64_t model_ps)
{
    FOR_EACH_BIT(queue, nic->queues) {
        struct nic_ring *ring = &nic->transmit[queue];
        size_t position, count = ring_filled(&ring->ring, &position);
        ring->noticed = position + count;
    }
    if (nic->is_sending)
        return;
    int64_t wake_ps;
    choose_queue(nic, model_ps, &wake_ps);
    link_wake_sender(&nic->link, max_i64(wake_ps, model_ps));
}

void nic_count_pause_time(struct nic *nic, int64_t now_ps)
{
    FOR_EACH_BIT(priority, nic->held_priorities) {
        int64_t until_ps =
            clamp_i64(now_ps, nic->counted_until_ps[priority], nic->link.paused_until_ps[priority]);
        nic->paused_ps[priority] += until_ps - nic->counted_until_ps[priority];
        nic->counted_until_ps[priority] = until_ps;

        struct tally *duration_us = &nic->counters[NIC_RX_PAUSE_DURATION_US + priority];
        tally_add(duration_us,
                  nic->paused_ps[priority] / (NS_PER_US * PS_PER_NS) - tally_read(duration_us));
        if (nic->link.paused_until_ps[priority] <= now_ps) {
            nic->held_priorities &= ~(1U << priority);
            tally_add(&nic->counters[NIC_RX_PAUSE_TRANSITION + priority], 1);
        }
    }
}

/* PFC and 802.3x exclude each other, so only the priorities with PFC on react. */
static NEVER_INLINE void obey_pause(struct nic *nic, const struct pause *pause, int64_t now_ps)
{
    nic_send_until(nic, now_ps - 1);
    nic_count_pause_time(nic, now_ps);
    FOR_EACH_BIT(priority, pause->timers & nic->qos.pfc_priorities) {
        tally_add(&nic->counters[NIC_RX_PAUSE + priority], 1);
        link_pause(&nic->link, priority, pause->quanta[priority], now_ps);
        nic->counted_until_ps[priority] = now_ps;
        nic->held_priorities |= (unsigned)(pause->quanta[priority] > 0) << priority;
    }
}

static void hand_to_software(struct nic *nic, const struct fabric_frame *frame)
{
    size_t position;
    bool is_lost =
        UNLIKELY(nic->loss_ppb) && (int64_t)random_below(&nic->random, PPB_WHOLE) < nic->loss_ppb;
    if (is_lost || ring_space(&nic->receive.ring, &position) == 0) {
        tally_add(&nic->counters[is_lost ? NIC_RX_DISCARDS : NIC_RX_OUT_OF_BUFFER], 1);
        world_consume(nic->link.world, frame);
        return;
    }
    nic->receive.slots[ring_slot(&nic->receive.ring, position)] = *frame;
    ring_written_to(&nic->receive.ring, position + 1);
}

static void receive(void *owner, struct fabric_frame *frame)
{
    struct nic *nic = owner;
    tally_add(&nic->counters[NIC_RX_PACKETS], 1);
    if (LIKELY(frame->priority != PRIORITY_OF_PAUSE)) {
        tally_add(&nic->counters[NIC_RX_PRIORITY_PACKETS + priority_of(nic, frame)], 1);
        hand_to_software(nic, frame);
        return;
    }

    struct pause pause;
    if (headers_read_pause(frame, &pause))
        obey_pause(nic, &pause, frame->time_ps);
    if (nic->model == NIC_TRANSPARENT)
        hand_to_software(nic, frame);
    else
        world_consume(nic->link.world, frame);
}

NEVER_INLINE INLINES_ALL int64_t nic_receive_until(struct link *inbound, int64_t now_ps)
{
    return link_deliver_until(inbound, now_ps, receive);
}

static bool init_ring(struct nic_ring *ring, size_t depth)
{
    ring->ring.capacity = depth;
    ring->slots = calloc(depth, sizeof(*ring->slots));
    return ring->slots != NULL;
}

bool nic_init(struct nic *nic, struct world *world, const struct nic_settings *settings)
{
    *nic =
        (struct nic){.model = settings->model,
                     .first_tick = FIRST_TICK_STEP * (settings->index + 1),
                     .jitter_ps = settings->jitter_ns * PS_PER_NS,
                     .loss_ppb = settings->loss_ppb,
                     .most_bps = settings->most_bps,
                     .random = random_seeded(settings->seed, NIC_RANDOM_PURPOSE + settings->index)};
    link_init(&nic->link, world, settings->speed_bps, (struct timer_handler){TIMER_NIC_SENDS, nic});
    for (size_t queue = 0; queue < PORT_QUEUE_COUNT; queue++) {
        if (settings->transmit_depth[queue] == 0)
            continue;
        if (!init_ring(&nic->transmit[queue], settings->transmit_depth[queue]))
            return false;
        nic->queues |= 1U << queue;
    }
    return init_ring(&nic->receive, settings->receive_depth);
}

static void free_ring(struct nic *nic, struct nic_ring *ring)
{
    size_t position, count = ring_filled(&ring->ring, &position);
    for (size_t i = 0; i < count; i++)
        world_consume(nic->link.world, &ring->slots[ring_slot(&ring->ring, position + i)]);
    free(ring->slots);
}

void nic_free(struct nic *nic)
{
    for (size_t queue = 0; queue < PORT_QUEUE_COUNT; queue++)
        free_ring(nic, &nic->transmit[queue]);
    free_ring(nic, &nic->receive);
    link_free(&nic->link);
}

uint64_t nic_ticks(const struct nic *nic, int64_t time_ps)
{
    return nic->first_tick + (uint64_t)time_ps / TICK_PS;
}

/* As in mlx5, a priority has pause counters only while PFC is on for it. */
struct nic_counters nic_read_counters(struct nic *nic, int64_t now_ns)
{
    struct nic_counters counters = nic_counters_unmeasured();
    if (now_ns < nic->next_reading_ns)
        return counters;
    nic->next_reading_ns = now_ns + NIC_COUNTER_READING_NS;
    for (size_t i = 0; i < NIC_COUNTER_COUNT; i++) {
        bool is_modelled = i < NIC_TX_PAUSE || (i >= NIC_RX_PACKETS && i <= NIC_TX_DISCARDS);
        if (is_modelled &&
            (i >= NIC_RX_PRIORITY_PACKETS || has_bit(nic->qos.pfc_priorities, i % PRIORITY_COUNT)))
            counters.value[i] = tally_read(&nic->counters[i]);
    }
    return counters;
}
