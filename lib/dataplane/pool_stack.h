/*
 * A mempool's free buffers as a stack, for one thread. The buffer that was freed last is still in
 * the cache, whereas DPDK's ring goes through all the buffers that it has.
 */
#pragma once

#define POOL_STACK_OPS "rocebench_stack"

void pool_stack_register(void);
