#include "measure/holds.h"

#include <string.h>

/* So few that a batch stays far below any XOFF. */
#define CODES_PER_BATCH 8

/* A switch that is slow or leaky gets this much more time, and more frames, at each further try. */
#define MOST_ESCALATIONS 2
#define LEAD_GROWTH 20
#define FRAME_GROWTH 4

static bool has_left(const struct bench *bench, size_t port)
{
    const struct result *result = &bench->now.result;
    int64_t frames = port_counter(outcome_port(bench, port), NIC_TX_PACKETS);
    return frames != UNMEASURED && frames >= result->storms.items->frames * 3 / 4;
}

/* Returns false if the sender was paused, which would make any code behind it look held. */
static bool probe_batch(struct bench *bench, size_t from, uint64_t codes, struct hold hold,
                        struct hold_probe *probe)
{
    experiment_begin(bench);
    bench->now.end_ns = bench->lead_ns;
    hold.port = bench_next(bench, from);
    FOR_EACH_BIT(code, codes)
        experiment_add_load(bench, (struct load){from, hold.port, (uint8_t)code, LOAD_ROCE,
                                                 SMALL_FRAME_BYTES, bench->probe_frames,
                                                 bench_hop_bps(bench, from),
                                                 .start_ns = bench->now.end_ns});
    /* A pause on one priority is the longer, so that no fixed delay can pass for both. */
    hold.release_ns = bench->now.end_ns + (hold.timers == ALL_PRIORITIES ? 2 : 3) * bench->slack_ns;
    hold = experiment_add_hold(bench, hold);
    if (!experiment_run(bench))
        return true;
    if (outcome_paused_priorities(bench, from) && codes & (codes - 1))
        return false;

    size_t load = 0;
    FOR_EACH_BIT(code, codes) {
        if (outcome_counts(bench, load)->last_arrival_ns >= outcome_before_ns(bench, &hold))
            probe->held |= bit_of(code);
        probe->lost |= outcome_lost(bench, load++) > 0 ? bit_of(code) : 0;
    }
    probe->has_left = has_left(bench, hold.port);
    return true;
}

struct hold_probe hold_probe(struct bench *bench, size_t from, uint64_t codes, struct hold like)
{
    struct hold_probe probe = {0};
    for (int count = CODES_PER_BATCH; codes;) {
        uint64_t batch = first_bits(codes, count);
        if (probe_batch(bench, from, batch, like, &probe))
            codes &= ~batch;
        else
            count = 1;
    }
    return probe;
}

static enum hold_state try_holding(struct bench *bench, size_t from)
{
    struct hold all = {.timers = ALL_PRIORITIES};
    struct hold_probe probe =
        hold_probe(bench, from, first_bits(bench->lossless_codes, CODES_PER_BATCH), all);
    if (!probe.held)
        probe = hold_probe(bench, from, bench_all_codes(bench), all);
    return probe.held ? HOLD_WORKS : probe.has_left ? HOLD_IGNORED : HOLD_UNPROVED;
}

static enum hold_state try_hop(struct bench *bench, size_t from)
{
    struct hop *hop = &bench->hops[from];
    if (!bench->may_pause)
        hop->hold_state = HOLD_FORBIDDEN;
    if (hop->hold_state != HOLD_UNTRIED)
        return hop->hold_state;

    int64_t lead_ns = bench->lead_ns, probe_frames = bench->probe_frames;
    enum hold_state state = try_holding(bench, from);
    for (int i = 0; state == HOLD_IGNORED && i < MOST_ESCALATIONS; i++) {
        bench->lead_ns = whole_us(clamp_i64(LEAD_GROWTH * bench->lead_ns, lead_ns,
                                            max_i64(lead_ns, bench->longest_hold_ns / 4)));
        bench->probe_frames *= bench->settings.is_virtual || i == 0 ? FRAME_GROWTH : 1;
        state = try_holding(bench, from);
    }
    if (state != HOLD_WORKS) {
        bench->lead_ns = lead_ns;
        bench->probe_frames = probe_frames;
    }
    hop->hold_state = bench_is_sound(bench) ? state : HOLD_UNTRIED;
    return state;
}

/* A real NIC may count a frame and still discard it, so there only a hold that works is proof. */
enum hold_state hold_state(struct bench *bench, size_t from)
{
    enum hold_state state = try_hop(bench, from);
    if (state != HOLD_IGNORED || !bench->settings.testbed)
        return state;
    for (size_t other = bench_next(bench, from); other != from; other = bench_next(bench, other))
        if (try_hop(bench, other) == HOLD_WORKS)
            return state;
    return bench->hops[from].hold_state = bench_is_sound(bench) ? HOLD_UNPROVED : HOLD_UNTRIED;
}

bool hold_works(struct bench *bench, size_t from, uint8_t code)
{
    struct hop *hop = &bench->hops[from];
    if (hold_state(bench, from) != HOLD_WORKS)
        return false;
    if (!has_bit(hop->tried_codes, code)) {
        struct hold own = {.timers = (uint16_t)bit_of(bench_priority(bench, code))};
        hop->held_codes |= hold_probe(bench, from, bit_of(code), own).held;
        hop->tried_codes |= bench_is_sound(bench) ? bit_of(code) : 0;
    }
    return has_bit(hop->held_codes, code);
}

const char *hold_obstacle(const struct bench *bench, size_t from)
{
    if (!bench->may_pause)
        return "the testbed is not `isolated: true`, so no pause frame is sent";
    if (bench->hops[from].hold_state == HOLD_UNPROVED)
        return "nothing shows that the tester's pause frames leave its NIC";
    return "the switch does not hold the class on a pause";
}

uint64_t hold_priorities(struct bench *bench, size_t from, uint64_t codes,
                         uint8_t held_by[DSCP_COUNT])
{
    uint64_t lost = 0;
    for (size_t code = 0; code < DSCP_COUNT; code++)
        held_by[code] = 0;
    for (unsigned priority = 0; priority < PRIORITY_COUNT; priority++) {
        struct hold_probe probe =
            hold_probe(bench, from, codes, (struct hold){.timers = (uint16_t)bit_of(priority)});
        FOR_EACH_BIT(code, probe.held)
            held_by[code] |= (uint8_t)bit_of(priority);
        lost |= probe.lost;
    }
    return lost;
}

void hold_forget(struct bench *bench)
{
    for (struct hop *hop = bench->hops; hop < bench->hops + bench_port_count(bench); hop++) {
        hop->hold_state = hop->hold_state == HOLD_WORKS ? HOLD_WORKS : HOLD_UNTRIED;
        hop->tried_codes = hop->held_codes = 0;
        memset(hop->xoff_bytes, 0, sizeof(hop->xoff_bytes));
    }
}
