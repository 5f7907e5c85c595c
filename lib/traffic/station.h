/*
 * The role that makes a port a host on the network, for the whole of a trial. It answers ARP,
 * neighbour discovery and ping, keeps bridges aware of the port, and listens to LLDP.
 */
#pragma once

#include "port/inbox.h"
#include "port/port.h"
#include "port/role.h"
#include "trial/control.h"

struct station {
    const struct trial *trial;
    size_t port_index;
    struct port *port;
    struct lldp_neighbour neighbour; /* its port is empty until one is heard */

    struct inbox *inboxes; /* one for each of the port's analyzers */
    size_t inbox_count;
    int64_t announce_ns;
};

/* A message from this station's own addresses, which still needs its destination or subject. */
struct neighbour_message station_message(const struct station *station, enum neighbour_kind kind,
                                         unsigned ip_version);

/* Nothing waits for a full queue: every message is repeated, by us or by whoever asked. */
void station_send(struct station *station, const struct neighbour_message *message);

/* Sends a learning frame in each VLAN that the port uses. */
void station_announce(struct station *station);

void station_handle(struct station *station, const uint8_t *data, uint32_t held_bytes);

struct role station_role(struct station *station);
