#include "traffic/outbox.h"

void outbox_init(struct outbox *outbox, struct port *port, unsigned queue, bool wipes)
{
    *outbox = (struct outbox){.port = port,
                              .queue = queue,
                              .wipes = wipes,
                              .taken = PORT_BURST_FRAMES,
                              .built = PORT_BURST_FRAMES};
}

static void count_data(struct outbox *outbox, struct flow_counts *counts, unsigned end,
                       int64_t now_ns)
{
    uint32_t bytes = 0;
    for (unsigned slot = outbox->taken; slot < end; slot++)
        bytes += outbox->burst.length[slot];
    counts->sent_wire_bytes += bytes + wire_bytes(0) * (end - outbox->taken);
    series_at(&counts->series, now_ns)[FLOW_SENT] += end - outbox->taken;
}

static void count_as_sent(struct outbox *outbox, unsigned until, int64_t now_ns)
{
    outbox->sent += until - outbox->taken;
    while (outbox->taken < until) {
        const struct outbox_run *run = &outbox->runs[outbox->first_open_run];
        unsigned end = (unsigned)min_i64(run->end, until);
        if (LIKELY(run->data)) {
            count_data(outbox, run->data, end, now_ns);
        } else {
            ++*run->replies;
            outbox->replies_sent++;
        }
        outbox->first_open_run += end == run->end;
        outbox->taken = end;
    }
}

void outbox_note_lateness(struct outbox *outbox, int64_t due_ps, int64_t now_ns)
{
    int64_t late_ps = now_ns * PS_PER_NS - max_i64(due_ps, outbox->blocked_ps);
    outbox->worst_late_ps = max_i64(outbox->worst_late_ps, late_ps);
}

/* A full queue is what a pause looks like, so the rest is kept for later and nothing spins. */
bool outbox_flush(struct outbox *outbox, int64_t now_ns)
{
    if (outbox->taken == outbox->built)
        return true;
    struct port *port = outbox->port;
    unsigned waiting = outbox->built - outbox->taken;
    unsigned count =
        outbox->send_at_ns > now_ns
            ? port->operations->send_at(port, outbox->queue, &outbox->burst, outbox->taken, waiting,
                                        outbox->send_at_ns)
            : port->operations->send(port, outbox->queue, &outbox->burst, outbox->taken, waiting);
    if (UNLIKELY(outbox->is_blocked) && count > 0)
        outbox_note_lateness(outbox, 0, now_ns);
    if (count > 0 || !outbox->is_blocked)
        outbox->moved_ns = now_ns;
    count_as_sent(outbox, outbox->taken + count, now_ns);
    outbox->is_blocked = outbox->taken < outbox->built;
    if (!outbox->is_blocked)
        return true;
    outbox->blocked_ps = now_ns * PS_PER_NS;
    outbox->was_full = true;
    return false;
}

bool outbox_restock(struct outbox *outbox, int64_t now_ns)
{
    struct port_burst *burst = &outbox->burst;
    if (outbox->built && !outbox->port->operations->allocate(outbox->port, burst, outbox->built)) {
        outbox->buffer_waits++;
        outbox->blocked_ps = now_ns * PS_PER_NS;
        return false;
    }
    for (unsigned slot = 0; UNLIKELY(outbox->wipes) && slot < outbox->built; slot++)
        memset(burst->data[slot], 0, burst->length[slot]);
    outbox->taken = outbox->built = outbox->first_open_run = outbox->run_count = 0;
    return true;
}

void outbox_close(struct outbox *outbox)
{

    outbox->port->operations->release(outbox->port, outbox->burst.buffer + outbox->taken,
                                      PORT_BURST_FRAMES - outbox->taken);
    outbox->taken = outbox->built = PORT_BURST_FRAMES;
}

void outbox_collect(const struct outbox *outbox, struct port_result *port)
{
    port->reply_frames += outbox->replies_sent;
    port->buffer_waits += outbox->buffer_waits;
    port->worst_late_ns = max_i64(port->worst_late_ns, outbox->worst_late_ps / PS_PER_NS);
}
