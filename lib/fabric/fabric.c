#include "fabric/fabric.h"

#include "fabric/switch.h"

#include <stdlib.h>

#define EVENTS_PER_TURN 4096
#define PORTS_THAT_OUTGROW_THE_CACHE 16

struct fabric {
    struct world world;
    struct model_switch *switches[MOST_SWITCHES];
    struct link *hops[2 * (MOST_PORTS + MOST_CABLES)];
    int64_t model_ps;
    size_t port_count;
    struct nic nics[];
};

/* The switch's pipeline delays all that comes in, so it is part of the cable towards it. */
static void lead_into(struct link *link, struct switch_port *port)
{
    link_connect(link, (struct link_end){port, .is_nic = false},
                 port->rules.cable_ps + port->rules.latency_ps);
    port->inbound = link;
}

static bool add_switches(struct fabric *fabric, const struct fabric_settings *settings)
{
    size_t port_room[MOST_SWITCHES] = {0};
    for (size_t i = 0; i < settings->port_count; i++)
        port_room[settings->sockets[i].home]++;
    for (size_t i = 0; i < 2 * settings->cable_count; i++)
        port_room[settings->cables[i / 2].ends[i % 2].home]++;
    for (size_t i = 0; i < settings->switch_count; i++) {
        if (!(fabric->switches[i] = switch_create(&fabric->world, i, port_room[i], settings->seed)))
            return false;
        fabric->switches[i]->sprays = settings->sprays;
    }
    return true;
}

static void add_to_route(const struct switch_port *port, size_t destination)
{
    struct switch_route *route = &port->owner->routes[destination];
    route->ports[route->count++] = port->index;
}

static void add_cable(struct fabric *fabric, const struct fabric_settings *settings, size_t index)
{
    const struct fabric_cable *cable = &settings->cables[index];
    struct switch_port *ports[2];
    for (size_t end = 0; end < 2; end++)
        ports[end] = switch_add_port(fabric->switches[cable->ends[end].home],
                                     &cable->ends[end].rules, cable->speed_bps);
    for (size_t end = 0; end < 2; end++) {
        lead_into(fabric->hops[2 * (settings->port_count + index) + end] = &ports[end]->link,
                  ports[!end]);
        for (size_t i = 0; i < settings->port_count; i++)
            if (has_bit(settings->next_hops[i][cable->ends[end].home], cable->ends[!end].home))
                add_to_route(ports[end], i);
    }
}

static bool add_nics(struct fabric *fabric, const struct fabric_settings *settings)
{
    struct switch_port *ports[MOST_PORTS];
    size_t count = settings->port_count;
    for (size_t i = 0; i < count; i++)
        ports[i] = switch_add_port(fabric->switches[settings->sockets[i].home],
                                   &settings->sockets[i].rules, settings->nics[i].speed_bps);
    for (size_t i = 0; i < count; i++) {
        struct nic *nic = &fabric->nics[fabric->port_count++];
        if (!nic_init(nic, &fabric->world, &settings->nics[i]))
            return false;
        lead_into(fabric->hops[2 * i] = &nic->link, ports[i]);
        nic->link.leeway_ps = nic->link.delay_ps;
        link_connect(fabric->hops[2 * i + 1] = &ports[i]->link,
                     (struct link_end){nic, .is_nic = true}, ports[i]->rules.cable_ps);
        add_to_route(ports[i], i);
    }
    return true;
}

static bool build(struct fabric *fabric, const struct fabric_settings *settings)
{
    size_t timer_count =
        settings->port_count * LINK_TIMER_COUNT +
        (settings->port_count + 2 * settings->cable_count) * SWITCH_TIMERS_PER_PORT;
    if (!timers_init(&fabric->world.timers, timer_count) || !add_switches(fabric, settings) ||
        !add_nics(fabric, settings))
        return false;
    for (size_t i = 0; i < settings->cable_count; i++)
        add_cable(fabric, settings, i);
    return true;
}

struct fabric *fabric_create(const struct fabric_settings *settings)
{
    struct fabric *fabric = calloc(1, sizeof(*fabric) + settings->port_count * sizeof(struct nic));
    if (!fabric)
        return NULL;
    fabric->world.buffers = settings->buffers;
    fabric->world.has_cables = settings->cable_count > 0;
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
    for (size_t i = 0; i < MOST_SWITCHES; i++)
        switch_free(fabric->switches[i]);
    timers_free(&fabric->world.timers);
    free(fabric);
}

struct nic *fabric_nic(struct fabric *fabric, size_t port_index)
{
    return &fabric->nics[port_index];
}

void fabric_expect_reading(struct fabric *fabric, bool is_read)
{
    fabric->world.fetches_frames = is_read && fabric->port_count >= PORTS_THAT_OUTGROW_THE_CACHE;
}

struct mac_address fabric_nic_mac(size_t port_index)
{
    return headers_station_mac(port_index);
}

static NEVER_INLINE void deliver_pause(struct link *link, int64_t now_ps)
{
    nic_receive_until(link, now_ps);
    timer_set(link->arrival, link_next_urgent_ps(link));
}

static void fire_next(struct timers *timers, int64_t now_ps)
{
    const struct timer_handler *next = timers_take_next(timers);
    if (UNLIKELY(!next))
        return;
    struct link *link = next->owner;
    if (next->kind == TIMER_SWITCH_SENDS)
        switch_send_next(next->owner, now_ps);
    else if (LIKELY(next->kind == TIMER_ARRIVAL && !link->far_end.is_nic))
        timer_set(link->arrival, link_deliver_until(link, now_ps, switch_receive));
    else if (next->kind == TIMER_ARRIVAL)
        deliver_pause(link, now_ps);
    else if (next->kind == TIMER_NIC_SENDS)
        nic_send_until(next->owner, now_ps);
    else
        switch_keep_house(next->owner, now_ps);
}

static INLINES_ALL size_t fire_until(struct timers *timers, int64_t now_ps)
{
    size_t events = 0;
    for (int64_t due_ps; events < EVENTS_PER_TURN && (due_ps = timers_next_ps(timers)) <= now_ps;
         events++)
        fire_next(timers, due_ps);
    return events;
}

int64_t fabric_run_until(struct fabric *fabric, int64_t now_ns)
{
    struct timers *timers = &fabric->world.timers;
    int64_t now_ps = now_ns * PS_PER_NS;
    for (size_t i = 0; i < fabric->port_count; i++)
        nic_notice_frames(&fabric->nics[i], fabric->model_ps);

    size_t events = fire_until(timers, now_ps);
    fabric->model_ps = max_i64(fabric->model_ps, min_i64(now_ps, timers_next_ps(timers) - 1));

    int64_t next_ps = TIME_NEVER;
    for (size_t i = 0; i < fabric->port_count; i++) {
        struct nic *nic = &fabric->nics[i];
        events += nic_send_until(nic, fabric->model_ps);
        next_ps = min_i64(next_ps, nic->link.send_ps);
        struct link *towards_nic = fabric->hops[2 * i + 1];
        next_ps = min_i64(next_ps, nic_receive_until(towards_nic, fabric->model_ps));
        nic_count_pause_time(nic, fabric->model_ps);
    }
    next_ps = min_i64(next_ps, timers_next_ps(timers));
    int64_t next_ns = next_ps == TIME_NEVER ? TIME_NEVER : divide_up(next_ps, PS_PER_NS);

    /* An event may have made room in a ring, so a blocked generator needs another turn. */
    return events > 0 ? min_i64(next_ns, now_ns + 1) : next_ns;
}

struct hop_counts fabric_hop_counts(const struct fabric *fabric, size_t hop)
{
    return link_counts(fabric->hops[hop], fabric->model_ps);
}

struct model_result fabric_take_counts(struct fabric *fabric)
{
    struct model_result counts = fabric->world.counts;
    fabric->world.counts = (struct model_result){0};
    return counts;
}
