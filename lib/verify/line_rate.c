/* With every port sending to the next at full rate, nothing is lost, paused or marked. */
#include "verify/switch_check.h"

/* Two clocks may differ by 200 parts in a million, so RFC 8239 offers this much. */
#define OFFERED_SHARE 0.9998

/* A faster port sends in bursts, which queue for a slower one. */
#define STEP_DOWN_SHARE 0.9

/* A switch that loses one frame in a million gets through this many once in a thousand times. */
#define SOAK_FRAMES 7000000
#define STEP_FRAMES 100000
#define LEAST_FRAMES_PER_HOP 200

#define LOSS_ADVICE                                                                                \
    "a bad cable or optic on the way to the switch, a policer or storm control, or a switch that " \
    "is not line-rate at this frame size"
#define PAUSE_ADVICE "a shaper on the queue or the port, or an XOFF threshold of only a few frames"
#define MARK_ADVICE "a Kmin of next to nothing, or a policy that sets CE"

struct step {
    int64_t frame_bytes, sent, lost, marked, p50_ns, p99_ns;
    double offered_share, goodput_gbps; /* of the worst hop */
};

static bool applies(const struct bench *bench, const struct traffic_class *class)
{
    (void)bench;
    return class != NULL;
}

static struct load load_of_hop(const struct inquiry *inquiry, size_t from, int64_t frame_bytes)
{
    const struct bench *bench = inquiry->bench;
    bool steps_down = bench_bps(bench, from) > bench_hop_bps(bench, from);
    return (struct load){from,
                         bench_next(bench, from),
                         inquiry->code,
                         frame_bytes < SMALL_FRAME_BYTES ? LOAD_UDP : LOAD_ROCE,
                         frame_bytes,
                         .bps = (steps_down ? STEP_DOWN_SHARE : OFFERED_SHARE) *
                                bench_hop_bps(bench, from),
                         .is_not_ect = steps_down,
                         .is_spread = true};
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
            marked = outcome_total(bench, hop, FLOW_CE);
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

    /* The NIC's jitter stretches a short load, and is no shortfall. */
    double span_ns = (double)(counts->last_arrival_ns - counts->first_arrival_ns);
    double wire_bps = 8 * (double)counts->sent_wire_bytes /
                      fmax(1, span_ns - (double)(2 * bench->spread_ns)) * (double)NS_PER_SECOND;
    step->offered_share = fmin(step->offered_share, wire_bps / load->bps);
    step->goodput_gbps = fmin(step->goodput_gbps,
                              8 * (double)outcome_total(bench, hop, FLOW_PAYLOAD_BYTES) / span_ns);
    step->p50_ns = max_i64(step->p50_ns, histogram_percentile(counts->latency, 500));
    step->p99_ns = max_i64(step->p99_ns, histogram_percentile(counts->latency, 990));
}

static struct step run_step(struct inquiry *inquiry, int64_t frame_bytes, int64_t frames)
{
    struct bench *bench = inquiry->bench;
    int64_t duration_ns = duration_ns_of(inquiry, frame_bytes, frames);
    struct load loads[MOST_PORTS];
    size_t count = bench_port_count(bench);
    bool steps_down = false;
    experiment_begin(bench);
    for (size_t from = 0; from < count; from++) {
        struct load *load = &loads[from];
        *load = load_of_hop(inquiry, from, frame_bytes);
        load->frames = max_i64(LEAST_FRAMES_PER_HOP,
                               frames_in_time(duration_ns, frame_bytes, load_bps(bench, load)));
        /* A tester that is not held back by its link makes up for lateness in a rush. */
        steps_down |= load->is_not_ect;
        experiment_add_load(bench, *load);
    }
    if (!steps_down)
        bench->now.allowed_late_ns = TIME_NEVER;
    struct step step = {.offered_share = 1, .goodput_gbps = NAN};
    for (size_t from = experiment_run(bench) ? 0 : count; from < count; from++)
        judge_hop(inquiry, &loads[from], &step);
    return step;
}

static void add_to_table(struct check_table *table, const struct step *step)
{
    static const struct check_table empty = {
        "by_frame_size", .columns = {"frame_bytes", "load_percent", "goodput_gbps",
                                     "latency_p50_ns", "latency_p99_ns", "lost"}};
    if (table->row_count == 0)
        *table = empty;
    double *cells = table->cells[table->row_count++];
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

static void run(struct inquiry *inquiry)
{
    static const int64_t sizes[] = {64,   SMALL_FRAME_BYTES, 254, 574, MIDDLING_FRAME_BYTES,
                                    2110, LARGE_FRAME_BYTES};
    struct bench *bench = inquiry->bench;
    struct step total = {0}, last = {0};
    int64_t least_full_bytes = 0;
    for (size_t i = 0; i < COUNT_OF(sizes) && inquiry_goes_on(inquiry); i++) {
        if (is_main_class(inquiry) ? sizes[i] > bench->largest_frame_bytes
                                   : sizes[i] != bench->largest_frame_bytes)
            continue;
        last =
            run_step(inquiry, sizes[i], sizes[i] == SMALL_FRAME_BYTES ? SOAK_FRAMES : STEP_FRAMES);
        if (bench_is_sound(bench))
            add_to_table(&inquiry->row.table, &last);
        bool is_full =
            last.offered_share >= 1 - fraction_of(inquiry->policy->tolerance.line_rate_ppb);
        least_full_bytes = !is_full ? 0 : least_full_bytes ? least_full_bytes : last.frame_bytes;
        total.sent += last.sent;
        total.lost += last.lost;
        total.marked += last.marked;
    }
    inquiry_count(inquiry, "sent", total.sent, NAN);
    inquiry_count(inquiry, "lost", total.lost, 0);
    inquiry_count(inquiry, "marked", total.marked, 0);
    inquiry_measure(inquiry, "goodput_gbps", (struct estimate){last.goodput_gbps, NAN}, NAN);
    inquiry_claim(inquiry, NULL, "speed", runs_at_policy_speed(inquiry));

    if (inquiry_goes_on(inquiry) && !least_full_bytes)
        bench_doubt(bench, "nothing was lost, but the tester reached only %s of line rate",
                    as_percent(100 * last.offered_share).text);
    if (inquiry_goes_on(inquiry) && (double)least_full_bytes > inquiry->row.table.cells[0][0])
        inquiry_unseen(inquiry, "line rate below %s, which the tester did not reach",
                       as_bytes((double)least_full_bytes).text);
    inquiry_pass(inquiry,
                 "none of %s frames was lost, paused or marked; frames of %s gave %.2f Gb/s and %s",
                 format_count(total.sent).text, as_bytes((double)last.frame_bytes).text,
                 last.goodput_gbps, format_time(last.p50_ns).text);
}

const struct switch_check LINE_RATE = {
    "line-rate", NULL, applies, run, .class_effort = {.trials = 3, .frames = 2600000, .loads = 3}};
