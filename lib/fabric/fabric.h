/* The embedded fabric: NICs, cables and switches, modelled in picoseconds. */
#pragma once

#include "fabric/nic.h"
#include "fabric/switch_rules.h"
#include "spec/topology.h"

struct fabric;

/* A port of a switch. */
struct fabric_socket {
    size_t home;
    struct switch_rules rules;
};

/* Between two switches. Its length is in both ends' rules. */
struct fabric_cable {
    struct fabric_socket ends[2];
    int64_t speed_bps;
};

struct fabric_settings {
    size_t port_count, switch_count, cable_count;
    const struct nic_settings *nics;     /* one for each port */
    const struct fabric_socket *sockets; /* likewise */
    const uint64_t *const
        *next_hops; /* likewise: from each switch but its own, a mask of switches */
    const struct fabric_cable *cables;
    bool sprays;
    uint64_t seed;
    struct fabric_buffers buffers;
};

/* Returns NULL without memory. */
struct fabric *fabric_create(const struct fabric_settings *settings);
void fabric_free(struct fabric *fabric);

struct nic *fabric_nic(struct fabric *fabric, size_t port_index);
struct mac_address fabric_nic_mac(size_t port_index);

/* Runs a bounded number of events up to `now_ns`, and returns a deadline as a role does. */
int64_t fabric_run_until(struct fabric *fabric, int64_t now_ns);

/* Since it was made: of a port's cable from the NIC and back, and then of the others likewise. */
struct hop_counts fabric_hop_counts(const struct fabric *fabric, size_t hop);

/* The switches' counts since the last call. */
struct model_result fabric_take_counts(struct fabric *fabric);

/* Whether this thread goes on to read every byte of the frames that arrive. It is only a hint. */
void fabric_expect_reading(struct fabric *fabric, bool is_read);
