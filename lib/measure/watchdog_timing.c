#include "measure/watchdog_timing.h"

#include "measure/search.h"

/* Steps of the golden ratio spread evenly over any period. */
#define PHASE_STEP 0.381966
#define RESTORE_PRECISION 50

/* This many times that agree within this part show that a watchdog does not poll slowly. */
#define STEADY_TRIES 3
#define STEADY_SHARE 0.03

#define GROWTH 4
#define AMPLE 2.5
#define EXPLORING_TRIES 12
#define POLLED_TRIES 32
#define LATE_SHARE_OF_PERIOD 0.12

struct recheck_search {
    struct bench *bench;
    struct storm_plan plan;
};

static bool holds_again_after(void *context, int64_t wait_us)
{
    struct recheck_search *search = context;
    search->plan.recheck_ns = wait_us * NS_PER_US;
    return storm_try(search->bench, search->plan).holds_again || !bench_is_sound(search->bench);
}

/* A watchdog that forwards shows its restoration only by obeying again, so each try is a storm. */
static struct estimate restore_by_rechecks(struct bench *bench, struct storm_plan plan,
                                           double most_ns)
{
    struct recheck_search search = {bench, plan};
    search.plan.tail_ns = 0;
    int64_t most_us = max_i64(1, (int64_t)most_ns / NS_PER_US);
    struct bracket wait_us = search_boundary(
        &(struct search){holds_again_after, &search, most_us, most_us, RESTORE_PRECISION});
    if (wait_us.beyond == UNMEASURED)
        return NO_ESTIMATE;
    /* The storm's last frame came a little before its end. */
    return estimate_between((double)(wait_us.below * NS_PER_US),
                            (double)(wait_us.beyond * NS_PER_US +
                                     min_i64(plan.length_ns / 100, NS_PER_MS) + bench->slack_ns));
}

static void keep_shorter(struct estimate *shortest, struct estimate another)
{
    if (estimate_exists(another) && !(shortest->value <= another.value))
        *shortest = another;
}

/* A time that cannot be seen will not be seen at the next try either. */
static bool is_good(struct estimate time_ns, double good_ns)
{
    return !(time_ns.value > good_ns);
}

bool watchdog_polls(const struct watchdog_timing *timing)
{
    return timing->slowest_detect_ns > (1 + STEADY_SHARE) * timing->detect_ns.value;
}

struct watchdog_timing watchdog_time(struct bench *bench, const struct watchdog_trial *trial)
{
    struct watchdog_timing timing = {STORM_HELD, NO_ESTIMATE, NO_ESTIMATE, NAN};
    struct storm_plan plan = trial->storm;
    for (int i = 0; i < trial->most_tries && bench_is_sound(bench); i++) {
        plan.start_ns = (int64_t)(fmod(i * PHASE_STEP, 1) * (double)plan.length_ns / 2);
        struct storm_outcome outcome = storm_try(bench, plan);
        if (i == 0)
            timing.effect = outcome.effect;
        keep_shorter(&timing.detect_ns, outcome.detect_ns);
        keep_shorter(&timing.restore_ns, outcome.restore_ns);
        timing.slowest_detect_ns = fmax(timing.slowest_detect_ns, outcome.detect_ns.value);

        bool wants_restore = i == 0 || !is_good(timing.restore_ns, trial->good_restore_ns);
        double better_ns =
            trial->good_restore_ns > 0 ? trial->good_restore_ns : 0.9 * timing.restore_ns.value;
        if (outcome.effect == STORM_FORWARDED && plan.tail_ns && wants_restore)
            keep_shorter(
                &timing.restore_ns,
                restore_by_rechecks(bench, plan, i == 0 ? (double)plan.tail_ns : better_ns));
        bool may_be_earlier =
            trial->seeks_earliest && (i + 1 < STEADY_TRIES || watchdog_polls(&timing));
        if (!may_be_earlier && is_good(timing.detect_ns, trial->good_detect_ns) &&
            is_good(timing.restore_ns, trial->good_restore_ns))
            break;
    }
    return timing;
}

static struct watchdog_timing time_once(struct bench *bench, const struct storm_plan *plan)
{
    return watchdog_time(bench, &(struct watchdog_trial){*plan, .most_tries = 1});
}

/* Even the shortest of many times is late by a part of the period. */
static struct watchdog_timing time_polled(struct bench *bench, const struct storm_plan *plan,
                                          struct watchdog_timing timing)
{
    struct watchdog_timing more =
        watchdog_time(bench, &(struct watchdog_trial){*plan, .most_tries = POLLED_TRIES});
    keep_shorter(&timing.detect_ns, more.detect_ns);
    keep_shorter(&timing.restore_ns, more.restore_ns);
    timing.slowest_detect_ns = fmax(timing.slowest_detect_ns, more.slowest_detect_ns);
    double period_ns = timing.slowest_detect_ns - timing.detect_ns.value;
    timing.detect_ns.error += LATE_SHARE_OF_PERIOD * period_ns;
    timing.restore_ns.error +=
        (timing.effect == STORM_FORWARDED ? 2 : 1) * LATE_SHARE_OF_PERIOD * period_ns;
    return timing;
}

struct watchdog_timing watchdog_explore(struct bench *bench, size_t from, uint8_t code,
                                        int64_t length_ns)
{
    struct storm_plan plan = {from, code, .length_ns = length_ns};
    struct watchdog_timing timing = time_once(bench, &plan);
    while (timing.effect == STORM_HELD && plan.length_ns < LONGEST_STORM_NS &&
           bench_is_sound(bench)) {
        plan.length_ns = min_i64(GROWTH * plan.length_ns, LONGEST_STORM_NS);
        timing = time_once(bench, &plan);
    }
    if (timing.effect == STORM_HELD || timing.effect == STORM_STUCK)
        return timing;

    if (estimate_exists(timing.detect_ns))
        plan.length_ns = (int64_t)(AMPLE * timing.detect_ns.value);
    for (plan.tail_ns = plan.length_ns; bench_is_sound(bench); plan.tail_ns *= GROWTH) {
        timing = time_once(bench, &plan);
        if (estimate_exists(timing.restore_ns) || plan.tail_ns > LONGEST_STORM_NS)
            break;
    }
    plan.tail_ns =
        estimate_exists(timing.restore_ns) ? (int64_t)(AMPLE * timing.restore_ns.value) : 0;
    timing = watchdog_time(bench, &(struct watchdog_trial){plan, .most_tries = EXPLORING_TRIES});
    return watchdog_polls(&timing) ? time_polled(bench, &plan, timing) : timing;
}
