#include "dataplane/ethdev_port.h"

#include <rte_ethdev.h>

static bool allocate(struct port *port, struct port_burst *burst, unsigned count)
{
    return pool_allocate_burst(&((struct ethdev_port *)port)->transmit_pool, burst, count);
}

static unsigned send_frames(struct port *port, unsigned queue, struct port_burst *burst,
                            unsigned first, unsigned count)
{
    const struct ethdev_port *self = (struct ethdev_port *)port;
    mbufs_prepare_to_send(burst, first, count);
    return rte_eth_tx_burst(self->id, self->queue_of[queue],
                            (struct rte_mbuf **)burst->buffer + first, (uint16_t)count);
}

static unsigned receive(struct port *port, struct port_burst *burst)
{
    struct ethdev_port *self = (struct ethdev_port *)port;
    unsigned count = rte_eth_rx_burst(self->id, self->next_receive_queue,
                                      (struct rte_mbuf **)burst->buffer, PORT_BURST_FRAMES);
    if (++self->next_receive_queue == self->receive_queue_count)
        self->next_receive_queue = 0;
    if (count > 0)
        mbufs_describe(burst, count, (struct stamp_field){0},
                       (uint64_t)host_clock_now_ns(self->clock));
    return count;
}

static struct clock_reading read_clock(struct port *port)
{
    int64_t now_ns = host_clock_now_ns(((struct ethdev_port *)port)->clock);
    return (struct clock_reading){now_ns, (uint64_t)now_ns};
}

static void push(struct port *port)
{
    packet_sockets_push(&((struct ethdev_port *)port)->sockets);
}

static struct nic_counters read_counters(struct port *port)
{
    struct ethdev_port *self = (struct ethdev_port *)port;
    struct packet_sockets *sockets = &self->sockets;
    struct nic_counters counters = nic_counters_unmeasured();
    struct rte_eth_stats stats;
    if (rte_eth_stats_get(self->id, &stats) != 0 ||
        (sockets->count && !packet_sockets_count(sockets)))
        return counters;
    int64_t unsent =
        sockets->count ? max_i64(0, (int64_t)stats.opackets - sockets->transmitted) : 0;
    counters.value[NIC_RX_OUT_OF_BUFFER] = (int64_t)stats.imissed + sockets->receive_drops;
    counters.value[NIC_RX_DISCARDS] = (int64_t)stats.ierrors;
    counters.value[NIC_TX_DISCARDS] = (int64_t)stats.oerrors + unsent;
    return counters;
}

const struct port_operations ETHDEV_PORT_OPERATIONS = {
    .allocate = allocate,
    .send = send_frames,
    .push = push,
    .receive = receive,
    .release = mbufs_release,
    .read_clock = read_clock,
    .read_counters = read_counters,
};
