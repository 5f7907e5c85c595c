/* Whether there are hugepages, and CPUs and memory on each card's own NUMA node. */
#include "doctor/examination.h"

/* Room for the pools of a port with many queues of jumbo frames. */
#define HUGEPAGE_BYTES_PER_PORT GIB
#define SMALL_HUGEPAGE_BYTES (2 * MIB)

/* On one node or, for NO_NUMA_NODE, on all. */
static int64_t advised_hugepage_bytes(const struct survey *survey, int node)
{
    int64_t bytes = 0;
    FOR_EACH(port, survey->ports)
        if (port_uses_hugepages(port) && (node == NO_NUMA_NODE || port->card.numa_node == node))
            bytes += HUGEPAGE_BYTES_PER_PORT;
    return bytes;
}

/* The pool's size also counts the pages that others hold. */
static void prescribe_hugepages(struct examination *exam, int node, int64_t missing_bytes)
{
    char folder[128];
    machine_small_hugepage_folder(node, folder, sizeof(folder));
    int64_t pages = clamp_i64(sysfs_number(exam->host, "%s/nr_hugepages", folder), 0, INT32_MAX);
    prescribe(exam->judgement, "echo %ld > %s/nr_hugepages",
              (long)(pages + divide_up(missing_bytes, SMALL_HUGEPAGE_BYTES)), folder);
}

void examine_hugepages(struct examination *exam)
{
    int64_t free_bytes = exam->survey->free_hugepage_bytes;
    int64_t advised_bytes = advised_hugepage_bytes(exam->survey, NO_NUMA_NODE);
    if (free_bytes == UNMEASURED) {
        note_unknown(exam, "hugepages");
    } else if (free_bytes < advised_bytes) {
        judgement_add_finding(
            exam->judgement, "hugepages",
            severity_for_tester(exam, free_bytes ? SEVERITY_WARNING : SEVERITY_ERROR),
            "%ld MiB of hugepages are free. PCI ports need them, and %s is "
            "advised for these",
            (long)(free_bytes / MIB), format_size(advised_bytes).text);
        prescribe_hugepages(exam, NO_NUMA_NODE, advised_bytes - free_bytes);
    } else if (free_bytes == 0 && !exam->survey->testbed) {
        judgement_add_finding(exam->judgement, "hugepages", SEVERITY_NOTE,
                              "no hugepages are free. Only PCI ports need them");
        prescribe_hugepages(exam, NO_NUMA_NODE, 2 * HUGEPAGE_BYTES_PER_PORT);
    }
}

static bool is_first_on_its_node(const struct survey *survey, const struct surveyed_port *port)
{
    for (const struct surveyed_port *earlier = survey->ports.items; earlier < port; earlier++)
        if (port_uses_hugepages(earlier) && earlier->card.numa_node == port->card.numa_node)
            return false;
    return true;
}

static void find_remote_memory(struct examination *exam, const struct surveyed_port *port)
{
    int node = port->card.numa_node;
    int64_t free_bytes = machine_free_hugepage_bytes(exam->host, node);
    int64_t advised_bytes = advised_hugepage_bytes(exam->survey, node);
    if (free_bytes == UNMEASURED) {
        note_unknown(exam, "the hugepages on its NUMA node");
    } else if (free_bytes < advised_bytes) {
        judgement_add_finding(
            exam->judgement, "numa-hugepages", severity_for_tester(exam, SEVERITY_WARNING),
            "%s is on NUMA node %d, which has %ld MiB of hugepages free where %s "
            "is advised. Memory on another node gives a low, uneven rate",
            port->label, node, (long)(free_bytes / MIB), format_size(advised_bytes).text);
        prescribe_hugepages(exam, node, advised_bytes - free_bytes);
    }
}

static void find_no_local_cpu(struct examination *exam, const struct surveyed_port *port,
                              const cpu_set_t *local)
{
    cpu_set_t usable;
    CPU_AND(&usable, local, &exam->survey->cpus);
    if (CPU_COUNT(&usable) > 0 || CPU_COUNT(&exam->survey->cpus) == 0)
        return;
    judgement_add_finding(exam->judgement, "numa-cpus", SEVERITY_WARNING,
                          "%s is on NUMA node %d, where this process may use no CPU; it has %s. "
                          "Cores on another node give a low, uneven rate",
                          port->label, port->card.numa_node, format_cpus(&exam->survey->cpus).text);
    if (CPU_COUNT(local) > 0)
        prescribe(exam->judgement, "taskset -c %s rocebench ...  # or widen the container's cpuset",
                  format_cpus(local).text);
    else
        prescribe(exam->judgement, "# move the card to a slot of a node that has CPUs");
}

static void find_remote_lcores(struct examination *exam, const struct surveyed_port *port,
                               const cpu_set_t *local)
{
    cpu_set_t remote;
    CPU_ZERO(&remote);
    FOR_EACH(range, port->wired->lcores)
        for (size_t cpu = (size_t)range->first; cpu <= (size_t)range->last; cpu++)
            if (!CPU_ISSET(cpu, local))
                CPU_SET(cpu, &remote);
    if (CPU_COUNT(&remote) == 0)
        return;
    judgement_add_finding(exam->judgement, "numa-lcores", SEVERITY_WARNING,
                          "%s is on NUMA node %d, but the lcores %s of the port %s are not, which "
                          "gives a low, uneven rate",
                          port->label, port->card.numa_node, format_cpus(&remote).text,
                          port->wired->name);
    prescribe(exam->judgement, "# in the testbed, leave `lcores` out, or choose among %s",
              format_cpus(local).text);
}

static void find_node_unknown(struct examination *exam, const struct surveyed_port *port)
{
    judgement_add_finding(exam->judgement, "numa-unknown", SEVERITY_WARNING,
                          "the firmware does not say on which of the %zu NUMA nodes %s is, so its "
                          "cores and memory may be on another",
                          exam->survey->node_count, port->label);
    prescribe(exam->judgement,
              "echo NODE > /sys/bus/pci/devices/%s/numa_node  # NODE is the slot's, from the "
              "board's manual",
              port->card.address);
}

void examine_numa(struct examination *exam, const struct surveyed_port *port)
{
    cpu_set_t local;
    if (exam->survey->node_count == 1)
        return;
    if (exam->survey->node_count > 1 && port->card.numa_node < 0) {
        find_node_unknown(exam, port);
        return;
    }
    if (!machine_node_cpus(exam->host, port->card.numa_node, &local)) {
        note_unknown(exam, "its NUMA node");
        return;
    }
    if (is_first_on_its_node(exam->survey, port)) {
        find_no_local_cpu(exam, port, &local);
        find_remote_memory(exam, port);
    }
    if (port->wired)
        find_remote_lcores(exam, port, &local);
}
