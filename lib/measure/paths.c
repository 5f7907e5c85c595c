#include "measure/paths.h"

#include "measure/experiment.h"
#include "measure/rates.h"
#include "measure/search.h"

#define PROBE_FRAMES 8
#define LATENCY_FRAMES 64

/* The least slack: on a virtual clock, with a NIC's timestamps, and with those of software. */
#define VIRTUAL_SLACK_NS (10 * NS_PER_US)
#define REAL_SLACK_NS (200 * NS_PER_US)
#define SOFTWARE_SLACK_NS (2 * NS_PER_MS)
#define SLACK_PER_LATENCY 4
#define MOST_SLACK_GROWTH 20

/* A real lcore that is late for its last frames does not send them. */
#define PATIENCE_NS (50 * NS_PER_MS)

static double slowest_bps(const struct bench *bench)
{
    double bps = INFINITY;
    for (size_t port = 0; port < bench_port_count(bench); port++)
        bps = fmin(bps, bench_bps(bench, port));
    return bps;
}

static bool run_patiently(struct bench *bench)
{
    bench->now.allowed_late_ns = TIME_NEVER;
    bench->now.end_ns += PATIENCE_NS;
    if (!experiment_run(bench))
        return false;
    for (size_t load = 0; load < bench->now.trial.streams.count; load++)
        if (outcome_total(bench, load, FLOW_SENT) == 0)
            bench_doubt(bench, "the tester was too late to send its probes");
    return bench_is_sound(bench);
}

/* Frames far enough apart that none waits for another. Returns the first hop that is dead. */
static size_t probe_hops(struct bench *bench, int64_t frame_bytes)
{
    size_t count = bench_port_count(bench);
    experiment_begin(bench);
    for (size_t from = 0; from < count; from++) {
        struct load load = {from,
                            bench_next(bench, from),
                            bench->plain_code,
                            .frame_bytes = frame_bytes,
                            .frames = 1,
                            .bps = slowest_bps(bench),
                            .rounds = LATENCY_FRAMES};
        load.every_ns = whole_us(max_i64(2 * load_span_ns(bench, &load), VIRTUAL_SLACK_NS));
        experiment_add_load(bench, load);
    }
    run_patiently(bench);
    size_t from = 0;
    while (from < count && outcome_total(bench, from, FLOW_RECEIVED) > 0)
        from++;
    return from;
}

static int64_t least_slack_ns(const struct bench *bench)
{
    FOR_EACH(port, bench->envelope.ports)
        if (!port->stamps_on_arrival)
            return SOFTWARE_SLACK_NS;
    return bench->settings.is_virtual ? VIRTUAL_SLACK_NS : REAL_SLACK_NS;
}

/* The slowest tenth are left out, since a hiccup of the tester is caught where it matters. */
static int64_t slow_latency_ns(const struct bench *bench, size_t hop)
{
    return histogram_percentile(outcome_counts(bench, hop)->latency, 900);
}

static bool learn_largest_frame(struct bench *bench)
{
    static const int64_t sizes[] = {LARGE_FRAME_BYTES, 2110, MIDDLING_FRAME_BYTES, 574};
    int64_t most_bytes =
        bench_port(bench, 0)->mtu_bytes + ETHERNET_HEADER_BYTES + ETHERNET_FCS_BYTES;
    size_t dead = 0;
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        bench->largest_frame_bytes = sizes[i];
        if (sizes[i] <= most_bytes &&
            (dead = probe_hops(bench, sizes[i])) == bench_port_count(bench))
            return true;
    }
    bench_doubt(bench, "only the smallest frames get from %s to %s", bench_name(bench, dead),
                bench_name(bench, bench_next(bench, dead)));
    return false;
}

bool paths_learn(struct bench *bench)
{
    size_t count = bench_port_count(bench);
    if (bench->knows_paths)
        return bench_is_sound(bench);
    size_t dead = probe_hops(bench, SMALL_FRAME_BYTES);
    if (dead < count) {
        bench_doubt(bench, "nothing gets from %s to %s", bench_name(bench, dead),
                    bench_name(bench, bench_next(bench, dead)));
        return false;
    }
    bench->spread_ns = 0;
    for (size_t from = 0; from < count; from++) {
        bench->hops[from].latency_ns = outcome_counts(bench, from)->latency->min;
        int64_t spread_ns = slow_latency_ns(bench, from) - bench->hops[from].latency_ns;
        bench->spread_ns = max_i64(bench->spread_ns, spread_ns + spread_ns / 4);
    }
    if (!learn_largest_frame(bench))
        return false;
    int64_t slack_ns = least_slack_ns(bench);
    for (size_t from = 0; from < count; from++)
        slack_ns = max_i64(slack_ns, SLACK_PER_LATENCY * slow_latency_ns(bench, from));
    bench->slack_ns = bench->lead_ns = whole_us(slack_ns);
    bench->most_slack_ns = MOST_SLACK_GROWTH * bench->slack_ns;
    rates_learn(bench);
    bench->knows_paths = true;
    return bench_is_sound(bench);
}

uint64_t paths_reached(struct bench *bench, size_t from, uint64_t ports, uint8_t code,
                       int64_t packet_bytes)
{
    experiment_begin(bench);
    FOR_EACH_BIT(to, ports)
        experiment_add_load(
            bench,
            (struct load){from, to, code, packet_bytes == SMALL_PACKET_BYTES ? LOAD_ROCE : LOAD_UDP,
                          load_frame_of_packet(bench, from, packet_bytes), PROBE_FRAMES,
                          slowest_bps(bench) / 10, .start_ns = bench->now.end_ns});
    run_patiently(bench);
    uint64_t reached = 0;
    size_t load = 0;
    FOR_EACH_BIT(to, ports)
        reached |= outcome_total(bench, load++, FLOW_RECEIVED) > 0 ? bit_of(to) : 0;
    return reached;
}

struct mtu_search {
    struct bench *bench;
    size_t from, to;
    uint8_t code;
};

static bool is_too_large(void *context, int64_t packet_bytes)
{
    const struct mtu_search *path = context;
    return !paths_reached(path->bench, path->from, bit_of(path->to), path->code, packet_bytes);
}

int64_t paths_mtu(struct bench *bench, size_t from, size_t to, uint8_t code, int64_t most_bytes)
{
    struct mtu_search path = {bench, from, to, code};
    return search_boundary(&(struct search){is_too_large, &path, most_bytes, most_bytes, INT64_MAX})
        .below;
}

int paths_sent_dscp(const struct bench *bench, unsigned code)
{
    return bench->uses_pcp ? DSCP_BESIDE_PCP : (int)code;
}

void paths_arriving_dscps(struct bench *bench, size_t from, int dscps[DSCP_COUNT])
{
    experiment_begin(bench);
    FOR_EACH_BIT(code, bench_all_codes(bench))
        experiment_add_load(bench,
                            (struct load){from, bench_next(bench, from), (uint8_t)code, LOAD_ROCE,
                                          SMALL_FRAME_BYTES, PROBE_FRAMES, slowest_bps(bench) / 10,
                                          .start_ns = bench->now.end_ns});
    run_patiently(bench);
    FOR_EACH_BIT(code, bench_all_codes(bench)) {
        const struct flow_counts *counts = outcome_counts(bench, code);
        int sent = paths_sent_dscp(bench, (unsigned)code);
        dscps[code] = DSCP_NEVER_ARRIVED;
        for (unsigned tos = 0; tos < COUNT_OF(counts->tos_seen); tos++)
            if (counts->tos_seen[tos] > 0 &&
                (dscps[code] == DSCP_NEVER_ARRIVED || dscps[code] == sent))
                dscps[code] = (int)tos_dscp(tos);
    }
}
