/* The embedded fabric: NICs, cables and one switch, modelled in picoseconds. */
#pragma once

#include "fabric/nic.h"
#include "fabric/switch_rules.h"

struct fabric;

struct fabric_settings {
    const struct switch_rules *rules; /* one for each port */
    const struct nic_settings *nics;  /* likewise */
    size_t port_count;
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

/* The switch's counts since the last call. */
struct model_result fabric_take_counts(struct fabric *fabric);
