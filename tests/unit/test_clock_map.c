#include "support.h"

#include "base/random.h"
#include "port/clock_map.h"

#include <stdlib.h>

struct card_clock {
    uint64_t first_tick;
    int64_t hz;
};

static uint64_t ticks_at(struct card_clock card, int64_t host_ns)
{
    return card.first_tick + (uint64_t)scale_i64(host_ns, card.hz, NS_PER_SECOND);
}

/* The card is really read anywhere within the error that the reading states. */
static struct clock_reading read_at(struct card_clock card, int64_t host_ns, struct random *random)
{
    int64_t error_ns = 100 + (int64_t)random_below(random, 900);
    int64_t off_ns = random_below(random, 2) ? error_ns : -error_ns;
    return (struct clock_reading){host_ns, ticks_at(card, host_ns + off_ns), error_ns};
}

TEST(any_offset_and_rate_is_followed_within_the_stated_error)
{
    struct random random = random_seeded(3, 0);
    for (int round = 0; round < 200; round++) {
        struct card_clock card = {random_next(&random) >> 1,
                                  78 * MEGA + (int64_t)random_below(&random, GIGA)};
        struct clock_map map = {0};
        clock_map_follow(&map, read_at(card, NS_PER_SECOND, &random));
        for (int64_t step = 101; step < 150; step++) {
            int64_t now_ns = step * 10 * NS_PER_MS;
            clock_map_follow(&map, read_at(card, now_ns, &random));
            int64_t later_ns = now_ns + (int64_t)random_below(&random, 10 * NS_PER_MS);
            int64_t mapped_ns = clock_map_host_ns(&map, ticks_at(card, later_ns));
            assert_in_range(labs(mapped_ns - later_ns), 0, map.worst_error_ns);
            int64_t back_ns = clock_map_host_ns(&map, clock_map_ticks(&map, later_ns));
            assert_in_range(labs(back_ns - later_ns), 0, NS_PER_SECOND / card.hz + 1);
        }
        assert_in_range(map.worst_error_ns, 300, 3100);
    }
}

RUN_TESTS(cmocka_unit_test(any_offset_and_rate_is_followed_within_the_stated_error))
