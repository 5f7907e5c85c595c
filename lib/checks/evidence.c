#include "checks/run_checks.h"

#include "base/text.h"
#include "trial/message.h"

#include <string.h>

/* A flow may miss a thousandth of the run, and a link this busy had no room for more. */
#define SHORTFALL_DIVISOR 1000
#define FULL_LINK_SHARE 0.99

struct check check_of_class(const char *name, const struct traffic_class *class)
{
    struct check check = {.name = name};
    text_copy(check.class_name, sizeof(check.class_name), class->name);
    return check;
}

bool flow_is_in_class(const struct flow_result *flow, const struct traffic_class *class)
{
    return strcmp(flow->class_name, class->name) == 0;
}

const struct stream *stream_of(const struct run_evidence *run, const struct flow_result *flow)
{
    return &run->trial->streams.items[flow - run->result->flows.items];
}

const struct port_result *sender_of(const struct run_evidence *run, const struct flow_result *flow)
{
    return &run->result->ports.items[flow->from];
}

const struct port_result *receiver_of(const struct run_evidence *run,
                                      const struct flow_result *flow)
{
    return &run->result->ports.items[flow->to];
}

int64_t longest_own_pause_ns(const struct run_evidence *run, uint64_t ports, unsigned priority)
{
    int64_t longest_ns = 0;
    FOR_EACH(storm, run->result->storms) {
        if (!has_bit(ports, storm->from) || !has_bit(storm->timers, priority) || !storm->frames)
            continue;
        int64_t held_ns = storm->gaps_are_intended ? storm->pause_ns : storm->longest_hold_ns;
        longest_ns = max_i64(longest_ns, held_ns);
    }
    return longest_ns;
}

bool flow_exceeds_policy_mtu(const struct run_evidence *run, const struct flow_result *flow)
{
    return run->policy && run->policy->mtu_bytes &&
           stream_frame_lengths(run->trial, stream_of(run, flow)).longest_ip_bytes >
               run->policy->mtu_bytes;
}

static bool link_was_full(const struct run_evidence *run, size_t port)
{
    double sent_bits = 0;
    FOR_EACH(flow, run->result->flows)
        sent_bits += flow->from == port ? 8 * (double)flow->counts.sent_wire_bytes : 0;
    double duration_s = (double)run->result->duration_ns / (double)NS_PER_S;
    return sent_bits >=
           FULL_LINK_SHARE * duration_s * (double)run->result->ports.items[port].speed_bps;
}

bool flow_fell_short(const struct run_evidence *run, const struct flow_result *flow)
{
    /* On the virtual clock the tester is never late. */
    return !run->result->has_virtual_clock &&
           flow->counts.shortfall_ns > run->result->duration_ns / SHORTFALL_DIVISOR &&
           port_pause_total(sender_of(run, flow), flow->priority, PAUSE_FRAMES) <= 0 &&
           !link_was_full(run, flow->from);
}

bool path_is_proved(const struct run_evidence *run, const struct flow_result *flow)
{
    if (run->result->is_embedded || flow_counts_total(&flow->counts, FLOW_RECEIVED) > 0)
        return true;
    FOR_EACH(other, run->result->flows)
        if (other->from == flow->from && other->to == flow->to &&
            flow_counts_total(&other->counts, FLOW_RECEIVED) > 0)
            return true;
    return false;
}

void loss_add(struct loss *loss, const struct run_evidence *run, const struct flow_result *flow)
{
    if (flow_lost(flow) == 0)
        return;
    loss->frames += flow_lost(flow);
    loss->senders |= UINT64_C(1) << flow->from;
    loss->receivers |= UINT64_C(1) << flow->to;
    const struct port_result *sender = sender_of(run, flow);
    loss->ignored_pause |=
        !sender->obeys_pause && port_pause_total(sender, flow->priority, PAUSE_FRAMES) > 0;
}

static int64_t own_drops(const struct loss *loss, const struct run_evidence *run)
{
    int64_t drops = 0;
    FOR_EACH_BIT(port, loss->senders)
        drops += max_i64(0, port_counter(&run->result->ports.items[port], NIC_TX_DISCARDS));
    FOR_EACH_BIT(port, loss->receivers)
        drops += max_i64(0, port_receive_drops(&run->result->ports.items[port]));
    return drops;
}

const char *loss_doubt(const struct loss *loss, const struct run_evidence *run)
{
    if (!run->result->has_drained)
        return "the run ended before the fabric had drained";
    if (loss->ignored_pause)
        return "a sender was asked to pause, and its port cannot obey";
    FOR_EACH_BIT(port, loss->receivers)
        if (port_receive_drops(&run->result->ports.items[port]) == UNMEASURED)
            return "a receiving port cannot tell whether it dropped them itself";
    return own_drops(loss, run) >= loss->frames ? "the tester's own ports dropped as many" : NULL;
}

int64_t loss_beyond_doubt(const struct loss *loss, const struct run_evidence *run)
{
    return loss_doubt(loss, run) ? 0 : loss->frames - own_drops(loss, run);
}
