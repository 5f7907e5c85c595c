/* What the files of the testbed back end share. */
#pragma once

#include "dataplane/backend.h"
#include "dataplane/ethdev_setup.h"
#include "host/nic_qos_session.h"

/* What one lcore is trusted with on a real NIC: well below what it does on a null port. */
#define GENERATOR_FRAMES_PER_S (15 * MEGA)
#define ANALYZER_FRAMES_PER_S (8 * MEGA)

struct wiring {
    const struct testbed_port *wired[MOST_PORTS];
    struct device described[MOST_PORTS];
    struct nic_qos_session qos[MOST_PORTS];
    struct ethdev devices[MOST_PORTS];
};

/* Identifies and checks each device, and decides how many lcores it gets. */
bool testbed_plan(struct dataplane *dataplane, const struct trial *trial, struct eal_needs *needs,
                  struct error *error);

bool testbed_reach(struct dataplane *dataplane, struct trial *trial, struct error *error);
