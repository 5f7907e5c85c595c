/* A device's counters and link. These make system calls, so no lcore runs them. */
#include "dataplane/ethdev_port.h"

#include "host/interface.h"

#include <rte_ethdev.h>

/* DPDK has no pause counters, so an mlx5's come from its kernel interface. */
static struct nic_counters read_mlx5(struct ethdev *device, const struct rte_eth_stats *stats)
{
    struct nic_counters counters = ethtool_read(&device->ethtool);

    /* Depending on the firmware, the kernel's count covers DPDK's queues or only its own. */
    int64_t *out_of_buffer = &counters.value[NIC_RX_OUT_OF_BUFFER];
    if (*out_of_buffer == UNMEASURED)
        return counters;
    if (device->first_out_of_buffer == UNMEASURED)
        device->first_out_of_buffer = *out_of_buffer;
    *out_of_buffer = max_i64(*out_of_buffer - device->first_out_of_buffer, (int64_t)stats->imissed);
    return counters;
}

struct nic_counters ethdev_read_counters(struct port *port)
{
    struct ethdev *device = ((struct ethdev_view *)port)->device;
    struct packet_sockets *sockets = &device->sockets;
    struct nic_counters counters = nic_counters_unmeasured();
    struct rte_eth_stats stats;
    if (rte_eth_stats_get(device->id, &stats) != 0 ||
        (sockets->count && !packet_sockets_count(sockets)))
        return counters;
    if (device->ethtool.interface[0])
        return read_mlx5(device, &stats);

    int64_t unsent =
        sockets->count ? max_i64(0, (int64_t)stats.opackets - sockets->transmitted) : 0;
    counters.value[NIC_RX_OUT_OF_BUFFER] = (int64_t)stats.imissed + sockets->receive_drops;
    counters.value[NIC_RX_DISCARDS] = (int64_t)stats.ierrors;
    counters.value[NIC_TX_DISCARDS] = (int64_t)stats.oerrors + unsent;
    return counters;
}

bool ethdev_has_link(struct port *port)
{
    const struct ethdev *device = ((struct ethdev_view *)port)->device;
    struct rte_eth_link link;
    if (device->sockets.count)
        return packet_sockets_have_link(&device->sockets);
    if (device->ethtool.interface[0])
        return interface_has_flags(device->ethtool.interface, IFF_UP | IFF_RUNNING);
    return rte_eth_link_get_nowait(device->id, &link) == 0 && link.link_status == RTE_ETH_LINK_UP;
}
