#include "host/placement.h"

#include <numa.h>

struct cpu_use {
    int jobs;
    unsigned kinds;
    bool has_busy_sibling;
};

static bool cpus_of_ranges(const code_ranges *ranges, const cpu_set_t *usable, cpu_set_t *cpus,
                           struct error *error)
{
    CPU_ZERO(cpus);
    FOR_EACH(range, *ranges) {
        for (size_t cpu = (size_t)range->first; cpu <= (size_t)range->last; cpu++) {
            if (!CPU_ISSET(cpu, usable))
                return error_set(error,
                                 "lcores: this process cannot use CPU %zu; it has %d CPUs, "
                                 "which `taskset -cp $$` lists",
                                 cpu, CPU_COUNT(usable));
            CPU_SET(cpu, cpus);
        }
    }
    return true;
}

static void keep_to_node(cpu_set_t *cpus, int numa_node)
{
    if (numa_node < 0 || numa_available() < 0)
        return;
    cpu_set_t local;
    CPU_ZERO(&local);
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, cpus) && numa_node_of_cpu((int)cpu) == numa_node)
            CPU_SET(cpu, &local);
    if (CPU_COUNT(&local) > 0)
        *cpus = local;
}

/* Lower is better: a free core, a free thread, one with jobs of the same kind, then any. */
static int cost_of(const struct job *job, struct cpu_use use, bool has_spare_lcore)
{
    bool has_same_kind = has_bit(use.kinds, job->kind);
    if (use.jobs == 0 && !has_spare_lcore)
        return 4 * MOST_JOBS;
    if (use.jobs == 0)
        return (job->is_light ? MOST_JOBS + 2 : 0) + use.has_busy_sibling;
    return 1 + (has_same_kind ? use.jobs : 2 * MOST_JOBS + use.jobs);
}

/* Of equals it takes the highest, since the kernel's own work gathers on CPU 0. */
static size_t best_cpu(const struct job *job, const cpu_set_t *cpus, const struct cpu_use *uses,
                       bool has_spare_lcore)
{
    size_t best = CPU_SETSIZE;
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, cpus) &&
            (best == CPU_SETSIZE ||
             cost_of(job, uses[cpu], has_spare_lcore) <= cost_of(job, uses[best], has_spare_lcore)))
            best = cpu;
    return best;
}

static void assign(struct placement *placement, struct job *job, size_t cpu, struct cpu_use *uses)
{
    uses[cpu].jobs++;
    uses[cpu].kinds |= 1U << job->kind;
    for (size_t other = 0; placement->core_of_cpu[cpu] && other < CPU_SETSIZE; other++)
        uses[other].has_busy_sibling |=
            placement->core_of_cpu[other] == placement->core_of_cpu[cpu];
    job->lcore = 0;
    while (job->lcore < placement->lcore_count && placement->cpus[job->lcore] != (int)cpu)
        job->lcore++;
    if (job->lcore == placement->lcore_count)
        placement->cpus[placement->lcore_count++] = (int)cpu;
    CPU_CLR(cpu, &placement->control_cpus);
}

/* The kinds take turns, so that each has a CPU before any has two. Light jobs come last. */
static struct job *next_job(struct placement *placement, const bool *is_placed)
{
    size_t placed_of_kind[JOB_KIND_COUNT] = {0};
    for (size_t i = 0; i < placement->job_count; i++)
        placed_of_kind[placement->jobs[i].kind] += is_placed[i];

    struct job *next = NULL;
    size_t best_rank = SIZE_MAX;
    for (size_t i = 0; i < placement->job_count; i++) {
        struct job *job = &placement->jobs[i];
        size_t rank = placed_of_kind[job->kind] + (job->is_light ? MOST_JOBS : 0);
        if (!is_placed[i] && rank < best_rank) {
            next = job;
            best_rank = rank;
        }
    }
    return next;
}

bool placement_decide(struct placement *placement, const cpu_set_t *usable,
                      const code_ranges *chosen, struct error *error)
{
    cpu_set_t pool = *usable;
    if (chosen->count > 0 && !cpus_of_ranges(chosen, usable, &pool, error))
        return false;
    placement->lcore_count = 0;
    placement->control_cpus = placement->job_count ? *usable : pool;

    struct cpu_use uses[CPU_SETSIZE] = {0};
    bool is_placed[MOST_JOBS] = {0};
    for (struct job *job; (job = next_job(placement, is_placed));) {
        cpu_set_t cpus = pool;
        if (chosen->count > 0 || !job->wished || job->wished->count == 0)
            keep_to_node(&cpus, job->numa_node);
        else if (!cpus_of_ranges(job->wished, usable, &cpus, error))
            return false;
        size_t cpu = best_cpu(job, &cpus, uses, placement->lcore_count < MOST_LCORES);
        if (uses[cpu].jobs == 0 && placement->lcore_count == MOST_LCORES)
            return error_set(error, "lcores: the ports ask for more than %d CPUs", MOST_LCORES);
        assign(placement, job, cpu, uses);
        is_placed[job - placement->jobs] = true;
    }
    if (CPU_COUNT(&placement->control_cpus) == 0)
        placement->control_cpus = *usable;
    return true;
}

/* A list of siblings starts with the lowest, which so names their core. */
void placement_learn_cores(struct placement *placement, const struct host *host,
                           const cpu_set_t *usable)
{
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, usable))
            placement->core_of_cpu[cpu] =
                1 + (int)sysfs_number(
                        host, "/sys/devices/system/cpu/cpu%zu/topology/thread_siblings_list", cpu);
}

size_t placement_lcore(const struct placement *placement, enum job_kind kind, size_t port,
                       size_t share)
{
    const struct job *job = placement->jobs;
    while (job < placement->jobs + placement->job_count - 1 &&
           (job->kind != kind || job->port != port || job->share != share))
        job++;
    return job->lcore;
}
