/*
 * Under incast a lossless class pauses and loses nothing, and a lossy one drops and never pauses.
 */
#include "base/random.h"
#include "measure/holds.h"
#include "measure/storms.h"
#include "verify/congestion.h"
#include "verify/switch_check.h"

#define LEAST_BYTES (32 * MIB)
#define FAIRNESS_RETRIES 6

#define HEADROOM_ADVICE                                                                            \
    "too little headroom for the cable, speed and MTU, or a headroom pool that all ports "         \
    "together exhaust"
#define STRAY_ADVICE                                                                               \
    "the class's priority group holds other priorities too, or the class is in another one"
#define FAIR_ADVICE                                                                                \
    "the senders' ports have different pause thresholds or buffer profiles, or one has PFC off"

struct tally_of_incasts {
    int64_t sent, lost, pause_frames;
    size_t most_senders;
    double unfairness;
    bool is_blind; /* to pauses on a lossy class's priority */
};

static const char *obstacle(const struct bench *bench)
{
    return bench_can_funnel(bench) ? NULL
                                   : "an incast takes three ports, or two of different speeds";
}

static bool applies(const struct bench *bench, const struct traffic_class *class)
{
    const struct policy *policy = bench->settings.policy;
    return class ? class->lossless || !class_is_paused(policy, class)
                 : __builtin_popcount(policy->lossless_priorities) > 1;
}

static int64_t span_ns_of(const struct inquiry *inquiry, const struct filler *filler,
                          int64_t least_bytes)
{
    int64_t chosen_ns = inquiry->load_ns                      ? inquiry->load_ns
                        : inquiry->bench->settings.is_virtual ? 0
                                                              : USUAL_LOAD_NS / 4;
    return max_i64(chosen_ns, congestion_span_ns(inquiry, filler, least_bytes));
}

static void add_up(struct tally_of_incasts *tally, const struct filler *filler,
                   const struct congestion *congestion)
{
    tally->sent += congestion->sent;
    tally->lost += congestion->lost;
    tally->pause_frames += congestion->pause_frames;
    tally->most_senders =
        filler->sender_count > tally->most_senders ? filler->sender_count : tally->most_senders;
}

/* Only senders of one speed and cable, that the tester kept equally busy, are due equal shares. */
static bool are_equals(const struct bench *bench, const struct filler *filler)
{
    const struct trial_port *first = bench_port(bench, filler->from);
    for (size_t i = 0; i < filler->sender_count; i++) {
        const struct trial_port *port = bench_port(bench, filler->senders[i].port);
        if (port->speed_bps != first->speed_bps || port->cable_mm != first->cable_mm)
            return false;
    }
    return outcome_time_error_ns(bench) <= bench->now.trial.duration_ns / 100;
}

/* Keeps of each sender's excess over a fair share what all tries so far agree on. */
static size_t note_shares(const struct bench *bench, const struct filler *filler, bool is_first,
                          double *excess)
{
    double mean = 0;
    size_t worst = 0;
    for (size_t i = 0; i < filler->sender_count; i++)
        mean += (double)outcome_total(bench, i, FLOW_RECEIVED) / (double)filler->sender_count;
    for (size_t i = 0; i < filler->sender_count; i++) {
        double now = (double)outcome_total(bench, i, FLOW_RECEIVED) / mean - 1;
        excess[i] = is_first                      ? now
                    : now * excess[i] <= 0        ? 0
                    : fabs(now) < fabs(excess[i]) ? now
                                                  : excess[i];
        worst = fabs(excess[i]) > fabs(excess[worst]) ? i : worst;
    }
    return worst;
}

/* Senders can fall into step in a way that favours some by chance, so their starts are varied. */
static void judge_fairness(struct inquiry *inquiry, const struct filler *filler, int64_t span_ns,
                           struct tally_of_incasts *tally)
{
    struct bench *bench = inquiry->bench;
    double excess[MOST_PORTS] = {0}, allowed = fraction_of(inquiry->policy->tolerance.fairness_ppb);
    struct random random = random_seeded((uint64_t)bench->settings.seed, filler->to);
    size_t worst = note_shares(bench, filler, true, excess);
    for (int i = 0; i < FAIRNESS_RETRIES && fabs(excess[worst]) > allowed; i++) {
        experiment_begin(bench);
        bench->now.allowed_late_ns = span_ns / 100;
        congestion_add(bench, filler, 0, span_ns);
        FOR_EACH(stream, bench->now.trial.streams)
            stream->timing.start_ns = (int64_t)random_below(&random, (uint64_t)span_ns / 32);
        if (!experiment_run(bench))
            return;
        worst = note_shares(bench, filler, false, excess);
    }
    tally->unfairness = fmax(tally->unfairness, fabs(excess[worst]));
    if (fabs(excess[worst]) > allowed)
        inquiry_fault(inquiry, FAIR_ADVICE,
                      "in a %zu:1 incast %s gets %s of a fair share, whichever sender starts first",
                      filler->sender_count, bench_name(bench, filler->senders[worst].port),
                      as_percent(100 + 100 * excess[worst]).text);
}

static void judge_lossless(struct inquiry *inquiry, const struct filler *filler, size_t first_load,
                           uint8_t allowed_priorities, struct tally_of_incasts *tally)
{
    struct bench *bench = inquiry->bench;
    struct congestion congestion = congestion_read(bench, filler, first_load);
    char when[64] = "";
    text_append(when, sizeof(when), "in a %zu:1 incast of %s", filler->sender_count,
                list_codes(bench, bit_of(filler->code)).text);
    add_up(tally, filler, &congestion);
    congestion_judge_loss(inquiry, filler, &congestion, when, HEADROOM_ADVICE);
    if (inquiry_goes_on(inquiry) && congestion.paused & ~allowed_priorities)
        inquiry_fault(inquiry, STRAY_ADVICE, "%s the senders were paused on %s", when,
                      list_priorities(congestion.paused).text);
    if (inquiry_goes_on(inquiry) && congestion.pause_frames == 0)
        bench_doubt(
            bench,
            "nothing was lost %s, but no pause was seen, so the switch may not have been congested",
            when);
}

static void try_lossless(struct inquiry *inquiry, const struct filler *filler,
                         struct tally_of_incasts *tally)
{
    struct bench *bench = inquiry->bench;
    experiment_begin(bench);
    bench->now.allowed_late_ns = TIME_NEVER;
    int64_t span_ns = span_ns_of(inquiry, filler, LEAST_BYTES);
    congestion_add(bench, filler, 0, span_ns);
    if (!experiment_run(bench))
        return;
    judge_lossless(inquiry, filler, 0, (uint8_t)(1 << inquiry->class->priority), tally);
    if (inquiry_goes_on(inquiry) && are_equals(bench, filler))
        judge_fairness(inquiry, filler, span_ns, tally);
}

static void try_lossy(struct inquiry *inquiry, const struct filler *filler,
                      struct tally_of_incasts *tally)
{
    struct bench *bench = inquiry->bench;
    struct congestion congestion = {0};
    for (int64_t bytes = LEAST_BYTES / 4; bytes <= MOST_LOSSY_BYTES && !congestion.lost &&
                                          !congestion.paused && bench_is_sound(bench);
         bytes *= 4) {
        experiment_begin(bench);
        bench->now.allowed_late_ns = TIME_NEVER;
        congestion_add(bench, filler, 0, congestion_span_ns(inquiry, filler, bytes));
        experiment_run(bench);
        congestion = congestion_read(bench, filler, 0);
        tally->is_blind |= !inquiry_sees_pauses(inquiry, filler->from);
        add_up(tally, filler, &congestion);
        if (!congestion.lost && !congestion.paused &&
            outcome_counts(bench, 0)->latency->max < bench->now.trial.duration_ns / 16)
            break;
    }
    if (congestion.paused)
        inquiry_fault(inquiry, NOT_LOSSY_ADVICE,
                      "in a %zu:1 incast towards %s, this lossy class drew pauses on %s",
                      filler->sender_count, bench_name(bench, filler->to),
                      list_priorities(congestion.paused).text);
    else if (!congestion.lost)
        bench_doubt(bench,
                    "a %zu:1 incast drew neither pauses nor loss, so the switch may not have been "
                    "congested",
                    filler->sender_count);
}

static void try_long_storm(struct inquiry *inquiry, const struct filler *filler,
                           struct tally_of_incasts *tally)
{
    struct bench *bench = inquiry->bench;
    if (!hold_works(bench, bench_previous(bench, filler->to), filler->code)) {
        inquiry_unseen(inquiry, "incast during a storm: %s",
                       hold_obstacle(bench, bench_previous(bench, filler->to)));
        return;
    }
    storm_learn_safe_hold(bench, filler->code);
    struct hold hold;
    experiment_begin(bench);
    size_t first_load = congestion_add_storm(bench, filler, &hold);
    experiment_run(bench);
    struct congestion congestion = congestion_read(bench, filler, first_load);
    char when[64] = "";
    text_append(when, sizeof(when), "in an incast during a storm of %s",
                format_time(hold.release_ns).text);
    add_up(tally, filler, &congestion);
    congestion_judge_loss(inquiry, filler, &congestion, when, AGEING_ADVICE);
}

static void try_all_lossless(struct inquiry *inquiry, struct filler filler,
                             struct tally_of_incasts *tally)
{
    struct bench *bench = inquiry->bench;
    const struct policy *policy = inquiry->policy;
    uint8_t codes[PRIORITY_COUNT], priorities = 0;
    size_t count = 0;
    int64_t span_ns = 0;
    FOR_EACH(class, policy->classes) {
        if (!class->lossless || !policy_codes_of(policy, class) ||
            has_bit(priorities, (uint64_t) class->priority))
            continue;
        priorities |= (uint8_t)(1 << class->priority);
        filler.code = codes[count++] = class_code(policy, class);
        span_ns += span_ns_of(inquiry, &filler, LEAST_BYTES);
    }
    experiment_begin(bench);
    bench->now.allowed_late_ns = TIME_NEVER;
    for (size_t i = 0; i < count; i++) {
        filler.code = codes[i];
        congestion_add(bench, &filler, 0, span_ns);
    }
    experiment_run(bench);
    /* A strict class may have the link to itself, and so draw no pause from few senders. */
    for (size_t i = 0; i < count && inquiry_goes_on(inquiry); i++) {
        filler.code = codes[i];
        struct congestion congestion = congestion_read(bench, &filler, i * filler.sender_count);
        add_up(tally, &filler, &congestion);
        congestion_judge_loss(inquiry, &filler, &congestion,
                              "in an incast of all lossless classes at once", HEADROOM_ADVICE);
    }
    if (inquiry_goes_on(inquiry) && tally->pause_frames == 0)
        bench_doubt(
            bench,
            "nothing was lost, but no pause was seen, so the switch may not have been congested");
}

static void conclude(struct inquiry *inquiry, const struct tally_of_incasts *tally)
{
    const struct traffic_class *class = inquiry->class;
    bool is_lossy = class && !class->lossless;
    inquiry_count(inquiry, "senders", (int64_t)tally->most_senders, NAN);
    inquiry_count(inquiry, "sent", tally->sent, NAN);
    inquiry_count(inquiry, "lost", tally->lost, is_lossy ? NAN : 0);
    inquiry_count(inquiry, "pause_frames", tally->is_blind ? UNMEASURED : tally->pause_frames,
                  is_lossy ? 0 : NAN);
    if (class && class->lossless)
        inquiry_measure_limited(
            inquiry, "unfairness_percent", (struct estimate){100 * tally->unfairness, NAN},
            100 * fraction_of(inquiry->policy->tolerance.fairness_ppb), EXPECT_AT_MOST);
    if (class && class->lossless && isnan(tally->unfairness) && tally->most_senders > 1 &&
        inquiry_goes_on(inquiry))
        inquiry_unseen(inquiry, "fair shares, which take punctual senders of one speed and cable");
    if (class)
        inquiry_claim(inquiry, class, is_lossy ? "lossy" : "lossless", !tally->is_blind);
    if (tally->most_senders == 0)
        bench_doubt(inquiry->bench, "the tester is too slow to oversubscribe a port");
    else if (is_lossy)
        inquiry_pass(inquiry, "at %zu:1 it drops%s", tally->most_senders,
                     tally->is_blind ? "" : ", and draws no pause");
    else
        inquiry_pass(inquiry, "%snone of %s frames was lost at up to %zu:1, with %s pause frames",
                     class ? "" : "with all lossless classes at once, ",
                     format_count(tally->sent).text, tally->most_senders,
                     format_count(tally->pause_frames).text);
}

/* Each port is the receiver in turn, with one sender more each time. The last two have them all. */
static void run(struct inquiry *inquiry)
{
    struct bench *bench = inquiry->bench;
    const struct traffic_class *class = inquiry->class;
    size_t count = bench_port_count(bench);
    struct tally_of_incasts tally = {.unfairness = NAN};
    struct filler filler, smallest = {0};
    for (size_t to = 0, tried = 0; to < count && inquiry_goes_on(inquiry); to++) {
        bool is_growing = class && class->lossless;
        if ((!is_growing && tried == 2) ||
            !filler_by_funnel_to(bench, to, inquiry->code, is_growing ? to + 2 : count, &filler))
            continue;
        smallest = tried++ ? smallest : filler;
        if (!class)
            try_all_lossless(inquiry, filler, &tally);
        else
            (class->lossless ? try_lossless : try_lossy)(inquiry, &filler, &tally);
    }
    if (class && class->lossless && smallest.sender_count && inquiry_goes_on(inquiry))
        try_long_storm(inquiry, &smallest, &tally);
    conclude(inquiry, &tally);
}

const struct switch_check INCAST = {
    "incast",
    obstacle,
    applies,
    run,
    {.trials = 5, .lossy_trials = 2, .frames_per_port = 8000, .loads = 1},
    {.trials = 2, .frames_per_port = 10000, .loads = 1},
    false};
