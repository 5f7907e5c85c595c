/* A class with ECN marks when its queue is deep, and never marks Not-ECT. The curve is not judged.
 */
#include "checks/run_checks.h"

#include "wire/protocol.h"

/* If this many marks are due, the chance of seeing none from a right switch is below 1e-13. */
#define MARKS_THAT_MUST_SHOW 30

/* Without thresholds nothing is due, but this many frames from a full queue raise a doubt. */
#define FRAMES_THAT_RAISE_DOUBT 10000

struct marking {
    int64_t capable, marked, wrongly_marked;
    double from_full_queue; /* frames that left while their sender was held */
};

static bool is_only_destination(const struct run_evidence *run, const struct flow_result *flow)
{
    FOR_EACH(other, run->result->flows)
        if (other->from == flow->from && other->priority == flow->priority && other->to != flow->to)
            return false;
    return true;
}

/*
 * While a sender is paused, it has at least XON bytes in the switch. If it has one destination,
 * they are all in one queue, which sends at a steady rate unless the tester itself stops it.
 */
static double frames_from_full_queue(const struct run_evidence *run, const struct flow_result *flow)
{
    int64_t paused_ns = port_pause_total(sender_of(run, flow), flow->priority, PAUSE_PAUSED_NS);
    if (paused_ns <= 0 || longest_own_pause_ns(run, UINT64_MAX, flow->priority) > 0 ||
        !is_only_destination(run, flow))
        return 0;
    int64_t span_ns = max_i64(run->result->duration_ns, paused_ns);
    return (double)flow_counts_total(&flow->counts, FLOW_RECEIVED) * (double)paused_ns /
           (double)span_ns;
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
        marking->from_full_queue += frames_from_full_queue(run, flow);
    }
}

/* The policy's marking probability at XON, or below 0 if it leaves out what that needs. */
static double probability_at_xon(const struct traffic_class *class)
{
    const struct ecn_curve *ecn = &class->ecn;
    if (!origin_has(&class->pfc.origin, "xon") || !origin_has(&ecn->origin, "kmin") ||
        !origin_has(&ecn->origin, "kmax") || !origin_has(&ecn->origin, "pmax"))
        return -1;
    return (double)ecn_probability_ppb(ecn->kmin_bytes, ecn->kmax_bytes, ecn->pmax_ppb,
                                       class->pfc.xon_bytes) /
           (double)PPB_WHOLE;
}

static void conclude(struct check *check, const struct marking *marking,
                     const struct traffic_class *class)
{
    double probability = probability_at_xon(class);
    double due = probability * marking->from_full_queue;
    if (marking->wrongly_marked > 0)
        check_conclude(check, VERDICT_FAIL, "%s frames that were sent as Not-ECT arrived marked CE",
                       format_count(marking->wrongly_marked).text);
    else if (marking->marked > 0)
        check_conclude(check, VERDICT_PASS,
                       "%s of %s frames were marked CE (the curve itself is not judged)",
                       format_count(marking->marked).text, format_count(marking->capable).text);
    else if (due >= MARKS_THAT_MUST_SHOW)
        check_conclude(check, VERDICT_FAIL,
                       "no frame was marked while the senders were paused, where the policy gives "
                       "%s marks or more: ECN is off, or the switch pauses before it marks",
                       format_count((int64_t)due).text);
    else if (probability < 0 && marking->from_full_queue >= FRAMES_THAT_RAISE_DOUBT)
        check_conclude(check, VERDICT_INCONCLUSIVE,
                       "no frame was marked while the senders were paused, but without kmin, kmax, "
                       "pmax and xon the policy does not say that any was due");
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
    check_measure(&check, "not_ect_marked", (double)marking.wrongly_marked);
    conclude(&check, &marking, class);
    judgement_add_check(judgement, &check);
}
