/* What the dataplane's own files share: the open ports, and the back end that they belong to. */
#pragma once

#include "dataplane/eal.h"
#include "dataplane/host_clock.h"
#include "dataplane/port_needs.h"
#include "fabric/fabric.h"

struct dataplane {
    struct trial_runner runner;
    struct dataplane_settings settings;
    struct trial_needs needs;
    struct placement placement;
    struct host_clock clock;
    struct eal eal;

    struct port *ports[MOST_PORTS]; /* in the trial's order */
    struct fabric *fabric;          /* NULL on a testbed */
    const struct backend *backend;
    void *backend_state;
};

struct backend {
    /* Before the EAL starts: adds the jobs to the placement, and says what the EAL must provide. */
    bool (*plan)(struct dataplane *dataplane, const struct trial *trial, struct eal_needs *needs,
                 struct error *error);

    /* After: opens the ports. */
    bool (*open)(struct dataplane *dataplane, const struct trial *trial, struct error *error);

    /* Undoes as much of the two as was done. */
    void (*close)(struct dataplane *dataplane);
};

extern const struct backend EMBEDDED_BACKEND, TESTBED_BACKEND;

bool dataplane_run_trial(struct dataplane *dataplane, const struct trial *trial,
                         const struct trial_watch *watch, struct result *result,
                         struct error *error);
