/* With every port sending to the next at full rate, nothing is lost, paused or marked. */
#include "verify/switch_check.h"

#include <string.h>

/* Two clocks may differ by 200 parts in a million, so RFC 8239 offers this much. */
#define OFFERED_SHARE 0.9998

/* A faster port sends in bursts, which queue for a slower one. */
#define STEP_DOWN_SHARE 0.9

/* A switch that loses one frame in a million gets through this many once in a thousand times. */
#define SOAK_FRAMES 7000000
#define STEP_FRAMES 100000
#define LEAST_FRAMES_PER_HOP 200
#define MOST_JITTER_SHARE 0.01

#define LOSS_ADVICE                                                                                \
    "a bad cable or optic on the way to the switch, a policer or storm control, or a switch that " \
    "is not line-rate at this frame size"
#define PAUSE_ADVICE "a shaper on the queue or the port, or an XOFF threshold of only a few frames"
#define MARK_ADVICE "a Kmin of next to nothing, or a policy that sets CE"

struct step {
    int64_t frame_bytes, sent, lost, marked, p50_ns, p99_ns;
    int64_t lost_in_rush;               /* at a first try, in which the tester was late */
    double offered_share, goodput_gbps; /* of the worst hop */
};

static bool applies(const struct bench *bench, const struct traffic_class *class)
{
    (void)bench;
    return class != NULL;
}

static bool steps_down(const struct bench *bench, size_t from)
{
    return bench_bps(bench, from) > bench_hop_bps(bench, from);
}

static struct load load_of_hop(const struct inquiry *inquiry, size_t from, int64_t frame_bytes)
{
    const struct bench *bench = inquiry->bench;

    return (struct load){from,
                         bench_next(bench, from),
                         inquiry->code,
                         frame_bytes < SMALL_FRAME_BYTES ? LOAD_UDP : LOAD_ROCE,
                         frame_bytes,
                         .bps = (steps_down(bench, from) ? STEP_DOWN_SHARE : OFFERED_SHARE) *
                                bench_hop_bps(bench, from),
                         .is_spread = true,
                         .tries_any_rate = true};
}

static int64_t duration_ns_of(const struct inquiry *inquiry, int64_t frame_bytes, int64_t frames)
{
    const struct bench *bench = inquiry->bench;
    double frames_per_ns = 0;
    for (size_t from = 0; from < bench_port_count(bench); from++)
        frames_per_ns +=
            1 / frame_time_ns(frame_bytes, load_of_hop(inquiry, from, frame_bytes).bps);
    return inquiry->load_ns             ? inquiry->load_ns
           : bench->settings.is_virtual ? (int64_t)((double)frames / frames_per_ns)
                                        : USUAL_LOAD_NS;
}

/* A Kmin below two frames is reached without any congestion. */
static bool may_mark(const struct inquiry *inquiry, int64_t frame_bytes)
{
    FOR_EACH(class, inquiry->policy->classes)
        if (class->queue == inquiry->class->queue && origin_has(&class->ecn.origin, "kmin") &&
            class->ecn.kmin_bytes < 2 * (frame_bytes + KIB))
            return true;
    return false;
}

static void judge_hop(struct inquiry *inquiry, const struct load *load, struct step *step)
{
    struct bench *bench = inquiry->bench;
    size_t hop = load->from;
    const struct flow_counts *counts = outcome_counts(bench, hop);
    const char *from = bench_name(bench, hop), *to = bench_name(bench, load->to);
    int64_t sent = outcome_total(bench, hop, FLOW_SENT), lost = outcome_lost(bench, hop),
            marked = steps_down(bench, hop) ? 0 : outcome_total(bench, hop, FLOW_CE);
    inquiry_sees_pauses(inquiry, hop);
    step->frame_bytes = counts->sent_wire_bytes / max_i64(1, sent) - ETHERNET_GAP_BYTES;
    step->sent += sent;
    step->lost += lost;
    step->marked += marked;
    struct formatted size = as_bytes((double)step->frame_bytes);
    if (outcome_paused_priorities(bench, hop))
        inquiry_fault(inquiry, PAUSE_ADVICE,
                      "%s was paused on %s with no congestion, at frames of %s", from,
                      list_priorities(outcome_paused_priorities(bench, hop)).text, size.text);
    else if (lost > 0)
        inquiry_fault(inquiry, LOSS_ADVICE,
                      "%s of %s frames of %s were lost from %s to %s with no congestion",
                      format_count(lost).text, format_count(sent).text, size.text, from, to);
    else if (marked > 0 && !may_mark(inquiry, load->frame_bytes))
        inquiry_fault(inquiry, MARK_ADVICE,
                      "%s frames of %s from %s to %s were marked CE with no congestion",
                      format_count(marked).text, size.text, from, to);

    /* The NIC's jitter stretches a short load. On a real clock, it may be a stalled lcore's. */
    double span_ns = (double)(counts->last_arrival_ns - counts->first_arrival_ns);
    double jitter_ns = fmin((double)(2 * bench->spread_ns),
                            bench->settings.is_virtual ? span_ns : MOST_JITTER_SHARE * span_ns);
    double wire_bps =
        fmin(load_bps(bench, load), 8 * (double)counts->sent_wire_bytes /
                                        fmax(1, span_ns - jitter_ns) * (double)NS_PER_SECOND);
    step->offered_share = fmin(step->offered_share, wire_bps / load->bps);
    step->goodput_gbps = fmin(step->goodput_gbps,
                              8 * (double)outcome_total(bench, hop, FLOW_PAYLOAD_BYTES) / span_ns);
    step->p50_ns = max_i64(step->p50_ns, histogram_percentile(counts->latency, 500));
    step->p99_ns = max_i64(step->p99_ns, histogram_percentile(counts->latency, 990));
}

static bool offer(struct inquiry *inquiry, int64_t frame_bytes, int64_t frames, bool never_rushes)
{
    struct bench *bench = inquiry->bench;
    int64_t duration_ns = duration_ns_of(inquiry, frame_bytes, frames);
    experiment_begin(bench);
    bench->now.allowed_late_ns = TIME_NEVER;
    for (size_t from = 0; from < bench_port_count(bench); from++) {
        struct load load = load_of_hop(inquiry, from, frame_bytes);
        load.frames = max_i64(LEAST_FRAMES_PER_HOP,
                              frames_in_time(duration_ns, frame_bytes, load_bps(bench, &load)));
        load.never_rushes = never_rushes;
        experiment_add_load(bench, load);
    }
    return experiment_run(bench);
}

/* A late lcore makes up for it in a rush, which queues for a slower port or a slower clock. */
static bool may_have_rushed(const struct bench *bench, int64_t *lost)
{
    bool has_trouble = false;
    for (size_t hop = 0; hop < bench_port_count(bench); hop++) {
        if (outcome_port(bench, hop)->worst_late_ns == 0)
            continue;
        *lost += steps_down(bench, hop) ? 0 : outcome_lost(bench, hop);
        has_trouble |= outcome_lost(bench, hop) > 0 || outcome_paused_priorities(bench, hop) ||
                       outcome_total(bench, hop, FLOW_CE) > 0;
    }
    return has_trouble;
}

static struct step run_step(struct inquiry *inquiry, int64_t frame_bytes, int64_t frames)
{
    struct bench *bench = inquiry->bench;
    struct step step = {.offered_share = 1, .goodput_gbps = NAN};
    int64_t lost_in_rush = 0;
    if (offer(inquiry, frame_bytes, frames, false) && may_have_rushed(bench, &lost_in_rush))
        offer(inquiry, frame_bytes, frames, true);
    for (size_t from = 0; from < bench_port_count(bench) && bench_is_sound(bench); from++) {
        struct load load = load_of_hop(inquiry, from, frame_bytes);
        judge_hop(inquiry, &load, &step);
    }
    step.lost_in_rush = lost_in_rush;
    return step;
}

static void add_to_table(struct check_table *table, const struct step *step)
{
    static const struct check_table empty = {
        "by_frame_size", .columns = {"frame_bytes", "load_percent", "goodput_gbps",
                                     "latency_p50_ns", "latency_p99_ns", "lost"}};
    if (table->row_count == 0)
        *table = empty;
    /* The steps come from the largest down, and the table starts with the smallest. */
    memmove(table->cells + 1, table->cells, table->row_count++ * sizeof(*table->cells));
    double *cells = table->cells[0];
    cells[0] = (double)step->frame_bytes;
    cells[1] = 100 * OFFERED_SHARE * step->offered_share;
    cells[2] = step->goodput_gbps;
    cells[3] = (double)step->p50_ns;
    cells[4] = (double)step->p99_ns;
    cells[5] = (double)step->lost;
}

/* One class goes through all sizes, and the longest load. */
static bool is_main_class(const struct inquiry *inquiry)
{
    const struct traffic_class *lossless = first_lossless_class(inquiry->policy);
    return lossless ? inquiry->class == lossless
                    : has_bit(inquiry->codes, inquiry->bench->plain_code);
}

static bool runs_at_policy_speed(const struct inquiry *inquiry)
{
    for (size_t from = 0; from < bench_port_count(inquiry->bench); from++)
        if (bench_hop_bps(inquiry->bench, from) == (double)inquiry->policy->speed_bps)
            return true;
    return false;
}

struct sweep {
    struct step total, largest;
    int64_t least_full_bytes; /* from this size up, the tester reached line rate */
    bool is_short;            /* of it, or of a smaller size altogether */
};

static void add_step(struct inquiry *inquiry, struct sweep *sweep, const struct step *step)
{
    add_to_table(&inquiry->row.table, step);
    if (!sweep->largest.frame_bytes)
        sweep->largest = *step;
    sweep->is_short |=
        step->offered_share < 1 - fraction_of(inquiry->policy->tolerance.line_rate_ppb);
    sweep->least_full_bytes = sweep->is_short ? sweep->least_full_bytes : step->frame_bytes;
    sweep->total.sent += step->sent;
    sweep->total.lost += step->lost;
    sweep->total.marked += step->marked;
    sweep->total.lost_in_rush += step->lost_in_rush;
}

/* Small frames are the hardest on the tester too, so their trouble does not spoil the others. */
static struct sweep sweep_sizes(struct inquiry *inquiry)
{
    static const int64_t sizes[] = {LARGE_FRAME_BYTES, 2110, MIDDLING_FRAME_BYTES, 574, 254,
                                    SMALL_FRAME_BYTES, 64};
    struct bench *bench = inquiry->bench;
    struct sweep sweep = {.largest.goodput_gbps = NAN};
    for (size_t i = 0; i < COUNT_OF(sizes) && inquiry_goes_on(inquiry); i++) {
        if (is_main_class(inquiry) ? sizes[i] > bench->largest_frame_bytes
                                   : sizes[i] != bench->largest_frame_bytes)
            continue;
        struct step step =
            run_step(inquiry, sizes[i], sizes[i] == SMALL_FRAME_BYTES ? SOAK_FRAMES : STEP_FRAMES);
        if (bench_is_sound(bench)) {
            add_step(inquiry, &sweep, &step);
        } else if (sweep.largest.frame_bytes && sizes[i] < MIDDLING_FRAME_BYTES) {
            bench_clear_doubt(bench);
            sweep.is_short = true;
            break;
        }
    }
    return sweep;
}

static void run(struct inquiry *inquiry)
{
    struct bench *bench = inquiry->bench;
    struct sweep sweep = sweep_sizes(inquiry);
    const struct step *total = &sweep.total, *largest = &sweep.largest;
    inquiry_count(inquiry, "sent", total->sent, NAN);
    inquiry_count(inquiry, "lost", total->lost, 0);
    inquiry_count(inquiry, "marked", total->marked, 0);
    inquiry_measure(inquiry, "goodput_gbps", (struct estimate){largest->goodput_gbps, NAN}, NAN);
    inquiry_claim(inquiry, NULL, "speed", runs_at_policy_speed(inquiry));

    if (inquiry_goes_on(inquiry) && total->lost_in_rush > 0)
        bench_doubt(
            bench,
            "%s frames were lost while the tester made up for being late, and none when it did not",
            format_count(total->lost_in_rush).text);
    if (inquiry_goes_on(inquiry) && !sweep.least_full_bytes)
        bench_doubt(bench, "nothing was lost, but the tester reached only %s of line rate",
                    as_percent(100 * largest->offered_share).text);
    if (inquiry_goes_on(inquiry) && sweep.is_short)
        inquiry_unseen(inquiry, "line rate below %s, which the tester did not reach",
                       as_bytes((double)sweep.least_full_bytes).text);
    inquiry_pass(inquiry,
                 "none of %s frames was lost, paused or marked; frames of %s gave %.2f Gb/s and %s",
                 format_count(total->sent).text, as_bytes((double)largest->frame_bytes).text,
                 largest->goodput_gbps, format_time(largest->p50_ns).text);
}

const struct switch_check LINE_RATE = {
    "line-rate", NULL, applies, run, .class_effort = {.trials = 3, .frames = 2600000, .loads = 3}};
