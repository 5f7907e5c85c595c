/*
 * Carries frames from transmit queues to the far port. No thread does this: each frame's times are
 * worked out when anyone next looks, so they are exact however late that is.
 */
#include "fake.h"

#define WIRE_OVERHEAD_BYTES 24

struct departure {
    struct fake_tx_queue *queue;
    int64_t time_ns;
};

static const struct fake_descriptor *head_of(const struct fake_tx_queue *queue)
{
    return &queue->ring[queue->sent % queue->size];
}

/* A paused frame holds up all behind it in its queue. */
static int64_t head_leaves_ns(const struct fake_tx_queue *queue)
{
    const struct fake_port *port = queue->port;
    if (queue->sent == queue->handed)
        return FAKE_NEVER;
    struct fake_frame frame = fake_frame_of(head_of(queue)->mbuf);
    int64_t ready_ns = RTE_MAX(head_of(queue)->due_ns, port->link_free_ns);
    int64_t paused_ns = port->pauses[fake_frame_priority(&frame, port)].until_ns;
    int64_t leaves_ns = RTE_MAX(ready_ns, paused_ns);
    return leaves_ns < fake_moment_ns(port->is.stops_sending_at_ns) ? leaves_ns : FAKE_NEVER;
}

/* Queues that are ready together take turns. */
static struct departure next_departure(void)
{
    struct departure next = {NULL, FAKE_NEVER};
    FOR_EACH(port, fake) {
        for (size_t i = 0; port->driver.is_started && i < port->driver.tx_count; i++) {
            struct fake_tx_queue *queue = &port->driver.tx[i];
            int64_t time_ns = head_leaves_ns(queue);
            if (time_ns < next.time_ns || (next.queue && time_ns == next.time_ns &&
                                           queue->last_left_ns < next.queue->last_left_ns))
                next = (struct departure){queue, time_ns};
        }
    }
    return next;
}

static void note_load(const struct fake_port *port, const struct fake_descriptor *descriptor,
                      int64_t left_ns)
{
    const struct fake_port *peer = fake_peer(port);
    if (fake.load_began_ns == FAKE_NEVER) {
        fake.load_began_ns = left_ns;
        fake_log(port, "load", "\"began_ns\": %ld", left_ns);
        fake_log_flush();
    }
    if (peer->is.logs_frames)
        fake_log(peer, "frame", "\"handed_ns\": %ld, \"left_ns\": %ld, \"arrived_ns\": %ld",
                 descriptor->handed_ns, left_ns, left_ns + peer->is.latency_ns);
}

static void note_pause(struct fake_port *port, const struct fake_descriptor *descriptor,
                       int64_t left_ns)
{
    const uint8_t *body = rte_pktmbuf_mtod_offset(descriptor->mbuf, uint8_t *, RTE_ETHER_HDR_LEN);
    int quanta = 0;
    for (size_t priority = 0; priority < FAKE_PRIORITIES; priority++)
        quanta |= body[4 + 2 * priority] << 8 | body[5 + 2 * priority];
    ++*fake_counter(port, "tx_mac_control_phy", 0);
    fake_log(port, "pause", "\"handed_ns\": %ld, \"left_ns\": %ld, \"mask\": %u, \"quanta\": %d",
             descriptor->handed_ns, left_ns, body[3], quanta);
}

static void depart(struct fake_tx_queue *queue, int64_t left_ns)
{
    struct fake_port *port = queue->port;
    const struct fake_descriptor *descriptor = head_of(queue);
    struct fake_frame frame = fake_frame_of(descriptor->mbuf);
    queue->sent++;
    queue->last_left_ns = left_ns;
    port->link_free_ns =
        left_ns + (int64_t)(frame.length + WIRE_OVERHEAD_BYTES) * 8000 / port->is.speed_mbps;
    if (!fake_has_link(port, left_ns) ||
        frame.length > port->is.mtu + RTE_ETHER_HDR_LEN + sizeof(struct rte_vlan_hdr)) {
        ++*fake_counter(port, "tx_discards_phy", 0);
        return;
    }
    ++*fake_counter(port, "tx_packets_phy", 0);
    if (frame.is_mac_control)
        note_pause(port, descriptor, left_ns);
    else
        ++*fake_counter(port, "tx_prio%u_packets", fake_frame_priority(&frame, port));
    if (frame.udp)
        note_load(port, descriptor, left_ns);
    fake_receive(fake_peer(port), &frame, left_ns + fake_peer(port)->is.latency_ns);
}

void fake_advance(int64_t now_ns)
{
    for (struct departure next; (next = next_departure()).queue && next.time_ns <= now_ns;)
        depart(next.queue, next.time_ns);
}
