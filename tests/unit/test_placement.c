#include "support.h"

#include "host/device.h"
#include "host/placement.h"

/* Three senders into one receiver. The senders' ports also listen. */
static struct placement incast_on(size_t cpu_count, const code_ranges *chosen, bool *is_placed)
{
    struct placement placement = {0};
    for (size_t port = 0; port < 4; port++) {
        struct job job = {JOB_SEND, port, .numa_node = NO_NUMA_NODE};
        if (port < 3)
            placement.jobs[placement.job_count++] = job;
        job.kind = JOB_RECEIVE;
        job.is_light = port < 3;
        placement.jobs[placement.job_count++] = job;
    }
    cpu_set_t usable;
    CPU_ZERO(&usable);
    for (size_t cpu = 0; cpu < cpu_count; cpu++)
        CPU_SET(cpu, &usable);
    struct error error;
    *is_placed = placement_decide(&placement, &usable, chosen, &error);
    return placement;
}

static void assert_kinds_apart(const struct placement *placement)
{
    for (const struct job *a = placement->jobs; a < placement->jobs + placement->job_count; a++)
        for (const struct job *b = placement->jobs; b < a; b++)
            assert_true(a->kind == b->kind || a->lcore != b->lcore);
}

TEST(generators_and_analyzers_never_share_while_there_are_two_cpus)
{
    for (size_t cpu_count = 2; cpu_count <= 8; cpu_count++) {
        bool is_placed;
        struct placement placement = incast_on(cpu_count, &(code_ranges){0}, &is_placed);
        assert_true(is_placed);
        assert_int_equal(placement.lcore_count, min_i64((int64_t)cpu_count, 4));
        assert_int_equal(CPU_COUNT(&placement.control_cpus),
                         cpu_count > 4 ? cpu_count - 4 : cpu_count);
        assert_kinds_apart(&placement);
    }
}

TEST(chosen_cpus_are_kept_to_and_must_be_usable)
{
    bool is_placed;
    struct code_range range = {5, 5, false};
    struct placement placement = incast_on(8, &(code_ranges){&range, 1}, &is_placed);
    assert_true(is_placed);
    assert_int_equal(placement.lcore_count, 1);
    assert_int_equal(placement.cpus[0], 5);
    incast_on(4, &(code_ranges){&range, 1}, &is_placed);
    assert_false(is_placed);
}

/* Two nodes, numbered as Linux numbers them: the cores first, and then their siblings. */
enum { CORES_PER_NODE = 4, CORES = 2 * CORES_PER_NODE, CPUS = 2 * CORES };

static void add_jobs(struct placement *placement, enum job_kind kind, size_t count, int numa_node)
{
    for (size_t share = 0; share < count; share++)
        placement->jobs[placement->job_count++] =
            (struct job){kind, .share = share, .numa_node = numa_node};
}

static void place_on_server(struct placement *placement, struct code_range *chosen)
{
    cpu_set_t usable;
    CPU_ZERO(&usable);
    for (size_t cpu = 0; cpu < CPUS; cpu++) {
        CPU_SET(cpu, &usable);
        placement->core_of_cpu[cpu] = 1 + (int)cpu % CORES;
        placement->node_of_cpu[cpu] = (int)cpu % CORES / CORES_PER_NODE;
    }
    struct error error;
    assert_true(
        placement_decide(placement, &usable, &(code_ranges){chosen, chosen ? 1 : 0}, &error));
}

static int cpu_of(const struct placement *placement, size_t job)
{
    return placement->cpus[placement->jobs[job].lcore];
}

static int cores_in_use(const struct placement *placement)
{
    unsigned cores = 0;
    for (size_t i = 0; i < placement->job_count; i++)
        cores |= 1U << cpu_of(placement, i) % CORES;
    return __builtin_popcount(cores);
}

static void assert_local(const struct placement *placement)
{
    for (size_t i = 0; i < placement->job_count; i++)
        if (placement->jobs[i].numa_node != NO_NUMA_NODE)
            assert_int_equal(placement->node_of_cpu[cpu_of(placement, i)],
                             placement->jobs[i].numa_node);
}

TEST(jobs_stay_on_their_node_and_take_cores_then_siblings_and_then_share_evenly)
{
    for (int count = 1; count <= MOST_SHARES; count++) {
        struct placement placement = {0};
        add_jobs(&placement, JOB_SEND, (size_t)count, 0);
        add_jobs(&placement, JOB_RECEIVE, 1, 1);
        place_on_server(&placement, NULL);
        assert_local(&placement);
        assert_int_equal(cores_in_use(&placement), min_i64(count, CORES_PER_NODE) + 1);
        assert_int_equal(placement.lcore_count, min_i64(count, CPUS / 2) + 1);

        int jobs_on[CPUS] = {0};
        for (size_t i = 0; i < placement.job_count; i++)
            assert_in_range(++jobs_on[cpu_of(&placement, i)], 1, divide_up(count, CPUS / 2));
    }
}

TEST(a_port_without_a_node_leaves_a_node_s_cores_to_the_port_that_is_on_it)
{
    for (int numa_node = 0; numa_node < 2; numa_node++) {
        struct placement placement = {0};
        add_jobs(&placement, JOB_SEND, CORES_PER_NODE, NO_NUMA_NODE);
        add_jobs(&placement, JOB_RECEIVE, CORES_PER_NODE, numa_node);
        place_on_server(&placement, NULL);
        assert_local(&placement);
        assert_int_equal(cores_in_use(&placement), CORES);
    }
}

TEST(generators_leave_a_cpu_of_their_node_to_an_analyzer_that_is_listed_late)
{
    struct placement placement = {0};
    add_jobs(&placement, JOB_SEND, MOST_SHARES, 0);
    add_jobs(&placement, JOB_RECEIVE, MOST_SHARES, 1);
    add_jobs(&placement, JOB_RECEIVE, 1, 0);
    place_on_server(&placement, NULL);
    assert_local(&placement);
    assert_kinds_apart(&placement);
}

TEST(chosen_cpus_come_before_the_node_and_still_keep_the_kinds_apart)
{
    struct placement placement = {0};
    add_jobs(&placement, JOB_SEND, 1, 0);
    add_jobs(&placement, JOB_SEND, 1, 1);
    add_jobs(&placement, JOB_RECEIVE, 1, 1);
    place_on_server(&placement, &(struct code_range){1, 2, false});
    assert_kinds_apart(&placement);
    for (size_t i = 0; i < placement.job_count; i++)
        assert_in_range(cpu_of(&placement, i), 1, 2);
}

TEST(a_light_job_shares_on_its_own_node_and_is_counted_if_it_is_alone_there)
{
    for (int numa_node = 0; numa_node < 2; numa_node++) {
        struct placement placement = {0};
        add_jobs(&placement, JOB_RECEIVE, 1, numa_node);
        add_jobs(&placement, JOB_RECEIVE, 2, 0);
        placement.jobs[0].is_light = true;
        place_on_server(&placement, NULL);
        assert_local(&placement);
        assert_int_equal(placement.lcore_count, 2 + numa_node);
        assert_int_equal(placement_light_lcores(&placement), numa_node);
    }
}

RUN_TESTS(
    cmocka_unit_test(jobs_stay_on_their_node_and_take_cores_then_siblings_and_then_share_evenly),
    cmocka_unit_test(a_port_without_a_node_leaves_a_node_s_cores_to_the_port_that_is_on_it),
    cmocka_unit_test(generators_leave_a_cpu_of_their_node_to_an_analyzer_that_is_listed_late),
    cmocka_unit_test(chosen_cpus_come_before_the_node_and_still_keep_the_kinds_apart),
    cmocka_unit_test(a_light_job_shares_on_its_own_node_and_is_counted_if_it_is_alone_there),
    cmocka_unit_test(generators_and_analyzers_never_share_while_there_are_two_cpus),
    cmocka_unit_test(chosen_cpus_are_kept_to_and_must_be_usable))
