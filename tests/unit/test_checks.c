/* Faults of the tester, which the embedded fabric never has, must not fail a switch. */
#include "support.h"

#include "checks/judge_run.h"

#include <stdlib.h>
#include <string.h>

/* A lossless flow on real ports lost 10 of 1,000 frames, and was expected to lose none. */
static struct fixture *lossy_run(void)
{
    struct fixture *fixture =
        fixture_create("flows: [{name: f, from: a, to: b, expect: {lost: 0}}]");
    int64_t *bin = series_at(&fixture->result.flows.items->counts.series, 0);
    bin[FLOW_SENT] = 1000;
    bin[FLOW_RECEIVED] = 990;
    fixture->result.has_drained = true;
    FOR_EACH(port, fixture->result.ports) {
        port->samples.items = calloc(1, sizeof(*port->samples.items));
        port->samples.count = 1;
        port->samples.items->change.value[NIC_TX_PACKETS] = bin[FLOW_SENT];
        port->obeys_pause = port->shows_pause_frames = true;
    }
    return fixture;
}

static int64_t *counter_of(struct fixture *fixture, size_t port, enum nic_counter counter)
{
    return &fixture->result.ports.items[port].samples.items->change.value[counter];
}

static void expect_verdict(struct fixture *fixture, enum verdict verdict)
{
    struct result *result = &fixture->result;
    judge_run(&(struct run_evidence){&fixture->profile, &fixture->policy, &fixture->trial, result},
              &result->judgement);
    int judged = 0;
    FOR_EACH(check, result->judgement.checks) {
        if (strcmp(check->name, "lossless") == 0 || strcmp(check->name, "expect") == 0) {
            assert_int_equal(check->verdict, verdict);
            judged++;
        }
    }
    assert_int_equal(judged, 2);
    fixture_free(fixture);
}

TEST(loss_fails_once_it_exceeds_our_own_drops)
{
    for (int64_t own_drops = 0; own_drops <= 11; own_drops++) {
        struct fixture *fixture = lossy_run();
        *counter_of(fixture, 1, NIC_RX_OUT_OF_BUFFER) = own_drops / 3;
        *counter_of(fixture, 1, NIC_RX_DISCARDS) = own_drops / 3;
        *counter_of(fixture, 0, NIC_TX_DISCARDS) = own_drops - own_drops / 3 * 2;
        expect_verdict(fixture, own_drops < 10 ? VERDICT_FAIL : VERDICT_INCONCLUSIVE);
    }
}

TEST(a_receiver_that_cannot_count_its_drops_leaves_doubt)
{
    struct fixture *fixture = lossy_run();
    *counter_of(fixture, 1, NIC_RX_OUT_OF_BUFFER) = UNMEASURED;
    expect_verdict(fixture, VERDICT_INCONCLUSIVE);
}

TEST(a_drain_that_was_cut_short_leaves_doubt)
{
    struct fixture *fixture = lossy_run();
    fixture->result.has_drained = false;
    expect_verdict(fixture, VERDICT_INCONCLUSIVE);
}

TEST(a_sender_that_cannot_obey_pause_leaves_doubt)
{
    struct fixture *fixture = lossy_run();
    struct port_result *sender = fixture->result.ports.items;
    sender->obeys_pause = false;
    sender->pauses[3].evidence = PAUSE_FROM_FRAMES;
    assert_true(series_init(&sender->pauses[3].series,
                            (struct series_layout){1, 2, PAUSE_COLUMN_COUNT, 0}));
    series_at(&sender->pauses[3].series, 0)[PAUSE_FRAMES] = 1;
    expect_verdict(fixture, VERDICT_INCONCLUSIVE);
}

RUN_TESTS(cmocka_unit_test(loss_fails_once_it_exceeds_our_own_drops),
          cmocka_unit_test(a_receiver_that_cannot_count_its_drops_leaves_doubt),
          cmocka_unit_test(a_drain_that_was_cut_short_leaves_doubt),
          cmocka_unit_test(a_sender_that_cannot_obey_pause_leaves_doubt))
