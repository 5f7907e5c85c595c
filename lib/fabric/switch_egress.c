#include "fabric/switch.h"

#include "wire/qos.h"

#define NO_QUEUE EGRESS_QUEUE_COUNT

/* The CPU goes on by itself through a longer frame. */
#define MOST_FETCHED_BYTES (KIB + CACHE_LINE_BYTES)

static int64_t paused_until_ps(const struct switch_port *port, size_t index, int64_t now_ps)
{
    int64_t until_ps = 0, delay_ps = port->rules.faults.pause_delay_ns * PS_PER_NS;
    FOR_EACH_BIT(priority, port->rules.queues[index].stopped_by)
        if (now_ps >= port->paused_since_ps[priority] + delay_ps)
            until_ps = max_i64(until_ps, port->link.paused_until_ps[priority]);
    return port->queues[index].leaks_left > 0 ? 0 : until_ps;
}

/* The highest strict queue goes first; the others share by weight. */
static size_t choose_queue(const struct switch_port *port, int64_t now_ps, int64_t *wake_ps)
{
    size_t strict = NO_QUEUE, weighted = NO_QUEUE;
    uint64_t earliest = UINT64_MAX;
    *wake_ps = TIME_NEVER;
    FOR_EACH_BIT(index, port->filled_queues) {
        const struct queue_rules *rules = &port->rules.queues[index];
        int64_t ready_ps = paused_until_ps(port, index, now_ps);
        uint64_t start = fair_start(port->queues[index].fair_time, port->fair_time);
        if (ready_ps > now_ps) {
            *wake_ps = min_i64(*wake_ps, ready_ps);
        } else if (rules->is_strict) {
            strict = index;
        } else if (start < earliest) {
            weighted = index;
            earliest = start;
        }
    }
    return strict != NO_QUEUE ? strict : weighted;
}

static ALWAYS_INLINE struct fabric_frame dequeue(struct switch_port *port, size_t index)
{
    struct egress_queue *queue = &port->queues[index];
    struct fabric_frame frame = frame_queue_pop(&queue->frames);
    queue->held_bytes -= frame.held_bytes;
    __builtin_prefetch(frame_queue_at(&queue->frames, 2));
    if (queue->frames.count == 0)
        port->filled_queues &= ~(1U << index);
    return frame;
}

/* RED on the instantaneous depth. Only ECN-capable frames are marked. */
void switch_mark(struct switch_port *port, unsigned queue_index, int64_t depth_bytes,
                 struct fabric_frame *frame)
{
    struct model_switch *model = port->owner;
    const struct queue_rules *rules = &port->rules.queues[queue_index];
    if (!rules->marks || depth_bytes <= rules->kmin_bytes)
        return;
    int64_t probability_ppb =
        ecn_probability_ppb(rules->kmin_bytes, rules->kmax_bytes, rules->pmax_ppb, depth_bytes);
    if ((int64_t)random_below(&model->random, PPB_WHOLE) >= probability_ppb)
        return;
    if (tos_ecn(frame->tos) == ECN_CE ||
        (tos_ecn(frame->tos) == ECN_NOT_ECT && !port->rules.faults.marks_not_ect) ||
        !headers_set_tos(frame, frame->tos | ECN_CE))
        return;
    model->world->counts.marked++;
    port->link.counts.marked++;
}

/* The analyzer will read all of it. From here the wait overlaps with the model's work. */
static void fetch_frame(const struct fabric_frame *frame)
{
    for (unsigned at = 0; at < min_i64(frame->length, MOST_FETCHED_BYTES); at += CACHE_LINE_BYTES)
        __builtin_prefetch(frame->data + at, 0, 2);
}

static void send_from(struct switch_port *port, size_t index, int64_t now_ps)
{
    const struct queue_rules *rules = &port->rules.queues[index];
    struct egress_queue *queue = &port->queues[index];
    int64_t depth_bytes = queue->held_bytes;
    port->leaving = dequeue(port, index);
    queue->leaks_left -= queue->leaks_left > 0;
    if (UNLIKELY(queue->unmarked_left > 0))
        queue->unmarked_left--;
    else if (!port->rules.marks_at_enqueue)
        switch_mark(port, (unsigned)index, depth_bytes, &port->leaving);
    if (!rules->is_strict) {
        port->fair_time += fair_start(queue->fair_time, port->fair_time);
        queue->fair_time =
            port->fair_time + rules->cost_per_byte * (uint64_t)wire_bytes(port->leaving.length);
    }
    link_transmit(&port->link, &port->leaving, now_ps);
    if (port->owner->world->fetches_frames && port->link.far_end.is_nic)
        fetch_frame(&port->leaving);
}

/* Returns when to look again. */
static int64_t send_data(struct switch_port *port, int64_t now_ps)
{
    int64_t wake_ps;
    size_t index = choose_queue(port, now_ps, &wake_ps);
    if (index == NO_QUEUE)
        return wake_ps;
    send_from(port, index, now_ps);
    return port->link.busy_until_ps;
}

static NEVER_INLINE void discard_aged(struct switch_port *port, int64_t now_ps)
{
    int64_t oldest_ps = now_ps - port->rules.faults.age_limit_ns * PS_PER_NS;
    FOR_EACH_BIT(index, port->filled_queues) {
        const struct frame_queue *frames = &port->queues[index].frames;
        while (frames->count > 0 && frame_queue_at(frames, 0)->time_ps < oldest_ps) {
            struct fabric_frame frame = dequeue(port, index);
            switch_free_cells(port->owner, &frame, now_ps);
            switch_drop(port, &frame, DROP_FAULT);
        }
    }
}

void switch_send_next(struct switch_port *port, int64_t now_ps)
{
    if (port->leaving.held_bytes) {
        switch_free_cells(port->owner, &port->leaving, now_ps);
        port->leaving.held_bytes = 0;
    }
    if (UNLIKELY(port->rules.faults.age_limit_ns))
        discard_aged(port, now_ps);
    link_set_sender(&port->link, switch_send_pause_if_due(port, now_ps) ? port->link.busy_until_ps
                                                                        : send_data(port, now_ps));
}

void switch_flush_priority(struct switch_port *port, unsigned priority, int64_t now_ps)
{
    FOR_EACH_BIT(index, port->filled_queues) {
        if (!has_bit(port->rules.queues[index].stopped_by, priority))
            continue;
        while (port->queues[index].frames.count > 0) {
            struct fabric_frame frame = dequeue(port, index);
            switch_free_cells(port->owner, &frame, now_ps);
            switch_drop(port, &frame, DROP_WATCHDOG);
        }
    }
}
