/* A flow's `expect:` holds for each of its senders. */
#include "checks/run_checks.h"

#include "base/text.h"

#include <math.h>

struct expected {
    const char *group, *key;
    const struct condition *condition;
    double value; /* NAN where it could not be measured */
    double without_own_loss;
    bool grows_with_rate;
};

static double or_nan(int64_t value)
{
    return value == UNMEASURED ? NAN : (double)value;
}

/* The figure, if `lost` frames had been lost and the rest were like those that arrived. */
static double figure_of(const struct run_evidence *run, const struct flow_result *flow,
                        enum flow_figure figure, int64_t lost)
{
    static const enum flow_column columns[FIGURE_COUNT] = {
        [FIGURE_SENT] = FLOW_SENT, [FIGURE_REORDERED] = FLOW_REORDERED,
        [FIGURE_CE] = FLOW_CE,     [FIGURE_DUPLICATES] = FLOW_DUPLICATES,
        [FIGURE_CNP] = FLOW_CNP,   [FIGURE_REMARKED] = FLOW_REMARKED,
    };
    double sent = (double)flow_counts_total(&flow->counts, FLOW_SENT);
    double arrived = (double)flow_counts_total(&flow->counts, FLOW_RECEIVED);
    double received = arrived + (double)(flow_lost(flow) - lost);
    switch (figure) {
    case FIGURE_RECEIVED:
        return received;
    case FIGURE_LOST:
        return (double)lost;
    case FIGURE_LOSS_PERCENT:
        return sent > 0 ? 100 * (double)lost / sent : NAN;
    case FIGURE_CE_PERCENT:
        return arrived > 0 ? 100 * (double)flow_counts_total(&flow->counts, FLOW_CE) / arrived
                           : NAN;
    case FIGURE_GOODPUT_GBPS:
        return arrived > 0 ? flow_goodput_gbps(flow) * received / arrived : 0;
    case FIGURE_PAUSE_FRAMES:
        return or_nan(port_pause_total(sender_of(run, flow), flow->priority, PAUSE_FRAMES));
    case FIGURE_PAUSED_NS:
        return or_nan(port_pause_total(sender_of(run, flow), flow->priority, PAUSE_PAUSED_NS));
    default:
        if (!flow->is_sequenced && (figure == FIGURE_REORDERED || figure == FIGURE_DUPLICATES))
            return NAN;
        return (double)flow_counts_total(&flow->counts, columns[figure]);
    }
}

static double latency_of(const struct flow_result *flow, enum latency_figure figure)
{
    static const int64_t per_mille[] = {[LATENCY_P50] = 500,
                                        [LATENCY_P90] = 900,
                                        [LATENCY_P99] = 990,
                                        [LATENCY_P999] = 999,
                                        [LATENCY_MAX] = 1000};
    return or_nan(figure == LATENCY_MEAN ? flow_mean_latency_ns(flow)
                                         : flow_latency_ns(flow, per_mille[figure]));
}

/* Returns why the tester may be to blame for a condition that does not hold, or NULL. */
static const char *excuse(const struct run_evidence *run, const struct flow_result *flow,
                          const struct expected *expected)
{
    bool is_too_low = expected->value <= expected->condition->lowest;
    if (run->result->was_interrupted && is_too_low)
        return "the run was interrupted";
    if (expected->grows_with_rate && is_too_low && flow_fell_short(run, flow))
        return "the tester did not reach the flow's rate";

    /* The condition would hold somewhere between the figure as seen and without our own loss. */
    bool own_loss_matters = is_too_low ? expected->without_own_loss >= expected->condition->lowest
                                       : expected->without_own_loss <= expected->condition->highest;
    if (expected->without_own_loss != expected->value && own_loss_matters)
        return "the tester may have lost the frames itself";
    return NULL;
}

static void judge(const struct run_evidence *run, const struct flow_result *flow,
                  const struct expected *expected, struct judgement *judgement)
{
    struct check check = {.name = "expect"};
    text_copy(check.flow_name, sizeof(check.flow_name), flow->name);
    text_copy(check.class_name, sizeof(check.class_name), flow->class_name);
    text_copy(check.port_name, sizeof(check.port_name), sender_of(run, flow)->name);
    check_measure(&check, expected->key, expected->value);

    const char *wanted = expected->condition->text;
    if (isnan(expected->value)) {
        check_conclude(&check, VERDICT_INCONCLUSIVE, "%s%s could not be measured; expected %s",
                       expected->group, expected->key, wanted);
    } else {
        bool holds = condition_holds(expected->condition, expected->value);
        const char *doubt = holds ? NULL : excuse(run, flow, expected);
        double shown = round(expected->value * 1e6) / 1e6;
        check_conclude(&check,
                       holds   ? VERDICT_PASS
                       : doubt ? VERDICT_INCONCLUSIVE
                               : VERDICT_FAIL,
                       "%s%s is %.15g; expected %s%s%s", expected->group, expected->key, shown,
                       wanted, doubt ? ", but " : "", doubt ? doubt : "");
    }
    judgement_add_check(judgement, &check);
}

static void judge_flow(const struct run_evidence *run, const struct flow_result *flow,
                       const struct expectation *expect, struct judgement *judgement)
{
    struct loss loss = {0};
    loss_add(&loss, run, flow);
    int64_t certain_loss = loss_beyond_doubt(&loss, run);

    for (enum flow_figure figure = 0; figure < FIGURE_COUNT; figure++) {
        if (!expect->of[figure].text)
            continue;
        struct expected expected = {
            .group = "",
            .key = flow_figure_key(figure),
            .condition = &expect->of[figure],
            .value = figure_of(run, flow, figure, loss.frames),
            .without_own_loss = figure_of(run, flow, figure, certain_loss),
            .grows_with_rate =
                figure == FIGURE_SENT || figure == FIGURE_RECEIVED || figure == FIGURE_GOODPUT_GBPS,
        };
        judge(run, flow, &expected, judgement);
    }
    for (enum latency_figure figure = 0; figure < LATENCY_FIGURE_COUNT; figure++) {
        const struct condition *condition = &expect->latency_ns.of[figure];
        double value = condition->text ? latency_of(flow, figure) : NAN;
        struct expected expected = {
            "latency_ns.", latency_figure_key(figure), condition, value, value, false};
        if (condition->text)
            judge(run, flow, &expected, judgement);
    }
}

void check_expectations(const struct run_evidence *run, struct judgement *judgement)
{
    FOR_EACH(flow, run->result->flows)
        judge_flow(run, flow, &run->profile->flows.items[stream_of(run, flow)->flow].expect,
                   judgement);
}
