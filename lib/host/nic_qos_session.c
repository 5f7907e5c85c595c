#include "host/nic_qos_session.h"

#include "base/text.h"
#include "host/qos_match.h"

#include <errno.h>
#include <string.h>

bool nic_qos_confirm(const struct nic_qos_session *session, struct error *error)
{
    struct dcb_state state;
    struct qos_mismatch mismatch;
    if (!session->obeys_pause)
        return true;
    if (!dcb_read(session->interface, &state, error))
        return false;
    return !qos_contradicts(&state.qos, &session->wanted, session->sent_dscps, session->interface,
                            &mismatch) ||
           error_set(error,
                     "did not keep its QoS: %s. Its firmware may follow the switch's DCBX: run "
                     "`mlnx_qos -i %s --dcbx os`",
                     mismatch.problem, session->interface);
}

static bool change(struct nic_qos_session *session, struct error *error)
{
    struct dcb_state state = dcb_state_of(&session->wanted, session->before.cable_delay);
    struct error cause;
    if (!session->was_changed)
        ethtool_read_pause(session->interface, &session->pause_before);
    session->was_changed = true;
    session->obeys_pause = dcb_write(session->interface, &state, &cause);
    return session->obeys_pause ? nic_qos_confirm(session, error)
                                : error_set(error, "could not be configured: %s", cause.message);
}

bool nic_qos_begin(struct nic_qos_session *session, const char *interface,
                   const struct nic_qos *wanted, uint64_t sent_dscps, bool may_change,
                   struct error *error)
{
    *session = (struct nic_qos_session){.wanted = *wanted, .sent_dscps = sent_dscps};
    text_copy(session->interface, sizeof(session->interface), interface);
    struct error cause;
    if (!dcb_read(interface, &session->before, &cause))
        return !may_change || error_set(error, "could not be configured: %s", cause.message);

    struct qos_mismatch mismatch;
    if (!qos_contradicts(&session->before.qos, wanted, sent_dscps, interface, &mismatch)) {
        session->obeys_pause = session->before.qos.pfc_priorities != 0;
        return true;
    }
    if (may_change)
        return change(session, error);
    return error_set(error, "contradicts the policy: %s. Run `%s`, or give --configure-nic",
                     mismatch.problem, mismatch.remedy);
}

bool nic_qos_change(struct nic_qos_session *session, const struct nic_qos *wanted,
                    struct error *error)
{
    session->wanted = *wanted;
    return change(session, error);
}

const struct nic_qos *nic_qos_present(const struct nic_qos_session *session)
{
    return session->was_changed ? &session->wanted : &session->before.qos;
}

/* mlx5 keeps global pause in one register with the PFC mask, and clears it to write the mask. */
static bool restore_pause(const struct nic_qos_session *session, struct error *error)
{
    struct global_pause before = session->pause_before;
    return (!before.is_obeyed && !before.is_sent) ||
           ethtool_write_pause(session->interface, before) ||
           error_set(error, "cannot turn the global pause of %s back on: %s", session->interface,
                     strerror(errno));
}

bool nic_qos_end(struct nic_qos_session *session, struct error *error)
{
    bool must_restore = session->was_changed;
    session->was_changed = false;
    return !must_restore || (dcb_write(session->interface, &session->before, error) &&
                             restore_pause(session, error));
}
