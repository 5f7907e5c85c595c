#include "traffic/lane.h"

#include "port/role.h"

/* Time that the lcore itself lost is made up for, to keep the rate, but no more than this. */
#define MOST_CATCH_UP_PS (100 * NS_PER_MS * PS_PER_NS)

/* A rush of this much to make up for lateness could fill a switch's queue by itself. */
#define HARMFUL_RUSH_BYTES (256 * KIB)

/* Bursts go to a NIC that can schedule them this early, so that a late lcore does not move them. */
#define BURST_LEAD_NS (200 * NS_PER_US)

static int64_t due_ps_at(const struct lane *lane, size_t place)
{
    return place < lane->sender_count ? lane->senders[place]->pacer.due_ps : TIME_NEVER;
}

/* It sinks past equals too, so that senders that are due together take turns. */
static void sift_down(struct lane *lane, size_t place)
{
    for (size_t child; (child = 2 * place + 1) < lane->sender_count; place = child) {
        child += due_ps_at(lane, child + 1) < due_ps_at(lane, child);
        if (due_ps_at(lane, child) > due_ps_at(lane, place))
            return;
        struct sender *sinking = lane->senders[place];
        lane->senders[place] = lane->senders[child];
        lane->senders[child] = sinking;
    }
}

void lane_init(struct lane *lane, struct port *port, unsigned queue, struct sender **senders,
               size_t sender_count)
{
    *lane = (struct lane){.port = port,
                          .queue = queue,
                          .senders = senders,
                          .sender_count = sender_count,
                          .taken = PORT_BURST_FRAMES,
                          .built = PORT_BURST_FRAMES};
    lane->lead_ns = port->schedules_frames ? BURST_LEAD_NS : 0;
    for (size_t i = 0; i < sender_count; i++)
        if (!senders[i]->stream.burst_frames || senders[i]->stream.rate.kind == RATE_UNPACED)
            lane->lead_ns = 0;

    /* An unpaced stream keeps the queue full. Paced ones wait out its bursts, and lose nothing. */
    for (size_t i = 0; i < sender_count; i++)
        if (senders[i]->pacer.stream->rate.kind == RATE_UNPACED)
            lane->patience_ps =
                scale_i64(8 * wire_bytes(LONGEST_FRAME_BYTES) * 2 * PORT_BURST_FRAMES,
                          PS_PER_SECOND, port->speed_bps);
    for (size_t place = sender_count / 2; place-- > 0;)
        sift_down(lane, place);
}

static void count_as_sent(struct lane *lane, unsigned until, int64_t now_ns)
{
    lane->sent += until - lane->taken;
    while (lane->taken < until) {
        const struct run *run = &lane->runs[lane->first_open_run];
        unsigned end = (unsigned)min_i64(run->end, until);
        uint32_t bytes = 0;
        for (unsigned slot = lane->taken; slot < end; slot++)
            bytes += lane->burst.length[slot];

        struct flow_counts *counts = &run->sender->counts;
        counts->sent_wire_bytes += bytes + wire_bytes(0) * (end - lane->taken);
        series_at(&counts->series, now_ns)[FLOW_SENT] += end - lane->taken;
        lane->first_open_run += end == run->end;
        lane->taken = end;
    }
}

void lane_note_lateness(struct lane *lane, int64_t due_ps, int64_t now_ns)
{
    int64_t late_ps = now_ns * PS_PER_NS - max_i64(due_ps, lane->blocked_ps);
    lane->worst_late_ps = max_i64(lane->worst_late_ps, late_ps);
}

/* A full queue is what a pause looks like, so the rest is kept for later and nothing spins. */
static bool flush(struct lane *lane, int64_t now_ns)
{
    if (lane->taken == lane->built)
        return true;
    const struct port_operations *operations = lane->port->operations;
    unsigned waiting = lane->built - lane->taken;
    unsigned count =
        lane->send_at_ns > now_ns
            ? operations->send_at(lane->port, lane->queue, &lane->burst, lane->taken, waiting,
                                  lane->send_at_ns)
            : operations->send(lane->port, lane->queue, &lane->burst, lane->taken, waiting);
    if (UNLIKELY(lane->is_blocked) && count > 0)
        lane_note_lateness(lane, 0, now_ns);
    count_as_sent(lane, lane->taken + count, now_ns);
    lane->is_blocked = lane->taken < lane->built;
    if (!lane->is_blocked)
        return true;
    lane->blocked_ps = now_ns * PS_PER_NS;
    lane->was_full = true;
    return false;
}

static bool restock(struct lane *lane, int64_t now_ns)
{
    if (lane->built && !lane->port->operations->allocate(lane->port, &lane->burst, lane->built)) {
        lane->buffer_waits++;
        lane->blocked_ps = now_ns * PS_PER_NS;
        return false;
    }
    lane->taken = lane->built = lane->first_open_run = 0;
    return true;
}

/* Counts the frames that go in a rush because the stream is far behind its schedule. */
static void note_rush(struct sender *sender, struct allowance used, int64_t now_ps)
{
    const struct pacer *pacer = &sender->pacer;
    int64_t late_ps = now_ps - pacer->due_ps;
    if (LIKELY(late_ps <= POLL_PERIOD_NS * PS_PER_NS || !pacer->units_per_s))
        return;
    int64_t owed = scale_i64(late_ps, pacer->units_per_s, PS_PER_SECOND);
    bool counts_frames = pacer->stream->rate.kind == RATE_FRAMES;
    if ((counts_frames ? owed * (used.wire_bytes / used.frames) : owed / 8) > HARMFUL_RUSH_BYTES)
        sender->counts.rushed_frames += used.frames;
}

static void build(struct lane *lane, int64_t now_ns, int64_t horizon_ps)
{
    int64_t now_ps = now_ns * PS_PER_NS;
    int64_t floor_ps = max_i64(lane->blocked_ps - lane->patience_ps, now_ps - MOST_CATCH_UP_PS);
    struct run *run = lane->runs;
    while (lane->built < PORT_BURST_FRAMES && due_ps_at(lane, 0) < horizon_ps) {
        struct sender *sender = lane->senders[0];
        struct pacer *pacer = &sender->pacer;
        pacer_give_up_until(pacer, sender->stream.never_rushes ? now_ps : floor_ps);
        if (pacer->due_ps < horizon_ps) {
            /* It keeps the turn until another sender is due, and has at least one frame. */
            int64_t rival_ps = min_i64(due_ps_at(lane, 1), due_ps_at(lane, 2));
            int64_t until_ps = clamp_i64(rival_ps, pacer->due_ps + 1, horizon_ps);
            struct allowance used = framer_fill(&sender->framer, &lane->burst, lane->built,
                                                pacer_allowance(pacer, until_ps), now_ns);
            note_rush(sender, used, now_ps);
            pacer_spend(pacer, used.frames, used.wire_bytes, now_ps);
            lane->built += (unsigned)used.frames;
            *run++ = (struct run){sender, lane->built};
        }
        sift_down(lane, 0);
    }
}

int64_t lane_poll(struct lane *lane, int64_t now_ns)
{
    /* Frames go to the port a poll period early, so that the link never waits for the lcore. */
    if (!flush(lane, now_ns))
        return TIME_NEVER;
    int64_t at_ns = clamp_i64(due_ps_at(lane, 0) / PS_PER_NS, now_ns, now_ns + lane->lead_ns);
    int64_t horizon_ps = (at_ns + POLL_PERIOD_NS) * PS_PER_NS;
    if (due_ps_at(lane, 0) < horizon_ps) {
        if (!restock(lane, now_ns))
            return TIME_NEVER;
        lane_note_lateness(lane, due_ps_at(lane, 0), now_ns);
        lane->send_at_ns = at_ns;
        build(lane, at_ns, horizon_ps);
        if (!flush(lane, now_ns))
            return TIME_NEVER;
    }
    int64_t due_ps = due_ps_at(lane, 0);
    return due_ps == TIME_NEVER ? TIME_NEVER
                                : due_ps / PS_PER_NS - POLL_PERIOD_NS - lane->lead_ns + 1;
}

bool lane_is_finished(const struct lane *lane)
{
    return lane->taken == lane->built && due_ps_at(lane, 0) == TIME_NEVER;
}

void lane_stop(struct lane *lane, int64_t end_ns)
{
    if (!lane->is_blocked)
        lane_note_lateness(lane, due_ps_at(lane, 0), end_ns);
    lane->port->operations->release(lane->port, lane->burst.buffer + lane->taken,
                                    PORT_BURST_FRAMES - lane->taken);
    lane->taken = lane->built = PORT_BURST_FRAMES;
    for (size_t i = 0; i < lane->sender_count; i++) {
        struct sender *sender = lane->senders[i];
        pacer_give_up_until(&sender->pacer, end_ns * PS_PER_NS);
        sender->pacer.due_ps = TIME_NEVER;
        sender->counts.met_full_queue = lane->was_full;
        sender->counts.shortfall_ns = sender->pacer.shortfall_ps / PS_PER_NS;
    }
}
