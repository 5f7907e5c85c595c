/* Congestion or a storm at one port leaves other ports and other classes alone. */
#include "measure/holds.h"
#include "measure/storms.h"
#include "verify/congestion.h"
#include "verify/switch_check.h"

#define LEAST_BYTES (16 * MIB)

/* A victim takes this part of its links, with no more frames than this. */
#define VICTIM_SHARE 0.4
#define MOST_VICTIM_FRAMES 4000

#define CLASS_ADVICE                                                                               \
    "the two classes share a queue, a priority or a buffer pool, or a pause stops the whole port"
#define PORT_ADVICE                                                                                \
    "the ports share a buffer pool that one of them can exhaust, or pause frames go to ports "     \
    "that do not cause the congestion"
#define BLOCKING_ADVICE                                                                            \
    "the switch queues at its inputs, or one congested queue can take a whole shared pool: look "  \
    "at its lossy buffer limits"

struct victim {
    struct load load;
    size_t place;
    const struct traffic_class *class;
};

struct victims {
    struct victim items[DSCP_COUNT + 1];
    size_t count;
    int64_t end_ns;
};

static const char *obstacle(const struct bench *bench)
{
    if (bench_port_count(bench) > 2)
        return NULL;
    return !bench->lossless_codes ? "with no lossless class, it takes three ports"
           : bench->may_pause || bench_can_funnel(bench) ? NULL
                                                         : NO_CONGESTION;
}

static const struct traffic_class *plain_lossy_class(const struct bench *bench)
{
    const struct policy *policy = bench->settings.policy;
    const struct traffic_class *class =
        policy_classify(policy, bench->plain_code, bench->plain_code);
    return class && !class_is_paused(policy, class) ? class : NULL;
}

static bool applies(const struct bench *bench, const struct traffic_class *class)
{
    return class &&
           (class->lossless || (class == plain_lossy_class(bench) && bench_port_count(bench) > 2));
}

static void add_victim(struct inquiry *inquiry, struct victims *victims,
                       const struct traffic_class *class, size_t from, size_t to, double share)
{
    struct bench *bench = inquiry->bench;
    struct load load = {from,
                        to,
                        class_code(inquiry->policy, class),
                        LOAD_ROCE,
                        bench->largest_frame_bytes,
                        .start_ns = bench->lead_ns,
                        .is_recorded = true};
    int64_t span_ns = victims->end_ns - load.start_ns - bench->slack_ns;
    load.bps = fmin(share * fmin(bench_bps(bench, from), bench_bps(bench, to)),
                    MOST_VICTIM_FRAMES * frame_wire_bits(load.frame_bytes) / (double)span_ns *
                        (double)NS_PER_SECOND);
    load.frames = max_i64(1, frames_in_time(span_ns, load.frame_bytes, load_bps(bench, &load)));
    victims->items[victims->count++] =
        (struct victim){load, experiment_add_load(bench, load), class};
}

/*
 * The other classes go from a sender of the congestion to `to`; its own class goes the other way.
 */
static void add_victims(struct inquiry *inquiry, struct victims *victims,
                        const struct filler *filler, size_t to)
{
    const struct policy *policy = inquiry->policy;
    add_victim(inquiry, victims, inquiry->class, filler->to, filler->from, VICTIM_SHARE);
    FOR_EACH(class, policy->classes)
        if (to != filler->from && policy_codes_of(policy, class) &&
            classes_are_apart(class, inquiry->class) &&
            !has_bit(class_stopped_by(policy, class), (uint64_t)inquiry->class->priority))
            add_victim(inquiry, victims, class, filler->from, to,
                       VICTIM_SHARE / (double)policy->classes.count);
}

static bool was_held_back_by_nic(const struct bench *bench, const struct victim *victim)
{
    return outcome_counts(bench, victim->place)->met_full_queue &&
           !has_bit(outcome_paused_priorities(bench, victim->load.from),
                    (uint64_t)victim->class->priority);
}

static void judge_victims(struct inquiry *inquiry, const struct victims *victims, const char *when,
                          const char *own_class_advice)
{
    struct bench *bench = inquiry->bench;
    double least_share = 1 - fraction_of(inquiry->policy->tolerance.victim_ppb);
    FOR_EACH(victim, *victims) {
        const char *advice = victim->class == inquiry->class ? own_class_advice : CLASS_ADVICE;
        const char *from = bench_name(bench, victim->load.from),
                   *to = bench_name(bench, victim->load.to);
        double frames = (double)victim->load.frames;
        struct estimate share = {
            (double)outcome_arrivals_before(bench, victim->place, victims->end_ns) / frames,
            2 / frames};
        int64_t lost = outcome_lost(bench, victim->place);
        inquiry_count(inquiry, "victim_lost", lost, 0);
        inquiry_measure_limited(inquiry, "victim_rate_percent", estimate_scaled(share, 100),
                                100 * least_share, EXPECT_AT_LEAST);
        if (lost == 0 && share.value < least_share && was_held_back_by_nic(bench, victim))
            bench_doubt(bench,
                        "the NIC of the port %s held the class %s back %s, though the switch did "
                        "not pause it",
                        from, victim->class->name, when);
        if (lost > 0)
            inquiry_fault(inquiry, advice, "the class %s lost %s frames from %s to %s %s",
                          victim->class->name, format_count(lost).text, from, to, when);
        else if (share.value + share.error < least_share)
            inquiry_fault(inquiry, advice, "the class %s kept only %s of its rate from %s to %s %s",
                          victim->class->name, as_percent(100 * share.value).text, from, to, when);
    }
}

/* A port that is neither end of the congestion, if there is one; or else the sender. */
static size_t bystander_of(const struct bench *bench, const struct filler *filler)
{
    for (size_t port = bench_port_count(bench); port-- > 0;)
        if (port != filler->to && port != filler->from)
            return port;
    return filler->from;
}

static bool try_congestion(struct inquiry *inquiry, const struct filler *filler)
{
    struct bench *bench = inquiry->bench;
    struct victims victims = {.end_ns = bench->lead_ns +
                                        congestion_span_ns(inquiry, filler, LEAST_BYTES)};
    experiment_begin(bench);
    bench->now.allowed_late_ns = max_i64(bench->slack_ns / 2, victims.end_ns / 100);
    size_t bystander = bystander_of(bench, filler);
    /* The victims need room on the sender's link, whatever its NIC favours. */
    struct filler yielding = *filler;
    if (bystander != filler->from)
        yielding.senders[0].bps -=
            VICTIM_SHARE * fmin(filler->senders[0].bps, bench_bps(bench, bystander));
    congestion_add(bench, &yielding, 0, victims.end_ns);
    add_victims(inquiry, &victims, filler, bystander);
    experiment_run(bench);
    char when[NAME_BYTES + 32] = "";
    text_append(when, sizeof(when), "during an incast towards %s", bench_name(bench, filler->to));
    judge_victims(inquiry, &victims, when, PORT_ADVICE);
    struct congestion congestion = congestion_read(bench, filler, 0);
    return congestion.paused || congestion.lost;
}

static void try_storm(struct inquiry *inquiry, const struct filler *filler)
{
    struct bench *bench = inquiry->bench;
    struct hold hold;
    experiment_begin(bench);
    congestion_add_storm(bench, filler, &hold);
    struct victims victims = {.end_ns = hold.release_ns};
    add_victims(inquiry, &victims, filler, filler->to);
    experiment_run(bench);
    char when[NAME_BYTES + 64] = "";
    text_append(when, sizeof(when), "during a storm of %s from %s",
                format_time(hold.release_ns).text, bench_name(bench, filler->to));
    judge_victims(inquiry, &victims, when, PORT_ADVICE);
    struct congestion congestion = congestion_read(bench, filler, 0);
    inquiry_count(inquiry, "lost", congestion.lost, 0);
    if (inquiry_goes_on(inquiry))
        congestion_judge_loss(inquiry, filler, &congestion, when, AGEING_ADVICE);
}

static void run_lossless(struct inquiry *inquiry)
{
    struct bench *bench = inquiry->bench;
    bool was_congested = false, was_stormed = false;
    storm_learn_safe_hold(bench, inquiry->code);
    for (size_t to = 0; to < bench_port_count(bench) && inquiry_goes_on(inquiry); to++) {
        struct filler funnel, held;
        bool has_funnel = filler_by_funnel_to(bench, to, inquiry->code, 2, &funnel);
        was_congested |= has_funnel && try_congestion(inquiry, &funnel);
        if (!inquiry_goes_on(inquiry) ||
            !filler_by_hold(bench, bench_previous(bench, to), inquiry->code, &held))
            continue;
        held.frame_bytes = bench->largest_frame_bytes;
        try_storm(inquiry, has_funnel ? &funnel : &held);
        was_stormed = true;
    }
    inquiry_claim(inquiry, inquiry->class, "lossless", was_stormed);
    if (!inquiry_goes_on(inquiry))
        return;
    if (!was_congested && !was_stormed) {
        inquiry_cannot_fill(inquiry, 0);
        return;
    }
    if (!was_congested)
        inquiry_unseen(inquiry, "victims of an incast, which these ports cannot make");
    if (!was_stormed)
        inquiry_unseen(inquiry, "victims of a storm: %s", hold_obstacle(bench, 0));
    inquiry_pass(inquiry, "other ports and classes keep their rate and lose nothing during %s",
                 was_congested && was_stormed ? "an incast or a storm"
                 : was_stormed                ? "a storm"
                                              : "an incast");
}

/* RFC 8239, section 5: a sender splits its rate between a congested port and a free one. */
static bool try_blocking(struct inquiry *inquiry, struct filler filler, int64_t bytes)
{
    struct bench *bench = inquiry->bench;
    struct victims victims = {.end_ns =
                                  bench->lead_ns + congestion_span_ns(inquiry, &filler, bytes)};
    filler.senders[0].bps /= 2;
    experiment_begin(bench);
    bench->now.allowed_late_ns = max_i64(bench->slack_ns / 2, victims.end_ns / 100);
    congestion_add(bench, &filler, 0, victims.end_ns);
    add_victim(inquiry, &victims, inquiry->class, filler.from, bystander_of(bench, &filler),
               VICTIM_SHARE);
    experiment_run(bench);
    char when[2 * NAME_BYTES + 64] = "";
    text_append(when, sizeof(when), "while it also sent to the congested port %s",
                bench_name(bench, filler.to));
    struct congestion congestion = congestion_read(bench, &filler, 0);
    if (congestion.paused)
        bench_doubt(bench, "this lossy class drew pauses, which spread by design");
    judge_victims(inquiry, &victims, when, BLOCKING_ADVICE);
    return congestion.lost > 0;
}

static void run_lossy(struct inquiry *inquiry)
{
    struct bench *bench = inquiry->bench;
    bool has_overflowed = false, has_tried = false;
    for (size_t to = 0; to < bench_port_count(bench) && inquiry_goes_on(inquiry); to++) {
        struct filler filler;
        if (!filler_by_funnel_to(bench, to, inquiry->code, 2, &filler) ||
            1 / (1 - filler.kept) - filler.senders[0].bps / bench_bps(bench, to) / 2 < 1.2)
            continue;
        int64_t bytes = LEAST_BYTES;
        while (!try_blocking(inquiry, filler, bytes) && bytes < MOST_LOSSY_BYTES &&
               inquiry_goes_on(inquiry) &&
               outcome_counts(bench, 0)->latency->max > bench->now.trial.duration_ns / 32)
            bytes *= 4;
        has_overflowed |= congestion_read(bench, &filler, 0).lost > 0;
        has_tried = true;
    }
    if (has_overflowed)
        inquiry_pass(
            inquiry,
            "a sender's frames to a free port are not blocked by those to one that overflows");
    else if (has_tried || !bench->settings.is_virtual)
        bench_doubt(bench, "the tester could not make a lossy queue overflow");
    else
        inquiry_skip(inquiry,
                     "ports of these speeds cannot make a lossy queue overflow with rate to spare");
}

static void run(struct inquiry *inquiry)
{
    (inquiry->class->lossless ? run_lossless : run_lossy)(inquiry);
}

const struct switch_check ISOLATION = {"isolation", obstacle, applies, run,
                                       .class_effort = {.trials_per_port = 2,
                                                        .lossy_trials_per_port = 1,
                                                        .frames_per_port = 15000,
                                                        .holds_per_port = 1}};
