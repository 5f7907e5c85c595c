/* The fit is given marks that are drawn here from RED's formula, with no fabric in between. */
#include "support.h"

#include "base/random.h"
#include "measure/curve_fit.h"

#include <stdlib.h>

struct red {
    double kmin, kmax, pmax;
};

static double uniform(struct random *random, double low, double high)
{
    return low + (high - low) * (double)random_below(random, GIGA) / (double)GIGA;
}

static struct curve_fit fit_drawn(struct random *random, struct red red, int64_t deepest,
                                  int rounds)
{
    struct mark_counts *counts = calloc(1, sizeof(*counts));
    counts->deepest = deepest;
    for (int64_t depth = 1; depth <= deepest; depth++) {
        double probability = (double)depth > red.kmax
                                 ? 1
                                 : red.pmax * ((double)depth - red.kmin) / (red.kmax - red.kmin);
        counts->seen[depth] = rounds;
        for (int i = 0; i < rounds; i++)
            counts->marked[depth] += uniform(random, 0, 1) < probability;
    }
    struct curve_fit fit = curve_fit(counts, 0);
    free(counts);
    return fit;
}

static bool holds(struct estimate estimate, double truth)
{
    return fabs(estimate.value - truth) <= estimate.error;
}

TEST(intervals_hold_the_truth_and_are_narrow)
{
    struct random random = random_seeded(7, 0);
    int misses = 0;
    for (int round = 0; round < 150; round++) {
        struct red red = {uniform(&random, 0, 200), 0, round % 5 ? uniform(&random, 0.05, 0.9) : 1};
        red.kmax = red.kmin + uniform(&random, 50, 400);
        struct curve_fit fit = fit_drawn(&random, red, (int64_t)red.kmax + 30, 400);
        misses +=
            !holds(fit.kmin, red.kmin) || !holds(fit.kmax, red.kmax) || !holds(fit.pmax, red.pmax);
        assert_true(fit.kmin.error < (red.kmax - red.kmin) / 5 && fit.pmax.error < red.pmax / 4);
    }
    assert_in_range(misses, 0, 2);
}

TEST(a_queue_that_ends_below_kmax_shows_only_kmin_and_the_slope)
{
    struct random random = random_seeded(8, 0);
    struct curve_fit fit = fit_drawn(&random, (struct red){100, 1100, 0.5}, 400, 1000);
    assert_true(holds(fit.kmin, 100) && holds(fit.slope, 0.0005));
    assert_false(estimate_exists(fit.kmax) || estimate_exists(fit.pmax));
}

TEST(a_step_has_no_pmax_and_no_marks_give_no_curve)
{
    struct random random = random_seeded(9, 0);
    struct curve_fit step = fit_drawn(&random, (struct red){80.2, 80.3, 0.1}, 200, 50);
    assert_true(holds(step.kmin, 80.2) && holds(step.kmax, 80.3) && step.kmax.error < 1);
    assert_false(estimate_exists(step.pmax));
    assert_false(estimate_exists(fit_drawn(&random, (struct red){500, 900, 1}, 200, 50).kmin));
}

RUN_TESTS(cmocka_unit_test(intervals_hold_the_truth_and_are_narrow),
          cmocka_unit_test(a_queue_that_ends_below_kmax_shows_only_kmin_and_the_slope),
          cmocka_unit_test(a_step_has_no_pmax_and_no_marks_give_no_curve))
