/* Configures and starts a DPDK port for a trial, whatever its driver. */
#pragma once

#include "dataplane/ethdev_port.h"
#include "dataplane/port_needs.h"
#include "host/device.h"

/* The most of DPDK's memory that one port's pools and queues take. */
int64_t ethdev_memory_bytes(const struct trial_needs *needs);

/* Close it even on failure. */
bool ethdev_open(struct ethdev_port *port, const struct device *device,
                 const struct trial_needs *needs, size_t index, struct error *error);

/* Once all ports are started, since they may be each other's link partners. */
bool ethdev_wait_for_link(struct ethdev_port *port, struct error *error);

/* A driver may hold another port's buffers, so all ports close before any pool is freed. */
void ethdev_close(struct ethdev_port *port);
void ethdev_free_pools(struct ethdev_port *port);
