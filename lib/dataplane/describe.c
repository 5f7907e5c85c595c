/*
 * Tells the user, and the result, where each port's roles run and what the port turned out to be.
 */
#include "dataplane/backend.h"

#include "base/text.h"
#include "trial/path_advice.h"

static struct cpu_list cpus_of(const struct dataplane *dataplane, enum job_kind kind, size_t port,
                               size_t count)
{
    struct cpu_list list = {.count = dataplane->clock.is_virtual ? 0 : count};
    for (size_t i = 0; i < list.count; i++)
        list.items[i] =
            dataplane->placement.cpus[placement_lcore(&dataplane->placement, kind, port, i)];
    return list;
}

void dataplane_describe_port(const struct dataplane *dataplane, size_t index,
                             struct port_result *row)
{
    const struct open_port *open = &dataplane->ports[index];
    const struct port *port = open->control;
    if (dataplane->settings.testbed)
        text_copy(row->device, sizeof(row->device),
                  testbed_find(dataplane->settings.testbed, row->name)->device);
    text_copy(row->devargs, sizeof(row->devargs), open->devargs ? open->devargs : "");
    text_copy(row->driver, sizeof(row->driver), open->driver ? open->driver : "");
    text_copy(row->firmware, sizeof(row->firmware), open->firmware ? open->firmware : "");
    row->time_source = port->time_source;
    row->obeys_pause = port->obeys_pause;
    row->shows_pause_frames = port->shows_pause_frames;
    row->schedules_frames = port->schedules_frames;
    row->numa_node = open->numa_node;
    row->pool_numa_node = open->pool_numa_node;
    row->generator_cpus = cpus_of(dataplane, JOB_SEND, index, open->sender_count);
    row->analyzer_cpus = cpus_of(dataplane, JOB_RECEIVE, index, open->receiver_count);
    row->neighbour = dataplane->stations[index].neighbour;
}

static void append_cpus(char *text, size_t size, const char *role, const struct cpu_list *cpus)
{
    for (size_t i = 0; i < cpus->count; i++)
        text_append(text, size, "%s%s%d", i ? "," : "; ", i ? "" : role, cpus->items[i]);
}

static void append_shortfall(char *text, size_t size, const char *role, size_t count, size_t wanted)
{
    if (count < wanted)
        text_append(text, size, "; its queues allow only %zu of %zu %s", count, wanted, role);
}

void dataplane_announce(const struct dataplane *dataplane, const struct trial *trial)
{
    char text[640];
    FOR_EACH_BIT(i, trial_own_ports(trial)) {
        struct port_result row = {0};
        text_copy(row.name, sizeof(row.name), trial->ports.items[i].name);
        dataplane_describe_port(dataplane, i, &row);
        text[0] = '\0';
        if (row.numa_node != NO_NUMA_NODE)
            text_append(text, sizeof(text), "; NUMA node %d", row.numa_node);
        append_cpus(text, sizeof(text), "generating on CPU ", &row.generator_cpus);
        append_cpus(text, sizeof(text), "analysing on CPU ", &row.analyzer_cpus);
        append_shortfall(text, sizeof(text), "generators", row.generator_cpus.count,
                         dataplane->needs.ports[i].generators);
        append_shortfall(text, sizeof(text), "analyzers", row.analyzer_cpus.count,
                         dataplane->needs.ports[i].analyzers);
        dataplane_notify(dataplane, "port %s: %s", row.name, text + 2);
    }
    if (dataplane->settings.watch && dataplane->settings.watch->peers)
        return; /* it has heard only a part */
    FOR_EACH(stream, trial->streams)
        if (path_advice(trial, stream, text, sizeof(text)))
            dataplane_notify(dataplane, "warning: %s", text);
}
