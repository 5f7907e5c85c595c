/* The statements of a policy, which a verdict's coverage counts. */
#include "verify/switch_check.h"

static void add_stated(struct judgement *judgement, const char *class_name,
                       const struct origin *origin, const char *key, const char *statement)
{
    if (origin_has(origin, key))
        judgement_add_statement(judgement, class_name, statement);
}

static void list_class(const struct policy *policy, const struct traffic_class *class,
                       struct judgement *judgement)
{
    const char *name = class->name;
    bool has_other_queue = false;
    FOR_EACH(other, policy->classes)
        has_other_queue |= other->queue != class->queue && policy_codes_of(policy, other);
    judgement_add_statement(judgement, name, policy->trust == TRUST_PCP ? "pcp" : "dscp");
    if (has_other_queue)
        judgement_add_statement(judgement, name, "queue");
    judgement_add_statement(judgement, name, class->lossless ? "lossless" : "lossy");
    if (class->lossless)
        judgement_add_statement(judgement, name, "priority");
    if (class->strict)
        judgement_add_statement(judgement, name, "strict");
    else
        add_stated(judgement, name, &class->origin, "weight", "weight");
    add_stated(judgement, name, &class->origin, "rewrite_dscp", "rewrite_dscp");
    add_stated(judgement, name, &class->ecn.origin, "kmin", "ecn.kmin");
    add_stated(judgement, name, &class->ecn.origin, "kmax", "ecn.kmax");
    add_stated(judgement, name, &class->ecn.origin, "pmax", "ecn.pmax");
    add_stated(judgement, name, &class->pfc.origin, "xoff", "pfc.xoff");
    add_stated(judgement, name, &class->pfc.origin, "xon", "pfc.xon");
    add_stated(judgement, name, &class->pfc.origin, "buffer", "pfc.buffer");
}

void coverage_list(const struct policy *policy, struct judgement *judgement)
{
    add_stated(judgement, "", &policy->origin, "speed", "speed");
    add_stated(judgement, "", &policy->origin, "mtu", "mtu");
    FOR_EACH(class, policy->classes)
        list_class(policy, class, judgement);
    add_stated(judgement, "", &policy->watchdog.origin, "detect", "watchdog.detect");
    add_stated(judgement, "", &policy->watchdog.origin, "restore", "watchdog.restore");
    add_stated(judgement, "", &policy->watchdog.origin, "action", "watchdog.action");
}
