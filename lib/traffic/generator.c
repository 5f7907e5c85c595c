#include "traffic/generator.h"

#include "traffic/lane.h"

#include <stdlib.h>

/* A real lcore can be late for its last frames, and may then take this share of the time more. */
#define GRACE_DIVISOR 1000
#define LONGEST_GRACE_NS NS_PER_MS

#define OLDEST_SCHEDULED_NS (4 * NS_PER_SECOND)

struct generator {
    const struct trial *trial;
    size_t port_index;
    struct share share;
    struct send_progress *progress;
    int64_t last_poll_ns;
    bool has_stopped;

    struct template_store store; /* its arena holds these lists too */
    LIST_OF(struct sender) senders;
    LIST_OF(struct lane) lanes;
};

static bool add_sender(struct generator *generator, const struct stream *whole)
{
    const struct trial *trial = generator->trial;
    struct sender *sender = &generator->senders.items[generator->senders.count];
    if (!stream_share(whole, generator->share, &sender->stream))
        return true;
    generator->senders.count++;
    uint64_t seed = (uint64_t)trial->seed;
    uint64_t purpose = 2 * (whole->index + generator->share.index * MOST_STREAMS);
    pacer_init(&sender->pacer, &sender->stream, trial->duration_ns,
               trial->ports.items[whole->from].speed_bps, random_seeded(seed, purpose));
    return flow_counts_init(&sender->counts, trial->series_bin_ns, trial->series_bin_limit) &&
           framer_init(&sender->framer, &generator->store, trial, &sender->stream,
                       random_seeded(seed, purpose + 1));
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

static bool add_lane(struct generator *generator, struct port *port, unsigned priority)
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
    lane_init(lane, port, priority, senders, count);
    if (may_hold_for_too_long(generator->trial))
        lane->lead_ns = 0;
    return true;
}

static bool add_lanes(struct generator *generator, struct port *port)
{
    size_t stream_count = 0;
    unsigned priorities = 0;
    FOR_EACH(stream, generator->trial->streams) {
        if (stream->from == generator->port_index) {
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
        if (stream->from == generator->port_index && !add_sender(generator, stream))
            return false;
    FOR_EACH_BIT(priority, priorities)
        if (!add_lane(generator, port, (unsigned)priority))
            return false;
    return true;
}

struct generator *generator_create(const struct trial *trial, size_t port_index, struct share share,
                                   struct port *port, struct send_progress *progress)
{
    struct generator *generator = malloc(sizeof(*generator));
    if (!generator)
        return NULL;
    *generator = (struct generator){
        .trial = trial,
        .port_index = port_index,
        .share = share,
        .progress = progress,
        .last_poll_ns =
            trial->duration_ns + min_i64(trial->duration_ns / GRACE_DIVISOR, LONGEST_GRACE_NS),
    };
    if (add_lanes(generator, port))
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
    arena_free(&generator->store.arena);
    free(generator);
}

static void stop(struct generator *generator, int64_t now_ns)
{
    if (generator->has_stopped)
        return;
    generator->has_stopped = true;
    FOR_EACH(lane, generator->lanes) {
        /* A lane that waited for its port may have waited for a stalled lcore. */
        if (lane->is_blocked && now_ns > generator->last_poll_ns + 2 * POLL_PERIOD_NS)
            lane_note_lateness(lane, 0, now_ns);
        lane_stop(lane, clamp_i64(now_ns, 0, generator->trial->duration_ns));
        generator->progress->sent += lane->sent;
    }
    atomic_store(&generator->progress->is_finished, true);
}

static int64_t poll_generator(void *state, int64_t now_ns)
{
    struct generator *generator = state;
    if (generator->has_stopped)
        return TIME_NEVER;
    if (now_ns < 0)
        return 0;

    int64_t deadline_ns = generator->last_poll_ns + 1;
    bool is_finished = true;
    if (now_ns < deadline_ns &&
        !atomic_load_explicit(&generator->progress->must_stop, memory_order_relaxed)) {
        FOR_EACH(lane, generator->lanes) {
            deadline_ns = min_i64(deadline_ns, lane_poll(lane, now_ns));
            is_finished &= lane_is_finished(lane);
        }
    }
    if (!is_finished)
        return deadline_ns;
    stop(generator, now_ns);
    return TIME_NEVER;
}

struct role generator_role(struct generator *generator)
{
    return (struct role){generator, poll_generator};
}

void generator_collect(struct generator *generator, struct result *result)
{
    stop(generator, result->duration_ns);
    FOR_EACH(sender, generator->senders)
        flow_counts_merge(&result->flows.items[sender->stream.index].counts, &sender->counts);
    struct port_result *port = &result->ports.items[generator->port_index];
    FOR_EACH(lane, generator->lanes) {
        port->buffer_waits += lane->buffer_waits;
        port->worst_late_ns = max_i64(port->worst_late_ns, lane->worst_late_ps / PS_PER_NS);
    }
}
