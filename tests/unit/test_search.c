#include "support.h"

#include "base/random.h"
#include "measure/search.h"

struct hidden {
    int64_t least_beyond, most_asked, questions;
};

static bool is_beyond(void *context, int64_t value)
{
    struct hidden *hidden = context;
    hidden->most_asked = max_i64(hidden->most_asked, value);
    hidden->questions++;
    return value >= hidden->least_beyond;
}

/* Asking far above the answer would hold a switch's port for longer than is needed. */
TEST(any_boundary_is_found_from_any_guess_without_asking_far_above_it)
{
    struct random random = random_seeded(3, 0);
    for (int round = 0; round < 20000; round++) {
        uint64_t range = UINT64_C(2) << round % 24;
        struct hidden hidden = {1 + (int64_t)random_below(&random, range), 0, 0};
        int64_t guess = (int64_t)random_below(&random, range),
                most = 1 + (int64_t)random_below(&random, 2 * range);
        int64_t precision = round % 3 ? INT64_MAX : 100;
        struct bracket bracket =
            search_boundary(&(struct search){is_beyond, &hidden, guess, most, precision});
        assert_in_range(hidden.most_asked, 1,
                        min_i64(most, max_i64(guess, 2 * hidden.least_beyond)));
        assert_in_range(hidden.questions, 1, 56);
        if (hidden.least_beyond > most) {
            assert_true(bracket.below == most && bracket.beyond == UNMEASURED);
            continue;
        }
        assert_in_range(hidden.least_beyond, bracket.below + 1, bracket.beyond);
        assert_in_range(bracket.beyond - bracket.below, 1, max_i64(1, bracket.beyond / precision));
    }
}

RUN_TESTS(cmocka_unit_test(any_boundary_is_found_from_any_guess_without_asking_far_above_it))
