#include "measure/filler.h"

#include "base/format.h"
#include "measure/holds.h"

/* A funnel takes senders until they are this much faster than its sink, and needs the least. */
#define WANTED_RATIO 2.0
#define LEAST_RATIO 1.2

#define MOST_QUEUED_BYTES (128 * MIB)
#define MOST_QUEUED_FRAMES 65536

bool filler_by_hold(struct bench *bench, size_t from, uint8_t code, struct filler *filler)
{
    *filler = (struct filler){
        .from = from,
        .to = bench_next(bench, from),
        .code = code,
        .frame_bytes = min_i64(MIDDLING_FRAME_BYTES, bench->largest_frame_bytes),
        .timers = (uint16_t)bit_of(bench_priority(bench, code)),
        .sender_count = 1,
        .senders = {{from, bench_hop_bps(bench, from)}},
        .kept = 1,
    };
    return hold_works(bench, from, code);
}

static bool build_funnel(const struct bench *bench, size_t from, size_t to, uint8_t code,
                         size_t least_senders, struct filler *filler)
{
    *filler = (struct filler){
        .from = from, .to = to, .code = code, .frame_bytes = bench->largest_frame_bytes};
    double total_bps = 0, sink_bps = bench_bps(bench, to);
    size_t port = from;
    do {
        struct load load = {port, .frame_bytes = filler->frame_bytes,
                            .bps = filler->senders[0].bps};
        if (port != to &&
            (total_bps < WANTED_RATIO * sink_bps || filler->sender_count < least_senders)) {
            filler->senders[filler->sender_count].port = port;
            total_bps += filler->senders[filler->sender_count++].bps =
                fmin(load_bps(bench, &load), bench->hops[port].most_together_bps);
        }
        port = bench_next(bench, port);
    } while (port != from);
    filler->kept = 1 - sink_bps / total_bps;
    return total_bps >= LEAST_RATIO * sink_bps;
}

/* Of ports that are as good as each other, the first from `start` on. */
static size_t extreme_port(const struct bench *bench, size_t start, size_t but, double sign)
{
    size_t best = start;
    for (size_t port = bench_next(bench, start); port != start; port = bench_next(bench, port))
        if (port != but && sign * bench_bps(bench, port) > sign * bench_bps(bench, best))
            best = port;
    return best;
}

bool filler_by_funnel(const struct bench *bench, size_t from, uint8_t code, struct filler *filler)
{
    return build_funnel(bench, from, extreme_port(bench, bench_next(bench, from), from, -1), code,
                        1, filler);
}

bool filler_by_funnel_to(const struct bench *bench, size_t to, uint8_t code, size_t senders,
                         struct filler *filler)
{
    return build_funnel(bench, extreme_port(bench, bench_previous(bench, to), to, 1), to, code,
                        senders, filler);
}

bool filler_by_either(struct bench *bench, size_t from, uint8_t code, struct filler *filler)
{
    return filler_by_hold(bench, from, code, filler) || filler_by_funnel(bench, from, code, filler);
}

int64_t filler_shortest_frame(const struct bench *bench, const struct filler *filler)
{
    int64_t bytes = 0;
    for (size_t i = 0; !filler->timers && i < filler->sender_count; i++) {
        int64_t frames_per_s = bench_port(bench, filler->senders[i].port)->stream_frames_per_s;
        if (frames_per_s)
            bytes =
                max_i64(bytes, (int64_t)ceil(filler->senders[i].bps / 8 / (double)frames_per_s) -
                                   ETHERNET_GAP_BYTES);
    }
    return roce_frame_within(max_i64(bytes + 3, SMALL_FRAME_BYTES));
}

static struct load own_load(const struct filler *filler)
{
    return (struct load){filler->from, filler->to, filler->code, .frame_bytes = filler->frame_bytes,
                         .bps = filler->senders[0].bps};
}

int64_t filler_most_frames(const struct bench *bench, const struct filler *filler)
{
    struct load load = own_load(filler);
    int64_t queued = min_i64(MOST_QUEUED_BYTES / filler->frame_bytes, MOST_QUEUED_FRAMES);
    if (!filler->timers)
        return (int64_t)((double)queued / filler->kept);
    int64_t span_ns = bench->longest_hold_ns - bench->lead_ns - bench->slack_ns;
    return clamp_i64(frames_in_time(span_ns, filler->frame_bytes, load_bps(bench, &load)), 1,
                     queued);
}

size_t filler_add_loads(struct bench *bench, const struct filler *filler, struct load like)
{
    size_t first = bench->now.trial.streams.count;
    for (size_t i = 0; i < filler->sender_count; i++) {
        struct load load = like;
        load.from = filler->senders[i].port;
        load.to = filler->to;
        load.code = filler->code;
        load.frame_bytes = filler->frame_bytes;
        load.bps = filler->senders[i].bps;
        load.frames = llround((double)like.frames * load.bps / filler->senders[0].bps);
        experiment_add_load(bench, load);
    }
    return first;
}

int64_t filler_skew_ns(struct bench *bench, const struct filler *filler, bool is_deaf)
{
    int64_t slip_ns = 0;
    for (size_t i = 0; i < filler->sender_count; i++) {
        size_t port = filler->senders[i].port;
        if ((is_deaf && bench_port(bench, port)->can_set_qos) ||
            !outcome_paused_priorities(bench, port))
            slip_ns = max_i64(slip_ns, outcome_counts(bench, i)->shortfall_ns);
        if (slip_ns > bench->slack_ns)
            bench_doubt(bench, "the tester's port %s fell %s behind its rate",
                        bench_name(bench, port), format_time(slip_ns).text);
    }
    return bench->spread_ns + outcome_time_error_ns(bench) + slip_ns;
}

/* A queue serves in order, so each sender's part of it is as its part of what comes in. */
static struct estimate queued_by_funnel(const struct filler *filler, int64_t frames,
                                        int64_t skew_ns)
{
    double skewed = (double)frames_in_time(skew_ns, filler->frame_bytes, filler->senders[0].bps);
    return (struct estimate){(double)frames * filler->kept + 1, 2 + skewed * (1 - filler->kept)};
}

/* A testbed's `speed` may be less than a virtual link really carries. */
static void confirm_backlog(struct bench *bench, const struct filler *filler, size_t load,
                            const struct fill *fill)
{
    double own_bps = filler->senders[0].bps * (1 - filler->kept);
    double wait_ns = fill->queued.value * frame_time_ns(filler->frame_bytes, own_bps);
    if (fill->lost || fill->paused || wait_ns <= 8 * (double)bench->slack_ns ||
        (double)outcome_counts(bench, load)->latency->max >= wait_ns / 4)
        return;
    for (size_t i = 1; i < filler->sender_count; i++)
        if (outcome_lost(bench, load + i) > 0)
            bench_doubt(
                bench,
                "the senders made no queue towards %s, since the switch dropped the frames from %s",
                bench_name(bench, filler->to), bench_name(bench, filler->senders[i].port));
    bench_doubt(bench,
                "the senders made no queue towards %s, so its link may be faster than %s, or one "
                "of the ports has PFC off",
                bench_name(bench, filler->to),
                format_speed(bench_port(bench, filler->to)->speed_bps).text);
}

struct fill filler_fill(struct bench *bench, const struct filler *filler, int64_t frames,
                        bool is_deaf)
{
    experiment_begin(bench);
    struct hold hold = {filler->to, filler->timers, .start_ns = 0};
    size_t load = filler_add_loads(bench, filler,
                                   (struct load){.frames = frames,
                                                 .start_ns = filler->timers ? bench->lead_ns : 0,
                                                 .is_recorded = filler->timers != 0});
    hold.release_ns = bench->now.end_ns + bench->slack_ns;
    if (filler->timers)
        hold = experiment_add_hold(bench, hold);
    for (size_t i = 0; is_deaf && i < filler->sender_count; i++)
        experiment_deafen(bench, filler->senders[i].port, bench_priority(bench, filler->code));
    experiment_run(bench);

    struct fill fill = {outcome_total(bench, load, FLOW_SENT), outcome_lost(bench, load),
                        NO_ESTIMATE, outcome_paused_priorities(bench, filler->from)};
    if (filler->timers) {
        int64_t leaked = outcome_arrivals_before(bench, load, outcome_before_ns(bench, &hold));
        fill.queued = (struct estimate){(double)(fill.sent - fill.lost - leaked), 0};
    } else {
        fill.queued = queued_by_funnel(filler, frames, filler_skew_ns(bench, filler, is_deaf));
        confirm_backlog(bench, filler, load, &fill);
    }
    return fill;
}
