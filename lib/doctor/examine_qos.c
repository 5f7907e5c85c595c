/* Whether an mlx5's trust mode and flow control let a class be lossless. */
#include "doctor/examination.h"

#include "host/qos_match.h"
#include "trial/from_profile.h"

static void find_against_policy(struct examination *exam, const struct surveyed_port *port)
{
    struct nic_qos wanted = nic_qos_of_policy(exam->policy);
    struct qos_mismatch mismatch;

    /* The code points that the policy names; `other` would bring in all the rest. */
    uint64_t named_dscps = 0;
    FOR_EACH(class, exam->policy->classes)
        if (!code_ranges_have_word(&class->dscp))
            named_dscps |= code_ranges_mask(&class->dscp);
    if (!qos_contradicts(&port->qos, &wanted, named_dscps, port->card.interface, &mismatch))
        return;
    judgement_add_finding(exam->judgement, "qos-mismatch", SEVERITY_ERROR,
                          "%s contradicts the policy's lossless classes: %s", port->label,
                          mismatch.problem);
    prescribe(exam->judgement, "%s", mismatch.remedy);
}

/* Without a policy, the fixes assume the usual DSCP 26 on priority 3. */
static void find_factory_settings(struct examination *exam, const struct surveyed_port *port)
{
    bool sends_tags = port->wired && origin_has(&port->wired->origin, "vlan");
    if (port->qos.trusts_pcp && !sends_tags) {
        judgement_add_finding(exam->judgement, "trust-pcp", SEVERITY_WARNING,
                              "%s trusts PCP, so untagged frames have priority 0 whatever their "
                              "DSCP, and PFC does not pause them",
                              port->label);
        prescribe(exam->judgement, "mlnx_qos -i %s --trust dscp", port->card.interface);
    }
    if (port->qos.pfc_priorities == 0) {
        judgement_add_finding(exam->judgement, "pfc-off", SEVERITY_WARNING,
                              "%s has PFC off for every priority, so it neither obeys nor counts "
                              "the switch's pauses",
                              port->label);
        prescribe(exam->judgement, "mlnx_qos -i %s --pfc 0,0,0,1,0,0,0,0", port->card.interface);
    }
}

static void find_global_pause(struct examination *exam, const struct surveyed_port *port)
{
    if (port->link.has_global_pause == ANSWER_UNKNOWN)
        note_unknown(exam, "global pause");
    if (port->link.has_global_pause != ANSWER_YES)
        return;
    judgement_add_finding(exam->judgement, "global-pause", SEVERITY_WARNING,
                          "%s has 802.3x pause on, which stops all priorities at once and excludes "
                          "PFC",
                          port->label);
    prescribe(exam->judgement, "ethtool -A %s rx off tx off", port->card.interface);
}

void examine_qos(struct examination *exam, const struct surveyed_port *port)
{
    find_global_pause(exam, port);
    if (!port->has_qos)
        note_unknown_setting(exam, "trust and PFC");
    else if (exam->policy)
        find_against_policy(exam, port);
    else
        find_factory_settings(exam, port);
}
