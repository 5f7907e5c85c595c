/* What a testbed's `device` names, and the arguments with which DPDK opens it. */
#pragma once

#include "base/error.h"
#include "host/card.h"
#include "spec/testbed.h"

enum device_kind { DEVICE_PCI, DEVICE_VIRTUAL };

struct device {
    enum device_kind kind;
    char name[NAME_BYTES]; /* DPDK's name for its port */
    char devargs[4608];    /* the name again, and then its arguments */
    int numa_node;
};

/* `index` makes the name of a device that is created for a kernel interface. */
bool device_resolve(struct device *device, const struct testbed_port *port, size_t index,
                    uint32_t longest_frame_bytes, struct error *error);
