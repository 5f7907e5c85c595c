#include "support.h"

#include "traffic/pause_source.h"
#include "wire/parse.h"

struct bench {
    struct fixture *fixture;
    struct heap_port *port;
    struct send_progress progress;
    struct pause_source *source;
};

static void start(struct bench *bench, const char *pauses)
{
    *bench = (struct bench){.fixture = fixture_create("duration: 10ms\npauses: [%s]", pauses),
                            .port = heap_port_create(0)};
    bench->source =
        pause_source_create(&bench->fixture->trial, 0, &bench->port->port, &bench->progress);
}

static void poll_until(struct bench *bench, int64_t until_us)
{
    struct role role = pause_source_role(bench->source);
    for (; bench->port->now_ns < until_us * NS_PER_US; bench->port->now_ns += POLL_PERIOD_NS)
        role.poll(role.state, bench->port->now_ns);
}

static struct pause sent_pause(const struct bench *bench, size_t index)
{
    struct frame frame;
    frame_parse(&frame, bench->port->sent.items[index]->data, PAUSE_FRAME_BYTES, PAUSE_FRAME_BYTES,
                UDP_PORT_ROCE);
    assert_int_equal(frame.kind, FRAME_PAUSE);
    return frame.pause;
}

static void finish(struct bench *bench)
{
    pause_source_free(bench->source);
    heap_port_free(bench->port);
    fixture_free(bench->fixture);
}

TEST(it_records_the_gap_that_a_stalled_lcore_leaves)
{
    struct bench bench;
    start(&bench, "{from: a, priorities: 3, interval: 100us, duration: 5ms}");
    poll_until(&bench, 1001);
    bench.port->now_ns = 1777 * NS_PER_US;
    poll_until(&bench, 6000);
    pause_source_collect(bench.source, &bench.fixture->result);
    assert_int_equal(bench.fixture->result.storms.items->largest_gap_ns, 777 * NS_PER_US);
    assert_int_equal(bench.fixture->result.storms.items->frames, bench.port->sent.count);
    finish(&bench);
}

TEST(it_releases_when_told_to_stop_even_through_a_full_queue)
{
    struct bench bench;
    start(&bench, "{from: a, priorities: [3, 4], every: 2ms, duration: 1ms}");
    poll_until(&bench, 500);
    bench.progress.must_stop = true;
    bench.port->room = 0;
    poll_until(&bench, 600);
    assert_false(bench.progress.is_finished);

    bench.port->room = 100;
    poll_until(&bench, 10000);
    assert_true(bench.progress.is_finished);
    assert_int_equal(bench.port->room, 99);
    struct pause last = sent_pause(&bench, bench.port->sent.count - 1), release = pause_of(0x18, 0);
    assert_memory_equal(&last, &release, sizeof(last));
    finish(&bench);
}

TEST(one_pause_does_not_release_what_another_holds)
{
    struct bench bench;
    start(&bench, "{from: a, priorities: [3, 4], duration: 1ms}, {from: a, priorities: 3}");
    poll_until(&bench, 2000);
    unsigned released = 0;
    for (size_t i = 0; i < bench.port->sent.count; i++) {
        struct pause pause = sent_pause(&bench, i);
        FOR_EACH_BIT(priority, pause.timers)
            released |= (unsigned)(pause.quanta[priority] == 0) << priority;
    }
    assert_int_equal(released, 1 << 4);
    finish(&bench);
}

TEST(a_nic_that_schedules_rides_out_the_stall)
{
    struct bench bench;
    start(&bench, "{from: a, priorities: 3, interval: 100us, duration: 5ms}");
    bench.port->port.schedules_frames = true;
    poll_until(&bench, 1001);
    bench.port->now_ns = 1777 * NS_PER_US;
    poll_until(&bench, 6000);
    assert_int_equal(bench.port->sent.count, 51);
    for (size_t i = 0; i < bench.port->sent.count; i++) {
        assert_int_equal(bench.port->sent.items[i]->time_ns, (int64_t)i * 100 * NS_PER_US);
        assert_int_equal(sent_pause(&bench, i).quanta[3], i < 50 ? PAUSE_MOST_QUANTA : 0);
    }
    finish(&bench);
}

RUN_TESTS(cmocka_unit_test(a_nic_that_schedules_rides_out_the_stall),
          cmocka_unit_test(it_records_the_gap_that_a_stalled_lcore_leaves),
          cmocka_unit_test(it_releases_when_told_to_stop_even_through_a_full_queue),
          cmocka_unit_test(one_pause_does_not_release_what_another_holds))
