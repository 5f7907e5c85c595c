#include "measure/survey.h"

#include "measure/filler.h"
#include "measure/holds.h"

#define FIRST_FILL_BYTES (128 * KIB)

/* Any buffer that is still swallowing frames at this depth is taken to be a lossy one. */
#define DEEPEST_FUNNEL_BYTES (32 * MIB)

/* Fills until the switch pauses or drops. `frames` is a guess, and then what it took to pause. */
static bool congest(struct bench *bench, const struct filler *filler, int64_t *frames,
                    struct survey *survey)
{
    int64_t most = filler_most_frames(bench, filler);
    if (!filler->timers)
        most = min_i64(most, (int64_t)(DEEPEST_FUNNEL_BYTES / filler->kept) / filler->frame_bytes);
    for (int64_t count = min_i64(*frames, most); bench_is_sound(bench);
         count = min_i64(count * (filler->timers ? 2 : 4), most)) {
        struct fill fill = filler_fill(bench, filler, count, false);
        survey->pauses_on[filler->code] = fill.paused;
        if (fill.paused)
            *frames = count;
        if (fill.paused || fill.lost > fill.sent / 8 + bench->leak_frames)
            return true;
        if (count >= most)
            return !filler->timers;
    }
    return false;
}

static void congest_each(struct bench *bench, struct filler filler, uint64_t codes,
                         struct survey *survey)
{
    int64_t frames = (int64_t)(FIRST_FILL_BYTES / filler.kept) / filler.frame_bytes;
    FOR_EACH_BIT(code, codes) {
        filler.code = (uint8_t)code;
        if (filler.timers)
            filler.timers = survey->held_by[code];
        survey->codes &= ~bit_of(code);
        survey->codes |= congest(bench, &filler, &frames, survey) ? bit_of(code) : 0;
    }
    for (unsigned priority = 0; priority < PRIORITY_COUNT; priority++)
        survey->visible_priorities |=
            outcome_sees_pauses(bench, filler.from, priority) ? bit_of(priority) : 0;
}

void survey_hop(struct bench *bench, size_t from, struct survey *survey)
{
    *survey = (struct survey){0};
    enum hold_state state = hold_state(bench, from);
    survey->has_held = state == HOLD_WORKS || state == HOLD_IGNORED;
    survey->codes = survey->has_held ? bench_all_codes(bench) : 0;
    struct filler filler;
    if (state == HOLD_WORKS) {
        uint64_t held =
            hold_probe(bench, from, bench_all_codes(bench), (struct hold){.timers = ALL_PRIORITIES})
                .held;
        hold_priorities(bench, from, held, survey->held_by);
        FOR_EACH_BIT(code, held)
            held &= survey->held_by[code] ? UINT64_MAX : ~bit_of(code);
        filler_by_hold(bench, from, held ? lowest_bit(held) : 0, &filler);
        congest_each(bench, filler, held, survey);
    } else if (filler_by_funnel(bench, from, 0, &filler)) {
        /* A switch that obeys no pause may still send them. */
        congest_each(bench, filler, bench_all_codes(bench), survey);
    }
}
