/* What would stop DPDK from using a device, found before it starts and named with its remedy. */
#pragma once

#include "host/device.h"

struct preflight {
    const struct host *host;
    bool allows_default_route;
    bool uses_roce_port; /* so UDP 4791 must reach software: a sender gets CNPs there */
};

/* The message is a phrase that can follow the device's name. */
bool preflight_device(const struct preflight *preflight, const struct device *device,
                      struct error *error);

/* `bytes` is what all the pools on a node need, or all pools if the node is not known. */
bool preflight_hugepages(const struct host *host, int numa_node, int64_t bytes,
                         struct error *error);
