/* What can be read of a host and its ports without changing or opening anything. */
#pragma once

#include "doctor/link.h"
#include "doctor/machine.h"
#include "doctor/slot.h"
#include "host/dcb.h"
#include "host/roce_engine.h"
#include "spec/testbed.h"

/* Without a testbed, the doctor must guess which ports are meant for the fabric. */
enum port_use {
    USE_FABRIC,
    USE_OTHER_MAKER,
    USE_SPARE_FUNCTION, /* a virtual function whose physical one is here too */
    USE_MANAGEMENT,     /* it has the default route, and another mlx5 has a link */
};

struct surveyed_port {
    const struct testbed_port *wired; /* NULL without a testbed */
    char label[2 * SYSFS_NAME_BYTES]; /* how findings name it */
    struct card card;                 /* has no address if it is only a kernel interface */
    enum port_use use;
    bool is_pci_port; /* DPDK would drive it as a PCI device */

    struct slot slot;
    struct link_facts link;
    uint8_t infiniband_ports; /* a mask of the RDMA device's port numbers */
    bool knows_link_layer;
    bool has_default_route;

    /* Of an mlx5 only. */
    enum roce_engine roce_engine;
    bool has_qos;
    struct nic_qos qos;
};

struct survey {
    struct host host;
    const struct testbed *testbed; /* may be NULL */
    LIST_OF(struct surveyed_port) ports;
    cpu_set_t cpus; /* that this process may use; empty if unknown */
    size_t node_count;
    int64_t free_hugepage_bytes;
};

/*
 * Takes the testbed's ports, but for virtual devices; without one, all PCI network cards. Free it
 * even on failure.
 */
bool survey_take(struct survey *survey, const struct host *host, const struct testbed *testbed,
                 struct error *error);
void survey_free(struct survey *survey);

/* NULL for a virtual device. */
const struct surveyed_port *survey_find(const struct survey *survey,
                                        const struct testbed_port *wired);

static inline bool port_uses_hugepages(const struct surveyed_port *port)
{
    return port->use == USE_FABRIC && port->is_pci_port;
}

/* An mlx5 in Ethernet mode on its own driver: one whose link and RoCE settings mean something. */
bool port_is_ethernet_mlx5(const struct surveyed_port *port);
