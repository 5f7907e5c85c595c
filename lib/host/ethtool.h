/* A NIC's counters through the kernel's ethtool interface. A reading can take 10 ms or more. */
#pragma once

#include "host/sysfs.h"
#include "result/nic_counters.h"

/* All zeros but for the interface is a new reader. */
struct ethtool_reader {
    char interface[SYSFS_NAME_BYTES];
    uint32_t listed_count;
    int64_t place_of[NIC_COUNTER_COUNT]; /* in the driver's list, or UNMEASURED */
};

/* A counter that the driver does not list is UNMEASURED, and so are all if the reading fails. */
struct nic_counters ethtool_read(struct ethtool_reader *reader);
