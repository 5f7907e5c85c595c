/* Works out from the switches' policies and their topology what each cable of the fabric is. */
#pragma once

#include "fabric/fabric.h"
#include "spec/switches.h"

/* Start with these two, and zeros. */
struct wiring_plan {
    const struct switches *switches;
    int64_t usual_speed_bps;

    size_t port_count;
    struct fabric_socket sockets[MOST_PORTS];
    const uint64_t *next_hops[MOST_PORTS];
    int64_t speeds_bps[MOST_PORTS];
    LIST_OF(struct fabric_cable) cables;
};

bool wiring_add_port(struct wiring_plan *plan, const char *name, struct error *error);
bool wiring_add_cables(struct wiring_plan *plan, struct error *error);
void wiring_free(struct wiring_plan *plan);

/*
 * Gives a result the fabric's counts on each cable, if there is a topology. False without memory.
 */
bool wiring_map_traffic(const struct wiring_plan *plan, const struct fabric *fabric,
                        struct result *result);
