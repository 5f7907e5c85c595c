/* Rates against the equations of DCQCN, with the arithmetic beside each step. */
#include "support.h"

#include "traffic/dcqcn.h"

#include <math.h>

#define NVIDIA (DCQCN_PRESETS[DCQCN_NVIDIA].is)
#define PAPER (DCQCN_PRESETS[DCQCN_PAPER].is)

struct sender {
    struct dcqcn dcqcn;
    struct dcqcn_rate rate;
};

/* Its link has 100 Gb/s, and its first CNP came at time 0. */
static struct sender notified(struct dcqcn_settings knobs)
{
    struct sender sender = {.dcqcn = dcqcn_of(&knobs, 100 * GIGA)};
    sender.rate = dcqcn_first_rate(&sender.dcqcn);
    dcqcn_take_cnp(&sender.dcqcn, &sender.rate, 0);
    return sender;
}

static void cnp_at(struct sender *sender, double us)
{
    dcqcn_take_cnp(&sender->dcqcn, &sender->rate, llround(us * NS_PER_US));
}

static void send_bytes(struct sender *sender, int64_t bytes)
{
    dcqcn_count_sent(&sender->dcqcn, &sender->rate, bytes);
}

/* Rc and Rt in Gb/s, to within 20 kb/s. */
#define ASSERT_RATES_AT(sender, us, current, target)                                               \
    do {                                                                                           \
        dcqcn_advance(&(sender).dcqcn, &(sender).rate, llround((double)(us)*NS_PER_US));           \
        assert_in_range((sender).rate.current_bps, llround((current)*1e9 - 2e4),                   \
                        llround((current)*1e9 + 2e4));                                             \
        assert_in_range((sender).rate.target_bps, llround((target)*1e9 - 2e4),                     \
                        llround((target)*1e9 + 2e4));                                              \
    } while (0)

/* Alpha stays at 1 for 10 s, so every cut is a half. */
static struct dcqcn_settings halving(struct dcqcn_settings knobs)
{
    knobs.first_alpha = DCQCN_ALPHA_WHOLE;
    knobs.alpha_ns = 10 * NS_PER_SECOND;
    return knobs;
}

TEST(nothing_changes_without_a_cnp)
{
    struct sender sender = {.dcqcn = dcqcn_of(&PAPER, 100 * GIGA)};
    sender.rate = dcqcn_first_rate(&sender.dcqcn);
    send_bytes(&sender, GIGA);
    ASSERT_RATES_AT(sender, 1e6, 100, 100);
    assert_true(dcqcn_next_change_ns(&sender.rate) == TIME_NEVER);
}

/* 1 - g = 1019/1024 = 0.99511719, and its fourth power is 0.98061134. */
TEST(nvidia_cuts_at_the_end_of_the_period_by_the_alpha_of_then)
{
    struct sender sender = notified(NVIDIA);
    ASSERT_RATES_AT(sender, 3.999, 100, 100);
    /* a = 1023/1024 x 0.98061134 = 0.97965371; Rc = 100 x (1 - a/2) */
    ASSERT_RATES_AT(sender, 4, 51.017315, 100);

    /*
     * Two CNPs in the alpha period from 5 to 6 us add g once, and two more periods follow:
     * a = 0.97965371 x 0.98061134 + 5/1024 x 0.99025822 = 0.96065953 + 0.00483525 = 0.96549478.
     * Rc = 51.017315 x 0.51725261. The rate has not risen since the last cut, so Rt stays.
     */
    cnp_at(&sender, 5.2);
    cnp_at(&sender, 5.7);
    ASSERT_RATES_AT(sender, 7.999, 51.017315, 100);
    ASSERT_RATES_AT(sender, 8, 26.388839, 100);
    assert_int_equal(sender.dcqcn.cuts, 2);
    assert_int_equal(sender.dcqcn.lowest_bps, sender.rate.current_bps);
}

TEST(nvidia_recovers_fast_once_adds_once_and_then_adds_more)
{
    struct sender sender = notified(halving(NVIDIA));
    ASSERT_RATES_AT(sender, 303.999, 50, 100);
    ASSERT_RATES_AT(sender, 304, 75, 100); /* (50 + 100) / 2 */
    cnp_at(&sender, 305);
    ASSERT_RATES_AT(sender, 308, 37.5, 75); /* it had risen, so Rt = Rc */
    send_bytes(&sender, GIGA);              /* there is no byte counter */
    ASSERT_RATES_AT(sender, 607.999, 37.5, 75);
    ASSERT_RATES_AT(sender, 608, 56.25, 75);          /* (37.5 + 75) / 2 */
    ASSERT_RATES_AT(sender, 908, 65.6275, 75.005);    /* +5 Mb/s; (56.25 + 75.005) / 2 */
    ASSERT_RATES_AT(sender, 1208, 70.34125, 75.055);  /* +50 Mb/s; (65.6275 + 75.055) / 2 */
    ASSERT_RATES_AT(sender, 1508, 72.723125, 75.105); /* +50 Mb/s; (70.34125 + 75.105) / 2 */
    ASSERT_RATES_AT(sender, 200000, 100, 100);        /* 25 Gb/s take 500 steps, or 150 ms */
    assert_true(dcqcn_next_change_ns(&sender.rate) == TIME_NEVER);
}

TEST(the_paper_cuts_at_once_and_updates_alpha_afterwards)
{
    struct sender sender = notified(PAPER);
    ASSERT_RATES_AT(sender, 0, 50, 100); /* a = 1, and stays 255/256 + 1/256 */
    ASSERT_RATES_AT(sender, 55, 75, 100);
    ASSERT_RATES_AT(sender, 110, 87.5, 100);
    /* Two periods without a CNP: a = (255/256)^2 = 0.99220276; Rc = 87.5 x 0.50389862 */
    cnp_at(&sender, 120);
    ASSERT_RATES_AT(sender, 120, 44.091129, 87.5);
    /* a = 0.99220276 x 255/256 + 1/256 = 0.99223322; Rc = 44.091129 x 0.50388339 */
    cnp_at(&sender, 170);
    ASSERT_RATES_AT(sender, 170, 22.216788, 44.091129);
}

TEST(the_paper_adds_when_one_counter_has_reached_f_and_more_when_both_have)
{
    struct sender sender = notified(PAPER);
    cnp_at(&sender, 50);
    ASSERT_RATES_AT(sender, 50, 25, 50);
    ASSERT_RATES_AT(sender, 270, 48.4375, 50);     /* T = 4: 50 - 25/16 */
    ASSERT_RATES_AT(sender, 325, 49.23875, 50.04); /* T = 5: (48.4375 + 50.04) / 2 */
    send_bytes(&sender, 10 * MEGA - 1);
    ASSERT_RATES_AT(sender, 325, 49.23875, 50.04);
    /* B = 1 to 4 add 40 Mb/s each: 49.659375, 49.8896875, 50.02484375, and then */
    send_bytes(&sender, 30 * MEGA + 1);
    ASSERT_RATES_AT(sender, 325, 50.112422, 50.2);
    send_bytes(&sender, 10 * MEGA);
    ASSERT_RATES_AT(sender, 325, 50.256211, 50.4); /* T = B = 5: 200 Mb/s x 1 */
    ASSERT_RATES_AT(sender, 380, 50.428105, 50.6); /* T = 6, B = 5: x 1 */
    send_bytes(&sender, 10 * MEGA);
    ASSERT_RATES_AT(sender, 380, 50.714053, 51); /* T = B = 6: x 2 */

    /* A cut clears both. Six periods have passed: a = (255/256)^6 = 0.97679019 */
    cnp_at(&sender, 381);
    send_bytes(&sender, 10 * MEGA);
    ASSERT_RATES_AT(sender, 381, 38.329805, 50.714053); /* (x 0.51160490 = 25.945557, + Rt) / 2 */
}

TEST(the_two_clamps_say_when_a_cut_lowers_the_target)
{
    struct dcqcn_settings knobs = halving(NVIDIA);
    knobs.clamps_always = true;
    struct sender sender = notified(knobs);
    cnp_at(&sender, 5);
    ASSERT_RATES_AT(sender, 8, 25, 50);

    knobs.clamps_always = knobs.clamps_after_timer = false;
    sender = notified(knobs);
    cnp_at(&sender, 305);
    ASSERT_RATES_AT(sender, 308, 37.5, 100);

    knobs.increase_bytes = MEGA; /* a rise by the byte counter always clamps */
    sender = notified(knobs);
    ASSERT_RATES_AT(sender, 4, 50, 100);
    send_bytes(&sender, MEGA);
    cnp_at(&sender, 5);
    ASSERT_RATES_AT(sender, 8, 37.5, 75);
}

TEST(knobs_bound_a_cut)
{
    struct dcqcn_settings knobs = halving(NVIDIA);
    knobs.cut_shift = 13;
    struct sender sender = notified(knobs);
    ASSERT_RATES_AT(sender, 4, 87.5, 100); /* 1 - 1024/8192 */

    knobs.cut_shift = 9; /* 1 - 1024/512 is below zero */
    knobs.least_kept_percent = 30;
    knobs.least_bps = 20 * GIGA;
    sender = notified(knobs);
    ASSERT_RATES_AT(sender, 4, 30, 100);
    cnp_at(&sender, 5);
    ASSERT_RATES_AT(sender, 8, 20, 100); /* not 9 */
}

TEST(knobs_set_the_first_and_the_highest_rate)
{
    struct dcqcn_settings knobs = halving(NVIDIA);
    knobs.most_bps = 40 * GIGA;
    struct sender sender = notified(knobs);
    ASSERT_RATES_AT(sender, 4, 20, 40);
    ASSERT_RATES_AT(sender, 1e6, 40, 40);

    knobs.most_bps = 400 * GIGA;
    sender = notified(knobs);
    ASSERT_RATES_AT(sender, 0, 100, 100);

    knobs.first_bps = 10 * GIGA;
    sender = notified(knobs);
    ASSERT_RATES_AT(sender, 0, 10, 10);
    ASSERT_RATES_AT(sender, 4, 5, 10);
}

TEST(knobs_set_alpha_s_start_gain_and_period)
{
    struct dcqcn_settings knobs = NVIDIA;
    knobs.first_alpha = 512;
    knobs.alpha_kept = 768;
    knobs.alpha_ns = 5 * NS_PER_US;
    knobs.cut_ns = 10 * NS_PER_US;
    struct sender sender = notified(knobs);
    ASSERT_RATES_AT(sender, 10, 85.9375, 100); /* a = 0.5 x 0.75^2 = 0.28125 */
    cnp_at(&sender, 16);
    /* a = 0.28125 x 0.75^2 + 0.25 = 0.40820313; Rc = 85.9375 x 0.79589844 */
    ASSERT_RATES_AT(sender, 20, 68.397522, 100);
}

TEST(knobs_set_the_increases)
{
    struct dcqcn_settings knobs = halving(NVIDIA);
    knobs.first_bps = 16 * GIGA;
    knobs.increase_ns = 10 * NS_PER_US;
    knobs.threshold = 2;
    knobs.additive_bps = GIGA;
    knobs.hyper_bps = 10 * GIGA;
    struct sender sender = notified(knobs);
    ASSERT_RATES_AT(sender, 24, 14, 16); /* 8, 12, 14 */
    ASSERT_RATES_AT(sender, 34, 15.5, 17);
    ASSERT_RATES_AT(sender, 44, 21.25, 27);
}

TEST(a_rate_does_not_depend_on_how_often_it_is_looked_at)
{
    for (int form = DCQCN_NVIDIA; form <= DCQCN_PAPER; form++) {
        struct sender watched = notified(DCQCN_PRESETS[form].is), idle = watched;
        for (int64_t us = 1; us < 5000; us++) {
            dcqcn_advance(&watched.dcqcn, &watched.rate, us * NS_PER_US);
            if (us % 701 != 0)
                continue;
            cnp_at(&watched, (double)us);
            cnp_at(&idle, (double)us);
            assert_int_equal(idle.rate.current_bps, watched.rate.current_bps);
        }
    }
}

RUN_TESTS(cmocka_unit_test(nothing_changes_without_a_cnp),
          cmocka_unit_test(nvidia_cuts_at_the_end_of_the_period_by_the_alpha_of_then),
          cmocka_unit_test(nvidia_recovers_fast_once_adds_once_and_then_adds_more),
          cmocka_unit_test(the_paper_cuts_at_once_and_updates_alpha_afterwards),
          cmocka_unit_test(the_paper_adds_when_one_counter_has_reached_f_and_more_when_both_have),
          cmocka_unit_test(the_two_clamps_say_when_a_cut_lowers_the_target),
          cmocka_unit_test(knobs_bound_a_cut),
          cmocka_unit_test(knobs_set_the_first_and_the_highest_rate),
          cmocka_unit_test(knobs_set_alpha_s_start_gain_and_period),
          cmocka_unit_test(knobs_set_the_increases),
          cmocka_unit_test(a_rate_does_not_depend_on_how_often_it_is_looked_at))
