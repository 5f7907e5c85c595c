/* The two ways to poll a trial's roles: in turn on a virtual clock, or on lcores in real time. */
#pragma once

#include "dataplane/host_clock.h"
#include "dataplane/supervisor.h"

#define MOST_ROLES (3 * MOST_PORTS + 4)
#define CONTROL_THREAD SIZE_MAX

struct cast {
    size_t count;
    struct role roles[MOST_ROLES];
    size_t lcore[MOST_ROLES]; /* a place in the placement, or CONTROL_THREAD */

    struct host_clock *clock;
    int64_t start_host_ns;
    struct supervisor *supervisor; /* its role is among the others, and ends the loop */
};

void loop_virtually(const struct cast *cast);
void loop_on_lcores(const struct cast *cast);
