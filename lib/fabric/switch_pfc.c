#include "fabric/switch.h"

void switch_hold_cells(struct model_switch *model, const struct fabric_frame *frame, int64_t now_ps)
{
    if (!has_bit(model->rules.lossless_priorities, frame->priority))
        return;
    struct switch_port *port = &model->ports[frame->ingress];
    int64_t held_bytes = port->ingress_bytes[frame->priority] += frame->held_bytes;
    if (held_bytes > model->rules.ingress[frame->priority].xoff_bytes &&
        !has_bit(port->xoff_wanted, frame->priority)) {
        port->xoff_wanted |= 1U << frame->priority;
        link_wake_sender(&port->link, now_ps);
    }
}

void switch_free_cells(struct model_switch *model, const struct fabric_frame *frame, int64_t now_ps)
{
    if (!has_bit(model->rules.lossless_priorities, frame->priority))
        return;
    struct switch_port *port = &model->ports[frame->ingress];
    int64_t held_bytes = port->ingress_bytes[frame->priority] -= frame->held_bytes;
    if (held_bytes <= model->rules.ingress[frame->priority].xon_bytes &&
        has_bit(port->xoff_wanted, frame->priority)) {
        port->xoff_wanted &= ~(1U << frame->priority);
        link_wake_sender(&port->link, now_ps);
    }
}

/* Each frame asks for the longest pause, and is repeated when half of that has passed. */
bool switch_send_pause_if_due(struct switch_port *port, int64_t now_ps)
{
    if (LIKELY(port->xoff_wanted == port->xoff_sent) &&
        (!port->xoff_sent || now_ps < port->refresh_ps))
        return false;
    struct world *world = port->owner->world;
    struct fabric_frame frame = {.length = PAUSE_FRAME_BYTES, .priority = PRIORITY_OF_PAUSE};
    if (!world->buffers.allocate(world->buffers.context, &frame)) {
        world->counts.drops[DROP_NO_MEMORY]++;
        return false;
    }

    struct pause pause = pause_of((uint16_t)port->xoff_wanted, PAUSE_MOST_QUANTA);
    pause.timers |= (uint16_t)port->xoff_sent;
    struct mac_address source = {{0x02, 0, 0, 0, 1, (uint8_t)(port->index + 1)}};
    pause_build(frame.data, &source, &pause);
    link_transmit(&port->link, &frame, now_ps);
    world->counts.pfc_sent++;

    port->xoff_sent = port->xoff_wanted;
    port->refresh_ps = now_ps + pause_quanta_ps(PAUSE_MOST_QUANTA / 2, port->link.speed_bps);
    if (port->xoff_sent)
        timer_hasten(port->housekeeping, port->refresh_ps);
    return true;
}

/* 802.3x and lossy priorities are ignored, and so is a priority that the watchdog has taken. */
void switch_obey_pause(struct switch_port *port, const struct pause *pause, int64_t now_ps)
{
    const struct switch_rules *rules = &port->owner->rules;
    FOR_EACH_BIT(priority, pause->timers & rules->lossless_priorities) {
        if (pause->quanta[priority] > 0)
            port->last_pause_ps[priority] = now_ps;
        if (has_bit(port->stormed_priorities, priority))
            continue;
        if (port->link.paused_until_ps[priority] <= now_ps)
            port->paused_since_ps[priority] = now_ps;
        link_pause(&port->link, priority, pause->quanta[priority], now_ps);
        if (rules->has_watchdog)
            timer_hasten(port->housekeeping,
                         max_i64(now_ps, port->paused_since_ps[priority] + rules->detect_ps));
    }
}

static void declare_storm(struct switch_port *port, unsigned priority, int64_t now_ps)
{
    port->stormed_priorities |= 1U << priority;
    port->owner->world->counts.watchdog_trips++;
    if (port->owner->rules.watchdog_action == WATCHDOG_DROP)
        switch_flush_priority(port, priority, now_ps);
    link_pause(&port->link, priority, 0, now_ps);
}

/* Returns when the priority must be looked at again. */
static int64_t watch(struct switch_port *port, unsigned priority, int64_t now_ps)
{
    const struct switch_rules *rules = &port->owner->rules;
    if (!has_bit(port->stormed_priorities, priority)) {
        if (port->link.paused_until_ps[priority] <= now_ps)
            return TIME_NEVER;
        if (now_ps < port->paused_since_ps[priority] + rules->detect_ps)
            return port->paused_since_ps[priority] + rules->detect_ps;
        declare_storm(port, priority, now_ps);
    }
    if (now_ps < port->last_pause_ps[priority] + rules->restore_ps)
        return port->last_pause_ps[priority] + rules->restore_ps;
    port->stormed_priorities &= ~(1U << priority);
    return TIME_NEVER;
}

void switch_keep_house(void *owner, int64_t now_ps)
{
    struct switch_port *port = owner;
    const struct switch_rules *rules = &port->owner->rules;
    int64_t next_ps = TIME_NEVER;
    FOR_EACH_BIT(priority, rules->has_watchdog ? rules->lossless_priorities : 0)
        next_ps = min_i64(next_ps, watch(port, (unsigned)priority, now_ps));
    if (port->xoff_sent && now_ps < port->refresh_ps)
        next_ps = min_i64(next_ps, port->refresh_ps);
    else if (port->xoff_sent)
        link_wake_sender(&port->link, now_ps);
    timer_set(port->housekeeping, next_ps);
}
