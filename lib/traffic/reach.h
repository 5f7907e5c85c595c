/*
 * What comes before the load on a testbed: gateways are resolved, bridges learn the ports, and
 * each path is probed. The probes are ICMP, so that counters and rules for RoCE never see them.
 */
#pragma once

#include "traffic/station.h"

struct reach;

/*
 * There is a station for each of the trial's ports; one without a port has no far end. The trial
 * gets its gateways' MAC addresses, and each stream the state of its path. NULL without memory.
 */
struct reach *reach_begin(struct trial *trial, struct station *stations);

/* Takes every frame that a port receives meanwhile. */
void reach_observe(struct reach *reach, size_t port_index, const uint8_t *data,
                   uint32_t held_bytes);

/* Sends what is due, and returns whether it is finished. Time counts from the beginning. */
bool reach_advance(struct reach *reach, int64_t now_ns);

/* Frees it. Returns false, naming the gateway, if one stayed silent. */
bool reach_end(struct reach *reach, struct error *error);
