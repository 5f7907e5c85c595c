/* A host's CPUs and hugepages, as sysfs describes them. */
#pragma once

#include "host/sysfs.h"

#include <sched.h>

struct cpu_ranges {
    char text[128];
};

/* These return false, and an empty set, if the host does not say. */
bool machine_usable_cpus(const struct host *host, cpu_set_t *cpus);
bool machine_node_cpus(const struct host *host, int node, cpu_set_t *cpus);

size_t machine_node_count(const struct host *host);

/* In pages of all sizes, on one node or, below 0, on all. UNMEASURED if the host does not say. */
int64_t machine_free_hugepage_bytes(const struct host *host, int node);

/* The folder of the pool of 2 MiB pages, for the same `node`. */
void machine_small_hugepage_folder(int node, char *folder, size_t size);

struct cpu_ranges format_cpus(const cpu_set_t *cpus); /* 0-3,8 */
