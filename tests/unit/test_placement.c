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

TEST(generators_and_analyzers_never_share_while_there_are_two_cpus)
{
    for (size_t cpu_count = 2; cpu_count <= 8; cpu_count++) {
        bool is_placed;
        struct placement placement = incast_on(cpu_count, &(code_ranges){0}, &is_placed);
        assert_true(is_placed);
        assert_int_equal(placement.lcore_count, min_i64((int64_t)cpu_count, 4));
        assert_int_equal(CPU_COUNT(&placement.control_cpus),
                         cpu_count > 4 ? cpu_count - 4 : cpu_count);
        for (const struct job *a = placement.jobs; a < placement.jobs + placement.job_count; a++)
            for (const struct job *b = placement.jobs; b < a; b++)
                assert_true(a->kind == b->kind || a->lcore != b->lcore);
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

RUN_TESTS(cmocka_unit_test(generators_and_analyzers_never_share_while_there_are_two_cpus),
          cmocka_unit_test(chosen_cpus_are_kept_to_and_must_be_usable))
