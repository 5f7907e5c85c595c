/* A long storm trips the watchdog in time and to the right action, and a shorter one does not. */
#include "measure/holds.h"
#include "measure/watchdog_timing.h"
#include "verify/congestion.h"
#include "verify/switch_check.h"

/* A watchdog that polls may act a period late, and the period is often as long as the timer. */
#define LATEST_SHARE 2.5
#define MOST_TRIES 32

#define OFF_ADVICE "the PFC watchdog is off for this port or queue"
#define EARLY_ADVICE "the watchdog's detection time is shorter than the policy's"
#define LATE_ADVICE                                                                                \
    "the watchdog's detection time, or its polling interval or multiplier, is longer than the "    \
    "policy's"
#define RESTORE_ADVICE "the watchdog's restoration time, or its auto-restore multiplier, differs"
#define ACTION_ADVICE                                                                              \
    "the watchdog is set to the other action, or the switch does not carry out the one that is "   \
    "set"
#define STUCK_ADVICE                                                                               \
    "the watchdog does not release the ingress buffer, so the storm still spreads upstream; this " \
    "is a fault of the switch's software"
static const char *obstacle(const struct bench *bench)
{
    if (!bench->settings.policy->watchdog.origin.file)
        return "the policy has no `watchdog`";
    return !bench->lossless_codes ? NO_LOSSLESS_CLASS : bench->may_pause ? NULL : NOT_ISOLATED;
}

static bool applies(const struct bench *bench, const struct traffic_class *class)
{
    (void)bench;
    return class && class->lossless;
}

static const char *port_of(const struct inquiry *inquiry, size_t from)
{
    return bench_name(inquiry->bench, bench_next(inquiry->bench, from));
}

static double tolerance_of(const struct inquiry *inquiry)
{
    return fraction_of(inquiry->policy->tolerance.watchdog_ppb);
}

static void try_short_storm(struct inquiry *inquiry, size_t from, double detect_ns)
{
    int64_t length_ns = (int64_t)(0.98 * fmax(0.5, 1 - tolerance_of(inquiry)) * detect_ns);
    struct storm_outcome outcome =
        storm_try(inquiry->bench, (struct storm_plan){from, inquiry->code, .length_ns = length_ns});
    inquiry_count(inquiry, "short_storm_lost", outcome.lost, 0);
    if (outcome.effect != STORM_HELD)
        inquiry_fault(inquiry, EARLY_ADVICE, "a storm of only %s from %s trips it",
                      format_time(length_ns).text, port_of(inquiry, from));
    else if (outcome.lost > 0 && bench_obeys(inquiry->bench, from, inquiry->code))
        inquiry_fault(inquiry, AGEING_ADVICE, "a storm of only %s from %s cost %s frames",
                      format_time(length_ns).text, port_of(inquiry, from),
                      format_count(outcome.lost).text);
}

static void judge_action(struct inquiry *inquiry, size_t from, enum storm_effect effect)
{
    const struct watchdog *watchdog = &inquiry->policy->watchdog;
    bool drops = effect != STORM_FORWARDED, should_drop = watchdog->action == WATCHDOG_DROP;
    bool is_stated = origin_has(&watchdog->origin, "action");
    inquiry_count(inquiry, "drops", drops, is_stated ? (double)should_drop : NAN);
    inquiry_claim(inquiry, NULL, "watchdog.action", true);
    if (is_stated && drops != should_drop)
        inquiry_fault(inquiry, ACTION_ADVICE, "in a storm from %s it %s, and the policy says %s",
                      port_of(inquiry, from), drops ? "drops" : "forwards",
                      should_drop ? "drop" : "forward");
    if (effect == STORM_STUCK)
        inquiry_fault(inquiry, STUCK_ADVICE,
                      "in a storm from %s it drops the queue, but keeps pausing the sender %s",
                      port_of(inquiry, from), bench_name(inquiry->bench, from));
}

static void judge_timers(struct inquiry *inquiry, size_t from, const struct watchdog_timing *timing,
                         int64_t tail_ns)
{
    const struct watchdog *watchdog = &inquiry->policy->watchdog;
    double detect_ns = stated(&watchdog->origin, "detect", watchdog->detect_ns),
           restore_ns = stated(&watchdog->origin, "restore", watchdog->restore_ns);
    const char *port = port_of(inquiry, from);
    inquiry_compare(inquiry, (struct quantity){"detect_ns", "watchdog.detect", "the detection time",
                                               as_time, timing->detect_ns, detect_ns,
                                               tolerance_of(inquiry) * detect_ns, EARLY_ADVICE,
                                               LATE_ADVICE, port});
    inquiry_compare(inquiry, (struct quantity){"restore_ns", "watchdog.restore",
                                               "the restoration time", as_time, timing->restore_ns,
                                               restore_ns, tolerance_of(inquiry) * restore_ns,
                                               RESTORE_ADVICE, RESTORE_ADVICE, port});
    inquiry_measure(inquiry, "slowest_detect_ns",
                    (struct estimate){timing->slowest_detect_ns, timing->detect_ns.error},
                    detect_ns);
    if (timing->effect == STORM_HELD || timing->effect == STORM_STUCK)
        return;
    if (!estimate_exists(timing->detect_ns))
        inquiry_unseen(inquiry, "the detection time, since the sender cannot time its pause");
    if (!estimate_exists(timing->restore_ns) && !isnan(restore_ns)) {
        inquiry_claim(inquiry, NULL, "watchdog.restore", true);
        inquiry_fault(
            inquiry, RESTORE_ADVICE,
            "the queue towards %s is not restored %s after a storm, and the policy says %s", port,
            format_time(tail_ns).text, as_time(restore_ns).text);
    }
}

static struct watchdog_timing time_port(struct inquiry *inquiry, size_t from, double detect_ns)
{
    struct bench *bench = inquiry->bench;
    const struct watchdog *watchdog = &inquiry->policy->watchdog;
    double latest_share = fmax(LATEST_SHARE, 1.25 + tolerance_of(inquiry));
    double restore_ns = watchdog->restore_ns ? (double)watchdog->restore_ns : detect_ns;
    struct watchdog_trial trial = {
        {from, inquiry->code, .length_ns = (int64_t)(latest_share * detect_ns),
         .tail_ns = (int64_t)(latest_share * restore_ns)},
        MOST_TRIES,
        watchdog->detect_ns ? (1 + 0.9 * tolerance_of(inquiry)) * detect_ns : INFINITY,
        watchdog->restore_ns ? (1 + 0.9 * tolerance_of(inquiry)) * restore_ns : INFINITY,
        .seeks_earliest = from == 0,
    };
    struct watchdog_timing timing = watchdog_time(bench, &trial);
    if (timing.effect == STORM_HELD)
        timing = watchdog_explore(
            bench, from, inquiry->code,
            min_i64(4 * trial.storm.length_ns, max_i64(LONGEST_STORM_NS, trial.storm.length_ns)));
    if (timing.effect == STORM_HELD) {
        inquiry_claim(inquiry, NULL, "watchdog.detect", true);
        inquiry_fault(inquiry, OFF_ADVICE, "a storm of %s from %s does not trip it",
                      format_time(max_i64(LONGEST_STORM_NS, trial.storm.length_ns)).text,
                      port_of(inquiry, from));
    } else {
        judge_action(inquiry, from, timing.effect);
    }
    judge_timers(inquiry, from, &timing, trial.storm.tail_ns);
    return timing;
}

/* The policy's, or else the switch's own. */
static double detect_ns_of(struct inquiry *inquiry, size_t from)
{
    if (inquiry->policy->watchdog.detect_ns)
        return (double)inquiry->policy->watchdog.detect_ns;
    struct watchdog_timing timing =
        watchdog_explore(inquiry->bench, from, inquiry->code, FIRST_STORM_NS);
    return estimate_exists(timing.detect_ns) ? timing.detect_ns.value : (double)FIRST_STORM_NS;
}

static void run(struct inquiry *inquiry)
{
    struct bench *bench = inquiry->bench;
    struct watchdog_timing timing = {0};
    double detect_ns = NAN;
    for (size_t from = 0; from < bench_port_count(bench) && inquiry_goes_on(inquiry); from++) {
        if (!hold_works(bench, from, inquiry->code)) {
            bench_doubt(bench, "no storm could be made at %s: %s", port_of(inquiry, from),
                        hold_obstacle(bench, from));
            return;
        }
        if (from == 0) {
            storm_learn_safe_hold(bench, inquiry->code);
            detect_ns = detect_ns_of(inquiry, from);
        }
        timing = time_port(inquiry, from, detect_ns);
        if (inquiry_goes_on(inquiry) && inquiry->policy->watchdog.detect_ns)
            try_short_storm(inquiry, from, detect_ns);
    }
    char times[128] = "";
    if (estimate_exists(timing.detect_ns))
        text_append(times, sizeof(times), " after %s", as_time(timing.detect_ns.value).text);
    if (estimate_exists(timing.restore_ns))
        text_append(times, sizeof(times), ", and restores the queue %s after the end",
                    as_time(timing.restore_ns.value).text);
    inquiry_pass(inquiry, "in a storm it %s%s%s",
                 timing.effect == STORM_FORWARDED ? "forwards" : "drops", times,
                 inquiry->policy->watchdog.detect_ns ? "; a shorter storm does not trip it" : "");
}

const struct switch_check WATCHDOG = {"watchdog", obstacle, applies, run,
                                      .class_effort = {.trials_per_port = 5,
                                                       .lossy_trials_per_port = 1,
                                                       .frames_per_port = 2000,
                                                       .holds_per_port = 11}};
