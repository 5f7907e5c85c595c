#include "support.h"

#include "base/random.h"
#include "trial/share.h"

static void check_shares(const struct stream *whole, size_t share_count)
{
    struct stream sum = {0}, part;
    bool is_taken[100] = {false};
    for (size_t index = 0; index < share_count; index++) {
        if (!stream_share(whole, (struct share){index, share_count}, &part))
            continue;
        assert_true(part.rate.value > 0 && (part.frame_limit > 0) == (whole->frame_limit > 0));
        sum.qps += part.qps;
        sum.rate.value += part.rate.value;
        sum.frame_limit += part.frame_limit;
        for (uint32_t qp = 0; qp < part.qps; qp++) {
            uint32_t in_whole = part.first_qpn + qp - whole->first_qpn;
            assert_true(in_whole < whole->qps && !is_taken[in_whole]);
            is_taken[in_whole] = true;
            assert_int_equal(stream_first_psn(&part, qp), stream_first_psn(whole, in_whole));
            assert_int_equal(stream_source_port(&part, qp), stream_source_port(whole, in_whole));
        }
    }
    assert_int_equal(sum.qps, whole->qps);
    assert_int_equal(sum.rate.value, whole->rate.value);
    assert_int_equal(sum.frame_limit, whole->frame_limit);
}

TEST(shares_send_each_qp_once_and_add_up_to_the_stream)
{
    struct random random = random_seeded(5, 0);
    for (int round = 0; round < 2000; round++) {
        struct stream whole = {
            .flow = random_below(&random, 40),
            .qps = 1 + (uint32_t)random_below(&random, 100),
            .first_qpn = (uint32_t)random_below(&random, 1 << 23),
            .first_psn = (uint32_t)random_below(&random, 1 << 24),
            .first_source_port = (uint16_t)(0xffff - random_below(&random, 200)),
            .rate = {RATE_FRAMES, 1 + (int64_t)random_below(&random, round % 2 ? 200 : GIGA)},
            .frame_limit = (int64_t)random_below(&random, 300),
        };
        check_shares(&whole, 1 + random_below(&random, MOST_SHARES));
    }
}

RUN_TESTS(cmocka_unit_test(shares_send_each_qp_once_and_add_up_to_the_stream))
