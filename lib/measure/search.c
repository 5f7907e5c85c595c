#include "measure/search.h"

#define STEP_GROWTH 4

static void ask(const struct search *search, struct bracket *bracket, int64_t value)
{
    *(search->is_beyond(search->context, value) ? &bracket->beyond : &bracket->below) = value;
}

struct bracket search_boundary(const struct search *search)
{
    struct bracket bracket = {0, UNMEASURED};
    int64_t guess = clamp_i64(search->guess, 1, max_i64(search->most, 1));
    int64_t step = max_i64(1, guess / 64);
    ask(search, &bracket, guess);
    for (; bracket.beyond == UNMEASURED; step *= STEP_GROWTH) {
        if (bracket.below >= search->most)
            return bracket;
        step = min_i64(step, bracket.below);
        ask(search, &bracket, min_i64(bracket.below + step, search->most));
    }
    for (; bracket.below == 0 && step < bracket.beyond; step *= STEP_GROWTH)
        ask(search, &bracket, bracket.beyond - step);
    while (bracket.beyond - bracket.below > max_i64(1, bracket.beyond / search->precision))
        ask(search, &bracket, bracket.below + (bracket.beyond - bracket.below) / 2);
    return bracket;
}
