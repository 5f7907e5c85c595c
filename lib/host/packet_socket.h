/*
 * Frames that the kernel dropped because an AF_PACKET socket's ring was full. DPDK reports them
 * only from 25.03 on, and without them the tester's own loss would be blamed on the switch.
 */
#pragma once

#include "base/common.h"

/* Of this process's sockets on the interface, since the last call. UNMEASURED if it has none. */
int64_t packet_socket_take_drops(unsigned interface_index);
