#include "dataplane/pool.h"

#include "dataplane/pool_stack.h"

#include <rte_errno.h>
#include <rte_mbuf_pool_ops.h>
#include <string.h>
#include <sys/mman.h>

#define GROWTH_BYTES (4 * MIB)

/* The mempool's header, and its padding to spread objects over memory channels. */
#define OBJECT_OVERHEAD_BYTES 512

static uint16_t room_bytes(uint32_t frame_bytes)
{
    int64_t lines = divide_up(max_i64(frame_bytes, PORT_LEAST_BUFFER_BYTES), CACHE_LINE_BYTES);
    return (uint16_t)(RTE_PKTMBUF_HEADROOM + lines * CACHE_LINE_BYTES);
}

int64_t pool_buffer_bytes(uint32_t frame_bytes)
{
    return (int64_t)sizeof(struct rte_mbuf) + room_bytes(frame_bytes) + OBJECT_OVERHEAD_BYTES;
}

static void zero_data(struct rte_mempool *mempool, void *context, void *object, unsigned index)
{
    (void)mempool;
    (void)context;
    (void)index;
    struct rte_mbuf *mbuf = object;
    memset(mbuf->buf_addr, 0, mbuf->buf_len);
}

static bool fail(int64_t count, uint32_t frame_bytes, struct error *error)
{
    return error_set(error, "no memory for %ld buffers of %u bytes: %s", (long)count, frame_bytes,
                     rte_strerror(rte_errno));
}

bool pool_create(struct pool *pool, const char *name, int64_t count, uint32_t frame_bytes,
                 int numa_node, struct error *error)
{
    *pool = (struct pool){rte_pktmbuf_pool_create(name, (unsigned)count, POOL_CACHE_BUFFERS, 0,
                                                  room_bytes(frame_bytes), numa_node),
                          false, NULL};
    if (!pool->mempool)
        return fail(count, frame_bytes, error);
    rte_mempool_obj_iter(pool->mempool, zero_data, NULL);
    return true;
}

static void unmap_chunk(struct rte_mempool_memhdr *chunk, void *memory)
{
    (void)chunk;
    munmap(memory, GROWTH_BYTES);
}

bool pool_grow(struct pool *pool)
{
    struct rte_mempool *mempool = pool->mempool;
    if (mempool->populated_size >= mempool->size)
        return false;
    void *memory =
        mmap(NULL, GROWTH_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return false;
    madvise(memory, GROWTH_BYTES, MADV_HUGEPAGE);
    if (rte_mempool_populate_iova(mempool, memory, RTE_BAD_IOVA, GROWTH_BYTES, unmap_chunk,
                                  memory) <= 0) {
        munmap(memory, GROWTH_BYTES);
        return false;
    }

    struct rte_mempool_objhdr *header =
        pool->newest ? STAILQ_NEXT(pool->newest, next) : STAILQ_FIRST(&mempool->elt_list);
    for (; header; header = STAILQ_NEXT(header, next)) {
        rte_pktmbuf_init(mempool, NULL, header + 1, 0);
        zero_data(mempool, NULL, header + 1, 0); /* to map its pages now */
        pool->newest = header;
    }
    return true;
}

bool pool_create_embedded(struct pool *pool, const char *name, int64_t most_buffers,
                          uint32_t frame_bytes, enum pool_users users, struct error *error)
{
    bool grows = users != POOL_ANY_THREADS, is_stack = users == POOL_ONE_THREAD;
    *pool = (struct pool){.grows = grows};
    pool_stack_register();
    pool->mempool = rte_mempool_create_empty(
        name, (unsigned)most_buffers, (unsigned)sizeof(struct rte_mbuf) + room_bytes(frame_bytes),
        is_stack ? 0 : POOL_CACHE_BUFFERS, sizeof(struct rte_pktmbuf_pool_private), SOCKET_ID_ANY,
        RTE_MEMPOOL_F_NO_IOVA_CONTIG);
    if (!pool->mempool ||
        rte_mempool_set_ops_byname(
            pool->mempool, is_stack ? POOL_STACK_OPS : rte_mbuf_best_mempool_ops(), NULL) != 0)
        return fail(most_buffers, frame_bytes, error);
    rte_pktmbuf_pool_init(pool->mempool, NULL);
    if (!pool_grow(pool))
        return fail(most_buffers, frame_bytes, error);
    while (!grows && pool_grow(pool))
        continue;
    return true;
}

void pool_free(struct pool *pool)
{
    rte_mempool_free(pool->mempool);
    pool->mempool = NULL;
}

/* Whether they can go back to one pool as they are, which halves the cost of freeing them. */
static bool are_plain(struct rte_mbuf *const *mbufs, unsigned count)
{
    uint64_t oddities = 0;
    for (unsigned i = 0; i < count; i++)
        oddities |= (mbufs[i]->ol_flags & (RTE_MBUF_F_INDIRECT | RTE_MBUF_F_EXTERNAL)) |
                    (rte_mbuf_refcnt_read(mbufs[i]) ^ 1U) | (mbufs[i]->nb_segs ^ 1U) |
                    ((uintptr_t)mbufs[i]->pool ^ (uintptr_t)mbufs[0]->pool);
    return count > 0 && !oddities;
}

void mbufs_release(struct port *port, void **buffers, unsigned count)
{
    (void)port;
    handover_give(buffers, count);
    struct rte_mbuf **mbufs = (struct rte_mbuf **)buffers;
    if (LIKELY(are_plain(mbufs, count)))
        rte_mempool_put_bulk(mbufs[0]->pool, buffers, count);
    else
        rte_pktmbuf_free_bulk(mbufs, count);
}
