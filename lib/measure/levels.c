#include "measure/levels.h"

#include "measure/cells.h"
#include "measure/search.h"

#define FIRST_GUESS_BYTES (64 * KIB)
#define PRECISION 1000
#define FRAMES_TO_XOFF 2048

/* A fill has overrun the buffer once it loses this part, beyond what a start of pause may cost. */
#define OVERRUN_DIVISOR 50

struct level_search {
    struct bench *bench;
    const struct filler *filler;
    bool wants_loss, is_deaf;
    struct fill below, beyond;
};

static bool has_overrun(const struct bench *bench, const struct fill *fill)
{
    return fill->lost > bench->leak_frames + fill->sent / OVERRUN_DIVISOR;
}

static bool is_beyond(void *context, int64_t frames)
{
    struct level_search *search = context;
    struct bench *bench = search->bench;
    struct fill fill = filler_fill(bench, search->filler, frames, search->is_deaf);
    bool is_over = search->wants_loss
                       ? fill.lost > 0
                       : has_bit(fill.paused, bench_priority(bench, search->filler->code)) ||
                             has_overrun(bench, &fill);
    *(is_over ? &search->beyond : &search->below) = fill;
    return is_over || !bench_is_sound(bench);
}

/* The threshold lies between what was queued and one frame more. */
static struct estimate bytes_just_above(struct estimate queued, double gap_frames,
                                        struct estimate frame)
{
    double frames = queued.value + gap_frames / 2;
    return (struct estimate){frames * frame.value,
                             (queued.error + gap_frames / 2) * frame.value + frames * frame.error};
}

static int64_t frames_for(const struct filler *filler, struct estimate frame, int64_t guess_bytes)
{
    return (int64_t)((double)(guess_bytes ? guess_bytes : FIRST_GUESS_BYTES) / frame.value /
                     filler->kept);
}

static struct threshold search_level(struct level_search *search, struct estimate frame,
                                     int64_t guess_bytes)
{
    const struct filler *filler = search->filler;
    struct bracket frames =
        search_boundary(&(struct search){is_beyond, search, frames_for(filler, frame, guess_bytes),
                                         filler_most_frames(search->bench, filler), PRECISION});
    struct threshold threshold = {THRESHOLD_BEYOND_REACH, NO_ESTIMATE,
                                  search->below.queued.value * frame.value, frames.below, 0};
    if (frames.beyond != UNMEASURED && bench_is_sound(search->bench)) {
        threshold.outcome = THRESHOLD_FOUND;
        threshold.bytes = bytes_just_above(
            search->below.queued, (double)(frames.beyond - frames.below) * filler->kept, frame);
    }
    return threshold;
}

struct threshold level_of_pause(struct bench *bench, const struct filler *filler,
                                struct estimate frame, int64_t guess_bytes)
{
    unsigned priority = bench_priority(bench, filler->code);
    filler_fill(bench, filler, 1, false);
    if (!outcome_sees_pauses(bench, filler->from, priority))
        return (struct threshold){THRESHOLD_UNSEEN, .bytes = NO_ESTIMATE};

    struct level_search search = {.bench = bench, .filler = filler};
    struct threshold threshold = search_level(&search, frame, guess_bytes);
    if (threshold.outcome == THRESHOLD_FOUND && !has_bit(search.beyond.paused, priority)) {
        threshold.outcome = THRESHOLD_DROPS_FIRST;
        threshold.bytes = NO_ESTIMATE;
        threshold.stray_priorities = search.beyond.paused;
    }
    return threshold;
}

/* Behind a hold, one fill that overruns is enough: what comes out is what the switch could keep. */
static struct threshold overfill(struct bench *bench, const struct filler *filler,
                                 struct estimate frame, int64_t guess_bytes)
{
    int64_t most = filler_most_frames(bench, filler);
    int64_t frames = frames_for(filler, frame, guess_bytes) * 9 / 8 + 2 * bench->probe_frames;
    for (;; frames += frames / 2) {
        struct fill fill = filler_fill(bench, filler, min_i64(frames, most), true);
        double reached_bytes = fill.queued.value * frame.value;
        if (has_overrun(bench, &fill))
            return (struct threshold){THRESHOLD_FOUND, bytes_just_above(fill.queued, 1, frame),
                                      .reached_bytes = reached_bytes};
        if (frames >= most || !bench_is_sound(bench))
            return (struct threshold){THRESHOLD_BEYOND_REACH, NO_ESTIMATE,
                                      .reached_bytes = reached_bytes};
    }
}

struct threshold level_of_loss(struct bench *bench, const struct filler *filler,
                               struct estimate frame, int64_t guess_bytes, bool is_deaf)
{
    for (size_t i = 0; is_deaf && i < filler->sender_count; i++)
        if (!bench_port(bench, filler->senders[i].port)->can_set_qos)
            return (struct threshold){THRESHOLD_UNSEEN, .bytes = NO_ESTIMATE};
    if (filler->timers)
        return overfill(bench, filler, frame, guess_bytes);
    struct level_search search = {
        .bench = bench, .filler = filler, .wants_loss = true, .is_deaf = is_deaf};
    return search_level(&search, frame, guess_bytes);
}

struct pfc_levels levels_measure(struct bench *bench, struct filler *filler,
                                 int64_t xoff_guess_bytes, int64_t buffer_guess_bytes)
{
    cells_learn(bench, filler->code);
    struct estimate frame = cells_fit(bench, filler, xoff_guess_bytes / FRAMES_TO_XOFF);
    struct pfc_levels levels = {level_of_pause(bench, filler, frame, xoff_guess_bytes),
                                {THRESHOLD_UNSEEN, .bytes = NO_ESTIMATE}};
    if (levels.xoff.outcome != THRESHOLD_FOUND)
        return levels;
    int64_t xoff_bytes = (int64_t)levels.xoff.bytes.value;
    bench->hops[filler->from].xoff_bytes[bench_priority(bench, filler->code)] = xoff_bytes;
    int64_t guess_bytes = max_i64(buffer_guess_bytes, xoff_bytes);
    frame = cells_fit(bench, filler, guess_bytes / FRAMES_TO_XOFF);
    levels.buffer = level_of_loss(bench, filler, frame, guess_bytes, true);
    return levels;
}

int64_t level_known_xoff(struct bench *bench, size_t from, uint8_t code)
{
    unsigned priority = bench_priority(bench, code);
    int64_t *known_bytes = &bench->hops[from].xoff_bytes[priority];
    struct filler filler;
    if (!*known_bytes && filler_by_either(bench, from, code, &filler)) {
        cells_learn(bench, code);
        int64_t guess_bytes = bench->hops[bench_previous(bench, from)].xoff_bytes[priority];
        struct estimate frame = cells_fit(bench, &filler, MIDDLING_FRAME_BYTES);
        struct threshold xoff = level_of_pause(bench, &filler, frame, guess_bytes);
        *known_bytes = estimate_exists(xoff.bytes) ? (int64_t)xoff.bytes.value : 0;
    }
    return *known_bytes ? *known_bytes : UNMEASURED;
}

const char *level_obstacle(const struct threshold *buffer)
{
    return buffer->outcome == THRESHOLD_UNSEEN
               ? "that takes a sender that is deaf to pause, and so an mlx5 and --configure-nic"
               : "it is larger than can be filled before a watchdog might trip";
}
