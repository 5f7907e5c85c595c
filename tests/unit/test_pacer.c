#include "support.h"

#include "traffic/pacer.h"

#define FRAME_WIRE_BYTES INT64_C(1250) /* 100 ns at 100G */

static struct pacer pacer_of(const struct fixture *fixture)
{
    struct pacer pacer;
    pacer_init(&pacer, fixture->trial.streams.items, fixture->trial.duration_ns, TEST_SPEED_BPS,
               random_seeded(1, 0));
    return pacer;
}

/* Sends all that is due before the time, in pieces of any size. */
static int64_t frames_before(struct pacer *pacer, int64_t until_ns, struct random *random)
{
    int64_t total = 0;
    while (pacer->due_ps < until_ns * PS_PER_NS) {
        struct allowance allowance = pacer_allowance(pacer, until_ns * PS_PER_NS);
        int64_t frames =
            min_i64(allowance.frames, divide_up(allowance.wire_bytes, FRAME_WIRE_BYTES));
        assert_true(frames >= 1);
        frames = min_i64(frames, 1 + (int64_t)random_below(random, 64));
        pacer_spend(pacer, frames, frames * FRAME_WIRE_BYTES, until_ns * PS_PER_NS);
        total += frames;
    }
    return total;
}

TEST(any_rate_is_exact_however_it_is_polled)
{
    struct random random = random_seeded(3, 0);
    for (int round = 0; round < 60; round++) {
        bool in_frames = round % 2;
        int64_t rate = 1 + (int64_t)random_below(&random, in_frames ? 3 * MEGA : 30 * GIGA);
        struct fixture *fixture =
            fixture_create("duration: 1s\nflows: [{name: f, from: a, to: b, rate: %ld%s}]",
                           (long)rate, in_frames ? "pps" : "bps");
        struct pacer pacer = pacer_of(fixture);
        int64_t sent = 0;
        for (int64_t now_ns = 1; now_ns < NS_PER_SECOND / 4;
             now_ns += 1 + (int64_t)random_below(&random, 999999)) {
            sent += frames_before(&pacer, now_ns, &random);
            __int128 per_frame = (__int128)(in_frames ? 1 : 8 * FRAME_WIRE_BYTES) * NS_PER_SECOND;
            assert_int_equal(sent,
                             (int64_t)(((__int128)now_ns * rate + per_frame - 1) / per_frame));
        }
        fixture_free(fixture);
    }
}

TEST(schedules_send_what_arithmetic_says)
{
    static const struct {
        const char *keys;
        int64_t frames;
    } examples[] = {
        {"rate: 10%", 10000},
        {"start: 1ms, duration: 2ms", 20000},
        {"start: 1ms, stop: 4ms", 30000},
        {"start: 1ms, duration: 1ms, every: 4ms", 30000},
        {"start: 1ms, duration: 1ms, every: 2ms, repeat: 2", 20000},
        {"start: 1ms, duration: 2ms, every: 4ms, stop: 6ms", 30000},
        {"burst: 100, every: 1ms", 1000},
        {"burst: 100, rate: 1%", 1000},
        {"frames: 1234", 1234},
        {"start: 10ms", 0},
    };
    struct random random = random_seeded(4, 0);
    for (size_t i = 0; i < COUNT_OF(examples); i++) {
        struct fixture *fixture = fixture_create(
            "duration: 10ms\nflows: [{name: f, from: a, to: b, %s}]", examples[i].keys);
        struct pacer pacer = pacer_of(fixture);
        assert_int_equal(frames_before(&pacer, NS_PER_SECOND, &random), examples[i].frames);
        assert_int_equal(pacer.due_ps, TIME_NEVER);
        fixture_free(fixture);
    }
}

TEST(time_that_was_given_up_is_not_made_up_for)
{
    struct random random = random_seeded(5, 0);
    struct fixture *fixture = fixture_create("duration: 10ms\nflows: [{name: f, from: a, to: b}]");
    struct pacer pacer = pacer_of(fixture);
    pacer_give_up_until(&pacer, 4 * NS_PER_MS * PS_PER_NS);
    assert_int_equal(frames_before(&pacer, NS_PER_SECOND, &random), 60000);
    assert_int_equal(pacer.shortfall_ps, 4 * NS_PER_MS * PS_PER_NS);
    fixture_free(fixture);
}

RUN_TESTS(cmocka_unit_test(any_rate_is_exact_however_it_is_polled),
          cmocka_unit_test(schedules_send_what_arithmetic_says),
          cmocka_unit_test(time_that_was_given_up_is_not_made_up_for))
