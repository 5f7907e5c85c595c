#include "support.h"

#include "base/random.h"
#include "capture/recorder.h"

enum { SNAP_BYTES = 300, MOST_FRAMES = 4000 };

/* Each frame's time is its number, and so is each of its bytes. */
static bool add(struct recorder *recorder, int64_t number, uint32_t bytes)
{
    uint8_t data[SNAP_BYTES];
    memset(data, (int)number, sizeof(data));
    return recorder_add(recorder,
                        &(struct captured_frame){data, number, bytes, bytes, number % 64});
}

static void try_recorder(uint64_t seed)
{
    struct random random = random_seeded(seed, 0);
    size_t pre_bytes = random_below(&random, 5000), post_bytes = random_below(&random, 5000);
    int64_t trigger = (int64_t)random_below(&random, 3000), count = 0;
    uint32_t sizes[MOST_FRAMES] = {0};
    struct recorder recorder;
    assert_true(recorder_init(&recorder, pre_bytes, post_bytes, SNAP_BYTES));
    for (bool has_room = true; has_room; count++) {
        recorder.is_triggered = count >= trigger;
        sizes[count] = (uint32_t)random_below(&random, SNAP_BYTES + 1);
        has_room = add(&recorder, count, sizes[count]);
    }

    int64_t number = trigger;
    for (size_t bytes = 0; number > 0 && (bytes += stored_bytes(sizes[number - 1])) <= pre_bytes;)
        number--;
    size_t after_bytes = 0;
    for (struct captured_frame frame; recorder_take_oldest(&recorder, &frame); number++) {
        assert_int_equal(frame.time_ns, number);
        assert_int_equal(frame.held_bytes, sizes[number]);
        assert_int_equal(frame.interface, number % 64);
        for (uint32_t i = 0; i < frame.held_bytes; i++)
            assert_int_equal(frame.data[i], (uint8_t)number);
        after_bytes += number >= trigger ? stored_bytes(frame.held_bytes) : 0;
    }
    assert_int_equal(number, count);
    assert_in_range(after_bytes, post_bytes, post_bytes + stored_bytes(SNAP_BYTES));
    recorder_free(&recorder);
}

TEST(it_keeps_the_newest_frames_that_fit_and_those_after_the_trigger)
{
    for (uint64_t seed = 0; seed < 300; seed++)
        try_recorder(seed);
}

RUN_TESTS(cmocka_unit_test(it_keeps_the_newest_frames_that_fit_and_those_after_the_trigger))
