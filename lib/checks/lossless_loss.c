/* Findings about frames that were lost in spite of PFC. No such loss goes without a warning. */
#include "checks/diagnosis.h"

#include "checks/loss.h"

enum loss_kind { LOSS_TO_WATCHDOG, LOSS_TO_HEADROOM, LOSS_UNEXPLAINED, LOSS_KINDS };

/* The longest that the tester paused a priority, and that any of its frames waited. */
struct waits {
    int64_t hold_ns, longest_ns;
};

/* The flows that lost frames in one way. */
struct losers {
    struct named_flows flows;
    struct loss loss;
    int64_t sent, paused_ns, stopped_ns;
};

/* Without tags there are no latencies, and its sender's pause stands in. */
static int64_t longest_wait_ns(const struct run_evidence *run, const struct flow_result *flow)
{
    int64_t latency_ns = flow_latency_ns(flow, 1000);
    return latency_ns == UNMEASURED ? flow_paused_ns(run, flow) : latency_ns;
}

static struct waits waits_on(const struct run_evidence *run, unsigned priority)
{
    struct waits waits = {0};
    FOR_EACH(port, run->result->ports)
        waits.hold_ns = max_i64(waits.hold_ns, port->longest_hold_ns[priority]);
    waits.longest_ns = waits.hold_ns;
    FOR_EACH(flow, run->result->flows)
        if (flow_is_diagnosed(flow, priority))
            waits.longest_ns = max_i64(waits.longest_ns, longest_wait_ns(run, flow));
    return waits;
}

/* Such loss has a warning of its own: dscp-lost, path-silent, icrc-bad or above-mtu. */
static bool is_told_elsewhere(const struct run_evidence *run, const struct flow_result *flow)
{
    return flow_lost_its_dscp(run, flow) || flow_total(flow, FLOW_RECEIVED) == 0 ||
           flow->counts.icrc_bad >= flow_lost(flow) || flow_exceeds_policy_mtu(run, flow);
}

/*
 * A buffer that overflows keeps its oldest frames, which arrive late. A watchdog drops those too.
 */
static enum loss_kind kind_of(const struct run_evidence *run, const struct flow_result *flow,
                              struct waits waits)
{
    int64_t detect_ns = policy_detect_ns(run->policy);
    if (waits.hold_ns >= QUICKEST_WATCHDOG_NS &&
        flow_blackout_ns(flow) >= longest_wait_ns(run, flow) + QUICKEST_WATCHDOG_NS / 2)
        return LOSS_TO_WATCHDOG;
    return flow_paused_ns(run, flow) > 0 && !flow->counts.icrc_bad &&
                   waits.longest_ns < detect_ns / 100 * 99
               ? LOSS_TO_HEADROOM
               : LOSS_UNEXPLAINED;
}

static void say_watchdog(struct finding *finding, struct waits waits)
{
    say(finding,
        ". A port of ours paused it for %s, and the frames that queued never arrived, as when a "
        "watchdog drops a queue. Victims: %s. Cure: stop the pause at its source",
        format_time(waits.hold_ns).text, list_flows(&finding->victims).text);
}

static void say_headroom(struct finding *finding, const struct run_evidence *run, unsigned priority,
                         const struct losers *losers, struct waits waits)
{
    FOR_EACH(flow, run->result->flows)
        if (flow_is_diagnosed(flow, priority) && has_bit(losers->loss.receivers, flow->to) &&
            flow_paused_ns(run, flow) > 0)
            name_flow(&finding->culprits, run, flow);
    int64_t longest_ns = max_i64(waits.longest_ns, losers->stopped_ns);
    int64_t speed_bps = run->result->ports.items[__builtin_ctzll(losers->loss.senders)].speed_bps;
    say(finding,
        ", though their senders obeyed pauses for up to %s. Nothing was held for over %s, %s. "
        "Victims: %s. Culprits, which filled the queue: %s. A link that corrupts frames would "
        "look the same. Cure: give each link headroom for its cable's round trip, %s for each "
        "100 m at %s, and for the sender's response",
        format_time(losers->paused_ns).text, format_time(longest_ns).text,
        longest_ns < QUICKEST_WATCHDOG_NS
            ? "which is too short for a watchdog"
            : "and the ports cannot tell headroom from a watchdog that acts sooner, on a deadlock "
              "or on a storm from outside the test",
        list_flows(&finding->victims).text, list_flows(&finding->culprits).text,
        counted(speed_bps / 8 / MEGA, "byte").text, format_speed(speed_bps).text);
}

static void say_unexplained(struct finding *finding, const struct losers *losers, const char *doubt)
{
    if (!doubt && !losers->paused_ns)
        say(finding, ", and no pause held their senders");
    say(finding, ". Victims: %s. ", list_flows(&finding->victims).text);
    if (doubt)
        say(finding, "The fabric may not be at fault, since %s", doubt);
    else
        say(finding,
            "Look for a hop without PFC on this priority, too little headroom, %sa small MTU or a "
            "link that corrupts frames; the ports cannot tell which",
            losers->paused_ns ? "a watchdog, " : "");
}

static void report(const struct run_evidence *run, unsigned priority, enum loss_kind kind,
                   const struct losers *losers, struct judgement *judgement)
{
    static const char *const ids[LOSS_KINDS] = {"watchdog-loss", "headroom-loss", "lossless-loss"};
    const char *doubt = loss_doubt(&losers->loss, run);
    kind = doubt ? LOSS_UNEXPLAINED : kind;
    struct finding finding = {.id = ids[kind],
                              .severity = SEVERITY_WARNING,
                              .cause = doubt ? NULL : "network",
                              .victims = losers->flows};
    say(&finding, "%s of %s frames were lost on the lossless priority %u",
        format_count(losers->loss.frames).text, format_count(losers->sent).text, priority);
    if (kind == LOSS_TO_WATCHDOG)
        say_watchdog(&finding, waits_on(run, priority));
    else if (kind == LOSS_TO_HEADROOM)
        say_headroom(&finding, run, priority, losers, waits_on(run, priority));
    else
        say_unexplained(&finding, losers, doubt);
    judgement_add_draft(judgement, &finding);
}

void find_lossless_loss(const struct run_evidence *run, unsigned priority,
                        struct judgement *judgement)
{
    struct waits waits = waits_on(run, priority);
    struct losers by_kind[LOSS_KINDS] = {0};
    FOR_EACH(flow, run->result->flows) {
        if (!flow_is_diagnosed(flow, priority) || !flow_has_pfc(run, flow) ||
            flow_lost(flow) <= 0 || is_told_elsewhere(run, flow))
            continue;
        struct losers *losers = &by_kind[kind_of(run, flow, waits)];
        name_flow(&losers->flows, run, flow);
        loss_add(&losers->loss, run, flow);
        losers->sent += flow_total(flow, FLOW_SENT);
        losers->paused_ns = max_i64(losers->paused_ns, flow_paused_ns(run, flow));
        losers->stopped_ns = max_i64(losers->stopped_ns, flow_stopped_ns(run, flow));
    }
    for (enum loss_kind kind = 0; kind < LOSS_KINDS; kind++)
        if (by_kind[kind].loss.frames && !loss_is_the_testers(&by_kind[kind].loss, run))
            report(run, priority, kind, &by_kind[kind], judgement);
}
