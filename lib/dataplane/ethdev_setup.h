/* Configures and starts a DPDK port for a trial, whatever its driver. */
#pragma once

#include "dataplane/ethdev_port.h"
#include "dataplane/port_needs.h"
#include "host/device.h"

/* The most that a port's pools take. */
int64_t ethdev_memory_bytes(const struct trial_needs *needs, size_t index,
                            const struct device *described);

/* Its clock is set already. Close it even on failure. */
bool ethdev_open(struct ethdev *device, const struct device *described,
                 const struct trial_needs *needs, size_t index, struct error *error);

/* 0 if the driver does not know. */
int64_t ethdev_speed_bps(const struct ethdev *device);

/* Gives every view the same facts, and the sources of time that have stood their test. */
void ethdev_describe_views(struct ethdev *device, int64_t speed_bps, bool obeys_pause);

/* A driver may hold another port's buffers, so all ports close before any pool is freed. */
void ethdev_close(struct ethdev *device);
void ethdev_free_pools(struct ethdev *device);

/* ethdev_queues.c */
void ethdev_plan_queues(struct ethdev *device, const struct device *described,
                        const struct trial_needs *needs, size_t index, uint16_t most_transmit,
                        uint16_t most_receive);
bool ethdev_set_up_queues(struct ethdev *device, const struct trial_needs *needs, int numa_node,
                          struct error *error);
bool ethdev_succeeded(int status, const char *step, struct error *error);
