#include "import/lint.h"

#include <string.h>

#define USUAL_ROCE_DSCP 26

static struct phrase codes_of(const struct lint *lint, const struct port_class *class)
{
    return phrase_of("%s %s", qos_code_name(lint->qos), phrase_of_ranges(class->codes).text);
}

static bool check_pfc_is_on(const struct lint *lint)
{
    struct fact mode = lint->qos->pfc_mode;
    bool has_no_drop = false;
    for (int i = 0; i < PRIORITY_COUNT; i++) {
        struct fact no_drop = lint->qos->priorities[i].is_no_drop;
        /*
         * A no-drop class for the whole switch says nothing of a port that sorts nothing into it.
         */
        if (!is_true(no_drop) || (!is_true(mode) && !qos_codes_of_priority(lint->qos, (unsigned)i)))
            continue;
        has_no_drop = true;
        if (!is_true(mode))
            LINT("pfc-off", ERROR, mode.line ? mode : no_drop,
                 "priority %d is no-drop (line %zu), but PFC is not on at %s%s%s, so it drops "
                 "frames",
                 i, no_drop.line, lint->ports.text, mode.implied ? ": that is " : "",
                 mode.implied ? mode.implied : "");
    }
    if (!has_no_drop)
        LINT("nothing-lossless", WARNING, mode.line ? mode : lint_whole_file(lint),
             "no priority is lossless at %s", lint->ports.text);
    else if (mode.value == PFC_NEGOTIATED)
        LINT(
            "pfc-negotiated", WARNING, mode,
            "PFC is on at %s only if the neighbour agrees by DCBX. The policy assumes that it does",
            lint->ports.text);
    return lint->lossless != 0;
}

/* By its name, its ECN, or its usual DSCP. A full table of DSCPs has that one somewhere. */
static bool seems_to_be_roce(const struct lint *lint, const struct port_class *class)
{
    struct fact marks = lint->qos->queues[class->queue].marks;
    if (is_known(lint->qos->roce_group) &&
        lint->qos->roce_group.value == class->sorting.group.value)
        return true;
    if (strcasestr(class->name, "cnp") || class->is_rest || !is_stated(class->sorting.group))
        return false;
    return strcasestr(class->name, "roce") || strcasestr(class->name, "rdma") ||
           (is_true(marks) && is_stated(marks)) ||
           (lint->qos->trust.value == TRUST_DSCP && has_bit(class->codes, USUAL_ROCE_DSCP));
}

/* What the lossless classes have between them. */
struct lossless_classes {
    unsigned priorities;
    uint64_t codes;
    bool are_stated, mark;
};

static struct lossless_classes lossless_classes_of(const struct lint *lint)
{
    struct lossless_classes all = {0};
    FOR_EACH(class, lint->classes) {
        if (!class->is_lossless)
            continue;
        all.priorities |= 1U << class->priority;
        all.codes |= class->codes;
        all.are_stated |= is_stated(class->sorting.group);
        all.mark |= is_true(lint->qos->queues[class->queue].marks);
    }
    return all;
}

/*
 * Returns whether it is an error. Beside a class that was made lossless, it needs a stronger sign.
 */
static bool check_lossy_class(const struct lint *lint, const struct port_class *class,
                              const struct lossless_classes *lossless)
{
    bool has_the_ecn = !lossless->mark && is_true(lint->qos->queues[class->queue].marks);
    if (!seems_to_be_roce(lint, class) ||
        (lossless->are_stated && !class->sorting.match.name && !has_the_ecn))
        return false;
    remarks_add(lint->device->remarks, "pfc-mismatch",
                lossless->are_stated ? SEVERITY_WARNING : SEVERITY_ERROR, class->sorting.group,
                "%s goes to priority %u, which is lossy: PFC is on priority %s",
                codes_of(lint, class).text, class->priority, phrase_of_ranges(lint->lossless).text);
    return !lossless->are_stated;
}

/* A sender stops the priority that it gave the frame: its PCP, or usually its DSCP's top bits. */
static void check_paused_priority(const struct lint *lint, const struct port_class *class)
{
    const struct qos *qos = lint->qos;
    struct fact group = class->sorting.group;
    if (qos->trust.value == TRUST_PCP && !has_bit(class->codes, class->priority))
        LINT("pfc-mismatch", ERROR, class->sorting.match,
             "%s is paused as priority %u, so a sender does not stop it",
             codes_of(lint, class).text, class->priority);
    else if (qos->trust.value == TRUST_DSCP && group.value != class->priority &&
             !(class->codes >> 8 * class->priority & 0xff))
        LINT("pfc-mismatch", WARNING,
             qos->priority_of[group.value].line ? qos->priority_of[group.value] : group,
             "%s is sorted into class %d, but paused as priority %u. A NIC stops it only if its "
             "own DSCP map says %u",
             codes_of(lint, class).text, (int)group.value, class->priority, class->priority);
}

static void check_sorting_meets_pfc(const struct lint *lint)
{
    const struct qos *qos = lint->qos;
    struct lossless_classes lossless = lossless_classes_of(lint);
    FOR_EACH(class, lint->classes) {
        if (class->is_lossless)
            check_paused_priority(lint, class);
        else if (check_lossy_class(lint, class, &lossless))
            return;
    }
    enum severity if_none = is_known(qos->has_unread_sorting) ? SEVERITY_WARNING : SEVERITY_ERROR;
    FOR_EACH_BIT(priority, lint->lossless & ~lossless.priorities)
        remarks_add(lint->device->remarks, lossless.codes ? "lossless-unused" : "pfc-mismatch",
                    lossless.codes ? SEVERITY_NOTE : if_none, qos->priorities[priority].is_no_drop,
                    "priority %d is lossless, but at %s no %s leads to it%s", (int)priority,
                    lint->ports.text, qos_code_name(qos),
                    lossless.codes ? "" : ", so RoCE lands in a lossy queue");
    struct fact usual = qos->of_dscp[USUAL_ROCE_DSCP].group;
    if (lossless.codes && qos->trust.value == TRUST_DSCP && is_known(usual) &&
        !has_bit(lossless.codes, USUAL_ROCE_DSCP))
        LINT("roce-dscp", NOTE, usual,
             "DSCP 26, which hosts often use for RoCE, is lossy. They must use DSCP %s",
             phrase_of_ranges(lossless.codes).text);
}

static void check_trust(const struct lint *lint)
{
    const struct qos *qos = lint->qos;
    for (size_t code = 0; qos->trust.value == TRUST_PCP && code < DSCP_COUNT; code++) {
        if (is_stated(qos->of_dscp[code].group)) {
            LINT("dscp-untrusted", WARNING, qos->of_dscp[code].group,
                 "the DSCP map has no effect at %s, which sorts by PCP. Frames without a VLAN tag "
                 "are lossy there",
                 lint->ports.text);
            return;
        }
    }
}

static void check_cnps(const struct lint *lint)
{
    const struct port_class *cnps = classes_of_cnps(lint->qos, &lint->classes);
    if (!cnps)
        return;
    struct fact at =
        cnps->sorting.group.line ? cnps->sorting.group : lint->qos->queues[cnps->queue].is_strict;
    at = is_known(at) ? at : lint_whole_file(lint);
    struct phrase which = cnps->sorting.match.name && strcasestr(cnps->name, "cnp")
                              ? codes_of(lint, cnps)
                              : phrase_of("DSCP 48");
    FOR_EACH(class, lint->classes) {
        if (class->is_lossless && class->queue == cnps->queue && !strcasestr(class->name, "cnp")) {
            LINT("cnp-with-data", WARNING, at,
                 "CNPs (%s) share queue %u with lossless data, so they wait behind the congestion "
                 "that they report",
                 which.text, cnps->queue);
            return;
        }
    }
    if (!is_true(lint->qos->queues[cnps->queue].is_strict))
        LINT("cnp-not-strict", WARNING, at,
             "CNPs (%s) go to queue %u, which is not strict, so load delays them", which.text,
             cnps->queue);
}

static void check_lossless_queue(const struct lint *lint, const struct port_class *class)
{
    const struct qos_queue *queue = &lint->qos->queues[class->queue];
    struct fact no_drop = lint->qos->priorities[class->priority].is_no_drop;
    if (is_true(queue->drops_early) && !is_true(queue->marks))
        LINT("no-ecn", WARNING, queue->drops_early,
             "the lossless queue %u has WRED without ECN, which drops frames and marks none",
             class->queue);
    else if (is_known(queue->marks) && !queue->marks.value)
        LINT("no-ecn", WARNING, no_drop,
             "the lossless queue %u has no ECN, so only pauses slow its senders", class->queue);
    if (is_known(queue->weight) && !queue->weight.value && !is_true(queue->is_strict))
        LINT("no-bandwidth", WARNING, queue->weight,
             "the lossless queue %u has a weight of 0, so other traffic can starve it",
             class->queue);
}

static void check_watchdog(const struct lint *lint)
{
    struct fact watchdog = lint->qos->has_watchdog;
    if (!is_known(watchdog))
        LINT("no-watchdog", NOTE, lint_whole_file(lint),
             "the file does not say whether there is a PFC watchdog");
    else if (!watchdog.value)
        LINT("no-watchdog", WARNING, watchdog.line ? watchdog : lint->qos->pfc_mode,
             "no PFC watchdog acts at %s, so a pause storm or a deadlock lasts", lint->ports.text);
}

void lint_variant(const struct device *device, const struct variant *variant, int64_t speed_bps,
                  int64_t cable_mm)
{
    struct lint own = {device,
                       &variant->qos,
                       variant_names(variant),
                       .lossless = qos_lossless_priorities(&variant->qos),
                       speed_bps,
                       cable_mm};
    const struct lint *lint = &own;
    classes_gather(lint->qos, &own.classes);
    bool has_lossless = check_pfc_is_on(lint);
    lint_sizes(lint);
    if (device->role == DEVICE_SHOWN)
        LINT("no-classes", WARNING, lint_whole_file(lint),
             "the listing does not say which frames go to which queue. Import it with the "
             "configuration, or fill in each `dscp`");
    if (!has_lossless || device->role == DEVICE_SHOWN)
        return;
    check_sorting_meets_pfc(lint);
    if (device->role == DEVICE_NIC)
        return;
    check_trust(lint);
    bool is_reached = false;
    FOR_EACH(class, lint->classes) {
        is_reached |= class->is_lossless;
        if (class->is_lossless && !strcasestr(class->name, "cnp"))
            check_lossless_queue(lint, class);
    }
    if (is_reached)
        check_cnps(lint);
    check_watchdog(lint);
}
