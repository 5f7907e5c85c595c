#include "fabric/fabric.h"

#include "fabric/switch.h"

#include <stdlib.h>

#define EVENTS_PER_TURN 4096

struct fabric {
    struct world world;
    struct model_switch *model;
    int64_t model_ps;
    size_t port_count;
    struct nic nics[];
};

/* The switch's pipeline delays all that comes in, so it is part of the cable towards it. */
static void plug_in(struct fabric *fabric, size_t index)
{
    struct switch_port *port = &fabric->model->ports[index];
    const struct switch_rules *rules = &port->rules;
    struct nic *nic = &fabric->nics[index];
    link_connect(&nic->link, (struct link_end){switch_receive, port, .is_patient = false},
                 rules->cable_ps + rules->latency_ps);
    link_connect(&port->link, nic_link_end(nic), rules->cable_ps);
}

static bool build(struct fabric *fabric, const struct fabric_settings *settings)
{
    size_t count = settings->port_count;
    if (!timers_init(&fabric->world.timers, count * (SWITCH_TIMERS_PER_PORT + LINK_TIMER_COUNT)))
        return false;
    int64_t speeds_bps[MOST_PORTS];
    for (size_t i = 0; i < count; i++)
        speeds_bps[i] = settings->nics[i].speed_bps;
    fabric->model =
        switch_create(&fabric->world, settings->rules, speeds_bps, count, settings->seed);
    if (!fabric->model)
        return false;
    for (size_t i = 0; i < count; i++) {
        if (!nic_init(&fabric->nics[fabric->port_count++], &fabric->world, &settings->nics[i]))
            return false;
        plug_in(fabric, i);
    }
    return true;
}

struct fabric *fabric_create(const struct fabric_settings *settings)
{
    struct fabric *fabric = calloc(1, sizeof(*fabric) + settings->port_count * sizeof(struct nic));
    if (!fabric)
        return NULL;
    fabric->world.buffers = settings->buffers;
    if (build(fabric, settings))
        return fabric;
    fabric_free(fabric);
    return NULL;
}

void fabric_free(struct fabric *fabric)
{
    if (!fabric)
        return;
    for (size_t i = 0; i < fabric->port_count; i++)
        nic_free(&fabric->nics[i]);
    switch_free(fabric->model);
    timers_free(&fabric->world.timers);
    free(fabric);
}

struct nic *fabric_nic(struct fabric *fabric, size_t port_index)
{
    return &fabric->nics[port_index];
}

struct mac_address fabric_nic_mac(size_t port_index)
{
    return switch_station_mac(port_index);
}

int64_t fabric_run_until(struct fabric *fabric, int64_t now_ns)
{
    struct timers *timers = &fabric->world.timers;
    int64_t now_ps = now_ns * PS_PER_NS;
    for (size_t i = 0; i < fabric->port_count; i++)
        nic_notice_frames(&fabric->nics[i], fabric->model_ps);

    size_t events = 0;
    for (; events < EVENTS_PER_TURN && timers_next_ps(timers) <= now_ps; events++)
        timers_fire_next(timers);
    int64_t next_ps = timers_next_ps(timers);
    fabric->model_ps = max_i64(fabric->model_ps, min_i64(now_ps, next_ps - 1));

    for (size_t i = 0; i < fabric->port_count; i++) {
        struct link *towards_nic = &fabric->model->ports[i].link;
        next_ps = min_i64(next_ps, link_deliver_until(towards_nic, fabric->model_ps));
        nic_count_pause_time(&fabric->nics[i], fabric->model_ps);
    }
    int64_t next_ns = next_ps == TIME_NEVER ? TIME_NEVER : divide_up(next_ps, PS_PER_NS);

    /* An event may have made room in a ring, so a blocked generator needs another turn. */
    return events > 0 ? min_i64(next_ns, now_ns + 1) : next_ns;
}

struct model_result fabric_take_counts(struct fabric *fabric)
{
    struct model_result counts = fabric->world.counts;
    fabric->world.counts = (struct model_result){0};
    return counts;
}
