#include "measure/cells.h"

#include "measure/levels.h"
#include "measure/search.h"

#define LEAST_FRAME_BYTES 254
#define LEAST_CELL_BYTES 64
#define LARGEST_CELL_BYTES 512
#define LARGEST_OVERHEAD_BYTES 64

/* A released backlog comes faster than a real host takes it, so it must fit the receive ring. */
#define MOST_FRAMES_TO_XOFF 32768
#define MOST_REAL_FRAMES_TO_XOFF 2048

/* Where no size is known: just under 3,840, which 64, 80, 96, 128, 192, 256 and 384 divide. */
#define LIKELY_FRAME_BYTES 3838
#define LIKELY_WASTE_BYTES 320

/* Sizes go in steps of 4, so up to 3 bytes of the last cell are empty. */
#define MOST_EMPTY_BYTES INT64_C(3)

/*
 * A level that is within the noise of XOFF pauses by chance, and would end the search inside a
 * cell. So a size counts only if it is confirmed, and each further try has fewer frames.
 */
#define MOST_TRIES 4
#define CONFIRMATIONS 4
#define FEWER_FRAMES 0.96

struct size_search {
    struct bench *bench;
    struct filler filler;
    int64_t least_bytes, frames;
};

static bool pauses_at_size(void *context, int64_t words)
{
    struct size_search *search = context;
    search->filler.frame_bytes = search->least_bytes + 4 * words;
    return filler_fill(search->bench, &search->filler, search->frames, false).paused ||
           !bench_is_sound(search->bench);
}

static bool is_confirmed(struct size_search *search, int64_t words)
{
    for (int i = 0; i < CONFIRMATIONS; i++)
        if (pauses_at_size(search, words) || !pauses_at_size(search, words + 1))
            return false;
    return true;
}

/*
 * As many frames as stay below XOFF are made longer, and the last size that still does is whole.
 * With far fewer frames that could be a later cell's end, which `wants_next` rules out.
 */
static int64_t find_whole_size(struct bench *bench, struct filler filler, int64_t xoff_bytes,
                               bool wants_next)
{
    struct threshold fine = level_of_pause(
        bench, &filler, (struct estimate){(double)filler.frame_bytes, 0}, xoff_bytes);
    int64_t most_words = min_i64(LARGEST_CELL_BYTES + filler.frame_bytes / 16,
                                 bench->largest_frame_bytes - filler.frame_bytes) /
                         4;
    if (!estimate_exists(fine.bytes) || most_words < 1)
        return 0;

    int64_t least_frames = wants_next ? scale_i64(fine.frames_sent + 1, filler.frame_bytes,
                                                  filler.frame_bytes + LEAST_CELL_BYTES)
                                      : 0;
    double fewer = fmax(
        FEWER_FRAMES, pow((double)least_frames / (double)fine.frames_sent, 1.0 / (MOST_TRIES + 1)));
    struct size_search search = {bench, filler, filler.frame_bytes, fine.frames_sent};
    for (int i = 0; i < MOST_TRIES; i++) {
        if (i > 0 || !filler.timers)
            search.frames = (int64_t)(fewer * (double)search.frames);
        if (search.frames <= least_frames)
            return 0;
        struct bracket words =
            search_boundary(&(struct search){pauses_at_size, &search, 1, most_words, INT64_MAX});
        if (words.beyond != UNMEASURED && is_confirmed(&search, words.below))
            return search.least_bytes + 4 * words.below;
    }
    return 0;
}

/*
 * A switch may store a descriptor with each frame. A frame that takes twice the cells has only one
 * too, so it is longer by just what the first takes.
 */
static struct estimate find_taken_bytes(struct bench *bench, struct filler filler,
                                        int64_t xoff_bytes, int64_t whole_bytes)
{
    filler.frame_bytes = roce_frame_within(2 * whole_bytes);
    int64_t double_bytes = filler.frame_bytes < bench->largest_frame_bytes
                               ? find_whole_size(bench, filler, xoff_bytes, true)
                               : 0;
    if (double_bytes > 2 * (whole_bytes + MOST_EMPTY_BYTES))
        return (struct estimate){(double)(double_bytes - whole_bytes), 1.5 * MOST_EMPTY_BYTES};
    struct estimate plain =
        estimate_between((double)whole_bytes, (double)(whole_bytes + MOST_EMPTY_BYTES));
    plain.error += double_bytes ? 0 : LARGEST_OVERHEAD_BYTES;
    return plain;
}

static bool learn_by(struct bench *bench, struct filler filler)
{
    struct threshold rough =
        level_of_pause(bench, &filler, (struct estimate){(double)filler.frame_bytes, 0}, 0);
    if (!estimate_exists(rough.bytes))
        return false;
    int64_t xoff_bytes = (int64_t)rough.bytes.value;
    int64_t most_frames = bench->settings.testbed ? MOST_REAL_FRAMES_TO_XOFF : MOST_FRAMES_TO_XOFF;
    int64_t least_bytes = clamp_i64(xoff_bytes / most_frames, LEAST_FRAME_BYTES,
                                    max_i64(LEAST_FRAME_BYTES, bench->largest_frame_bytes * 3 / 4));
    filler.frame_bytes =
        roce_frame_within(max_i64(least_bytes, filler_shortest_frame(bench, &filler)));
    int64_t whole_bytes = find_whole_size(bench, filler, xoff_bytes, false);
    if (!whole_bytes)
        return false;
    struct estimate taken = find_taken_bytes(bench, filler, xoff_bytes, whole_bytes);
    if (!bench_is_sound(bench))
        return false;
    bool is_any_gain = taken.error / taken.value < (double)LIKELY_WASTE_BYTES / LIKELY_FRAME_BYTES;
    bench->cell_frame_bytes = is_any_gain ? whole_bytes : 0;
    bench->cell_frame_taken = taken;
    return is_any_gain;
}

void cells_learn(struct bench *bench, uint8_t code)
{
    struct filler filler;
    for (size_t from = 0; from < 2 && !bench->knows_cells; from++)
        bench->knows_cells =
            filler_by_either(bench, from, code, &filler) && learn_by(bench, filler);
}

struct estimate cells_fit(const struct bench *bench, struct filler *filler, int64_t wanted_bytes)
{
    int64_t shortest_bytes = filler_shortest_frame(bench, filler);
    int64_t first_bytes = bench->cell_frame_bytes;
    if (first_bytes) {
        /* Each further part is as long as it can be without ever starting another cell. */
        struct estimate taken = bench->cell_frame_taken;
        int64_t part_bytes = max_i64(first_bytes, (int64_t)taken.value - MOST_EMPTY_BYTES);
        int64_t further = max_i64(
            divide_up(max_i64(0, shortest_bytes + MOST_EMPTY_BYTES - first_bytes), part_bytes),
            (min_i64(wanted_bytes, bench->largest_frame_bytes) - first_bytes) / part_bytes);
        if (first_bytes + further * part_bytes <= bench->largest_frame_bytes) {
            filler->frame_bytes = roce_frame_within(first_bytes + further * part_bytes);
            return estimate_scaled(taken, (double)(further + 1));
        }
    }
    filler->frame_bytes = clamp_i64(LIKELY_FRAME_BYTES, shortest_bytes, bench->largest_frame_bytes);
    return (struct estimate){(double)filler->frame_bytes, LIKELY_WASTE_BYTES};
}
