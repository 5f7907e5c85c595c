/* What a port does with a frame from the wire, and its receive queues. */
#include "fake.h"

#include <rte_mbuf_dyn.h>
#include <stdlib.h>
#include <string.h>

#define ROCE_UDP_PORT 4791
#define PFC_OPCODE 0x0101
#define QUANTUM_BITS 512

static void set_timer(struct fake_port *port, unsigned priority, int64_t quanta, int64_t now_ns)
{
    struct fake_pause *pause = &port->pauses[priority];
    int64_t left_ns = RTE_MAX(pause->until_ns - now_ns, 0);
    int64_t pause_ns = quanta * QUANTUM_BITS * 1000 / port->is.speed_mbps;
    ++*fake_counter(port, "rx_prio%u_pause", priority);
    *fake_counter(port, "rx_prio%u_pause_transition", priority) += left_ns > 0 && quanta == 0;
    pause->asked_ns += pause_ns - left_ns;
    pause->until_ns = now_ns + pause_ns;
}

/* The MAC keeps these from software, and ignores a priority for which PFC is off. */
static void take_mac_control(struct fake_port *port, const uint8_t *body, int64_t now_ns)
{
    ++*fake_counter(port, "rx_mac_control_phy", 0);
    if ((body[0] << 8 | body[1]) != PFC_OPCODE) {
        ++*fake_counter(port, "rx_pause_ctrl_phy", 0);
        return;
    }
    for (unsigned priority = 0; priority < FAKE_PRIORITIES; priority++)
        if ((body[3] & fake_pfc_mask(port, now_ns)) >> priority & 1)
            set_timer(port, priority, body[4 + 2 * priority] << 8 | body[5 + 2 * priority], now_ns);
}

static bool is_due(const struct fake_port *port, int64_t every)
{
    return every && port->load_frames % every == 0;
}

/* Returns the counter of the reason why the frame never reaches software, "" if none counts it; or
 * NULL. */
static const char *reason_to_drop(const struct fake_port *port, const struct fake_frame *frame)
{
    if (frame->length > port->is.mtu + RTE_ETHER_HDR_LEN + sizeof(struct rte_vlan_hdr))
        return "rx_oversize_pkts_phy";
    if (port->is.hears_nothing)
        return "";
    if (frame->udp && is_due(port, port->is.drop_every))
        return port->is.drop_counter;
    if (frame->udp && port->is.roce_engine && (frame->udp[2] << 8 | frame->udp[3]) == ROCE_UDP_PORT)
        return "rx_vport_rdma_unicast_packets";
    struct rte_ether_addr mac = fake_port_mac(port);
    bool is_wanted = port->driver.is_promiscuous || memcmp(frame->data, &mac, sizeof(mac)) == 0 ||
                     rte_is_broadcast_ether_addr((struct rte_ether_addr *)frame->data);
    return port->driver.is_started && is_wanted ? NULL : "rx_steer_missed_packets";
}

static struct rte_mbuf *enqueue(struct fake_port *port, const struct fake_frame *frame,
                                int64_t arrived_ns)
{
    struct fake_driver *driver = &port->driver;
    bool has_rss = driver->conf.rxmode.mq_mode & RTE_ETH_MQ_RX_RSS_FLAG;
    uint32_t hash = fake_frame_hash(frame, has_rss ? driver->conf.rx_adv_conf.rss_conf.rss_hf : 0);
    struct fake_rx_queue *queue = &driver->rx[hash % RTE_ETH_RSS_RETA_SIZE_512 % driver->rx_count];
    if (queue->filled - queue->taken == queue->size) {
        driver->stats.imissed++;
        return NULL;
    }
    struct fake_completion *completion = &queue->ring[queue->filled++ % queue->size];
    struct rte_mbuf *mbuf = completion->mbuf;
    completion->arrived_ns = arrived_ns;
    memcpy(rte_pktmbuf_append(mbuf, (uint16_t)frame->length), frame->data, frame->length);
    mbuf->ol_flags = driver->rx_stamp_flag;
    if (driver->rx_stamp_flag)
        *RTE_MBUF_DYNFIELD(mbuf, driver->stamp_offset, uint64_t *) = fake_stamp(port, arrived_ns);
    return mbuf;
}

void fake_receive(struct fake_port *port, const struct fake_frame *frame, int64_t arrived_ns)
{
    ++*fake_counter(port, "rx_packets_phy", 0);
    if (frame->is_mac_control) {
        take_mac_control(port, frame->data + RTE_ETHER_HDR_LEN, arrived_ns);
        return;
    }
    unsigned priority = fake_frame_priority(frame, port);
    ++*fake_counter(port, "rx_prio%u_packets", priority);
    port->load_frames += frame->udp != NULL;
    const char *reason = reason_to_drop(port, frame);
    if (reason && strcmp(reason, "imissed") == 0)
        port->driver.stats.imissed++;
    else if (reason && reason[0])
        ++*fake_counter(port, reason, priority);

    struct rte_mbuf *mbuf = reason ? NULL : enqueue(port, frame, arrived_ns);
    if (mbuf && frame->udp && frame->tos & RTE_IPV4_HDR_ECN_MASK &&
        is_due(port, port->is.mark_every)) {
        struct fake_frame copy = fake_frame_of(mbuf);
        fake_frame_mark(&copy);
        *fake_counter(port, "rx_prio%u_marked", priority) += port->is.marks_itself != 0;
    }
}

/* A ring holds an mbuf in every slot from the start, so the pool must have that many to spare. */
bool fake_rx_fill(struct fake_rx_queue *queue)
{
    queue->ring = calloc(queue->size, sizeof(*queue->ring));
    for (size_t i = 0; queue->ring && i < queue->size; i++)
        if (!(queue->ring[i].mbuf = rte_pktmbuf_alloc(queue->pool)))
            return false;
    return queue->ring != NULL;
}

void fake_rx_empty(struct fake_rx_queue *queue)
{
    for (size_t i = 0; i < queue->size; i++)
        rte_pktmbuf_free(queue->ring[i].mbuf);
    free(queue->ring);
    *queue = (struct fake_rx_queue){.port = queue->port, .pool = queue->pool, .size = queue->size};
}

uint16_t fake_rx_burst(void *handle, struct rte_mbuf **mbufs, uint16_t most)
{
    struct fake_rx_queue *queue = handle;
    pthread_mutex_lock(&fake.lock);
    int64_t now_ns = fake_now_ns();
    fake_advance(now_ns);
    uint16_t count = 0;
    for (; count < most && queue->taken < queue->filled; queue->taken++) {
        struct fake_completion *completion = &queue->ring[queue->taken % queue->size];
        if (completion->arrived_ns > now_ns)
            break;
        struct rte_mbuf *fresh = rte_pktmbuf_alloc(queue->pool);
        if (!fresh) {
            fake_log(queue->port, "misuse", "\"what\": \"the receive pool ran dry\"");
            break;
        }
        mbufs[count++] = completion->mbuf;
        completion->mbuf = fresh;
    }
    queue->port->driver.stats.ipackets += count;
    pthread_mutex_unlock(&fake.lock);
    return count;
}
