/* The port operations, on any of DPDK's drivers. */
#pragma once

#include "dataplane/host_clock.h"
#include "dataplane/pool.h"
#include "host/packet_socket.h"

struct ethdev_port {
    struct port port;
    uint16_t id;
    bool is_found;
    const struct host_clock *clock;
    struct pool transmit_pool, receive_pool;
    uint16_t queue_of[PORT_QUEUE_COUNT]; /* a driver with few queues makes priorities share */
    uint16_t receive_queue_count, next_receive_queue;

    struct packet_sockets sockets;
};

extern const struct port_operations ETHDEV_PORT_OPERATIONS;
