/* One PCI function of a network card, as sysfs describes it. */
#pragma once

#include "host/sysfs.h"

#define NO_NUMA_NODE (-1)

/* In order of age. A BlueField counts as the ConnectX that it contains. */
enum card_generation {
    CARD_OTHER,
    CARD_CONNECTX_3, /* mlx4, not mlx5 */
    CARD_CONNECTX_4,
    CARD_CONNECTX_5,
    CARD_CONNECTX_6,
    CARD_CONNECTX_6_DX,
    CARD_CONNECTX_7,
    CARD_CONNECTX_8,
};

struct card {
    char address[SYSFS_NAME_BYTES]; /* 0000:31:00.0 */
    const char *model;              /* NULL for CARD_OTHER */
    enum card_generation generation;
    bool is_virtual_function;
    char driver[SYSFS_NAME_BYTES];      /* the kernel's; empty if none is bound */
    char interface[SYSFS_NAME_BYTES];   /* its first netdev, or empty */
    char rdma_device[SYSFS_NAME_BYTES]; /* mlx5_0, or empty */
    int numa_node;
};

/* False if the host has no such PCI device. */
bool card_read(struct card *card, const struct host *host, const char *address);

/* False if the interface does not belong to a PCI device. */
bool card_of_interface(struct card *card, const struct host *host, const char *interface);

/* Whether the kernel has handed it over to user space, as DPDK needs of all but an mlx5. */
bool card_is_handed_over(const struct card *card);

static inline bool card_is_mlx5(const struct card *card)
{
    return card->generation >= CARD_CONNECTX_4;
}
