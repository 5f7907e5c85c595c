/* A transmit queue, as software sees it. */
#include "fake.h"

#include <rte_mbuf_dyn.h>
#include <stdlib.h>

/* The driver asks for a completion only this often, so sent mbufs come back late. */
#define COMPLETION_FRAMES 32

/* With fast free, the driver puts a whole batch into the first mbuf's pool, unchecked. */
static void free_batch(struct fake_tx_queue *queue, uint64_t count)
{
    bool is_fast = queue->port->driver.conf.txmode.offloads & RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE;
    const struct rte_mempool *pool = count ? queue->ring[queue->freed % queue->size].mbuf->pool : 0;
    for (; count > 0; count--) {
        struct rte_mbuf *mbuf = queue->ring[queue->freed++ % queue->size].mbuf;
        if (is_fast && (mbuf->pool != pool || rte_mbuf_refcnt_read(mbuf) != 1))
            fake_log(queue->port, "misuse", "\"what\": \"fast free of a foreign or shared mbuf\"");
        rte_pktmbuf_free(mbuf);
    }
}

void fake_tx_empty(struct fake_tx_queue *queue)
{
    free_batch(queue, queue->handed - queue->freed);
    free(queue->ring);
    *queue = (struct fake_tx_queue){.port = queue->port, .size = queue->size};
}

static void hand_over(struct fake_tx_queue *queue, struct rte_mbuf *mbuf, int64_t now_ns)
{
    struct fake_driver *driver = &queue->port->driver;
    int64_t due_ns = now_ns;
    if (mbuf->ol_flags & driver->tx_stamp_flag)
        due_ns = fake_time_of_stamp_ns(
            queue->port, *RTE_MBUF_DYNFIELD(mbuf, driver->stamp_offset, uint64_t *), now_ns);
    if (mbuf->nb_segs != 1 || mbuf->data_len != mbuf->pkt_len)
        fake_log(queue->port, "misuse", "\"what\": \"an mbuf is not one whole frame\"");
    queue->ring[queue->handed++ % queue->size] = (struct fake_descriptor){mbuf, now_ns, due_ns};
    driver->stats.opackets++;
}

uint16_t fake_tx_burst(void *handle, struct rte_mbuf **mbufs, uint16_t count)
{
    struct fake_tx_queue *queue = handle;
    int64_t now_ns = fake_now_ns();
    pthread_mutex_lock(&fake.lock);
    fake_advance(now_ns);
    while (queue->sent - queue->freed >= COMPLETION_FRAMES)
        free_batch(queue, COMPLETION_FRAMES);
    uint16_t taken = 0;
    while (taken < count && queue->handed - queue->freed < queue->size)
        hand_over(queue, mbufs[taken++], now_ns);
    fake_advance(now_ns);
    pthread_mutex_unlock(&fake.lock);
    return taken;
}
