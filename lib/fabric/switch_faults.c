/* What a faulty switch does with pause frames, beyond obeying them. */
#include "fabric/switch.h"

#include <string.h>

#define ALL_PRIORITIES 0xff

static void flood(struct switch_port *ingress, const struct fabric_frame *frame)
{
    struct model_switch *model = ingress->owner;
    const struct fabric_buffers *buffers = &model->world->buffers;
    for (struct switch_port *port = model->ports; port < model->ports + model->port_count; port++) {
        struct fabric_frame copy = {
            .length = PAUSE_FRAME_BYTES, .priority = PRIORITY_OF_PAUSE, .time_ps = frame->time_ps};
        if (port == ingress || !buffers->allocate(buffers->context, &copy))
            continue;
        memcpy(copy.data, frame->data, PAUSE_FRAME_BYTES);
        switch_enqueue(port, EGRESS_QUEUE_COUNT - 1, &copy);
    }
}

NEVER_INLINE struct pause switch_misread_pause(struct switch_port *port,
                                               const struct fabric_frame *frame, struct pause pause)
{
    const struct switch_faults *faults = &port->rules.faults;
    if (faults->forwards_pfc && !pause_is_global(&pause))
        flood(port, frame);
    if (faults->ignores_pfc)
        return (struct pause){0};
    if (faults->obeys_global_pause && pause_is_global(&pause))
        return pause_of(ALL_PRIORITIES, pause.quanta[PAUSE_GLOBAL]);
    if (faults->obeys_empty_vector && pause.timers == 0)
        pause.timers = ALL_PRIORITIES;
    FOR_EACH_BIT(priority, faults->drops_paused_lossy ? pause.timers & ALL_PRIORITIES : 0)
        port->lossy_paused_until_ps[priority] =
            frame->time_ps + pause_quanta_ps(pause.quanta[priority], port->link.speed_bps);
    return pause;
}

NEVER_INLINE bool switch_drops_by_fault(struct switch_port *ingress, struct switch_port *egress,
                                        const struct fabric_frame *frame)
{
    const struct switch_faults *faults = &ingress->rules.faults;
    if (faults->loss_ppb &&
        (int64_t)random_below(&ingress->owner->random, PPB_WHOLE) < faults->loss_ppb)
        return true;
    if (!has_bit(ingress->rules.lossless_priorities, frame->priority))
        return frame->time_ps < egress->lossy_paused_until_ps[frame->priority] ||
               frame->time_ps < ingress->blocked_until_ps;
    if (egress->frames_to_lose == 0)
        return false;
    egress->frames_to_lose--;
    return egress->link.paused_until_ps[frame->priority] > frame->time_ps;
}
