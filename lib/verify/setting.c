/* What is unwise in a policy, or does not fit the ports, before anything is sent. */
#include "verify/switch_check.h"

static void find_in_ecn(const struct policy *policy, const struct traffic_class *class,
                        struct judgement *judgement)
{
    const struct ecn_curve *ecn = &class->ecn;
    if (class->lossless && origin_has(&class->pfc.origin, "xoff") &&
        ecn->kmin_bytes > class->pfc.xoff_bytes)
        judgement_add_finding(
            judgement, "ecn-after-pause", SEVERITY_WARNING,
            "the class %s has its Kmin above its XOFF, so a switch that keeps this policy "
            "pauses before it marks, and fails ecn-curve",
            class->name);
    for (const struct traffic_class *other = policy->classes.items;
         ecn->origin.file && other < class; other++)
        if (other->queue == class->queue && other->ecn.origin.file &&
            (other->ecn.kmin_bytes != ecn->kmin_bytes || other->ecn.kmax_bytes != ecn->kmax_bytes ||
             other->ecn.pmax_ppb != ecn->pmax_ppb))
            judgement_add_finding(
                judgement, "ecn-shared", SEVERITY_WARNING,
                "the classes on lines %zu and %zu share a queue and have different ECN curves. "
                "The embedded switch, like many, has one curve for a queue, and so fails one of "
                "them",
                other->origin.line, class->origin.line);
}

void setting_find(const struct bench *bench, struct judgement *judgement)
{
    const struct policy *policy = bench->settings.policy;
    char ports[256] = "";
    FOR_EACH(port, bench->envelope.ports)
        if (policy->speed_bps && port->speed_bps != policy->speed_bps)
            text_append(ports, sizeof(ports), "%s%s at %s", ports[0] ? ", " : "", port->name,
                        format_speed(port->speed_bps).text);
    if (ports[0])
        judgement_add_finding(judgement, "link-speed", SEVERITY_WARNING,
                              "the policy says %s, but the links run otherwise: %s",
                              format_speed(policy->speed_bps).text, ports);
    if (!policy->lossless_priorities)
        judgement_add_finding(
            judgement, "nothing-lossless", SEVERITY_WARNING,
            "the policy has no lossless class, so the verdict allows any loss under congestion");
    FOR_EACH(class, policy->classes) {
        find_in_ecn(policy, class, judgement);
        if (class->pfc.origin.file && !class->lossless)
            judgement_add_finding(
                judgement, "pfc-unused", SEVERITY_WARNING,
                "the class %s has `pfc` but not `lossless: true`, so it is judged as lossy",
                class->name);
        else if (!class->lossless && class_is_paused(policy, class))
            judgement_add_finding(judgement, "priority-shared", SEVERITY_WARNING,
                                  "the class %s is not `lossless`, but has the priority of one "
                                  "that is, and so is paused with it",
                                  class->name);
    }
}
