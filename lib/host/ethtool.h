/* A NIC's counters and global pause, through the kernel's ethtool interface. */
#pragma once

#include "host/sysfs.h"
#include "result/nic_counters.h"

/* All zeros but for the interface is a new reader. */
struct ethtool_reader {
    char interface[SYSFS_NAME_BYTES];
    uint32_t listed_count;
    int64_t place_of[NIC_COUNTER_COUNT]; /* in the driver's list, or UNMEASURED */
};

/*
 * A counter that the driver does not list is UNMEASURED, and so are all if the reading fails. It
 * can take 10 ms or more.
 */
struct nic_counters ethtool_read(struct ethtool_reader *reader);

struct global_pause {
    bool is_obeyed, is_sent;
};

/* These set errno when they fail. */
bool ethtool_read_pause(const char *interface, struct global_pause *pause);
bool ethtool_write_pause(const char *interface, struct global_pause pause);
