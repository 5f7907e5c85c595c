/* Holds a NIC's QoS to a policy for the length of a run, and then puts back what it changed. */
#pragma once

#include "host/dcb.h"
#include "host/ethtool.h"

struct nic_qos_session {
    char interface[SYSFS_NAME_BYTES];
    bool obeys_pause; /* known to, on all of the policy's lossless priorities */
    bool was_changed;
    struct nic_qos wanted;
    uint64_t sent_dscps;
    struct dcb_state before;
    struct global_pause pause_before; /* off if it could not be read */
};

/*
 * Fails, with the remedy, if the NIC contradicts `wanted` and may not be changed. A NIC whose QoS
 * cannot be read is used as it is, and is not known to obey pause. End the session even on failure.
 */
bool nic_qos_begin(struct nic_qos_session *session, const char *interface,
                   const struct nic_qos *wanted, uint64_t sent_dscps, bool may_change,
                   struct error *error);

/* Once the link is up, when firmware that follows DCBX takes the switch's settings. */
bool nic_qos_confirm(const struct nic_qos_session *session, struct error *error);
/* Only in a session that began with `may_change`. */
bool nic_qos_change(struct nic_qos_session *session, const struct nic_qos *wanted,
                    struct error *error);
const struct nic_qos *nic_qos_present(const struct nic_qos_session *session);

bool nic_qos_end(struct nic_qos_session *session, struct error *error);
