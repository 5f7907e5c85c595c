/* Opens those of a testbed's ports that the trial uses. */
#include "dataplane/backend.h"
#include "dataplane/ethdev_setup.h"

#include <stdlib.h>

struct wiring {
    const struct testbed_port *wired[MOST_PORTS];
    struct device devices[MOST_PORTS];
    struct ethdev_port ports[MOST_PORTS];
};

static bool check_gateway(const struct testbed_port *wired, struct error *error)
{
    if (wired->gateway.count == 0 || origin_has(&wired->origin, "gateway_mac"))
        return true;
    return origin_fail(&wired->origin, "gateway", error,
                       "needs `gateway_mac` too, since rocebench does not ask for it by ARP");
}

static bool plan(struct dataplane *dataplane, const struct trial *trial, struct eal_needs *needs,
                 struct error *error)
{
    struct wiring *wiring = dataplane->backend_state = calloc(1, sizeof(*wiring));
    if (!wiring)
        return error_no_memory(error);
    for (size_t i = 0; i < trial->ports.count; i++) {
        const struct testbed_port *wired = wiring->wired[i] =
            testbed_find(dataplane->settings.testbed, trial->ports.items[i].name);
        struct device *device = &wiring->devices[i];
        if (!check_gateway(wired, error) ||
            !device_resolve(device, wired, i, dataplane->needs.longest_bytes, error))
            return false;
        struct job like = {.port = i, .numa_node = device->numa_node, .wished = &wired->lcores};
        port_needs_add_jobs(&dataplane->needs.ports[i], like, &dataplane->placement);
    }
    needs->devices = wiring->devices;
    needs->device_count = trial->ports.count;
    needs->memory_bytes = (int64_t)trial->ports.count * ethdev_memory_bytes(&dataplane->needs);
    return true;
}

static bool fail_port(struct dataplane *dataplane, const struct testbed_port *wired,
                      const struct error *cause, struct error *error)
{
    origin_fail(&wired->origin, "device", error, "%s", cause->message);
    return eal_explain(&dataplane->eal, error);
}

/* A virtual device reports a speed that means nothing, so the testbed's comes first. */
static bool settle_speed(struct port *port, const struct testbed_port *wired, struct error *error)
{
    if (wired->speed_bps)
        port->speed_bps = wired->speed_bps;
    return port->speed_bps > 0 ||
           error_set(error, "does not report its speed; give the port a `speed`");
}

static bool open_ports(struct dataplane *dataplane, const struct trial *trial, struct error *error)
{
    struct wiring *wiring = dataplane->backend_state;
    struct error cause;
    for (size_t i = 0; i < trial->ports.count; i++) {
        struct ethdev_port *port = &wiring->ports[i];
        port->clock = &dataplane->clock;
        dataplane->ports[i] = &port->port;
        if (wiring->devices[i].kind == DEVICE_VIRTUAL)
            eal_forget_log(&dataplane->eal);
        if (!ethdev_open(port, &wiring->devices[i], &dataplane->needs, i, &cause))
            return fail_port(dataplane, wiring->wired[i], &cause, error);
    }
    eal_forget_log(&dataplane->eal);
    for (size_t i = 0; i < trial->ports.count; i++)
        if (!ethdev_wait_for_link(&wiring->ports[i], &cause) ||
            !settle_speed(dataplane->ports[i], wiring->wired[i], &cause))
            return fail_port(dataplane, wiring->wired[i], &cause, error);
    return true;
}

static void close_ports(struct dataplane *dataplane)
{
    struct wiring *wiring = dataplane->backend_state;
    if (!wiring)
        return;
    for (size_t i = dataplane->needs.port_count; i-- > 0;)
        ethdev_close(&wiring->ports[i]);
    for (size_t i = 0; i < dataplane->needs.port_count; i++)
        ethdev_free_pools(&wiring->ports[i]);
    free(wiring);
}

const struct backend TESTBED_BACKEND = {plan, open_ports, close_ports};
