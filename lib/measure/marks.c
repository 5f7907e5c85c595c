#include "measure/marks.h"

#include "measure/cells.h"
#include "measure/holds.h"
#include "measure/levels.h"

#include <stdlib.h>

#define MOST_FRAMES_PER_TRIAL 200000
#define MOST_ROUNDS_PER_TRIAL 2000

/* On a real clock, a trial this short has a fair chance to run without a late lcore. */
#define LONGEST_REAL_TRIAL_NS (20 * NS_PER_MS)

#define MOST_FAILED_TRIALS 12
#define BELOW_XOFF 0.9

/* Some switches take up to 40 frames out of a paused queue, and these leave unmarked. */
#define MOST_HEAD_FRAMES 48

struct rounds {
    struct filler filler;
    struct hold hold;
    int64_t frames_each, count, every_ns;
};

struct mark_sampler *marks_begin(struct bench *bench, size_t to, uint8_t code, int64_t frame_bytes)
{
    size_t from = bench_previous(bench, to);
    struct filler filler;
    bool is_lossless = has_bit(bench->lossless_codes, code);
    if (!(is_lossless && filler_by_hold(bench, from, code, &filler)) &&
        !filler_by_funnel_to(bench, to, code, 1, &filler))
        return NULL;
    if (bench->lossless_codes)
        cells_learn(bench, is_lossless ? code : lowest_bit(bench->lossless_codes));
    int64_t xoff_bytes = is_lossless ? level_known_xoff(bench, filler.from, code) : UNMEASURED;

    struct mark_sampler *sampler = calloc(1, sizeof(*sampler));
    if (!sampler) {
        bench_doubt(bench, "the tester ran out of memory");
        return NULL;
    }
    sampler->bench = bench;
    sampler->frame = cells_fit(bench, &filler, frame_bytes);
    sampler->filler = filler;
    sampler->reach = DEEPEST_FRAMES;
    sampler->frames_per_sender =
        xoff_bytes == UNMEASURED
            ? DEEPEST_FRAMES
            : max_i64(1, (int64_t)(BELOW_XOFF * (double)xoff_bytes / sampler->frame.value));
    return sampler;
}

/* The frames at the front of a held queue that do not count. A short queue has few to spare. */
static int64_t head_frames(const struct bench *bench, int64_t depth)
{
    return max_i64(bench->leak_frames, min_i64(depth / 3, MOST_HEAD_FRAMES));
}

static bool is_deaf(const struct mark_sampler *sampler)
{
    return bench_port(sampler->bench, sampler->filler.from)->can_set_qos;
}

/* More senders make a deeper queue, since each has an ingress buffer of its own. */
static void choose_held_senders(const struct mark_sampler *sampler, size_t count,
                                struct filler *filler)
{
    const struct bench *bench = sampler->bench;
    filler->sender_count = 0;
    for (size_t port = filler->from; filler->sender_count < count;
         port = bench_previous(bench, port)) {
        filler->senders[filler->sender_count].port = port;
        filler->senders[filler->sender_count++].bps =
            fmin(bench_bps(bench, port), bench_bps(bench, filler->to));
    }
    /* All keep the pace of the slowest, and so send as many frames. */
    for (size_t i = 1; i < count; i++)
        filler->senders[0].bps = fmin(filler->senders[0].bps, filler->senders[i].bps);
    for (size_t i = 1; i < count; i++)
        filler->senders[i].bps = filler->senders[0].bps;
}

static double total_bps(const struct filler *filler)
{
    double bps = 0;
    for (size_t i = 0; i < filler->sender_count; i++)
        bps += filler->senders[i].bps;
    return bps;
}

static void plan_fill(struct mark_sampler *sampler, int64_t depth, struct rounds *rounds)
{
    const struct bench *bench = sampler->bench;
    struct filler *filler = &rounds->filler;
    *filler = sampler->filler;
    int64_t most_each = min_i64(sampler->frames_per_sender, filler_most_frames(bench, filler));
    size_t count =
        (size_t)min_i64(divide_up(depth, most_each), (int64_t)bench_port_count(bench) - 1);
    if (filler->timers)
        choose_held_senders(sampler, count, filler);
    else
        filler_by_funnel_to(bench, filler->to, filler->code, count, filler);
    filler->frame_bytes = sampler->filler.frame_bytes;

    double own_part = filler->senders[0].bps / total_bps(filler);
    int64_t wanted = (int64_t)ceil((double)depth * own_part / filler->kept);
    int64_t most = filler_most_frames(bench, filler);
    if (!is_deaf(sampler))
        most = min_i64(most, (int64_t)((double)sampler->frames_per_sender / filler->kept));
    rounds->frames_each = clamp_i64(wanted, 1, most);
    if (wanted > most)
        sampler->reach = min_i64(sampler->reach, (int64_t)((double)most * filler->kept / own_part));
}

static struct rounds run_rounds(struct mark_sampler *sampler, int64_t depth, int64_t frames)
{
    struct bench *bench = sampler->bench;
    struct rounds rounds = {0};
    plan_fill(sampler, depth, &rounds);
    const struct filler *filler = &rounds.filler;
    struct load load = {filler->from,
                        .frame_bytes = filler->frame_bytes,
                        .frames = rounds.frames_each,
                        .bps = filler->senders[0].bps,
                        .start_ns = filler->timers ? bench->lead_ns : 0,
                        .is_not_ect = sampler->is_not_ect,
                        .is_recorded = true};
    double round_frames = (double)rounds.frames_each * total_bps(filler) / filler->senders[0].bps;
    int64_t filled_ns = whole_us(load.start_ns + load_span_ns(bench, &load) + bench->slack_ns);
    int64_t drain_ns = (int64_t)(round_frames * filler->kept *
                                 frame_time_ns(filler->frame_bytes, bench_bps(bench, filler->to)));
    load.every_ns = rounds.every_ns = whole_us(filled_ns + drain_ns + bench->lead_ns);
    int64_t most_rounds = bench->settings.is_virtual
                              ? MOST_ROUNDS_PER_TRIAL
                              : max_i64(1, LONGEST_REAL_TRIAL_NS / rounds.every_ns);
    load.rounds = rounds.count =
        clamp_i64((int64_t)ceil((double)min_i64(frames, MOST_FRAMES_PER_TRIAL) / round_frames), 1,
                  most_rounds);

    experiment_begin(bench);
    filler_add_loads(bench, filler, load);
    for (size_t i = 0; i < filler->sender_count; i++)
        experiment_deafen(bench, filler->senders[i].port, bench_priority(bench, filler->code));
    if (filler->timers)
        rounds.hold =
            experiment_add_hold(bench, (struct hold){filler->to, filler->timers, 0, filled_ns,
                                                     rounds.every_ns, .rounds = rounds.count});
    experiment_run(bench);
    return rounds;
}

/* The senders' records, merged in order of arrival. */
struct arrivals {
    size_t sender_count;
    const struct frame_record *next[MOST_PORTS], *end[MOST_PORTS];
};

static const struct frame_record *take_before(struct arrivals *arrivals, int64_t time_ns)
{
    const struct frame_record **first = NULL;
    for (size_t i = 0; i < arrivals->sender_count; i++)
        if (arrivals->next[i] < arrivals->end[i] &&
            arrivals->next[i]->arrival_ns < (first ? (*first)->arrival_ns : time_ns))
            first = &arrivals->next[i];
    return first ? (*first)++ : NULL;
}

static int64_t count_before(const struct arrivals *arrivals, int64_t time_ns)
{
    int64_t count = 0;
    for (size_t i = 0; i < arrivals->sender_count; i++)
        for (const struct frame_record *record = arrivals->next[i];
             record < arrivals->end[i] && record->arrival_ns < time_ns; record++)
            count++;
    return count;
}

static void count_at(struct mark_counts *counts, int64_t depth, bool is_marked)
{
    if (depth < 1 || depth > DEEPEST_FRAMES)
        return;
    counts->deepest = max_i64(counts->deepest, depth);
    counts->seen[depth]++;
    counts->marked[depth] += is_marked;
}

/*
 * A frame that leaves after the last has come sees just the frames behind it. The first few of a
 * hold are left out of that count, since a switch may have taken them from the queue already.
 */
static void count_round(struct mark_sampler *sampler, const struct filler *filler,
                        struct arrivals *arrivals, int64_t end_ns)
{
    int64_t count = count_before(arrivals, end_ns);
    double peak = (double)count * filler->kept;
    int64_t exact = (int64_t)(peak - (filler->timers ? (double)head_frames(sampler->bench, count)
                                                     : sampler->enqueue_error));
    int64_t draining = filler->timers ? exact : (int64_t)peak;
    for (int64_t place = 0; place < count; place++) {
        bool is_marked = tos_ecn(take_before(arrivals, end_ns)->tos) == ECN_CE;
        int64_t behind = count - place;
        count_at(&sampler->by_point[MARK_AT_ENQUEUE], llround((double)place * filler->kept) + 1,
                 is_marked);
        if (behind <= exact)
            count_at(&sampler->by_point[MARK_AT_DEQUEUE], behind, is_marked);
        if (is_marked && behind <= draining)
            sampler->lateness += 0.5 - ((double)behind - 0.5) / (double)draining;
        sampler->marks += is_marked;
    }
    sampler->frames += count;
}

/* A round counts if the hold held, and all its frames came before the next round's. */
static bool is_round_clean(const struct bench *bench, const struct arrivals *arrivals,
                           const struct rounds *rounds, int64_t round, int64_t end_ns)
{
    for (size_t i = 0; i < arrivals->sender_count; i++) {
        int64_t frames_each = bench->now.trial.streams.items[i].burst_frames;
        const struct frame_record *record = arrivals->next[i];
        for (; record < arrivals->end[i] && record->sequence / frames_each <= round; record++)
            if (record->sequence / frames_each < round || record->arrival_ns >= end_ns)
                return false;
    }
    int64_t release_ns = round * rounds->every_ns + outcome_before_ns(bench, &rounds->hold);
    return !rounds->filler.timers || count_before(arrivals, release_ns) < bench->probe_frames;
}

static void count_rounds(struct mark_sampler *sampler, const struct rounds *rounds)
{
    struct bench *bench = sampler->bench;
    struct arrivals arrivals = {.sender_count = rounds->filler.sender_count};
    for (size_t i = 0; i < arrivals.sender_count; i++) {
        const struct flow_counts *counts = outcome_counts(bench, i);
        arrivals.next[i] = counts->records;
        arrivals.end[i] = counts->records + counts->record_count;
    }
    for (int64_t round = 0; round < rounds->count; round++) {
        int64_t start_ns = round * rounds->every_ns, end_ns = start_ns + rounds->every_ns;
        int64_t first_ns =
            start_ns + (rounds->filler.timers ? outcome_before_ns(bench, &rounds->hold) : 0);
        bool is_clean = is_round_clean(bench, &arrivals, rounds, round, end_ns);
        while (take_before(&arrivals, is_clean ? first_ns : end_ns))
            continue;
        count_round(sampler, &rounds->filler, &arrivals, end_ns);
    }
}

/* Behind a hold, frames that found no room do no harm. Any other pause or loss hides the depth. */
static bool was_too_deep(struct mark_sampler *sampler, const struct rounds *rounds, int64_t depth)
{
    const struct bench *bench = sampler->bench;
    int64_t sent = 0, lost = 0;
    bool was_paused = false;
    for (size_t i = 0; i < rounds->filler.sender_count; i++) {
        sent += outcome_total(bench, i, FLOW_SENT);
        lost += outcome_lost(bench, i);
        was_paused |=
            !is_deaf(sampler) && outcome_paused_priorities(bench, rounds->filler.senders[i].port);
    }
    /* WRED drops what it cannot mark. */
    bool has_overrun = lost > sent / 1000 && !sampler->is_not_ect;
    if (has_overrun && rounds->filler.timers && !was_paused) {
        bool has_all_senders = rounds->filler.sender_count + 1 == bench_port_count(bench);
        sampler->reach = has_all_senders ? min_i64(sampler->reach, depth) : sampler->reach;
        return false;
    }
    if (was_paused || has_overrun)
        sampler->reach = depth * 7 / 8;
    return was_paused || has_overrun;
}

void marks_sample(struct mark_sampler *sampler, int64_t depth, int64_t frames)
{
    struct bench *bench = sampler->bench;
    const struct filler *filler = &sampler->filler;
    int64_t until = sampler->frames + frames;
    depth += filler->timers ? head_frames(bench, depth) - bench->leak_frames : 0;
    for (int failures = 0; sampler->frames < until && bench_is_sound(bench);) {
        int64_t before = sampler->frames, reachable = max_i64(1, min_i64(depth, sampler->reach));
        struct rounds rounds = run_rounds(sampler, reachable, until - before);

        if (!filler->timers)
            sampler->enqueue_error =
                fmax(sampler->enqueue_error,
                     2 + (double)frames_in_time(
                             filler_skew_ns(bench, &rounds.filler, true), filler->frame_bytes,
                             total_bps(&rounds.filler) - bench_bps(bench, filler->to)));
        if (bench_is_sound(bench) && !was_too_deep(sampler, &rounds, reachable))
            count_rounds(sampler, &rounds);
        failures = sampler->frames > before ? 0 : failures + 1;
        if (failures == MOST_FAILED_TRIALS)
            bench_doubt(bench, "the queue towards %s could not be filled to a known depth",
                        bench_name(bench, filler->to));
    }
}

enum marking_point marks_point(const struct mark_sampler *sampler)
{
    return sampler->lateness > 0 ? MARK_AT_ENQUEUE : MARK_AT_DEQUEUE;
}
