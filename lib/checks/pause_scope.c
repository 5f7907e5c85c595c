/* The switch pauses only lossless priorities, and only ports that send lossless traffic. */
#include "checks/run_checks.h"

#include "base/text.h"

/* Traffic that no class takes might be anything. */
static bool sent_only_lossy(const struct run_evidence *run, size_t port)
{
    bool has_sent = false;
    FOR_EACH(flow, run->result->flows) {
        if (flow->to == port && (flow->is_reliable || flow->has_dcqcn))
            return false; /* its ACKs and CNPs may be lossless */
        if (flow->from != port)
            continue;
        const struct traffic_class *class = class_of(run, flow);
        if (!class || has_bit(run->policy->lossless_priorities, class->priority))
            return false;
        has_sent = true;
    }
    return has_sent;
}

/* Pauses that the tester sent itself may come straight back over a cable, so they don't count. */
static int64_t switch_pauses(const struct run_evidence *run, const struct port_result *port,
                             unsigned priority)
{
    FOR_EACH(storm, run->result->storms)
        if (has_bit(storm->timers, priority) && !run->result->is_embedded)
            return 0;
    return max_i64(0, port_pause_total(port, priority, PAUSE_FRAMES));
}

static bool fails_at(const struct run_evidence *run, size_t port_index, unsigned priority,
                     struct check *check)
{
    const struct port_result *port = &run->result->ports.items[port_index];
    struct formatted frames = format_count(switch_pauses(run, port, priority));
    if (!has_bit(run->policy->lossless_priorities, priority))
        check_conclude(check, VERDICT_FAIL,
                       "%s got %s pause frames on priority %u, which the policy has as lossy",
                       port->name, frames.text, priority);
    else if (sent_only_lossy(run, port_index))
        check_conclude(check, VERDICT_FAIL,
                       "%s sent only lossy traffic, but got %s pause frames on priority %u: the "
                       "switch puts that traffic in a lossless class",
                       port->name, frames.text, priority);
    else
        return false;
    text_copy(check->port_name, sizeof(check->port_name), port->name);
    return true;
}

void check_pause_scope(const struct run_evidence *run, struct judgement *judgement)
{
    struct check check = {.name = "pause-scope"};
    int64_t total = 0;
    bool has_failed = false;
    for (size_t port = 0; port < run->result->ports.count; port++) {
        for (unsigned priority = 0; priority < PRIORITY_COUNT; priority++) {
            int64_t frames = switch_pauses(run, &run->result->ports.items[port], priority);
            total += frames;
            has_failed = has_failed || (frames > 0 && fails_at(run, port, priority, &check));
        }
    }
    if (total == 0)
        return;
    check_measure(&check, "pause_frames", (double)total);
    if (!has_failed)
        check_conclude(&check, VERDICT_PASS, "every pause seen was for lossless traffic");
    judgement_add_check(judgement, &check);
}
