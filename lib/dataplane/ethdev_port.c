#include "dataplane/ethdev_port.h"

#include <rte_ethdev.h>

static bool allocate(struct port *port, struct port_burst *burst, unsigned count)
{
    return pool_allocate_burst(((struct ethdev_view *)port)->pool, burst, count);
}

static inline unsigned transmit(const struct ethdev_view *view, unsigned queue, void **buffers,
                                unsigned count)
{
    handover_give(buffers, count);
    return rte_eth_tx_burst(view->device->id, view->queue_of[queue], (struct rte_mbuf **)buffers,
                            (uint16_t)count);
}

static unsigned send_frames(struct port *port, unsigned queue, struct port_burst *burst,
                            unsigned first, unsigned count)
{
    mbufs_prepare_to_send(burst, first, count);
    return transmit((struct ethdev_view *)port, queue, burst->buffer + first, count);
}

/* The queue waits at the first frame's time, and the others follow it. */
static unsigned send_at(struct port *port, unsigned queue, struct port_burst *burst, unsigned first,
                        unsigned count, int64_t time_ns)
{
    struct ethdev_view *view = (struct ethdev_view *)port;
    mbufs_prepare_to_send(burst, first, count);
    ethdev_schedule(view, burst->buffer[first], port->trial_start_ns + time_ns);
    return transmit(view, queue, burst->buffer + first, count);
}

static void push(struct port *port)
{
    packet_sockets_push(&((struct ethdev_view *)port)->device->sockets);
}

/* The device's queues are dealt out among its analyzers, and each takes its own in turn. */
static unsigned receive(struct port *port, struct port_burst *burst)
{
    struct ethdev_view *view = (struct ethdev_view *)port;
    struct ethdev *device = view->device;
    unsigned count = rte_eth_rx_burst(device->id, view->next_receive_queue,
                                      (struct rte_mbuf **)burst->buffer, PORT_BURST_FRAMES);
    view->next_receive_queue += (uint16_t)device->receiver_count;
    if (view->next_receive_queue >= device->receive_queue_count)
        view->next_receive_queue = view->first_receive_queue;
    if (count == 0)
        return 0;

    handover_take(burst->buffer, count);
    struct rte_mbuf *first = burst->buffer[0];
    bool is_stamped = first->ol_flags & device->receive_stamp.flag;
    if (UNLIKELY(device->doubts_stamps))
        ethdev_check_stamp(device,
                           is_stamped ? (uint64_t)*mbuf_stamp(first, device->receive_stamp) : 0);
    bool needs_clock = !is_stamped || !device->receive_stamp.flag;
    mbufs_describe(burst, count, device->receive_stamp,
                   needs_clock ? ethdev_read_clock(port).ticks : 0);
    return count;
}

const struct port_operations ETHDEV_PORT_OPERATIONS = {
    .allocate = allocate,
    .send = send_frames,
    .send_at = send_at,
    .push = push,
    .receive = receive,
    .release = mbufs_release,
    .read_clock = ethdev_read_clock,
    .read_counters = ethdev_read_counters,
    .has_link = ethdev_has_link,
};
