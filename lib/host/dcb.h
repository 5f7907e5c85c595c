/* A NIC's trust mode, DSCP map and PFC mask, through the kernel's DCB netlink. */
#pragma once

#include "base/error.h"
#include "wire/qos.h"

struct dcb_state {
    /* It trusts PCP exactly when it has no DSCP entry. A DSCP without one has priority 0. */
    struct nic_qos qos;
    uint8_t entries[DSCP_COUNT]; /* for each DSCP, a mask of the priorities that have an entry */
    uint16_t cable_delay;        /* PFC's `delay`, which mlx5 takes as the cable's length */
};

bool dcb_read(const char *interface, struct dcb_state *state, struct error *error);

/* The state that has this QoS, with one entry for every DSCP unless it trusts PCP. */
struct dcb_state dcb_state_of(const struct nic_qos *qos, uint16_t cable_delay);

/* Changes only what differs. A new PFC mask takes an mlx5's link down and up. */
bool dcb_write(const char *interface, const struct dcb_state *wanted, struct error *error);
