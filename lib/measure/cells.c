#include "measure/cells.h"

#include "measure/levels.h"
#include "measure/search.h"

#define LEAST_FRAME_BYTES 254
#define LARGEST_CELL_BYTES 512
#define MOST_FRAMES_TO_XOFF 32768

/* Where no size is known: just under 3,840, which 64, 80, 96, 128, 192, 256 and 384 divide. */
#define LIKELY_FRAME_BYTES 3838
#define LIKELY_WASTE_BYTES 320

/* Sizes go in steps of 4, so up to 3 bytes of the last cell are empty. */
#define MEAN_EMPTY_BYTES 1.5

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

/* As many frames as stay below XOFF are made longer, and the last size that still does is whole. */
static int64_t find_whole_size(struct bench *bench, struct filler filler)
{
    struct threshold rough =
        level_of_pause(bench, &filler, (struct estimate){(double)filler.frame_bytes, 0}, 0);
    if (!estimate_exists(rough.bytes))
        return 0;
    int64_t least_bytes =
        max_i64((int64_t)rough.bytes.value / MOST_FRAMES_TO_XOFF, LEAST_FRAME_BYTES);
    filler.frame_bytes =
        roce_frame_within(max_i64(least_bytes, filler_shortest_frame(bench, &filler)));
    struct threshold fine =
        level_of_pause(bench, &filler, (struct estimate){(double)filler.frame_bytes, 0},
                       (int64_t)rough.bytes.value);
    int64_t most_words = min_i64(LARGEST_CELL_BYTES + filler.frame_bytes / 16,
                                 bench->largest_frame_bytes - filler.frame_bytes) /
                         4;
    if (!estimate_exists(fine.bytes) || most_words < 1)
        return 0;

    struct size_search search = {bench, filler, filler.frame_bytes, fine.frames_sent};
    for (int i = 0; i < MOST_TRIES; i++) {
        if (i > 0 || !filler.timers)
            search.frames = (int64_t)(FEWER_FRAMES * (double)search.frames);
        struct bracket words =
            search_boundary(&(struct search){pauses_at_size, &search, 1, most_words, INT64_MAX});
        if (words.beyond != UNMEASURED && is_confirmed(&search, words.below))
            return search.least_bytes + 4 * words.below;
    }
    return 0;
}

void cells_learn(struct bench *bench, uint8_t code)
{
    struct filler filler;
    for (size_t from = 0; from < 2 && !bench->knows_cells; from++) {
        if (!filler_by_either(bench, from, code, &filler))
            continue;
        int64_t frame_bytes = find_whole_size(bench, filler);
        bench->knows_cells = bench_is_sound(bench) && frame_bytes > 0;
        bench->cell_frame_bytes = bench->knows_cells ? frame_bytes : 0;
    }
}

struct estimate cells_fit(const struct bench *bench, struct filler *filler, int64_t wanted_bytes)
{
    int64_t whole_bytes = bench->cell_frame_bytes;
    int64_t shortest_bytes = filler_shortest_frame(bench, filler);
    int64_t count = whole_bytes
                        ? max_i64(divide_up(shortest_bytes + 3, whole_bytes),
                                  min_i64(wanted_bytes, bench->largest_frame_bytes) / whole_bytes)
                        : 0;
    if (count > 0 && count * whole_bytes <= bench->largest_frame_bytes) {
        filler->frame_bytes = roce_frame_within(count * whole_bytes);
        return estimate_scaled(
            (struct estimate){(double)whole_bytes + MEAN_EMPTY_BYTES, MEAN_EMPTY_BYTES},
            (double)count);
    }
    filler->frame_bytes = clamp_i64(LIKELY_FRAME_BYTES, shortest_bytes, bench->largest_frame_bytes);
    return (struct estimate){(double)filler->frame_bytes, LIKELY_WASTE_BYTES};
}
