/* The control calls of ethdev, with the checks of that layer and of the driver beneath it. */
#include "fake.h"

#include <rte_mbuf_dyn.h>
#include <stdlib.h>
#include <string.h>

#define REFUSE(status, text) (rte_log(RTE_LOG_ERR, RTE_LOGTYPE_PMD, text "\n"), -(status))

/* Declares `port` and `driver`, or returns. */
#define FIND(id)                                                                                   \
    if ((id) >= fake.port_count || !fake.ports[id].driver.is_probed)                               \
        return -ENODEV;                                                                            \
    struct fake_port *port = &fake.ports[id];                                                      \
    struct fake_driver *driver __attribute__((unused)) = &port->driver

#define LEAST_TX_DESCRIPTORS 33
#define MOST_DESCRIPTORS 32768
#define RSS_TYPES (RTE_ETH_RSS_IP | RTE_ETH_RSS_UDP | RTE_ETH_RSS_TCP | RTE_ETH_RSS_ESP)
#define RX_OFFLOADS                                                                                \
    (RTE_ETH_RX_OFFLOAD_SCATTER | RTE_ETH_RX_OFFLOAD_TIMESTAMP | RTE_ETH_RX_OFFLOAD_RSS_HASH |     \
     RTE_ETH_RX_OFFLOAD_CHECKSUM)

static uint64_t tx_offloads(const struct fake_port *port)
{
    bool schedules = port->driver.pacing_ns || fake_waits_on_time(port);
    return RTE_ETH_TX_OFFLOAD_MULTI_SEGS | RTE_ETH_TX_OFFLOAD_IPV4_CKSUM |
           RTE_ETH_TX_OFFLOAD_UDP_CKSUM | (schedules ? RTE_ETH_TX_OFFLOAD_SEND_ON_TIMESTAMP : 0) |
           (port->driver.has_mprq ? 0 : RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE);
}

uint64_t rte_eth_find_next_owned_by(uint16_t port_id, const uint64_t owner_id)
{
    (void)owner_id;
    while (port_id < fake.port_count && !fake.ports[port_id].driver.is_probed)
        port_id++;
    return port_id < fake.port_count ? port_id : RTE_MAX_ETHPORTS;
}

int rte_eth_dev_info_get(uint16_t port_id, struct rte_eth_dev_info *dev_info)
{
    FIND(port_id);
    *dev_info = (struct rte_eth_dev_info){
        .device = (struct rte_device *)port,
        .driver_name = "mlx5_pci",
        .if_index = (unsigned)port->is.ifindex,
        .min_mtu = RTE_ETHER_MIN_MTU,
        .max_mtu = FAKE_MOST_MTU,
        .max_rx_queues = FAKE_MOST_QUEUES,
        .max_tx_queues = FAKE_MOST_QUEUES,
        .rx_offload_capa = RX_OFFLOADS,
        .tx_offload_capa = tx_offloads(port),
        .flow_type_rss_offloads = RSS_TYPES,
    };
    return 0;
}

/* The real EAL cannot make a pool on a node that this machine lacks. */
int rte_eth_dev_socket_id(uint16_t port_id)
{
    FIND(port_id);
    return port->is.numa_node < rte_socket_count() ? (int)port->is.numa_node : SOCKET_ID_ANY;
}

int rte_eth_macaddr_get(uint16_t port_id, struct rte_ether_addr *mac_addr)
{
    FIND(port_id);
    *mac_addr = fake_port_mac(port);
    return 0;
}

/* The driver has no MTU of its own: this is the kernel interface's. */
int rte_eth_dev_set_mtu(uint16_t port_id, uint16_t mtu)
{
    FIND(port_id);
    if (!driver->is_configured || mtu < RTE_ETHER_MIN_MTU || mtu > FAKE_MOST_MTU)
        return REFUSE(EINVAL, "ethdev: the MTU is out of range, or the port is not configured");
    if (!port->is.net_admin)
        return -EPERM;
    port->is.mtu = driver->conf.rxmode.mtu = mtu;
    return 0;
}

/* As before 22.11.6, this leaves the kernel's MTU alone. */
int rte_eth_dev_configure(uint16_t port_id, uint16_t nb_rx_queue, uint16_t nb_tx_queue,
                          const struct rte_eth_conf *eth_conf)
{
    FIND(port_id);
    if (driver->is_started)
        return -EBUSY;
    if (nb_rx_queue > FAKE_MOST_QUEUES || nb_tx_queue > FAKE_MOST_QUEUES ||
        eth_conf->rxmode.mtu > FAKE_MOST_MTU)
        return REFUSE(EINVAL, "ethdev: too many queues, or too large an MTU");
    if (eth_conf->rxmode.offloads & ~RX_OFFLOADS ||
        eth_conf->txmode.offloads & ~tx_offloads(port) ||
        eth_conf->rx_adv_conf.rss_conf.rss_hf & ~RSS_TYPES)
        return REFUSE(EINVAL, "ethdev: the port lacks an offload or a hash that was asked for");
    driver->conf = *eth_conf;
    driver->rx_count = nb_rx_queue;
    driver->tx_count = nb_tx_queue;
    driver->is_configured = true;
    return 0;
}

int rte_eth_dev_adjust_nb_rx_tx_desc(uint16_t port_id, uint16_t *nb_rx_desc, uint16_t *nb_tx_desc)
{
    FIND(port_id);
    *nb_rx_desc = (uint16_t)RTE_MIN(*nb_rx_desc, MOST_DESCRIPTORS);
    *nb_tx_desc = (uint16_t)RTE_MIN(*nb_tx_desc, MOST_DESCRIPTORS);
    return 0;
}

int rte_eth_rx_queue_setup(uint16_t port_id, uint16_t rx_queue_id, uint16_t nb_rx_desc,
                           unsigned int socket_id, const struct rte_eth_rxconf *rx_conf,
                           struct rte_mempool *mb_pool)
{
    FIND(port_id);
    (void)socket_id;
    (void)rx_conf;
    if (rx_queue_id >= driver->rx_count || driver->is_started)
        return -EINVAL;
    uint32_t mtu = driver->conf.rxmode.mtu ? driver->conf.rxmode.mtu : RTE_ETHER_MTU;
    if (RTE_PKTMBUF_HEADROOM + mtu + RTE_ETHER_HDR_LEN + RTE_ETHER_CRC_LEN >
        rte_pktmbuf_data_room_size(mb_pool))
        return REFUSE(ENOSPC, "mlx5_net: a frame of the MTU does not fit one mbuf");
    driver->rx[rx_queue_id] =
        (struct fake_rx_queue){.port = port, .pool = mb_pool, .size = rte_align32pow2(nb_rx_desc)};
    driver->rx_handles[rx_queue_id] = &driver->rx[rx_queue_id];
    return 0;
}

int rte_eth_tx_queue_setup(uint16_t port_id, uint16_t tx_queue_id, uint16_t nb_tx_desc,
                           unsigned int socket_id, const struct rte_eth_txconf *tx_conf)
{
    FIND(port_id);
    (void)socket_id;
    (void)tx_conf;
    if (tx_queue_id >= driver->tx_count || driver->is_started)
        return -EINVAL;
    driver->tx[tx_queue_id] = (struct fake_tx_queue){
        .port = port, .size = rte_align32pow2(RTE_MAX(nb_tx_desc, LEAST_TX_DESCRIPTORS))};
    driver->tx_handles[tx_queue_id] = &driver->tx[tx_queue_id];
    return 0;
}

/* The driver looks the send flag up once, so one that is registered later is never honoured. */
static int start_time(struct fake_port *port)
{
    struct fake_driver *driver = &port->driver;
    int bit = rte_mbuf_dynflag_lookup(RTE_MBUF_DYNFLAG_TX_TIMESTAMP_NAME, NULL);
    bool wants_pacing = driver->pacing_ns < 0 || (driver->pacing_ns > 0 && bit >= 0);
    if (wants_pacing && port->is.fails_to_pace)
        return REFUSE(ENOTSUP, "mlx5_net: cannot make the queues for packet pacing");
    driver->is_pacing = wants_pacing;
    if (driver->conf.rxmode.offloads & RTE_ETH_RX_OFFLOAD_TIMESTAMP)
        rte_mbuf_dyn_rx_timestamp_register(NULL, &driver->rx_stamp_flag);
    driver->stamp_offset = rte_mbuf_dynfield_lookup(RTE_MBUF_DYNFIELD_TIMESTAMP_NAME, NULL);
    if (bit >= 0 && driver->conf.txmode.offloads & RTE_ETH_TX_OFFLOAD_SEND_ON_TIMESTAMP)
        driver->tx_stamp_flag = UINT64_C(1) << bit;
    return 0;
}

static int start_queues(struct fake_driver *driver)
{
    for (size_t i = 0; i < driver->rx_count; i++)
        if (!driver->rx[i].port || !fake_rx_fill(&driver->rx[i]))
            return REFUSE(ENOMEM, "mlx5_net: cannot fill an Rx queue");
    for (struct fake_tx_queue *queue = driver->tx; queue < driver->tx + driver->tx_count; queue++)
        if (!queue->port || !(queue->ring = calloc(queue->size, sizeof(*queue->ring))))
            return REFUSE(ENOMEM, "mlx5_net: cannot make a Tx queue");
    return 0;
}

int rte_eth_dev_start(uint16_t port_id)
{
    static void *no_callbacks[FAKE_MOST_QUEUES];
    FIND(port_id);
    if (!driver->is_configured)
        return -EINVAL;
    int status = port->is.fails_to_start ? REFUSE(EIO, "mlx5_net: the firmware refused a queue")
                                         : start_time(port);
    if (status != 0 || (status = start_queues(driver)) != 0)
        return status;
    rte_eth_fp_ops[port_id].rx_pkt_burst = fake_rx_burst;
    rte_eth_fp_ops[port_id].tx_pkt_burst = fake_tx_burst;
    rte_eth_fp_ops[port_id].rxq = (struct rte_ethdev_qdata){driver->rx_handles, no_callbacks};
    rte_eth_fp_ops[port_id].txq = (struct rte_ethdev_qdata){driver->tx_handles, no_callbacks};
    driver->is_started = true;
    fake_log_state(port, "running");
    return 0;
}

/* Frames that still wait in a queue are never sent. */
int rte_eth_dev_stop(uint16_t port_id)
{
    FIND(port_id);
    if (!driver->is_started)
        return 0;
    pthread_mutex_lock(&fake.lock);
    fake_advance(fake_now_ns());
    uint64_t unsent = 0, busy_rx = 0, busy_tx = 0, offloads = driver->conf.txmode.offloads;
    for (size_t i = 0; i < driver->rx_count; i++) {
        busy_rx += driver->rx[i].filled > 0;
        fake_rx_empty(&driver->rx[i]);
    }
    for (size_t i = 0; i < driver->tx_count; i++) {
        unsent += driver->tx[i].handed - driver->tx[i].sent;
        busy_tx += driver->tx[i].handed > 0;
        fake_tx_empty(&driver->tx[i]);
    }
    driver->is_started = driver->is_pacing = false;
    pthread_mutex_unlock(&fake.lock);
    fake_log(port, "stop",
             "\"promiscuous\": %d, \"fast_free\": %d, \"rx_queues\": %u, \"busy_rx_queues\": %lu, "
             "\"busy_tx_queues\": %lu, \"unsent\": %lu",
             driver->is_promiscuous, !!(offloads & RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE),
             driver->rx_count, busy_rx, busy_tx, unsent);
    return 0;
}

int rte_eth_dev_close(uint16_t port_id)
{
    FIND(port_id);
    if (driver->is_started)
        return REFUSE(EINVAL, "ethdev: a started port cannot be closed");
    driver->is_probed = false;
    return 0;
}

int rte_eth_promiscuous_enable(uint16_t port_id)
{
    FIND(port_id);
    driver->is_promiscuous = true;
    fake_log(port, "promiscuous", "\"on\": 1");
    return 0;
}

int rte_eth_promiscuous_disable(uint16_t port_id)
{
    FIND(port_id);
    driver->is_promiscuous = false;
    return 0;
}

int rte_eth_dev_set_link_down(uint16_t port_id)
{
    FIND(port_id);
    fake_log(port, "set_down", "\"up\": 0");
    return 0;
}

int rte_eth_link_get_nowait(uint16_t port_id, struct rte_eth_link *link)
{
    FIND(port_id);
    bool is_up = fake_has_link(port, fake_now_ns());
    *link = (struct rte_eth_link){
        .link_speed = is_up ? (uint32_t)port->is.speed_mbps : RTE_ETH_SPEED_NUM_UNKNOWN,
        .link_duplex = RTE_ETH_LINK_FULL_DUPLEX,
        .link_status = is_up,
    };
    return 0;
}

int rte_eth_stats_get(uint16_t port_id, struct rte_eth_stats *stats)
{
    FIND(port_id);
    pthread_mutex_lock(&fake.lock);
    fake_advance(fake_now_ns());
    *stats = driver->stats;
    pthread_mutex_unlock(&fake.lock);
    return 0;
}

int rte_eth_read_clock(uint16_t port_id, uint64_t *clock)
{
    FIND(port_id);
    return fake_read_clock(port, clock);
}
