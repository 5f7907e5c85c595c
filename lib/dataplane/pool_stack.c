#include "dataplane/pool_stack.h"

#include <errno.h>
#include <rte_mempool.h>
#include <stdlib.h>
#include <string.h>

struct stack {
    unsigned count;
    void *buffers[];
};

static int create(struct rte_mempool *mempool)
{
    mempool->pool_data = calloc(1, sizeof(struct stack) + mempool->size * sizeof(void *));
    return mempool->pool_data ? 0 : -ENOMEM;
}

static void destroy(struct rte_mempool *mempool)
{
    free(mempool->pool_data);
}

static int push(struct rte_mempool *mempool, void *const *buffers, unsigned count)
{
    struct stack *stack = mempool->pool_data;
    memcpy(stack->buffers + stack->count, buffers, count * sizeof(void *));
    stack->count += count;
    return 0;
}

static int pop(struct rte_mempool *mempool, void **buffers, unsigned count)
{
    struct stack *stack = mempool->pool_data;
    if (stack->count < count)
        return -ENOBUFS;
    stack->count -= count;
    memcpy(buffers, stack->buffers + stack->count, count * sizeof(void *));
    return 0;
}

static unsigned count_free(const struct rte_mempool *mempool)
{
    return ((const struct stack *)mempool->pool_data)->count;
}

static const struct rte_mempool_ops OPERATIONS = {
    .name = POOL_STACK_OPS,
    .alloc = create,
    .free = destroy,
    .enqueue = push,
    .dequeue = pop,
    .get_count = count_free,
};

void pool_stack_register(void)
{
    static bool is_registered;
    if (!is_registered)
        is_registered = rte_mempool_register_ops(&OPERATIONS) >= 0;
}
