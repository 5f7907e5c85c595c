#include "traffic/lane.h"

#include "port/role.h"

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

void lane_init(struct lane *lane, struct sender **senders, size_t sender_count)
{
    const struct port *port = lane->outbox.port;
    lane->senders = senders;
    lane->sender_count = sender_count;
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

static void build(struct lane *lane, int64_t now_ns, int64_t horizon_ps)
{
    int64_t now_ps = now_ns * PS_PER_NS;
    struct outbox *outbox = &lane->outbox;
    int64_t floor_ps = max_i64(outbox->blocked_ps - lane->patience_ps, now_ps - MOST_CATCH_UP_PS);
    while (outbox_has_room(outbox) && due_ps_at(lane, 0) < horizon_ps) {
        struct sender *sender = lane->senders[0];
        struct pacer *pacer = &sender->pacer;
        pacer_give_up_until(pacer, sender->stream.never_rushes ? now_ps : floor_ps);
        if (pacer->due_ps < horizon_ps) {
            /* It keeps the turn until another sender is due, and has at least one frame. */
            int64_t rival_ps = min_i64(due_ps_at(lane, 1), due_ps_at(lane, 2));
            int64_t until_ps = clamp_i64(rival_ps, pacer->due_ps + 1, horizon_ps);
            struct allowance used = framer_fill(&sender->framer, &outbox->burst, outbox->built,
                                                pacer_allowance(pacer, until_ps), now_ns);
            sender->counts.rushed_frames += pacer_is_rushing(pacer, used, now_ps) ? used.frames : 0;
            pacer_spend(pacer, used.frames, used.wire_bytes, now_ps);
            outbox_add_data(outbox, &sender->counts, (unsigned)used.frames);
        }
        sift_down(lane, 0);
    }
}

int64_t lane_poll(struct lane *lane, int64_t now_ns)
{
    /* Frames go to the port a poll period early, so that the link never waits for the lcore. */
    struct outbox *outbox = &lane->outbox;
    if (!outbox_flush(outbox, now_ns))
        return TIME_NEVER;
    int64_t at_ns = clamp_i64(due_ps_at(lane, 0) / PS_PER_NS, now_ns, now_ns + lane->lead_ns);
    int64_t horizon_ps = (at_ns + POLL_PERIOD_NS) * PS_PER_NS;
    if (due_ps_at(lane, 0) < horizon_ps) {
        if (!outbox_restock(outbox, now_ns))
            return TIME_NEVER;
        outbox_note_lateness(outbox, due_ps_at(lane, 0), now_ns);
        outbox->send_at_ns = at_ns;
        build(lane, at_ns, horizon_ps);
        if (!outbox_flush(outbox, now_ns))
            return TIME_NEVER;
    }
    int64_t due_ps = due_ps_at(lane, 0);
    return due_ps == TIME_NEVER ? TIME_NEVER
                                : due_ps / PS_PER_NS - POLL_PERIOD_NS - lane->lead_ns + 1;
}

bool lane_is_finished(const struct lane *lane)
{
    return lane->outbox.taken == lane->outbox.built && due_ps_at(lane, 0) == TIME_NEVER;
}

void lane_stop(struct lane *lane, int64_t end_ns)
{
    if (!lane->outbox.is_blocked)
        outbox_note_lateness(&lane->outbox, due_ps_at(lane, 0), end_ns);
    outbox_close(&lane->outbox);
    for (size_t i = 0; i < lane->sender_count; i++) {
        struct sender *sender = lane->senders[i];
        pacer_give_up_until(&sender->pacer, end_ns * PS_PER_NS);
        sender->pacer.due_ps = TIME_NEVER;
        sender->counts.met_full_queue = lane->outbox.was_full;
        sender->counts.shortfall_ns = sender->pacer.shortfall_ps / PS_PER_NS;
    }
}
