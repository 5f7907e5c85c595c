#include "fabric/switch.h"

/* Under dynamic thresholds a port keeps this much, however full the pool is. */
#define RESERVED_BYTES (32 * KIB)

static int64_t lowering_bytes(const struct switch_port *port, unsigned priority)
{
    if (LIKELY(!port->rules.sharing_ppb))
        return 0;
    int64_t others_bytes = port->owner->pool_bytes[priority] - port->ingress_bytes[priority];
    return min_i64(scale_i64(others_bytes, port->rules.sharing_ppb, PPB_WHOLE),
                   max_i64(0, port->rules.ingress[priority].xoff_bytes - RESERVED_BYTES));
}

void switch_hold_cells(struct model_switch *model, const struct fabric_frame *frame, int64_t now_ps)
{
    struct switch_port *port = &model->ports[frame->ingress];
    unsigned priority = frame->priority;
    if (!has_bit(port->rules.lossless_priorities, priority))
        return;
    model->pool_bytes[priority] += frame->held_bytes;
    int64_t held_bytes = port->ingress_bytes[priority] += frame->held_bytes;
    int64_t lowered_bytes = lowering_bytes(port, priority);
    if (held_bytes > port->rules.ingress[priority].xoff_bytes - lowered_bytes &&
        !has_bit(port->xoff_wanted, priority)) {
        port->xoff_wanted |= 1U << priority;
        /* Headroom counts from here, however the threshold came to be crossed. */
        port->lowered_bytes[priority] =
            clamp_i64(port->rules.ingress[priority].xoff_bytes - held_bytes, 0, lowered_bytes);
        link_wake_sender(&port->link, now_ps);
    }
}

static void resume_if_due(struct switch_port *port, unsigned priority, int64_t now_ps)
{
    int64_t xon_bytes = port->rules.ingress[priority].xon_bytes - lowering_bytes(port, priority);
    if (has_bit(port->xoff_wanted, priority) &&
        port->ingress_bytes[priority] <= max_i64(0, xon_bytes)) {
        port->xoff_wanted &= ~(1U << priority);
        port->lowered_bytes[priority] = 0;
        link_wake_sender(&port->link, now_ps);
    }
}

void switch_free_cells(struct model_switch *model, const struct fabric_frame *frame, int64_t now_ps)
{
    struct switch_port *port = &model->ports[frame->ingress];
    if (!has_bit(port->rules.lossless_priorities, frame->priority))
        return;
    model->pool_bytes[frame->priority] -= frame->held_bytes;
    port->ingress_bytes[frame->priority] -= frame->held_bytes;
    if (!model->withholds_xon)
        resume_if_due(port, frame->priority, now_ps);
}

/* Each frame asks for the longest pause, and is repeated when half of that has passed. */
static NEVER_INLINE bool send_pause(struct switch_port *port, int64_t now_ps)
{
    struct world *world = port->owner->world;
    struct fabric_frame frame = {.length = PAUSE_FRAME_BYTES, .priority = PRIORITY_OF_PAUSE};
    if (!world->buffers.allocate(world->buffers.context, &frame)) {
        world->counts.drops[DROP_NO_MEMORY]++;
        return false;
    }

    struct pause pause = pause_of((uint16_t)port->xoff_wanted, PAUSE_MOST_QUANTA);
    pause.timers |= (uint16_t)port->xoff_sent;
    struct mac_address source = {{0x02, 0, 0, port->owner->index, 1, (uint8_t)(port->index + 1)}};
    pause_build(frame.data, &source, &pause);
    link_transmit(&port->link, &frame, now_ps);
    world->counts.pfc_sent++;

    port->xoff_sent = port->xoff_wanted;
    port->refresh_ps = now_ps + pause_quanta_ps(PAUSE_MOST_QUANTA / 2, port->link.speed_bps);
    if (port->xoff_sent)
        timer_hasten(port->housekeeping, port->refresh_ps);
    return true;
}

bool switch_send_pause_if_due(struct switch_port *port, int64_t now_ps)
{
    return UNLIKELY(port->xoff_wanted != port->xoff_sent ||
                    (port->xoff_sent && now_ps >= port->refresh_ps)) &&
           send_pause(port, now_ps);
}

/* A watchdog that polls acts at its first look after the time. */
static int64_t noticed_ps(const struct switch_rules *rules, int64_t time_ps)
{
    return rules->poll_ps ? divide_up(time_ps, rules->poll_ps) * rules->poll_ps : time_ps;
}

static void begin_pause(struct switch_port *port, unsigned priority, int64_t now_ps)
{
    port->paused_since_ps[priority] = now_ps;
    port->frames_to_lose = port->rules.faults.pause_loss_frames;
    for (size_t index = 0; index < EGRESS_QUEUE_COUNT; index++) {
        if (!has_bit(port->rules.queues[index].stopped_by, priority))
            continue;
        port->queues[index].leaks_left = port->rules.leak_frames;
        port->queues[index].unmarked_left = port->rules.unmarked_frames;
    }
}

/* 802.3x and lossy priorities are ignored, and so is a priority that the watchdog has taken. */
NEVER_INLINE void switch_obey_pause(struct switch_port *port, const struct pause *pause,
                                    int64_t now_ps)
{
    const struct switch_rules *rules = &port->rules;
    FOR_EACH_BIT(priority, pause->timers & rules->lossless_priorities) {
        uint16_t quanta = pause->quanta[priority];
        bool was_paused = port->link.paused_until_ps[priority] > now_ps;
        if (quanta > 0)
            port->last_pause_ps[priority] = now_ps;
        if (has_bit(port->stormed_priorities, priority) || (quanta == 0 && !was_paused))
            continue;
        if (!was_paused)
            begin_pause(port, (unsigned)priority, now_ps);
        link_pause(&port->link, priority, quanta,
                   now_ps + (quanta ? 0 : rules->faults.resume_delay_ns * PS_PER_NS));
        if (rules->has_watchdog)
            timer_hasten(port->housekeeping,
                         max_i64(now_ps, port->paused_since_ps[priority] + rules->detect_ps));
    }
}

static void declare_storm(struct switch_port *port, unsigned priority, int64_t now_ps)
{
    port->stormed_priorities |= 1U << priority;
    port->owner->world->counts.watchdog_trips++;
    port->owner->withholds_xon = port->rules.faults.watchdog_keeps_pausing;
    if (port->rules.watchdog_action == WATCHDOG_DROP)
        switch_flush_priority(port, priority, now_ps);
    port->owner->withholds_xon = false;
    link_pause(&port->link, priority, 0, now_ps);
}

static void end_storm(struct switch_port *port, unsigned priority, int64_t now_ps)
{
    port->stormed_priorities &= ~(1U << priority);
    for (size_t i = 0; i < port->owner->port_count; i++)
        resume_if_due(&port->owner->ports[i], priority, now_ps);
}

/* Returns when the priority must be looked at again. */
static int64_t watch(struct switch_port *port, unsigned priority, int64_t now_ps)
{
    const struct switch_rules *rules = &port->rules;
    if (!has_bit(port->stormed_priorities, priority)) {
        int64_t detect_ps = noticed_ps(rules, port->paused_since_ps[priority] + rules->detect_ps);
        if (port->link.paused_until_ps[priority] <= now_ps)
            return TIME_NEVER;
        if (now_ps < detect_ps)
            return detect_ps;
        declare_storm(port, priority, now_ps);
    }
    int64_t restore_ps = noticed_ps(rules, port->last_pause_ps[priority] + rules->restore_ps);
    if (now_ps < restore_ps)
        return restore_ps;
    end_storm(port, priority, now_ps);
    return TIME_NEVER;
}

NEVER_INLINE void switch_keep_house(struct switch_port *port, int64_t now_ps)
{
    const struct switch_rules *rules = &port->rules;
    int64_t next_ps = TIME_NEVER;
    FOR_EACH_BIT(priority, rules->has_watchdog ? rules->lossless_priorities : 0)
        next_ps = min_i64(next_ps, watch(port, (unsigned)priority, now_ps));
    if (port->xoff_sent && now_ps < port->refresh_ps)
        next_ps = min_i64(next_ps, port->refresh_ps);
    else if (port->xoff_sent)
        link_wake_sender(&port->link, now_ps);
    timer_set(port->housekeeping, next_ps);
}
