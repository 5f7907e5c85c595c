#include "dataplane/snapshots.h"

/* The virtual clock polls every role at every step, and the watch reads the real one. */
#define VIRTUAL_POLLS_PER_QUESTION 32

#define LONGEST_SILENCE_NS NS_PER_SECOND

void snapshots_init(struct snapshots *snapshots, const struct trial *trial,
                    const struct trial_watch *watch, struct counter_sampler *sampler,
                    size_t lcore_count)
{
    snapshots->trial = trial;
    snapshots->watch = watch;
    snapshots->sampler = sampler;
    snapshots->sampler_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    snapshots->is_virtual = snapshots->copiers[0].ledger.is_read_in_place = lcore_count == 0;
    snapshots->copier_count = lcore_count ? lcore_count : 1;
}

void snapshots_free(struct snapshots *snapshots)
{
    for (size_t i = 0; i < snapshots->copier_count; i++)
        ledger_free(&snapshots->copiers[i].ledger);
}

struct ledger *snapshots_ledger(struct snapshots *snapshots, size_t lcore)
{
    return &snapshots->copiers[snapshots->is_virtual ? 0 : lcore].ledger;
}

static int64_t poll_copier(void *state, int64_t now_ns)
{
    struct copier *copier = state;
    unsigned asked = atomic_load_explicit(&copier->asked, memory_order_acquire);
    if (LIKELY(asked == atomic_load_explicit(&copier->answered, memory_order_relaxed)))
        return TIME_NEVER;
    if (ledger_copy_some(&copier->ledger))
        atomic_store_explicit(&copier->answered, asked, memory_order_release);
    return now_ns;
}

struct role snapshots_copier_role(struct snapshots *snapshots, size_t lcore)
{
    return (struct role){&snapshots->copiers[lcore], poll_copier};
}

static int64_t poll_sampler(void *state, int64_t now_ns)
{
    struct snapshots *snapshots = state;
    struct role role = counter_sampler_role(snapshots->sampler);
    pthread_mutex_lock(&snapshots->sampler_lock);
    int64_t deadline_ns = role.poll(role.state, now_ns);
    pthread_mutex_unlock(&snapshots->sampler_lock);
    return deadline_ns;
}

struct role snapshots_sampler_role(struct snapshots *snapshots)
{
    return snapshots->is_virtual ? counter_sampler_role(snapshots->sampler)
                                 : (struct role){snapshots, poll_sampler};
}

/* No later frame shows the loss on a path that has died. Our own pauses would look the same. */
static bool has_gone_silent(const struct flow_result *flow, int64_t now_ns)
{
    const struct series *series = &flow->counts.series;
    int64_t sent_long_ago = 0, sent_lately = 0, bin_ns = series->layout.bin_ns;
    for (int64_t bin = divide_up(flow->counts.last_arrival_ns, bin_ns); bin < series->bin_count;
         bin++)
        *((bin + 1) * bin_ns <= now_ns - LONGEST_SILENCE_NS ? &sent_long_ago : &sent_lately) +=
            series_value(series, (uint32_t)bin, FLOW_SENT);
    return sent_long_ago > 0 && sent_lately > 0;
}

static bool assemble(struct snapshots *snapshots, int64_t now_ns, struct result *snapshot)
{
    if (!trial_prepare_result(snapshots->trial, snapshot))
        return false;
    snapshot->is_unfinished = true;
    snapshot->planned_ns =
        snapshots->trial->ends_when_done ? UNMEASURED : snapshots->trial->duration_ns;
    snapshot->duration_ns = snapshots->asked_ns;
    snapshot->storms.count = 0;
    for (size_t i = 0; i < snapshot->ports.count; i++)
        snapshot->ports.items[i] = snapshots->ports[i];
    for (size_t i = 0; i < snapshots->copier_count; i++)
        if (snapshots->copiers[i].ledger.ran_out_of_memory ||
            !ledger_add_to(&snapshots->copiers[i].ledger, snapshot))
            return false;
    result_align_series(snapshot);
    FOR_EACH(flow, snapshot->flows)
        flow->is_unfinished =
            snapshots->trial->storms.count > 0 || !has_gone_silent(flow, snapshot->duration_ns);
    pthread_mutex_lock(&snapshots->sampler_lock);
    bool is_whole = counter_sampler_share(snapshots->sampler, now_ns, snapshot);
    pthread_mutex_unlock(&snapshots->sampler_lock);
    return is_whole;
}

static bool is_wanted(struct snapshots *snapshots, int64_t now_ns)
{
    return (!snapshots->is_virtual || ++snapshots->polls % VIRTUAL_POLLS_PER_QUESTION == 0) &&
           now_ns > 0 && now_ns < snapshots->trial->duration_ns &&
           snapshots->watch->wants_snapshot(snapshots->watch->context);
}

static bool have_all_answered(struct snapshots *snapshots)
{
    for (size_t i = 0; i < snapshots->copier_count; i++)
        if (atomic_load(&snapshots->copiers[i].answered) !=
            atomic_load(&snapshots->copiers[i].asked))
            return false;
    return true;
}

/*
 * It never asks for a time, which would add a step to the virtual clock. One that fails is retaken.
 */
static int64_t poll_snapshots(void *state, int64_t now_ns)
{
    struct snapshots *snapshots = state;
    if (!snapshots->is_waiting && is_wanted(snapshots, now_ns)) {
        snapshots->is_waiting = true;
        snapshots->asked_ns = now_ns;
        for (size_t i = 0; !snapshots->is_virtual && i < snapshots->copier_count; i++)
            atomic_fetch_add(&snapshots->copiers[i].asked, 1);
    }
    if (!snapshots->is_waiting || !have_all_answered(snapshots))
        return TIME_NEVER;
    snapshots->is_waiting = false;
    struct result snapshot;
    if (assemble(snapshots, now_ns, &snapshot))
        snapshots->watch->take_snapshot(snapshots->watch->context, &snapshot);
    result_free(&snapshot);
    return TIME_NEVER;
}

struct role snapshots_role(struct snapshots *snapshots)
{
    return (struct role){snapshots, poll_snapshots};
}
