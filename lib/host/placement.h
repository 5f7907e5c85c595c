/* Decides on which CPU each job of a trial runs. */
#pragma once

#include "base/error.h"
#include "host/sysfs.h"
#include "spec/values.h"

#include <sched.h>

#define MOST_JOBS (2 * MOST_PORTS * MOST_SHARES + 1)
#define MOST_LCORES 127 /* besides the main one, in DPDK as distributions build it */

enum job_kind { JOB_SEND, JOB_RECEIVE, JOB_FABRIC, JOB_KIND_COUNT };

struct job {
    enum job_kind kind;
    size_t port, share;
    bool is_light;             /* it never needs an lcore for itself */
    int numa_node;             /* to stay on, or below 0 */
    const code_ranges *wished; /* CPUs that the user chose for it, or an empty list or NULL */
    size_t lcore;              /* the answer: a place in the placement's CPUs */
};

struct placement {
    size_t job_count, lcore_count;
    struct job jobs[MOST_JOBS];
    int cpus[MOST_LCORES];
    int core_of_cpu[CPU_SETSIZE]; /* the same for sibling threads; 0 where unknown */
    int node_of_cpu[CPU_SETSIZE];
    cpu_set_t control_cpus; /* for the main thread, which mostly sleeps */
};

/*
 * Gives each job a core of its own while there are enough, and then a sibling thread. After that,
 * jobs of one kind share.
 * `chosen` narrows the CPUs that the process may use, unless it is empty.
 */
bool placement_decide(struct placement *placement, const cpu_set_t *usable,
                      const code_ranges *chosen, struct error *error);

/* How many lcores have only light jobs. */
size_t placement_light_lcores(const struct placement *placement);

/* Reads which CPUs are siblings, and their NUMA nodes. */
void placement_learn_cores(struct placement *placement, const struct host *host,
                           const cpu_set_t *usable);

/* The lcore of a job that was placed. */
size_t placement_lcore(const struct placement *placement, enum job_kind kind, size_t port,
                       size_t share);
