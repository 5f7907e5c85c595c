#include "host/placement.h"

#include <limits.h>
#include <numa.h>

struct cpu_use {
    int jobs;
    unsigned kinds;
    bool has_busy_sibling;
    int claims; /* how many busy jobs may run here */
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

static void keep_to_node(const struct placement *placement, cpu_set_t *cpus, int numa_node)
{
    cpu_set_t local;
    CPU_ZERO(&local);
    for (size_t cpu = 0; numa_node >= 0 && cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, cpus) && placement->node_of_cpu[cpu] == numa_node)
            CPU_SET(cpu, &local);
    if (CPU_COUNT(&local) > 0)
        *cpus = local;
}

struct choice {
    const cpu_set_t *usable;
    cpu_set_t pool;
    bool overrides_wishes;
};

static bool cpus_for(const struct placement *placement, const struct choice *choice,
                     const struct job *job, cpu_set_t *cpus, struct error *error)
{
    if (!choice->overrides_wishes && job->wished && job->wished->count > 0)
        return cpus_of_ranges(job->wished, choice->usable, cpus, error);
    *cpus = choice->pool;
    keep_to_node(placement, cpus, job->numa_node);
    return true;
}

static bool count_claims(const struct placement *placement, const struct choice *choice,
                         struct cpu_use *uses, struct error *error)
{
    for (size_t i = 0; i < placement->job_count; i++) {
        cpu_set_t cpus;
        if (!cpus_for(placement, choice, &placement->jobs[i], &cpus, error))
            return false;
        for (size_t cpu = 0; !placement->jobs[i].is_light && cpu < CPU_SETSIZE; cpu++)
            uses[cpu].claims += CPU_ISSET(cpu, &cpus) != 0;
    }
    return true;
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

/*
 * Of equals it takes the least claimed, which leaves a node's CPUs to the jobs that must be there.
 * Then it takes the highest, since the kernel's own work gathers on CPU 0.
 */
static size_t best_cpu(const struct job *job, const cpu_set_t *cpus, const struct cpu_use *uses,
                       bool has_spare_lcore)
{
    size_t best = CPU_SETSIZE;
    int least = INT_MAX;
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        int cost = cost_of(job, uses[cpu], has_spare_lcore) * (MOST_JOBS + 1) + uses[cpu].claims;
        if (CPU_ISSET(cpu, cpus) && cost <= least) {
            best = cpu;
            least = cost;
        }
    }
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

/*
 * The kinds take turns, on each node and then overall, so that each has a CPU before any has two.
 * Light jobs come last.
 */
static size_t turn_of(const struct placement *placement, const struct job *job)
{
    size_t on_node = job->is_light ? MOST_JOBS : 0, overall = 0;
    for (const struct job *earlier = placement->jobs; earlier < job; earlier++) {
        bool is_alike = earlier->kind == job->kind && earlier->is_light == job->is_light;
        overall += is_alike;
        on_node += is_alike && earlier->numa_node == job->numa_node;
    }
    return on_node * MOST_JOBS + overall;
}

/* A job that was taken has the turn SIZE_MAX. */
static struct job *take_next_job(struct placement *placement, size_t *turns)
{
    size_t next = 0;
    for (size_t i = 1; i < placement->job_count; i++)
        next = turns[i] < turns[next] ? i : next;
    turns[next] = SIZE_MAX;
    return &placement->jobs[next];
}

bool placement_decide(struct placement *placement, const cpu_set_t *usable,
                      const code_ranges *chosen, struct error *error)
{
    struct choice choice = {usable, *usable, chosen->count > 0};
    struct cpu_use uses[CPU_SETSIZE] = {0};
    if ((chosen->count > 0 && !cpus_of_ranges(chosen, usable, &choice.pool, error)) ||
        !count_claims(placement, &choice, uses, error))
        return false;
    placement->lcore_count = 0;
    placement->control_cpus = placement->job_count ? *usable : choice.pool;

    size_t turns[MOST_JOBS] = {0};
    for (size_t i = 0; i < placement->job_count; i++)
        turns[i] = turn_of(placement, &placement->jobs[i]);
    for (size_t i = 0; i < placement->job_count; i++) {
        struct job *job = take_next_job(placement, turns);
        cpu_set_t cpus;
        if (!cpus_for(placement, &choice, job, &cpus, error))
            return false;
        size_t cpu = best_cpu(job, &cpus, uses, placement->lcore_count < MOST_LCORES);
        if (uses[cpu].jobs == 0 && placement->lcore_count == MOST_LCORES)
            return error_set(error, "lcores: the ports ask for more than %d CPUs", MOST_LCORES);
        assign(placement, job, cpu, uses);
    }
    if (CPU_COUNT(&placement->control_cpus) == 0)
        placement->control_cpus = *usable;
    return true;
}

size_t placement_light_lcores(const struct placement *placement)
{
    bool is_busy[MOST_LCORES] = {0};
    size_t count = placement->lcore_count;
    for (const struct job *job = placement->jobs; job < placement->jobs + placement->job_count;
         job++) {
        count -= !job->is_light && !is_busy[job->lcore];
        is_busy[job->lcore] |= !job->is_light;
    }
    return count;
}

/* A list of siblings starts with the lowest, which so names their core. */
void placement_learn_cores(struct placement *placement, const struct host *host,
                           const cpu_set_t *usable)
{
    bool has_nodes = numa_available() >= 0;
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (!CPU_ISSET(cpu, usable))
            continue;
        placement->node_of_cpu[cpu] = has_nodes ? numa_node_of_cpu((int)cpu) : 0;
        placement->core_of_cpu[cpu] =
            1 + (int)sysfs_number(
                    host, "/sys/devices/system/cpu/cpu%zu/topology/thread_siblings_list", cpu);
    }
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
