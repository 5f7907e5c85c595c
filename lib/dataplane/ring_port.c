#include "dataplane/ring_port.h"

#define SLOTS_AHEAD 8

/* With many ports the buffers have left the near caches, and a store that misses holds up all. */
static void fetch_buffer(const struct rte_mbuf *mbuf)
{
    const char *head = (const char *)(mbuf + 1) + RTE_PKTMBUF_HEADROOM;
    __builtin_prefetch(mbuf, 1);
    __builtin_prefetch(head, 1);
    __builtin_prefetch(head + CACHE_LINE_BYTES, 1);
}

static bool allocate(struct port *port, struct port_burst *burst, unsigned count)
{
    if (!pool_take(((struct ring_port *)port)->pool, burst->buffer, count))
        return false;
    for (unsigned i = 0; i < count; i++)
        fetch_buffer(burst->buffer[i]);
    mbufs_describe_new(burst, count);
    for (unsigned i = 0; i < count; i++)
        __builtin_prefetch(burst->data[i] + burst->length[i] - 1, 1);
    return true;
}

/* Of `count` frames that have slots from `position` on: how many are within the ring's bytes. */
static unsigned admit(struct ring_port *self, unsigned queue, const uint32_t *lengths,
                      unsigned count, size_t position, size_t waiting)
{
    const struct nic_ring *ring = &self->nic->transmit[queue];
    struct ring_load *load = &self->loads[queue];
    if ((int64_t)ring->ring.capacity <= self->least_frames)
        return count;
    for (; load->first != position - waiting; load->first++)
        load->bytes -= ring->slots[ring_slot(&ring->ring, load->first)].length;
    unsigned taken = 0;
    for (; taken < count &&
           ((int64_t)(waiting + taken) < self->least_frames || load->bytes < self->most_bytes);
         taken++)
        load->bytes += lengths[taken];
    return taken;
}

static INLINES_ALL unsigned send_frames(struct port *port, unsigned queue, struct port_burst *burst,
                                        unsigned first, unsigned count)
{
    struct ring_port *self = (struct ring_port *)port;
    struct nic_ring *ring = &self->nic->transmit[queue];
    mbufs_prepare_to_send(burst, first, count);

    size_t position, space = ring_space(&ring->ring, &position);
    count = (unsigned)clamp_i64((int64_t)space - self->unused_slots[queue], 0, count);
    count = admit(self, queue, burst->length + first, count, position, ring->ring.capacity - space);
    int64_t now_ps = host_clock_now_ns(self->clock) * PS_PER_NS;
    for (unsigned i = first; i < first + count; i++) {
        struct fabric_frame *frame = &ring->slots[ring_slot(&ring->ring, position++)];
        __builtin_prefetch(&ring->slots[ring_slot(&ring->ring, position + SLOTS_AHEAD)], 1);
        *frame = (struct fabric_frame){
            .buffer = burst->buffer[i],
            .data = burst->data[i],
            .length = (uint16_t)burst->length[i],
            .time_ps = now_ps,
        };
        nic_read_headers(self->nic, frame);
    }
    ring_written_to(&ring->ring, position);
    return count;
}

/* As a driver does, it copies the NIC's stamp from the descriptor into the mbuf. */
static unsigned receive(struct port *port, struct port_burst *burst)
{
    struct ring_port *self = (struct ring_port *)port;
    struct nic_ring *ring = &self->nic->receive;
    size_t position;
    unsigned count =
        (unsigned)min_i64(PORT_BURST_FRAMES, (int64_t)ring_filled(&ring->ring, &position));
    if (count == 0)
        return 0;

    for (unsigned i = 0; i < count; i++) {
        const struct rte_mbuf *mbuf = ring->slots[ring_slot(&ring->ring, position + i)].buffer;
        __builtin_prefetch(mbuf, 1);
        __builtin_prefetch(&mbuf->cacheline1, 1);
    }
    for (unsigned i = 0; i < count; i++) {
        const struct fabric_frame *frame = &ring->slots[ring_slot(&ring->ring, position++)];
        struct rte_mbuf *mbuf = burst->buffer[i] = frame->buffer;
        mbuf->pkt_len = mbuf->data_len = frame->length;
        mbuf->ol_flags = self->stamp.flag;
        *mbuf_stamp(mbuf, self->stamp) = nic_ticks(self->nic, frame->time_ps);
    }
    ring_read_to(&ring->ring, position);
    if (self->clock->is_virtual)
        ring_rewind_if_empty(&ring->ring);
    mbufs_describe(burst, count, self->stamp, 0);
    return count;
}

static struct clock_reading read_clock(struct port *port)
{
    struct ring_port *self = (struct ring_port *)port;
    int64_t now_ns = host_clock_now_ns(self->clock);
    return (struct clock_reading){now_ns, nic_ticks(self->nic, now_ns * PS_PER_NS), 0};
}

static struct nic_counters read_counters(struct port *port)
{
    struct ring_port *self = (struct ring_port *)port;
    return nic_read_counters(self->nic, host_clock_now_ns(self->clock));
}

const struct port_operations RING_PORT_OPERATIONS = {
    .allocate = allocate,
    .send = send_frames,
    .receive = receive,
    .release = mbufs_release,
    .read_clock = read_clock,
    .read_counters = read_counters,

};
