/* Whether a NIC's QoS lets a policy's lossless classes be lossless, and what would fix it. */
#pragma once

#include "wire/qos.h"

struct qos_mismatch {
    char problem[256];
    char remedy[384]; /* an mlnx_qos command */
};

/*
 * `wanted` is the policy's. A lossy DSCP matters only if it is among `sent_dscps`, a mask, and the
 * NIC gives it a lossless priority.
 */
bool qos_contradicts(const struct nic_qos *actual, const struct nic_qos *wanted,
                     uint64_t sent_dscps, const char *interface, struct qos_mismatch *mismatch);
