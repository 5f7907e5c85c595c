#include "support.h"

#include "base/random.h"

#include <math.h>
#include <stdlib.h>

static int ascending(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

TEST(percentiles_of_merged_histograms_match_a_sorted_list)
{
    enum { COUNT = 3001 };
    static int64_t values[COUNT];
    for (uint64_t seed = 0; seed < 36; seed++) {
        struct random random = random_seeded(seed, 0);
        struct histogram *parts = calloc(2, sizeof(*parts));
        for (size_t i = 0; i < COUNT; i++) {
            values[i] =
                (int64_t)random_below(&random, UINT64_C(4) << random_below(&random, seed + 1));
            histogram_add(&parts[i % 2], values[i]);
        }
        histogram_merge(&parts[0], &parts[1]);
        qsort(values, COUNT, sizeof(values[0]), ascending);

        assert_int_equal(histogram_percentile(parts, 0), values[0]);
        assert_int_equal(histogram_percentile(parts, 1000), values[COUNT - 1]);
        for (int64_t per_mille = 1; per_mille < 1000; per_mille++) {
            int64_t exact = values[divide_up(COUNT * per_mille, 1000) - 1];
            assert_true(labs(histogram_percentile(parts, per_mille) - exact) <= exact / 128);
        }
        free(parts);
    }
}

TEST(an_empty_histogram_measures_nothing)
{
    static const struct histogram empty;
    assert_int_equal(histogram_percentile(&empty, 500), UNMEASURED);
    assert_int_equal(histogram_mean(&empty), UNMEASURED);
}

TEST(a_series_keeps_every_value_in_its_bin_as_it_doubles)
{
    enum { COUNT = 500, BINS = 16 };
    struct random random = random_seeded(1, 0);
    struct series parts[2];
    int64_t times_ns[COUNT];
    for (size_t i = 0; i < 2; i++)
        assert_true(series_init(&parts[i], (struct series_layout){1000, BINS, 2, 1 << 1}));
    for (int64_t i = 0; i < COUNT; i++) {
        times_ns[i] = (int64_t)random_below(&random, (uint64_t)(i + 1) * (i % 2 ? 5000 : 300));
        int64_t *bin = series_at(&parts[i % 2], times_ns[i]);
        bin[0] += i;
        bin[1] = max_i64(bin[1], i);
    }
    series_merge(&parts[0], &parts[1]);

    int64_t sums[BINS] = {0}, peaks[BINS] = {0};
    for (int64_t i = 0; i < COUNT; i++) {
        assert_in_range(times_ns[i] / parts[0].layout.bin_ns, 0, BINS - 1);
        sums[times_ns[i] / parts[0].layout.bin_ns] += i;
        peaks[times_ns[i] / parts[0].layout.bin_ns] = i;
    }
    assert_true(parts[0].bin_count > BINS / 2);
    for (uint32_t bin = 0; bin < BINS; bin++) {
        assert_int_equal(series_value(&parts[0], bin, 0), sums[bin]);
        assert_int_equal(series_value(&parts[0], bin, 1), peaks[bin]);
    }
    series_free(&parts[0]);
    series_free(&parts[1]);
}

TEST(a_span_is_shared_among_its_bins)
{
    struct series series;
    assert_true(series_init(&series, (struct series_layout){100, 4, 1, 0}));
    series_add_span(&series, 0, 150, 730);
    static const int64_t expected[] = {50, 200, 200, 130};
    assert_int_equal(series.layout.bin_ns, 200);
    assert_memory_equal(series.cells, expected, sizeof(expected));
    series_free(&series);
}

TEST(exponential_draws_have_the_right_tail)
{
    enum { COUNT = 200000 };
    struct random random = random_seeded(7, 0);
    int above[8] = {0};
    for (int i = 0; i < COUNT; i++) {
        double value = (double)random_exponential_q32(&random) / 0x1p32;
        for (size_t half = 0; half < COUNT_OF(above); half++)
            above[half] += value >= (double)half / 2;
    }
    for (size_t half = 0; half < COUNT_OF(above); half++)
        assert_true(fabs((double)above[half] / COUNT - exp(-(double)half / 2)) < 0.005);
}

RUN_TESTS(cmocka_unit_test(percentiles_of_merged_histograms_match_a_sorted_list),
          cmocka_unit_test(an_empty_histogram_measures_nothing),
          cmocka_unit_test(a_series_keeps_every_value_in_its_bin_as_it_doubles),
          cmocka_unit_test(a_span_is_shared_among_its_bins),
          cmocka_unit_test(exponential_draws_have_the_right_tail))
