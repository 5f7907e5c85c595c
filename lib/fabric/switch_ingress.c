#include "fabric/switch.h"

#include "base/index.h"

/* How long a faulty ingress takes nothing lossy after it has met a full queue. */
#define HEAD_OF_LINE_PS (5 * NS_PER_US * PS_PER_NS)

/* Each switch hashes in its own way, or all would make the same choice of the same flows. */
static size_t choose_cable(const struct model_switch *model, struct switch_route *route,
                           const struct fabric_frame *frame)
{
    if (!model->sprays)
        return (hash_mix(hash_mix(frame->flow_hash, (uint64_t)model->index << 32), 0) >> 32) *
                   route->count >>
               32;
    size_t turn = route->turn++;
    route->turn = route->turn == route->count ? 0 : route->turn;
    return turn;
}

static struct switch_port *look_up(struct model_switch *model, const struct fabric_frame *frame)
{
    if (frame->destination == NO_STATION || model->routes[frame->destination].count == 0)
        return NULL;
    struct switch_route *route = &model->routes[frame->destination];
    return &model->ports[route->ports[route->count > 1 ? choose_cable(model, route, frame) : 0]];
}

void switch_enqueue(struct switch_port *egress, unsigned queue_index,
                    const struct fabric_frame *frame)
{
    struct egress_queue *queue = &egress->queues[queue_index];
    if (!frame_queue_push(&queue->frames, frame)) {
        switch_drop(egress, frame, DROP_NO_MEMORY);
        return;
    }
    queue->held_bytes += frame->held_bytes;
    queue->contenders = 1;
    egress->link.counts.deepest_queue_bytes =
        max_i64(egress->link.counts.deepest_queue_bytes, queue->held_bytes);
    egress->filled_queues |= 1U << queue_index;
    switch_hold_cells(egress->owner, frame, frame->time_ps);
    link_wake_sender(&egress->link, frame->time_ps);
}

/*
 * Model senders keep perfect time, so plain tail drop would give every free place to the same one.
 * Real clocks wander. So each frame that wanted the last place has the same chance to end up in it.
 */
static NEVER_INLINE void drop_at_tail(struct switch_port *egress, struct egress_queue *queue,
                                      struct fabric_frame *frame)
{
    struct model_switch *model = egress->owner;
    struct fabric_frame *last =
        queue->frames.count ? frame_queue_at(&queue->frames, queue->frames.count - 1) : NULL;
    if (last && last->priority == frame->priority &&
        queue->held_bytes - last->held_bytes + frame->held_bytes <=
            egress->rules.queue_limit_bytes &&
        random_below(&model->random, ++queue->contenders) == 0) {
        struct fabric_frame loser = *last;
        queue->held_bytes += frame->held_bytes - last->held_bytes;
        *last = *frame;
        *frame = loser;
    }
    switch_drop(egress, frame, DROP_QUEUE_LIMIT);
}

static void admit(struct switch_port *ingress, struct switch_port *egress, unsigned queue_index,
                  struct fabric_frame *frame)
{
    const struct switch_rules *rules = &ingress->rules;
    struct egress_queue *queue = &egress->queues[queue_index];
    unsigned priority = frame->priority;
    bool is_lossless = has_bit(rules->lossless_priorities, priority);
    int64_t depth_bytes = queue->held_bytes + frame->held_bytes;

    if (UNLIKELY(rules->has_faults) && switch_drops_by_fault(ingress, egress, frame)) {
        switch_drop(egress, frame, DROP_FAULT);
    } else if (has_bit(egress->stormed_priorities, priority) &&
               rules->watchdog_action == WATCHDOG_DROP) {
        switch_drop(egress, frame, DROP_WATCHDOG);
    } else if (is_lossless &&
               ingress->ingress_bytes[priority] + frame->held_bytes >
                   rules->ingress[priority].buffer_bytes - ingress->lowered_bytes[priority]) {
        ingress->inbound->counts.overflowed++;
        world_drop(ingress->owner->world, frame, DROP_HEADROOM);
    } else if (!is_lossless && depth_bytes > rules->queue_limit_bytes) {
        if (rules->faults.blocks_head_of_line)
            ingress->blocked_until_ps = frame->time_ps + HEAD_OF_LINE_PS;
        drop_at_tail(egress, queue, frame);
    } else {
        if (rules->marks_at_enqueue)
            switch_mark(egress, queue_index, depth_bytes, frame);
        switch_enqueue(egress, queue_index, frame);
    }
}

static void forward(struct switch_port *ingress, struct switch_port *egress,
                    struct fabric_frame *frame)
{
    const struct switch_rules *rules = &ingress->rules;
    struct treatment treatment =
        rules->trusts_pcp ? rules->of_pcp[frame->pcp] : rules->of_dscp[tos_dscp(frame->tos)];
    if (treatment.new_dscp >= 0)
        headers_set_tos(frame, tos_of((uint8_t)treatment.new_dscp, tos_ecn(frame->tos)));

    uint32_t cell_bytes = (uint32_t)rules->cell_bytes;
    uint32_t stored_bytes = frame->length + ETHERNET_FCS_BYTES + (uint32_t)rules->overhead_bytes;
    uint32_t cells = (stored_bytes + cell_bytes - 1) / cell_bytes;
    frame->held_bytes = (uint16_t)(cells * cell_bytes);
    frame->ingress = ingress->index;
    frame->priority = treatment.priority;
    admit(ingress, egress, treatment.queue, frame);
}

void switch_receive(void *port, struct fabric_frame *frame)
{
    struct switch_port *ingress = port;
    struct model_switch *model = ingress->owner;
    if (UNLIKELY(frame->priority == PRIORITY_OF_PAUSE)) {
        struct pause pause;
        if (headers_read_pause(frame, &pause)) {
            pause = switch_misread_pause(ingress, frame, pause);
            switch_obey_pause(ingress, &pause, frame->time_ps);
        }
        world_consume(model->world, frame);
        return;
    }

    struct switch_port *egress = look_up(model, frame);
    if (UNLIKELY(!egress))
        world_drop(model->world, frame, DROP_NO_ROUTE);
    else if (UNLIKELY(frame->length - frame->link_header_bytes >
                      min_i64(ingress->rules.mtu_bytes, egress->rules.mtu_bytes)))
        switch_drop(egress, frame, DROP_OVERSIZE);
    else
        forward(ingress, egress, frame);
}
