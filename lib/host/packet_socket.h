/*
 * What DPDK's af_packet driver leaves undone, and without which the tester's own loss would be
 * blamed on the switch. It does not report what the kernel drops on either ring (before 25.03), and
 * a frame that the kernel could not take at once waits for the next burst, which may never come.
 */
#pragma once

#include "base/error.h"

#define MOST_PACKET_SOCKETS 16

struct packet_sockets {
    unsigned interface_index;
    int descriptors[MOST_PACKET_SOCKETS];
    size_t count; /* 0 for a port of another kind */

    int64_t receive_drops, transmitted;
    uint32_t last_transmit_reading;
};

/* Finds this process's sockets on the interface, and checks that it can carry the packets. */
bool packet_sockets_adopt(struct packet_sockets *sockets, unsigned interface_index,
                          uint32_t longest_ip_bytes, struct error *error);

/* The driver always says that it has. */
bool packet_sockets_have_link(const struct packet_sockets *sockets);

/* Has the kernel send what waits in the rings. Any thread may call it. */
void packet_sockets_push(const struct packet_sockets *sockets);

/* Brings `receive_drops` and `transmitted` up to date. */
bool packet_sockets_count(struct packet_sockets *sockets);
