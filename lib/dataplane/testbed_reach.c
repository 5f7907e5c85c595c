/* Drives the ports from the calling thread while gateways are resolved and paths probed. */
#include "dataplane/testbed_backend.h"

#include "traffic/reach.h"

#define POLL_SLEEP_NS (200 * NS_PER_US)

static void drain_port(struct reach *reach, struct ethdev *device, size_t index)
{
    struct port_burst burst;
    for (size_t turn = 0; turn < device->receive_queue_count * device->receiver_count; turn++) {
        struct port *port = &device->receivers[turn % device->receiver_count].port;
        unsigned count = port->operations->receive(port, &burst);
        for (unsigned i = 0; i < count; i++)
            reach_observe(reach, index, burst.data[i], burst.held_bytes[i]);
        port->operations->release(port, burst.buffer, count);
    }
    device->control.port.operations->push(&device->control.port);
}

bool testbed_reach(struct dataplane *dataplane, struct trial *trial, struct error *error)
{
    struct wiring *wiring = dataplane->backend_state;
    for (size_t i = 0; i < trial->ports.count; i++)
        dataplane->stations[i] = (struct station){
            trial, i, dataplane->needs.ports[i].has_station ? dataplane->ports[i].control : NULL,
            .neighbour = dataplane->stations[i].neighbour};
    struct reach *reach = reach_begin(trial, dataplane->stations);
    if (!reach)
        return error_no_memory(error);

    int64_t start_ns = host_clock_now_ns(&dataplane->clock);
    while (!dataplane_is_interrupted(dataplane) &&
           !reach_advance(reach, host_clock_now_ns(&dataplane->clock) - start_ns)) {
        host_clock_wait(&dataplane->clock, POLL_SLEEP_NS);
        for (size_t i = 0; i < trial->ports.count; i++)
            if (dataplane->stations[i].port)
                drain_port(reach, &wiring->devices[i], i);
    }

    /* The frames that came have shown whether each NIC's stamps agree with its clock. */
    for (size_t i = 0; i < trial->ports.count; i++) {
        struct ethdev *device = &wiring->devices[i];
        device->doubts_stamps = false;
        ethdev_describe_views(device, device->control.port.speed_bps,
                              device->control.port.obeys_pause);
    }
    bool is_resolved = reach_end(reach, error);
    return dataplane_is_interrupted(dataplane)
               ? error_set(error, "interrupted before the load began")
               : is_resolved;
}
