#include "host/qos_match.h"

#include "base/text.h"

static void note_trust(const struct nic_qos *wanted, struct qos_mismatch *mismatch)
{
    text_append_item(mismatch->problem, sizeof(mismatch->problem),
                     wanted->trusts_pcp ? "it trusts DSCP and not PCP"
                                        : "it trusts PCP and not DSCP");
    text_append(mismatch->remedy, sizeof(mismatch->remedy), " --trust %s",
                wanted->trusts_pcp ? "pcp" : "dscp");
}

static void note_pfc(const struct nic_qos *actual, const struct nic_qos *wanted,
                     struct qos_mismatch *mismatch)
{
    FOR_EACH_BIT(priority, wanted->pfc_priorities & ~actual->pfc_priorities)
        text_append(mismatch->problem, sizeof(mismatch->problem), "%sPFC is off for priority %u",
                    mismatch->problem[0] ? ", " : "", (unsigned)priority);
    for (size_t priority = 0; priority < PRIORITY_COUNT; priority++)
        text_append(mismatch->remedy, sizeof(mismatch->remedy), "%s%d", priority ? "," : " --pfc ",
                    has_bit(wanted->pfc_priorities, priority));
}

/* mlnx_qos takes one --dscp2prio at a time, and its --trust dscp maps each DSCP to DSCP / 8. */
static void note_map(const struct nic_qos *actual, const struct nic_qos *wanted,
                     uint64_t used_dscps, const char *interface, struct qos_mismatch *mismatch)
{
    FOR_EACH_BIT(dscp, used_dscps) {
        unsigned has = actual->trusts_pcp ? (unsigned)dscp / 8 : actual->priority_of_dscp[dscp];
        unsigned needs = wanted->priority_of_dscp[dscp];
        if (has == needs || !(wanted->pfc_priorities & (1U << has | 1U << needs)))
            continue;
        if (!actual->trusts_pcp)
            text_append(mismatch->problem, sizeof(mismatch->problem),
                        "%sDSCP %u has priority %u and not %u", mismatch->problem[0] ? ", " : "",
                        (unsigned)dscp, has, needs);
        bool has_options = strstr(mismatch->remedy, " --") != NULL;
        text_append(mismatch->remedy, sizeof(mismatch->remedy), "%s%s --dscp2prio set,%u,%u",
                    has_options ? " && mlnx_qos -i " : "", has_options ? interface : "",
                    (unsigned)dscp, needs);
    }
}

bool qos_contradicts(const struct nic_qos *actual, const struct nic_qos *wanted,
                     uint64_t sent_dscps, const char *interface, struct qos_mismatch *mismatch)
{
    *mismatch = (struct qos_mismatch){0};
    if (wanted->pfc_priorities == 0)
        return false;
    text_append(mismatch->remedy, sizeof(mismatch->remedy), "mlnx_qos -i %s", interface);
    if (actual->trusts_pcp != wanted->trusts_pcp)
        note_trust(wanted, mismatch);
    if (wanted->pfc_priorities & ~actual->pfc_priorities)
        note_pfc(actual, wanted, mismatch);

    for (size_t dscp = 0; dscp < DSCP_COUNT; dscp++)
        sent_dscps |= (uint64_t)has_bit(wanted->pfc_priorities, wanted->priority_of_dscp[dscp])
                      << dscp;
    if (!wanted->trusts_pcp)
        note_map(actual, wanted, sent_dscps, interface, mismatch);
    return mismatch->problem[0] != '\0';
}
