/*
 * A class with ECN marks when its queue is deep, and never marks Not-ECT. The curve is not judged.
 */
#include "checks/run_checks.h"

#include "wire/protocol.h"

/* If this many marks are due, the chance of seeing none from a right switch is below 1e-13. */
#define MARKS_THAT_MUST_SHOW 30

/* Senders take turns in a queue, so a flow has a steady rate only over this long. */
#define RATE_BLOCK_NS (100 * NS_PER_US)

struct marking {
    int64_t capable, marked, wrongly_marked;
    int64_t own_marks; /* that the receiving NICs made themselves, in any class */
    uint64_t receivers;
    int64_t from_full_queue; /* frames that surely left while their sender was paused */
    bool was_paused;
};

/* How long the sender had traffic of this priority under way, or 0 if it went to several ports. */
static int64_t busy_span_ns(const struct run_evidence *run, const struct flow_result *flow)
{
    int64_t first_ns = TIME_NEVER, last_ns = 0;
    FOR_EACH(other, run->result->flows) {
        if (other->from != flow->from || other->priority != flow->priority)
            continue;
        if (other->to != flow->to || class_of(run, other) != class_of(run, flow))
            return 0;
        struct window sending = flow_sending_window(other);
        first_ns = min_i64(first_ns, sending.start_ns);
        last_ns = max_i64(last_ns, max_i64(sending.end_ns, other->counts.last_arrival_ns));
    }
    return last_ns - first_ns;
}

/*
 * While a sender is paused, it has at least XON bytes in the switch, and with one destination they
 * are in one queue. The frames that cannot have arrived in the rest of the time, even at the flow's
 * best rate, left that queue while it was so full.
 */
static int64_t frames_from_full_queue(const struct run_evidence *run,
                                      const struct flow_result *flow, int64_t paused_ns)
{
    const struct series *series = &flow->counts.series;
    int64_t span_ns = busy_span_ns(run, flow);
    if (span_ns <= 0)
        return 0;
    int64_t bins_per_block = divide_up(RATE_BLOCK_NS, series->layout.bin_ns);
    int64_t in_block = 0, most_in_a_block = 0;
    for (uint32_t bin = 0; bin < series->bin_count; bin++) {
        in_block = (bin % bins_per_block ? in_block : 0) + series_value(series, bin, FLOW_RECEIVED);
        most_in_a_block = max_i64(most_in_a_block, in_block);
    }
    int64_t unpaused_blocks =
        max_i64(0, span_ns - paused_ns) / (bins_per_block * series->layout.bin_ns) + 1;
    return max_i64(0, series_total(series, FLOW_RECEIVED) - unpaused_blocks * most_in_a_block);
}

static void add_flow(struct marking *marking, const struct run_evidence *run,
                     const struct flow_result *flow)
{
    int64_t marked = flow_counts_total(&flow->counts, FLOW_CE);
    if (tos_ecn(flow->tos) == ECN_NOT_ECT) {
        marking->wrongly_marked += marked;
    } else if (tos_ecn(flow->tos) != ECN_CE) {
        marking->capable += flow_counts_total(&flow->counts, FLOW_RECEIVED);
        marking->marked += marked;
        marking->own_marks +=
            has_bit(marking->receivers, flow->to) ? 0 : port_own_marks(receiver_of(run, flow));
        marking->receivers |= UINT64_C(1) << flow->to;
        int64_t paused_ns = port_pause_total(sender_of(run, flow), flow->priority, PAUSE_PAUSED_NS);
        marking->was_paused |= paused_ns > 0;
        marking->from_full_queue +=
            paused_ns > 0 ? frames_from_full_queue(run, flow, paused_ns) : 0;
    }
}

/* The policy's marking probability at XON, or 0 if it leaves out what that needs. */
static double probability_at_xon(const struct traffic_class *class)
{
    const struct ecn_curve *ecn = &class->ecn;
    if (!origin_has(&class->pfc.origin, "xon") || !origin_has(&ecn->origin, "kmin") ||
        !origin_has(&ecn->origin, "kmax") || !origin_has(&ecn->origin, "pmax"))
        return 0;
    return (double)ecn_probability_ppb(ecn->kmin_bytes, ecn->kmax_bytes, ecn->pmax_ppb,
                                       class->pfc.xon_bytes) /
           (double)PPB_WHOLE;
}

static void conclude(struct check *check, const struct marking *marking,
                     const struct traffic_class *class)
{
    double due = probability_at_xon(class) * (double)marking->from_full_queue;
    if (marking->wrongly_marked > 0)
        check_conclude(check, VERDICT_FAIL, "%s frames that were sent as Not-ECT arrived marked CE",
                       format_count(marking->wrongly_marked).text);
    else if (marking->marked > 0 && marking->marked <= marking->own_marks)
        check_conclude(check, VERDICT_INCONCLUSIVE,
                       "%s frames arrived marked CE, but the tester's own NICs marked as many",
                       format_count(marking->marked).text);
    else if (marking->marked > 0)
        check_conclude(check, VERDICT_PASS,
                       "%s of %s frames were marked CE (the curve itself is not judged)",
                       format_count(marking->marked - marking->own_marks).text,
                       format_count(marking->capable).text);
    else if (due >= MARKS_THAT_MUST_SHOW)
        check_conclude(check, VERDICT_FAIL,
                       "no frame was marked while the senders were paused, where the policy gives "
                       "%s marks or more: ECN is off, or the switch pauses before it marks",
                       format_count((int64_t)due).text);
    else if (marking->was_paused && marking->capable > 0)
        check_conclude(check, VERDICT_INCONCLUSIVE,
                       "no frame was marked although senders were paused, but this run and policy "
                       "do not prove that marks were due; try the profile incast");
    else
        check_conclude(check, VERDICT_SKIPPED, "untested: %s",
                       marking->capable ? "no frame was marked, and nothing shows that one was due"
                                        : "no ECN-capable frame of this class arrived");
}

void check_ecn_marking(const struct run_evidence *run, const struct traffic_class *class,
                       struct judgement *judgement)
{
    if (!class->ecn.origin.file)
        return;
    struct marking marking = {0};
    FOR_EACH(flow, run->result->flows)
        if (flow_is_in_class(flow, class))
            add_flow(&marking, run, flow);

    struct check check = check_of_class("ecn-marking", class);
    check_measure(&check, "ecn_capable", (double)marking.capable);
    check_measure(&check, "marked", (double)marking.marked);
    check_measure(&check, "marked_by_nic", (double)marking.own_marks);
    check_measure(&check, "not_ect_marked", (double)marking.wrongly_marked);
    conclude(&check, &marking, class);
    judgement_add_check(judgement, &check);
}
