/* Frames arrive with the DSCP that the policy orders, and their ECN changes only to CE. */
#include "checks/run_checks.h"

#include "wire/protocol.h"

struct changes {
    int64_t received, wrong_dscp, wrong_ecn;
    unsigned wanted_dscp, seen_dscp, sent_ecn, seen_ecn; /* of one wrong frame, as an example */
};

static void add_flow(struct changes *changes, const struct flow_result *flow,
                     const struct traffic_class *class)
{
    unsigned wanted_dscp = origin_has(&class->origin, "rewrite_dscp")
                               ? (unsigned)class->rewrite_dscp
                               : tos_dscp(flow->tos);
    for (unsigned tos = 0; tos < COUNT_OF(flow->counts.tos_seen); tos++) {
        int64_t frames = flow->counts.tos_seen[tos];
        changes->received += frames;
        if (frames > 0 && tos_dscp(tos) != wanted_dscp) {
            changes->wrong_dscp += frames;
            changes->wanted_dscp = wanted_dscp;
            changes->seen_dscp = tos_dscp(tos);
        }
        if (frames > 0 && tos_ecn(tos) != tos_ecn(flow->tos) && tos_ecn(tos) != ECN_CE) {
            changes->wrong_ecn += frames;
            changes->sent_ecn = tos_ecn(flow->tos);
            changes->seen_ecn = tos_ecn(tos);
        }
    }
}

void check_marks_kept(const struct run_evidence *run, const struct traffic_class *class,
                      struct judgement *judgement)
{
    struct changes changes = {0};
    const struct flow_result *silent = NULL;
    FOR_EACH(flow, run->result->flows) {
        if (!flow_is_in_class(flow, class))
            continue;
        add_flow(&changes, flow, class);
        if (flow_lost(flow) > 0 && !path_is_proved(run, flow))
            silent = flow;
    }
    if (changes.received == 0)
        return;

    struct check check = check_of_class("dscp-kept", class);
    struct formatted received = format_count(changes.received);
    check_measure(&check, "received", (double)changes.received);
    check_measure(&check, "wrong_dscp", (double)changes.wrong_dscp);
    check_measure(&check, "wrong_ecn", (double)changes.wrong_ecn);
    if (changes.wrong_dscp > 0)
        check_conclude(&check, VERDICT_FAIL,
                       "%s of %s frames had the wrong DSCP: %u in place of %u",
                       format_count(changes.wrong_dscp).text, received.text, changes.seen_dscp,
                       changes.wanted_dscp);
    else if (changes.wrong_ecn > 0)
        check_conclude(&check, VERDICT_FAIL, "%s of %s frames had their ECN changed from %s to %s",
                       format_count(changes.wrong_ecn).text, received.text,
                       ecn_name(changes.sent_ecn), ecn_name(changes.seen_ecn));
    else if (silent)
        check_conclude(&check, VERDICT_INCONCLUSIVE,
                       "%s frames arrived with the right DSCP, but nothing got from %s to %s",
                       received.text, sender_of(run, silent)->name, receiver_of(run, silent)->name);
    else
        check_conclude(&check, VERDICT_PASS, "all %s frames arrived with the right DSCP",
                       received.text);
    judgement_add_check(judgement, &check);
}
