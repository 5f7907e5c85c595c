#include "traffic/generator.h"

#include "traffic/lane.h"
#include "traffic/reactor.h"
#include "trial/draws.h"

#include <stdlib.h>

/* A real lcore can be late for its last frames, and may then take this share of the time more. */
#define GRACE_DIVISOR 1000
#define LONGEST_GRACE_NS NS_PER_MS

/* After the sending time, for QPs that go on making progress. */
#define LONGEST_CLOSING_NS (60 * NS_PER_SECOND)

#define REFUSAL_REPORT_PERIOD_NS NS_PER_MS

/* Asking for the link's state takes a system call, so it is done once in each refusal this long. */
#define LINK_DOUBT_NS (40 * NS_PER_MS)

#define MOST_LEAD_FRAMES 256
#define OLDEST_SCHEDULED_NS (4 * NS_PER_SECOND)

struct generator {
    const struct trial *trial;
    size_t port_index;
    struct share share;
    struct send_progress *progress;
    int64_t last_poll_ns;
    bool has_stopped, has_closed; /* its plain lanes; its reactor */
    bool is_finished;
    int64_t next_report_ns;
    bool has_asked_link, has_no_link;
    int64_t reactor_lead; /* in frames, over the plain lanes */
    struct outbox like;   /* all its outboxes */

    struct template_store store; /* its arena holds these lists too */
    LIST_OF(struct sender) senders;
    LIST_OF(struct lane) lanes;
    struct reactor *reactor; /* NULL if it has only plain open streams */
};

static bool add_sender(struct generator *generator, const struct stream *whole)
{
    const struct trial *trial = generator->trial;
    struct sender *sender = &generator->senders.items[generator->senders.count];
    if (!stream_share(whole, generator->share, &sender->stream))
        return true;
    generator->senders.count++;
    size_t share = generator->share.index;
    pacer_init(&sender->pacer, &sender->stream, trial->duration_ns,
               trial->ports.items[whole->from].speed_bps,
               draws_of(trial->seed, whole->index, share, false, DRAW_GAPS));
    return flow_counts_init(&sender->counts, trial->series_bin_ns, trial->series_bin_limit) &&
           framer_init(&sender->framer, &generator->store, trial, &sender->stream,
                       draws_of(trial->seed, whole->index, share, false, DRAW_SIZES));
}

/* A card knows only the low bits of a time, and would take one this far past for the future. */
static bool may_hold_for_too_long(const struct trial *trial)
{
    FOR_EACH(storm, trial->storms) {
        struct window first = timing_window(&storm->timing, trial->duration_ns, 0);
        if (first.end_ns - first.start_ns >= OLDEST_SCHEDULED_NS)
            return true;
    }
    return false;
}

static bool add_lane(struct generator *generator, unsigned priority)
{
    struct sender **senders =
        arena_array(&generator->store.arena, generator->senders.count, sizeof(struct sender *));
    if (!senders)
        return false;
    size_t count = 0;
    FOR_EACH(sender, generator->senders)
        if (sender->stream.priority == priority)
            senders[count++] = sender;
    struct lane *lane = &generator->lanes.items[generator->lanes.count++];
    outbox_init(&lane->outbox, generator->like.port, priority, generator->like.wipes);
    lane_init(lane, senders, count);
    if (may_hold_for_too_long(generator->trial))
        lane->lead_ns = 0;
    return true;
}

static bool is_plain_sender(const struct generator *generator, const struct stream *stream)
{
    return stream->from == generator->port_index && !stream->follows_qps;
}

static bool add_lanes(struct generator *generator)
{
    size_t stream_count = 0;
    unsigned priorities = 0;
    FOR_EACH(stream, generator->trial->streams) {
        generator->like.wipes |= stream->from == generator->port_index && stream_is_remote(stream);
        if (is_plain_sender(generator, stream)) {
            stream_count++;
            priorities |= 1U << stream->priority;
        }
    }
    struct arena *arena = &generator->store.arena;
    generator->senders.items = arena_array(arena, stream_count, sizeof(struct sender));
    generator->lanes.items = arena_array(arena, PRIORITY_COUNT, sizeof(struct lane));
    if (!generator->senders.items || !generator->lanes.items)
        return false;

    FOR_EACH(stream, generator->trial->streams)
        if (is_plain_sender(generator, stream) && !add_sender(generator, stream))
            return false;
    FOR_EACH_BIT(priority, priorities)
        if (!add_lane(generator, (unsigned)priority))
            return false;
    return true;
}

static bool add_reactor(struct generator *generator, struct exchange *exchange)
{
    struct reactor_setup setup = {generator->trial, generator->port_index, generator->share,
                                  &generator->like, &generator->store,     exchange};
    return !reactor_is_needed(setup.trial, setup.port_index) ||
           (generator->reactor = reactor_create(&setup)) != NULL;
}

struct generator *generator_create(const struct trial *trial, size_t port_index, struct share share,
                                   struct port *port, struct send_progress *progress,
                                   struct exchange *exchange)
{
    struct generator *generator = malloc(sizeof(*generator));
    if (!generator)
        return NULL;
    *generator = (struct generator){
        .trial = trial,
        .port_index = port_index,
        .share = share,
        .progress = progress,
        .like.port = port,
        .last_poll_ns =
            trial->duration_ns + min_i64(trial->duration_ns / GRACE_DIVISOR, LONGEST_GRACE_NS),
    };
    if (add_lanes(generator) && add_reactor(generator, exchange))
        return generator;
    generator_free(generator);
    return NULL;
}

void generator_free(struct generator *generator)
{
    if (!generator)
        return;
    FOR_EACH(sender, generator->senders)
        flow_counts_free(&sender->counts);
    reactor_free(generator->reactor);
    arena_free(&generator->store.arena);
    free(generator);
}

static void stop_lanes(struct generator *generator, int64_t now_ns)
{
    if (generator->has_stopped)
        return;
    generator->has_stopped = true;
    FOR_EACH(lane, generator->lanes) {
        /* A lane that waited for its port may have waited for a stalled lcore. */
        if (lane->outbox.is_blocked && now_ns > generator->last_poll_ns + 2 * POLL_PERIOD_NS)
            outbox_note_lateness(&lane->outbox, 0, now_ns);
        lane_stop(lane, clamp_i64(now_ns, 0, generator->trial->duration_ns));
    }
}

static bool is_time_over(const struct generator *generator, int64_t now_ns)
{
    return now_ns > generator->last_poll_ns ||
           atomic_load_explicit(&generator->progress->must_stop, memory_order_relaxed);
}

static int64_t poll_lanes(struct generator *generator, int64_t now_ns)
{
    if (generator->has_stopped)
        return TIME_NEVER;
    int64_t deadline_ns = generator->last_poll_ns + 1;
    bool is_finished = true;
    if (!is_time_over(generator, now_ns)) {
        FOR_EACH(lane, generator->lanes) {
            deadline_ns = min_i64(deadline_ns, lane_poll(lane, now_ns));
            is_finished &= lane_is_finished(lane);
        }
    }
    if (!is_finished)
        return deadline_ns;
    stop_lanes(generator, now_ns);
    return TIME_NEVER;
}

static int64_t poll_reactor(struct generator *generator, int64_t now_ns)
{

    if (!generator->has_closed && is_time_over(generator, now_ns)) {
        generator->has_closed = true;
        reactor_close(generator->reactor, now_ns);
    }
    int64_t deadline_ns = reactor_poll(generator->reactor, now_ns);
    if (generator->is_finished)
        return deadline_ns;
    return min_i64(deadline_ns,
                   generator->last_poll_ns + (generator->has_closed ? LONGEST_CLOSING_NS : 1));
}

static int64_t plain_sent(const struct generator *generator)
{
    int64_t sent = 0;
    FOR_EACH(lane, generator->lanes)
        sent += lane->outbox.sent;
    return sent;
}

/*
 * Where both parts wait for room in one queue, the first gets it all. So the one behind is first.
 */
static int64_t poll_both(struct generator *generator, int64_t now_ns)
{
    if (generator->has_stopped)
        return poll_reactor(generator, now_ns);
    int64_t old_lead = reactor_sent(generator->reactor) - plain_sent(generator);
    bool is_behind = generator->reactor_lead <= 0;
    int64_t deadline_ns =
        is_behind ? poll_reactor(generator, now_ns) : poll_lanes(generator, now_ns);
    deadline_ns = min_i64(deadline_ns, is_behind ? poll_lanes(generator, now_ns)
                                                 : poll_reactor(generator, now_ns));
    int64_t gain = reactor_sent(generator->reactor) - plain_sent(generator) - old_lead;
    generator->reactor_lead =
        clamp_i64(generator->reactor_lead + gain, -MOST_LEAD_FRAMES, MOST_LEAD_FRAMES);
    return deadline_ns;
}

static int64_t refused_ns(const struct outbox *outbox, int64_t now_ns)
{
    return outbox && outbox->taken < outbox->built ? now_ns - outbox->moved_ns : 0;
}

static void report_refusals(struct generator *generator, int64_t now_ns)
{
    int64_t times_ns[PRIORITY_COUNT] = {0}, longest_ns = 0;
    FOR_EACH(lane, generator->lanes)
        times_ns[lane->outbox.queue] = refused_ns(&lane->outbox, now_ns);
    for (unsigned priority = 0; priority < PRIORITY_COUNT; priority++) {
        const struct reactor *reactor = generator->reactor;
        times_ns[priority] =
            max_i64(times_ns[priority],
                    refused_ns(reactor ? reactor_outbox(reactor, priority) : NULL, now_ns));
        longest_ns = max_i64(longest_ns, times_ns[priority]);
    }
    struct port *port = generator->like.port;
    bool doubts_link = longest_ns >= LINK_DOUBT_NS && port->operations->has_link;
    if (doubts_link != generator->has_asked_link)
        generator->has_no_link = doubts_link && !port->operations->has_link(port);
    generator->has_asked_link = doubts_link;
    for (unsigned priority = 0; priority < PRIORITY_COUNT; priority++) {
        struct tally *refused = &generator->progress->refused_ns[priority];
        tally_add(refused, (generator->has_no_link ? 0 : times_ns[priority]) - tally_read(refused));
    }
    generator->next_report_ns = now_ns + REFUSAL_REPORT_PERIOD_NS;
}

static void report_progress(struct generator *generator, int64_t now_ns)
{
    struct send_progress *progress = generator->progress;
    const struct reactor *reactor = generator->reactor;
    if (reactor && !generator->is_finished && !reactor_is_finished(reactor) &&
        now_ns < generator->last_poll_ns + LONGEST_CLOSING_NS)
        return;
    tally_add(&progress->sent, plain_sent(generator) + (reactor ? reactor_sent(reactor) : 0) -
                                   tally_read(&progress->sent));
    if (generator->is_finished)
        return;
    report_refusals(generator, now_ns);
    generator->is_finished = true;
    progress->finished_ns = now_ns;
    atomic_store(&progress->is_finished, true);
}

static int64_t poll_generator(void *state, int64_t now_ns)
{
    struct generator *generator = state;
    if (generator->is_finished && !generator->reactor)
        return TIME_NEVER;
    if (now_ns < 0)
        return 0;
    int64_t deadline_ns =
        generator->reactor ? poll_both(generator, now_ns) : poll_lanes(generator, now_ns);
    if (UNLIKELY(now_ns >= generator->next_report_ns))
        report_refusals(generator, now_ns);
    if (generator->has_stopped)
        report_progress(generator, now_ns);
    return deadline_ns;
}

struct role generator_role(struct generator *generator)
{
    return (struct role){generator, poll_generator};
}

void generator_list_counts(const struct generator *generator, struct ledger *ledger)
{
    FOR_EACH(sender, generator->senders)
        ledger_list_flow(ledger, sender->stream.index, &sender->counts);
    if (generator->reactor)
        reactor_list_counts(generator->reactor, ledger);
}

void generator_collect(struct generator *generator, struct result *result)
{
    stop_lanes(generator, result->duration_ns);
    FOR_EACH(sender, generator->senders)
        flow_counts_merge(&result->flows.items[sender->stream.index].counts, &sender->counts);
    FOR_EACH(lane, generator->lanes)
        outbox_collect(&lane->outbox, &result->ports.items[generator->port_index]);
    if (generator->reactor)
        reactor_collect(generator->reactor, result);
}
