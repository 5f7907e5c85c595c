#include "dataplane/ethdev_setup.h"

#include <rte_dev.h>
#include <rte_errno.h>
#include <rte_ethdev.h>
#include <string.h>
#include <unistd.h>

#define TRANSMIT_DESCRIPTORS 1024
#define RECEIVE_DESCRIPTORS 4096
#define LINK_WAIT_MS 15000

/* Room for the frames of others, for tags that a switch adds, and for af_packet's whole slot. */
#define LEAST_RECEIVE_BYTES 2048
#define RECEIVE_SLACK_BYTES 512

static bool succeeded(int status, const char *step, struct error *error)
{
    return status >= 0 || error_set(error, "could not %s: %s", step, rte_strerror(-status));
}

/* The same for all ports, since memif and ring pair their queues by number. */
static uint16_t wanted_queue_count(const struct trial_needs *needs)
{
    int most = 1;
    for (size_t i = 0; i < needs->port_count; i++)
        most = RTE_MAX(most, __builtin_popcount(needs->ports[i].queues));
    return (uint16_t)most;
}

static uint32_t receive_bytes(const struct trial_needs *needs)
{
    return RTE_MAX(needs->longest_bytes, (uint32_t)LEAST_RECEIVE_BYTES) + RECEIVE_SLACK_BYTES;
}

static int64_t buffer_count(int64_t queue_count, int64_t descriptors)
{
    return queue_count * (descriptors + PORT_BURST_FRAMES) + 3 * POOL_CACHED_PER_LCORE;
}

int64_t ethdev_memory_bytes(const struct trial_needs *needs)
{
    int64_t buffers = buffer_count(wanted_queue_count(needs), TRANSMIT_DESCRIPTORS) +
                      buffer_count(wanted_queue_count(needs), RECEIVE_DESCRIPTORS);
    return 2 * buffers * pool_buffer_bytes(receive_bytes(needs)) + 8 * MIB;
}

static bool find(struct ethdev_port *port, const struct device *device, struct error *error)
{
    if (device->kind == DEVICE_VIRTUAL && rte_dev_probe(device->devargs) != 0)
        return error_set(error, "could not be created%s",
                         strstr(device->name, "af_packet") && geteuid() != 0
                             ? "; an interface needs root or CAP_NET_RAW"
                             : "");

    struct rte_eth_dev_info info;
    RTE_ETH_FOREACH_DEV(port->id)
    {
        port->is_found = rte_eth_dev_info_get(port->id, &info) == 0 && info.device &&
                         strcmp(rte_dev_name(info.device), device->name) == 0;
        if (port->is_found)
            return true;
    }
    return error_set(error, "was not taken by any of DPDK's drivers");
}

static bool is_driver(const struct rte_eth_dev_info *info, const char *name)
{
    return strstr(info->driver_name, name) != NULL;
}

/* A virtual device may deliver on any of its queues, so all of those are polled. */
static uint16_t choose_queues(struct ethdev_port *port, const struct device *device,
                              const struct rte_eth_dev_info *info, unsigned used, uint16_t wanted)
{
    uint16_t count = RTE_MIN(wanted, info->max_tx_queues);
    port->receive_queue_count =
        device->kind == DEVICE_PCI ? 1 : RTE_MIN(count, info->max_rx_queues);
    if (is_driver(info, "af_packet") || is_driver(info, "pcap"))
        port->receive_queue_count = info->max_rx_queues;

    uint16_t next = 0;
    FOR_EACH_BIT(queue, used)
        port->queue_of[queue] = (uint16_t)min_i64(next++, count - 1);
    return count;
}

/* Some virtual devices carry large frames but refuse to be configured for them. */
static bool configure(struct ethdev_port *port, const struct device *device,
                      const struct rte_eth_dev_info *info, uint16_t queue_count, uint32_t ip_bytes,
                      struct error *error)
{
    struct rte_eth_conf conf = {0};
    conf.rxmode.mtu = RTE_MAX(ip_bytes + VLAN_TAG_BYTES, (uint32_t)RTE_ETHER_MTU);
    conf.txmode.offloads = info->tx_offload_capa & RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE;
    int status = rte_eth_dev_configure(port->id, port->receive_queue_count, queue_count, &conf);
    if (status == -EINVAL && device->kind == DEVICE_VIRTUAL) {
        conf.rxmode.mtu = 0;
        status = rte_eth_dev_configure(port->id, port->receive_queue_count, queue_count, &conf);
    }
    if (!succeeded(status, "be configured", error))
        return false;

    /* In some releases of DPDK, configuring an mlx5 port does not set its MTU. */
    status =
        device->kind == DEVICE_PCI ? rte_eth_dev_set_mtu(port->id, (uint16_t)conf.rxmode.mtu) : 0;
    return status == -ENOTSUP || succeeded(status, "take the MTU that the frames need", error);
}

static bool set_up_queues(struct ethdev_port *port, const struct trial_needs *needs,
                          uint16_t queue_count, struct error *error)
{
    uint16_t receive_depth = RECEIVE_DESCRIPTORS, transmit_depth = TRANSMIT_DESCRIPTORS;
    if (!succeeded(rte_eth_dev_adjust_nb_rx_tx_desc(port->id, &receive_depth, &transmit_depth),
                   "size its queues", error))
        return false;

    int node = rte_eth_dev_socket_id(port->id);
    char transmit_name[16], receive_name[16];
    snprintf(transmit_name, sizeof(transmit_name), "tx%u", port->id);
    snprintf(receive_name, sizeof(receive_name), "rx%u", port->id);
    if (!pool_create(&port->transmit_pool, transmit_name, buffer_count(queue_count, transmit_depth),
                     needs->longest_bytes, node, error) ||
        !pool_create(&port->receive_pool, receive_name,
                     buffer_count(port->receive_queue_count, receive_depth), receive_bytes(needs),
                     node, error))
        return false;

    int status = 0;
    for (uint16_t queue = 0; status == 0 && queue < port->receive_queue_count; queue++)
        status = rte_eth_rx_queue_setup(port->id, queue, receive_depth, (unsigned)node, NULL,
                                        port->receive_pool.mempool);
    for (uint16_t queue = 0; status == 0 && queue < queue_count; queue++)
        status = rte_eth_tx_queue_setup(port->id, queue, transmit_depth, (unsigned)node, NULL);
    return succeeded(status, "set up its queues", error);
}

static bool start(struct ethdev_port *port, struct error *error)
{
    struct rte_ether_addr mac;
    if (!succeeded(rte_eth_dev_start(port->id), "start", error) ||
        !succeeded(rte_eth_macaddr_get(port->id, &mac), "tell its MAC address", error))
        return false;
    memcpy(port->port.mac.bytes, mac.addr_bytes, sizeof(mac.addr_bytes));
    int status = port->sockets.count ? 0 : rte_eth_promiscuous_enable(port->id);
    return status == -ENOTSUP || succeeded(status, "enter promiscuous mode", error);
}

bool ethdev_open(struct ethdev_port *port, const struct device *device,
                 const struct trial_needs *needs, size_t index, struct error *error)
{
    struct rte_eth_dev_info info;
    if (!find(port, device, error) ||
        !succeeded(rte_eth_dev_info_get(port->id, &info), "describe itself", error))
        return false;

    /* A real MAC keeps pause frames, and may or may not obey them. A virtual device does neither.
     */
    port->port = (struct port){.operations = &ETHDEV_PORT_OPERATIONS,
                               .time_source = "tsc",
                               .shows_pause_frames = device->kind == DEVICE_VIRTUAL};
    if (is_driver(&info, "af_packet") &&
        !packet_sockets_adopt(&port->sockets, info.if_index, needs->longest_ip_bytes, error))
        return false;
    uint16_t queue_count =
        choose_queues(port, device, &info, needs->ports[index].queues, wanted_queue_count(needs));
    return configure(port, device, &info, queue_count, needs->longest_ip_bytes, error) &&
           set_up_queues(port, needs, queue_count, error) && start(port, error);
}

bool ethdev_wait_for_link(struct ethdev_port *port, struct error *error)
{
    struct rte_eth_link link;
    for (unsigned waited_ms = 0; waited_ms < LINK_WAIT_MS; waited_ms += 10) {
        if (!succeeded(rte_eth_link_get_nowait(port->id, &link), "read its link", error))
            return false;
        if (port->sockets.count ? packet_sockets_have_link(&port->sockets)
                                : link.link_status == RTE_ETH_LINK_UP) {
            bool is_known = link.link_speed != RTE_ETH_SPEED_NUM_UNKNOWN;
            port->port.speed_bps = is_known ? link.link_speed * MEGA : 0;
            return true;
        }
        rte_delay_us_sleep(10000);
    }
    return error_set(error, "has no link after %d s; check the cable and the far port",
                     LINK_WAIT_MS / 1000);
}

void ethdev_close(struct ethdev_port *port)
{
    if (!port->is_found)
        return;
    (void)!rte_eth_dev_stop(port->id);
    (void)!rte_eth_dev_close(port->id);
}

void ethdev_free_pools(struct ethdev_port *port)
{
    pool_free(&port->transmit_pool);
    pool_free(&port->receive_pool);
}
