/* Pools of mbufs whose data starts as zeros, and the port operations that only move mbufs. */
#pragma once

#include "base/error.h"
#include "dataplane/handover.h"
#include "port/port.h"

#include <rte_mbuf.h>
#include <rte_mbuf_dyn.h>

#define POOL_CACHE_BUFFERS 256

/* What an lcore's cache may hold back from the others. */
#define POOL_CACHED_PER_LCORE (INT64_C(2) * POOL_CACHE_BUFFERS + PORT_BURST_FRAMES)

struct pool {
    struct rte_mempool *mempool;
    bool grows;
    struct rte_mempool_objhdr *newest;
};

enum pool_users {
    POOL_ONE_THREAD,           /* allocates and frees, so the pool is a stack */
    POOL_ONE_THREAD_ALLOCATES, /* and any may free */
    POOL_ANY_THREADS,
};

/* The most memory that one buffer takes. */
int64_t pool_buffer_bytes(uint32_t frame_bytes);

/* In DPDK's memory, which a device can reach. */
bool pool_create(struct pool *pool, const char *name, int64_t count, uint32_t frame_bytes,
                 int numa_node, struct error *error);

/*
 * In ordinary memory, for the embedded fabric. A switch may need far more buffers than it usually
 * does, so this pool can get them as they are needed, provided that only one thread allocates.
 */
bool pool_create_embedded(struct pool *pool, const char *name, int64_t most_buffers,
                          uint32_t frame_bytes, enum pool_users users, struct error *error);

void pool_free(struct pool *pool);

bool pool_grow(struct pool *pool);

static inline bool pool_take(struct pool *pool, void **buffers, unsigned count)
{
    while (UNLIKELY(rte_mempool_get_bulk(pool->mempool, buffers, count) != 0))
        if (!pool->grows || !pool_grow(pool))
            return false;
    handover_take(buffers, count);
    return true;
}

/*
 * The mbufs are not reset. Drivers leave alone the offset and length of what they send, so the
 * length is still that of the last frame, and tells the generator where its ICRC was.
 */
static inline void mbufs_describe_new(struct port_burst *burst, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        const struct rte_mbuf *mbuf = burst->buffer[i];
        burst->data[i] = rte_pktmbuf_mtod(mbuf, uint8_t *);
        burst->length[i] = mbuf->data_len;
    }
}

static inline bool pool_allocate_burst(struct pool *pool, struct port_burst *burst, unsigned count)
{
    if (!pool_take(pool, burst->buffer, count))
        return false;
    mbufs_describe_new(burst, count);
    return true;
}

static inline void mbufs_prepare_to_send(struct port_burst *burst, unsigned first, unsigned count)
{
    for (unsigned i = first; i < first + count; i++) {
        struct rte_mbuf *mbuf = burst->buffer[i];
        uint32_t length = burst->length[i];
        mbuf->ol_flags = 0;
        mbuf->pkt_len = length;
        mbuf->data_len = (uint16_t)length;
    }
}

/* Where DPDK keeps a receive timestamp. All zeros for a port that gives none. */
struct stamp_field {
    int offset;
    uint64_t flag;
};

static inline rte_mbuf_timestamp_t *mbuf_stamp(struct rte_mbuf *mbuf, struct stamp_field field)
{
    return RTE_MBUF_DYNFIELD(mbuf, field.offset, rte_mbuf_timestamp_t *);
}

/* A frame without a stamp of its own gets `now_ticks`. */
static inline void mbufs_describe(struct port_burst *burst, unsigned count,
                                  struct stamp_field field, uint64_t now_ticks)
{
    for (unsigned i = 0; i < count; i++) {
        struct rte_mbuf *mbuf = burst->buffer[i];
        burst->data[i] = rte_pktmbuf_mtod(mbuf, uint8_t *);
        burst->length[i] = mbuf->pkt_len;
        burst->held_bytes[i] = mbuf->data_len;
        burst->ticks[i] =
            mbuf->ol_flags & field.flag ? (uint64_t)*mbuf_stamp(mbuf, field) : now_ticks;
        __builtin_prefetch(burst->data[i]);
        __builtin_prefetch(burst->data[i] + CACHE_LINE_BYTES);
    }
}

void mbufs_release(struct port *port, void **buffers, unsigned count);
