/* The PCIe path from a card to its CPU. */
#pragma once

#include "base/format.h"
#include "host/sysfs.h"

/* All zeros where it is not known. */
struct pcie_link {
    int64_t megatransfers_per_s, lanes;
};

struct slot {
    struct pcie_link capable;      /* the card's best */
    struct pcie_link slowest;      /* of the card's own link and its bridges' */
    char bridge[SYSFS_NAME_BYTES]; /* the one with that link; empty if it is the card's own */
};

void slot_read(struct slot *slot, const struct host *host, const char *address);

/* In each direction, after the line coding. */
int64_t pcie_raw_bps(struct pcie_link link);

/* An upper estimate of what is left for frames. */
int64_t pcie_payload_bps(struct pcie_link link);

struct formatted pcie_link_name(struct pcie_link link); /* 16 GT/s x16 */
