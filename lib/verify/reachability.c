/* Every port reaches every other, with small frames and with those of the policy's MTU. */
#include "measure/paths.h"
#include "verify/switch_check.h"

#define DEAD_ADVICE                                                                                \
    "the switch's port is down or in another VLAN, a route is missing, or an ACL drops the "       \
    "traffic"
#define MTU_ADVICE                                                                                 \
    "the MTU of one of these two ports of the switch, or of its VLAN interface or its class, is "  \
    "too small"

static bool applies(const struct bench *bench, const struct traffic_class *class)
{
    (void)bench;
    return !class;
}

static uint64_t other_ports(const struct bench *bench, size_t from)
{
    return (UINT64_MAX >> (64 - bench_port_count(bench))) & ~bit_of(from);
}

static void try_small_frames(struct inquiry *inquiry, uint8_t code)
{
    struct bench *bench = inquiry->bench;
    int64_t count = (int64_t)bench_port_count(bench), pairs = count * (count - 1),
            reached_pairs = 0;
    size_t dead_from = 0, dead_to = 0;
    for (size_t from = bench_port_count(bench); from-- > 0;) {
        uint64_t others = other_ports(bench, from);
        uint64_t reached = paths_reached(bench, from, others, code, SMALL_PACKET_BYTES);
        reached_pairs += __builtin_popcountll(reached);
        dead_from = reached == others ? dead_from : from;
        dead_to = reached == others ? dead_to : lowest_bit(others & ~reached);
    }
    inquiry_count(inquiry, "pairs_reached", reached_pairs, (double)pairs);
    if (reached_pairs == 0 && code == bench->plain_code)
        bench_doubt(bench, "no port reaches any other, so look at the testbed's addresses, "
                           "gateways, VLANs and cables first");
    if (reached_pairs < pairs)
        inquiry_fault(inquiry, DEAD_ADVICE,
                      "%s does not get from %s to %s, and %d of %d pairs are dead",
                      list_codes(bench, bit_of(code)).text, bench_name(bench, dead_from),
                      bench_name(bench, dead_to), (int)(pairs - reached_pairs), (int)pairs);
}

static void try_mtu(struct inquiry *inquiry, uint8_t code, int64_t mtu_bytes)
{
    struct bench *bench = inquiry->bench;
    for (size_t from = 0; from < bench_port_count(bench) && inquiry_goes_on(inquiry); from++) {
        uint64_t others = other_ports(bench, from);
        uint64_t missed = others & ~paths_reached(bench, from, others, code, mtu_bytes);
        int64_t found_bytes =
            missed ? paths_mtu(bench, from, lowest_bit(missed), code, mtu_bytes) : mtu_bytes;
        inquiry_count(inquiry, "mtu_bytes", found_bytes, (double)inquiry->policy->mtu_bytes);
        if (found_bytes < mtu_bytes)
            inquiry_fault(
                inquiry, MTU_ADVICE,
                "the largest packet that gets from %s to %s has %s, and the policy's MTU is %s",
                bench_name(bench, from), bench_name(bench, lowest_bit(missed)),
                as_bytes((double)found_bytes).text,
                as_bytes((double)inquiry->policy->mtu_bytes).text);
    }
}

static void run(struct inquiry *inquiry)
{
    struct bench *bench = inquiry->bench;
    int64_t own_bytes = bench_port(bench, 0)->mtu_bytes, stated_bytes = inquiry->policy->mtu_bytes;
    int64_t mtu_bytes = min_i64(stated_bytes, own_bytes);
    uint64_t codes = bit_of(bench->plain_code);
    try_small_frames(inquiry, bench->plain_code);
    FOR_EACH_BIT(code, first_bits(bench->lossless_codes, 1) & ~codes) {
        codes |= bit_of(code);
        if (inquiry_goes_on(inquiry))
            try_small_frames(inquiry, (uint8_t)code);
    }
    FOR_EACH_BIT(code, mtu_bytes > SMALL_PACKET_BYTES ? codes : 0)
        try_mtu(inquiry, (uint8_t)code, mtu_bytes);

    inquiry_claim(inquiry, NULL, "mtu", mtu_bytes == stated_bytes || inquiry->faults);
    if (mtu_bytes < stated_bytes)
        inquiry_unseen(inquiry, "packets above %s, which is the MTU of the tester's own interfaces",
                       as_bytes((double)own_bytes).text);
    inquiry_pass(inquiry, "each of %zu ports reaches all the others, with packets of up to %s",
                 bench_port_count(bench),
                 as_bytes((double)max_i64(mtu_bytes, SMALL_PACKET_BYTES)).text);
}

const struct switch_check REACHABILITY = {"reachability",
                                          NULL,
                                          applies,
                                          run,
                                          .whole_effort = {.trials_per_port = 4},
                                          .runs_on_dead_paths = true};
