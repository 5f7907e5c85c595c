/* The NIC counters that a result keeps, under the names that mlx5 gives them in ethtool. */
#pragma once

#include "base/format.h"

/* A counter with a priority in its name takes eight places; add the priority. */
enum nic_counter {
    NIC_RX_PAUSE = 0,
    NIC_RX_PAUSE_DURATION_US = NIC_RX_PAUSE + PRIORITY_COUNT,
    NIC_RX_PAUSE_TRANSITION = NIC_RX_PAUSE_DURATION_US + PRIORITY_COUNT,
    NIC_RX_PRIORITY_PACKETS = NIC_RX_PAUSE_TRANSITION + PRIORITY_COUNT,
    NIC_TX_PRIORITY_PACKETS = NIC_RX_PRIORITY_PACKETS + PRIORITY_COUNT,
    NIC_TX_PAUSE = NIC_TX_PRIORITY_PACKETS + PRIORITY_COUNT,
    NIC_RX_MARKED = NIC_TX_PAUSE + PRIORITY_COUNT, /* by the NIC itself, when the host is slow */
    NIC_RX_HOST_BUFFER_DISCARDS = NIC_RX_MARKED + PRIORITY_COUNT,
    NIC_RX_HOST_CONGESTION_DISCARDS = NIC_RX_HOST_BUFFER_DISCARDS + PRIORITY_COUNT,
    NIC_RX_PACKETS = NIC_RX_HOST_CONGESTION_DISCARDS + PRIORITY_COUNT,
    NIC_TX_PACKETS,
    NIC_RX_OUT_OF_BUFFER, /* the ring was full */
    NIC_RX_DISCARDS,      /* the port's buffer was full */
    NIC_PCIE_OVERFLOW,
    NIC_RX_OVERSIZE,
    NIC_TX_DISCARDS,
    NIC_RX_CRC_ERRORS,
    NIC_RX_SYMBOL_ERRORS,
    NIC_FEC_UNCORRECTED,
    NIC_FEC_CORRECTED_BITS,
    NIC_LINK_DOWN_EVENTS,
    NIC_RX_LINK_PAUSE,
    NIC_TX_LINK_PAUSE,
    NIC_TX_MAC_CONTROL,
    NIC_COUNTER_COUNT,
};

/* A counter that the NIC does not have is UNMEASURED. */
struct nic_counters {
    int64_t value[NIC_COUNTER_COUNT];
};

struct formatted nic_counter_name(unsigned counter);

struct nic_counters nic_counters_unmeasured(void);
struct nic_counters nic_counters_since(const struct nic_counters *before,
                                       const struct nic_counters *after);

/* Frames that the NIC dropped on receipt, or UNMEASURED. */
int64_t nic_receive_drops(const struct nic_counters *counters);
