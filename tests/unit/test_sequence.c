#include "support.h"

#include "analysis/sequence.h"
#include "base/random.h"

#include <string.h>

enum { COUNT = 30000, WINDOW_BITS = 128 };

/* From the number that is expected: rarely an outage, a small gap or a step back, and else 0. */
static int64_t draw_step(struct random *random, uint64_t rarity)
{
    uint64_t draw = random_below(random, rarity);
    if (draw < 4)
        return (int64_t)random_below(random, draw == 0 ? 400 : 4);
    return draw < 12 ? -1 - (int64_t)random_below(random, WINDOW_BITS) : 0;
}

TEST(loss_reordering_and_duplicates_match_a_plain_table)
{
    static bool seen[COUNT];
    for (uint64_t seed = 0; seed < 30; seed++) {
        struct random random = random_seeded(seed, 0);
        uint64_t words[WINDOW_BITS / 64] = {0};
        struct sequence sequence = {0};
        int64_t next = 0, unique = 0;
        memset(seen, 0, sizeof(seen));
        while (next < COUNT - 1000) {
            int64_t number = max_i64(0, next + draw_step(&random, 20 + 40 * seed));
            enum arrival expected = seen[number]     ? ARRIVAL_DUPLICATE
                                    : number < next  ? ARRIVAL_LATE
                                    : number == next ? ARRIVAL_IN_ORDER
                                                     : ARRIVAL_AFTER_GAP;
            assert_int_equal(
                sequence_observe(&sequence, (struct sequence_window){words, WINDOW_BITS}, number),
                expected);
            unique += !seen[number];
            seen[number] = true;
            next = max_i64(next, number + 1);
            assert_int_equal(sequence.missing, next - unique);
        }
    }
}

TEST(a_frame_from_before_the_window_is_certain_only_without_loss)
{
    uint64_t word = 0;
    struct sequence_window window = {&word, 64};
    struct sequence sequence = {0};
    for (int64_t number = 1; number < 200; number++)
        sequence_observe(&sequence, window, number);
    assert_int_equal(sequence_observe(&sequence, window, 0), ARRIVAL_BEYOND_WINDOW);
    assert_int_equal(sequence_observe(&sequence, window, 0), ARRIVAL_DUPLICATE);
}

TEST(numbers_are_widened_across_wraps_and_long_outages)
{
    for (unsigned bits = 24; bits <= 32; bits += 8) {
        int64_t wrap = INT64_C(1) << bits;
        struct sequence sequence = {.next = 3 * wrap - 2};
        static const int64_t offsets[] = {0, 1, 2, 5, -1, -70000, 12000000};
        for (size_t i = 0; i < COUNT_OF(offsets); i++) {
            int64_t number = sequence.next + offsets[i];
            assert_int_equal(sequence_widen(&sequence, (uint32_t)(number % wrap), bits), number);
        }
        assert_int_equal(sequence_widen(&(struct sequence){0}, (uint32_t)(wrap - 1), bits),
                         wrap - 1);
    }
}

RUN_TESTS(cmocka_unit_test(loss_reordering_and_duplicates_match_a_plain_table),
          cmocka_unit_test(a_frame_from_before_the_window_is_certain_only_without_loss),
          cmocka_unit_test(numbers_are_widened_across_wraps_and_long_outages))
