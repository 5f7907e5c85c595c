#include "measure/storms.h"

#include "base/format.h"
#include "measure/cells.h"
#include "measure/holds.h"
#include "measure/levels.h"

#define TAIL_PROBES 400
#define LONGEST_RECOVERY_NS (64 * NS_PER_SECOND)
#define MOST_SHORTENINGS 6

/* An mlx5 discards a frame that has waited 0.54 s at the head of its queue. */
#define LONGEST_NIC_WAIT_NS (500 * NS_PER_MS)

/* The places of a storm's loads, and its times. */
struct storm_layout {
    struct hold hold, recheck;
    size_t burst, late, tail, rechecked;
    int64_t burst_frames, to_xoff_ns, drain_ns, tail_step_ns;
    bool is_deaf;
};

static struct load small_load(const struct bench *bench, const struct storm_plan *plan,
                              int64_t start_ns)
{
    return (struct load){plan->from,
                         bench_next(bench, plan->from),
                         plan->code,
                         LOAD_ROCE,
                         SMALL_FRAME_BYTES,
                         bench->probe_frames,
                         bench_hop_bps(bench, plan->from),
                         .start_ns = start_ns};
}

static struct hold add_recheck(struct bench *bench, const struct storm_plan *plan, int64_t start_ns,
                               size_t *load)
{
    *load =
        experiment_add_load(bench, small_load(bench, plan, whole_us(start_ns) + bench->lead_ns));
    return experiment_add_hold(
        bench, (struct hold){bench_next(bench, plan->from),
                             (uint16_t)bit_of(bench_priority(bench, plan->code)), start_ns,
                             .release_ns = bench->now.end_ns + 2 * bench->slack_ns});
}

static bool was_held(const struct bench *bench, size_t load, const struct hold *hold)
{
    return outcome_counts(bench, load)->last_arrival_ns >= outcome_before_ns(bench, hold);
}

/* Each try is itself a pause, which may restart the watchdog's timer, so the waits double. */
static void recover(struct bench *bench, const struct storm_plan *plan)
{
    for (int64_t wait_ns = plan->length_ns / 2; wait_ns <= 2 * LONGEST_RECOVERY_NS; wait_ns *= 2) {
        size_t load;
        experiment_begin(bench);
        struct hold hold = add_recheck(bench, plan, wait_ns, &load);
        if (!experiment_run(bench) || was_held(bench, load, &hold))
            return;
    }
    bench_doubt(bench, "the switch's watchdog did not let go of the port %s within %s of a storm",
                bench_name(bench, bench_next(bench, plan->from)),
                format_time(LONGEST_RECOVERY_NS).text);
    bench->is_spoilt = true;
}

/* A burst past XOFF pauses the sender, and so the length of that pause times a watchdog's drop. */
static struct storm_layout lay_out(struct bench *bench, const struct storm_plan *plan)
{
    struct filler filler;
    filler_by_hold(bench, plan->from, plan->code, &filler);
    int64_t xoff_bytes = max_i64(0, level_known_xoff(bench, plan->from, plan->code));
    double to_xoff = (double)xoff_bytes / cells_fit(bench, &filler, MIDDLING_FRAME_BYTES).value;
    struct storm_layout layout = {.burst_frames =
                                      (int64_t)(1.05 * to_xoff) + 2 * bench->probe_frames};

    experiment_begin(bench);
    bench->now.allowed_late_ns = max_i64(bench->slack_ns / 2, plan->length_ns / 200);
    layout.hold =
        experiment_add_hold(bench, (struct hold){filler.to, filler.timers, plan->start_ns,
                                                 .release_ns = plan->start_ns + plan->length_ns});
    int64_t release_ns = layout.hold.release_ns;
    struct load burst = {plan->from,
                         .frame_bytes = filler.frame_bytes,
                         .frames = layout.burst_frames,
                         .bps = filler.senders[0].bps,
                         .start_ns = layout.hold.start_ns + bench->lead_ns,
                         .is_recorded = true};
    layout.burst = filler_add_loads(bench, &filler, burst);
    layout.is_deaf =
        plan->length_ns > LONGEST_NIC_WAIT_NS && bench_port(bench, plan->from)->can_set_qos;
    if (layout.is_deaf)
        experiment_deafen(bench, plan->from, bench_priority(bench, plan->code));
    layout.drain_ns = load_span_ns(bench, &burst) + 2 * bench->slack_ns;
    burst.frames = (int64_t)to_xoff;
    layout.to_xoff_ns = bench->lead_ns + load_span_ns(bench, &burst);

    struct load late = small_load(bench, plan, 0);
    late.start_ns = max_i64(0, release_ns - 2 * bench->now.allowed_late_ns - bench->slack_ns -
                                   load_span_ns(bench, &late));
    layout.late = experiment_add_load(bench, late);
    bench->now.end_ns = max_i64(bench->now.end_ns, release_ns + layout.drain_ns);
    if (plan->tail_ns) {
        struct load tail = small_load(bench, plan, release_ns);
        tail.frames = 1;
        tail.every_ns = layout.tail_step_ns =
            whole_us(max_i64(plan->tail_ns / TAIL_PROBES, 2 * load_span_ns(bench, &tail)));
        tail.rounds = divide_up(plan->tail_ns, tail.every_ns);
        layout.tail = experiment_add_load(bench, tail);
    }
    if (plan->recheck_ns) {
        bench->now.end_ns = 0;
        layout.recheck = add_recheck(bench, plan, release_ns + plan->recheck_ns, &layout.rechecked);
    }
    return layout;
}

static enum storm_effect effect_of(const struct bench *bench, const struct storm_plan *plan,
                                   const struct storm_layout *layout, int64_t paused_ns)
{
    bool was_flushed = outcome_lost(bench, layout->burst) > layout->burst_frames / 2;
    if (was_flushed && paused_ns > plan->length_ns + layout->drain_ns)
        return STORM_STUCK;
    if (outcome_total(bench, layout->late, FLOW_RECEIVED) == 0)
        return was_flushed ? STORM_DROPPED : STORM_HELD;
    return was_held(bench, layout->late, &layout->hold) ? STORM_HELD : STORM_FORWARDED;
}

static struct estimate restore_of(const struct bench *bench, const struct storm_plan *plan,
                                  const struct storm_layout *layout)
{
    if (!plan->tail_ns || outcome_total(bench, layout->tail, FLOW_RECEIVED) == 0)
        return NO_ESTIMATE;
    /* The storm's last frame was up to one interval before its end. */
    double after_ns =
        (double)(outcome_counts(bench, layout->tail)->first_arrival_ns - layout->hold.release_ns);
    struct estimate restore_ns =
        estimate_between(after_ns - (double)layout->tail_step_ns,
                         after_ns + (double)bench->now.trial.storms.items->interval_ns);
    restore_ns.error += (double)(bench->hops[plan->from].latency_ns + bench->spread_ns +
                                 outcome_time_error_ns(bench));
    return restore_ns;
}

static struct storm_outcome read_outcome(const struct bench *bench, const struct storm_plan *plan,
                                         const struct storm_layout *layout)
{
    int64_t paused_ns = port_pause_total(outcome_port(bench, plan->from),
                                         bench_priority(bench, plan->code), PAUSE_PAUSED_NS);
    struct storm_outcome outcome = {
        effect_of(bench, plan, layout, paused_ns),
        layout->is_deaf ? 0
                        : outcome_lost(bench, layout->burst) + outcome_lost(bench, layout->late),
        NO_ESTIMATE, NO_ESTIMATE,
        plan->recheck_ns && was_held(bench, layout->rechecked, &layout->recheck)};
    const struct flow_counts *burst = outcome_counts(bench, layout->burst);
    double error_ns =
        (double)(bench->slack_ns + outcome_time_error_ns(bench) +
                 scale_i64(layout->drain_ns, bench->probe_frames, layout->burst_frames));
    if (outcome.effect == STORM_DROPPED && paused_ns > 0)
        outcome.detect_ns = (struct estimate){(double)(layout->to_xoff_ns + paused_ns), error_ns};
    if (outcome.effect == STORM_DROPPED)
        outcome.restore_ns = restore_of(bench, plan, layout);
    if (outcome.effect == STORM_FORWARDED && burst->record_count > (size_t)bench->probe_frames)
        outcome.detect_ns = (struct estimate){
            (double)(burst->records[bench->probe_frames].arrival_ns - layout->hold.start_ns),
            error_ns};
    return outcome;
}

struct storm_outcome storm_try(struct bench *bench, struct storm_plan plan)
{
    struct storm_layout layout = lay_out(bench, &plan);
    if (!experiment_run(bench))
        return (struct storm_outcome){STORM_HELD, 0, NO_ESTIMATE, NO_ESTIMATE, false};
    struct storm_outcome outcome = read_outcome(bench, &plan, &layout);
    /* A watchdog that trips in a storm's last moment hardly shows. */
    recover(bench, &plan);
    return outcome;
}

/* A watchdog that polls may take twice as long at one time as at another. */
void storm_learn_safe_hold(struct bench *bench, uint8_t code)
{
    if (bench->knows_safe_hold || !hold_works(bench, 0, code))
        return;
    const struct policy *policy = bench->settings.policy;
    int64_t length_ns = bench->longest_hold_ns;
    bool is_stated = policy && policy->watchdog.detect_ns;
    for (int i = 0; i < MOST_SHORTENINGS; i++) {
        struct storm_outcome outcome =
            storm_try(bench, (struct storm_plan){.code = code, .length_ns = length_ns});
        if (outcome.effect == STORM_HELD)
            break;
        is_stated = true;
        length_ns = estimate_exists(outcome.detect_ns) ? (int64_t)(0.45 * outcome.detect_ns.value)
                                                       : length_ns / 4;
    }
    bench->knows_safe_hold = bench_is_sound(bench);
    if (bench->knows_safe_hold)
        bench->longest_hold_ns = is_stated ? length_ns : length_ns / 2;
}
