/*
 * XON. A deaf sender fills the switch past XOFF behind a hold. The hold is lifted for a moment, so
 * that some frames leave, and the arrivals say just how many stayed. The sender's pause then either
 * ends, or lasts through the second hold.
 */
#include "measure/levels.h"

#include "measure/cells.h"

#define FRAMES_TO_XOFF 1024
#define PRECISION 400
#define MOST_TRIES 64

/* Levels are in frames. */
struct resume_search {
    struct bench *bench;
    struct filler filler;
    double xoff, buffer;
    double resumes_at, stays_at;
    double first_leak,
        extra_drain; /* the second is a mean: what leaves beyond the gap's own worth */
    int tries;
};

struct attempt {
    int64_t frames, gap_ns;
    double gap_frames;
};

static struct attempt aim(const struct resume_search *search)
{
    double frame_ns =
        frame_time_ns(search->filler.frame_bytes, bench_bps(search->bench, search->filler.to));
    double target = (search->resumes_at + search->stays_at) / 2;
    double lowest = search->xoff + 1, highest = fmax(lowest, search->buffer - 1);
    struct attempt attempt = {
        .gap_ns = whole_us((int64_t)fmax(1, (lowest - target - search->extra_drain) * frame_ns))};
    attempt.gap_frames = (double)attempt.gap_ns / frame_ns;
    double filled = fmin(fmax(target + attempt.gap_frames + search->extra_drain, lowest), highest);
    attempt.frames = llround(filled + search->first_leak);
    return attempt;
}

static void try_level(struct resume_search *search, struct attempt attempt)
{
    struct bench *bench = search->bench;
    const struct filler *filler = &search->filler;
    unsigned priority = bench_priority(bench, filler->code);
    experiment_begin(bench);
    size_t load = filler_add_loads(
        bench, filler,
        (struct load){.frames = attempt.frames, .start_ns = bench->lead_ns, .is_recorded = true});
    experiment_deafen(bench, filler->from, priority);
    int64_t sent_ns = bench->now.end_ns;
    struct hold first =
        experiment_add_hold(bench, (struct hold){filler->to, filler->timers, 0,
                                                 .release_ns = sent_ns + bench->slack_ns});

    /* The longest that a pause lasts if the gap ends it. */
    double past_xoff = fmax(0, 1 - search->xoff / (double)attempt.frames);
    int64_t short_ns = (int64_t)(past_xoff * (double)(sent_ns - bench->lead_ns)) + attempt.gap_ns +
                       2 * bench->slack_ns;
    int64_t second_ns = first.release_ns + attempt.gap_ns;
    struct hold second =
        experiment_add_hold(bench, (struct hold){filler->to, filler->timers, second_ns,
                                                 .release_ns = second_ns + 2 * short_ns});
    search->tries++;
    if (2 * short_ns > bench->longest_hold_ns || !experiment_run(bench))
        return;

    int64_t leaked = outcome_arrivals_before(bench, load, outcome_before_ns(bench, &first));
    int64_t left = outcome_arrivals_before(bench, load, outcome_before_ns(bench, &second));
    double level = (double)(outcome_total(bench, load, FLOW_RECEIVED) - left);
    search->first_leak = (double)leaked;
    if (level > 0)
        search->extra_drain +=
            ((double)(left - leaked) - attempt.gap_frames - search->extra_drain) / search->tries;
    if (!has_bit(outcome_paused_priorities(bench, filler->from), priority) ||
        level <= search->resumes_at || level >= search->stays_at)
        return;
    int64_t paused_ns =
        port_pause_total(outcome_port(bench, filler->from), priority, PAUSE_PAUSED_NS);
    *(paused_ns > short_ns * 3 / 2 ? &search->stays_at : &search->resumes_at) = level;
}

struct estimate level_of_resume(struct bench *bench, struct filler filler,
                                const struct pfc_levels *levels)
{
    struct estimate xoff = levels->xoff.bytes;
    struct estimate frame = cells_fit(bench, &filler, (int64_t)xoff.value / FRAMES_TO_XOFF);
    struct resume_search search = {
        .bench = bench,
        .filler = filler,
        .xoff = (xoff.value + xoff.error) / frame.value,
        .buffer = (levels->buffer.bytes.value - levels->buffer.bytes.error) / frame.value,
    };
    search.stays_at = ceil(search.xoff);
    while (search.stays_at - search.resumes_at > fmax(1, search.stays_at / PRECISION) &&
           search.tries < MOST_TRIES && bench_is_sound(bench))
        try_level(&search, aim(&search));

    struct estimate xon =
        estimate_scaled(estimate_between(search.resumes_at, search.stays_at), frame.value);
    return (struct estimate){fmin(xon.value, xoff.value),
                             xon.error + search.stays_at * frame.error};
}
