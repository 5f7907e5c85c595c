#include "traffic/dcqcn.h"

#define ALPHA_ONE (UINT64_C(1) << DCQCN_ALPHA_BITS)
#define ALPHA_PER_PART (ALPHA_ONE / DCQCN_ALPHA_WHOLE)

struct dcqcn dcqcn_of(const struct dcqcn_settings *knobs, int64_t link_bps)
{
    struct dcqcn dcqcn = {.knobs = *knobs};
    dcqcn.knobs.most_bps = knobs->most_bps ? min_i64(knobs->most_bps, link_bps) : link_bps;
    dcqcn.knobs.least_bps = min_i64(knobs->least_bps, dcqcn.knobs.most_bps);
    return dcqcn;
}

struct dcqcn_rate dcqcn_first_rate(const struct dcqcn *dcqcn)
{
    return (struct dcqcn_rate){dcqcn->knobs.most_bps,
                               dcqcn->knobs.most_bps,
                               TIME_NEVER,
                               TIME_NEVER,
                               TIME_NEVER,
                               .alpha =
                                   (uint32_t)((uint64_t)dcqcn->knobs.first_alpha * ALPHA_PER_PART)};
}

/* alpha * (1 - g) ^ periods, by squaring. */
static uint32_t decayed(const struct dcqcn_settings *knobs, uint64_t alpha, int64_t periods)
{
    uint64_t kept = (uint64_t)knobs->alpha_kept * ALPHA_PER_PART;
    for (; periods > 0 && alpha > 0; periods /= 2, kept = kept * kept >> DCQCN_ALPHA_BITS)
        alpha = periods % 2 ? alpha * kept >> DCQCN_ALPHA_BITS : alpha;
    return (uint32_t)alpha;
}

static uint32_t raised(const struct dcqcn_settings *knobs, uint32_t alpha)
{
    return decayed(knobs, alpha, 1) +
           (uint32_t)((uint64_t)(DCQCN_ALPHA_WHOLE - knobs->alpha_kept) * ALPHA_PER_PART);
}

static void update_alpha(const struct dcqcn_settings *knobs, struct dcqcn_rate *rate,
                         int64_t now_ns)
{
    int64_t periods = (now_ns - rate->alpha_ns) / knobs->alpha_ns;
    if (periods <= 0)
        return;
    rate->alpha = rate->is_flagged ? decayed(knobs, raised(knobs, rate->alpha), periods - 1)
                                   : decayed(knobs, rate->alpha, periods);
    rate->alpha_ns += periods * knobs->alpha_ns;
    rate->is_flagged = false;
}

static void set_lower_rate(struct dcqcn *dcqcn, struct dcqcn_rate *rate, int64_t bps)
{
    rate->current_bps = clamp_i64(bps, dcqcn->knobs.least_bps, dcqcn->knobs.most_bps);
    if (!dcqcn->lowest_bps || rate->current_bps < dcqcn->lowest_bps)
        dcqcn->lowest_bps = rate->current_bps;
}

static void cut(struct dcqcn *dcqcn, struct dcqcn_rate *rate, int64_t now_ns)
{
    const struct dcqcn_settings *knobs = &dcqcn->knobs;
    update_alpha(knobs, rate, now_ns);
    if (knobs->clamps_always || rate->byte_steps > 0 ||
        (knobs->clamps_after_timer && rate->timer_steps > 0))
        rate->target_bps = rate->current_bps;
    int64_t less_bps =
        scale_i64(rate->current_bps, rate->alpha, (int64_t)ALPHA_PER_PART << knobs->cut_shift);
    set_lower_rate(
        dcqcn, rate,
        max_i64(rate->current_bps - less_bps, rate->current_bps * knobs->least_kept_percent / 100));
    rate->timer_steps = rate->byte_steps = 0;
    rate->bytes = 0;
    rate->cut_ns = TIME_NEVER;
    rate->increase_ns = now_ns + knobs->increase_ns;
    dcqcn->cuts++;
    if (knobs->form == DCQCN_PAPER) {
        rate->alpha = raised(knobs, rate->alpha);
        rate->alpha_ns = now_ns;
    }
}

/* With the step that is being taken already counted. Without a byte counter, the timer is both. */
static int64_t target_rise_bps(const struct dcqcn_settings *knobs, const struct dcqcn_rate *rate)
{
    int64_t byte_steps = knobs->increase_bytes ? rate->byte_steps : rate->timer_steps;
    int64_t fewer = min_i64(rate->timer_steps, byte_steps) - knobs->threshold;
    int64_t more = max_i64(rate->timer_steps, byte_steps) - knobs->threshold;
    if (knobs->form == DCQCN_PAPER)
        return more < 0    ? 0
               : fewer < 0 ? knobs->additive_bps
                           : knobs->hyper_bps * min_i64(fewer + 1, MEGA);
    return more < 1 ? 0 : fewer < 2 ? knobs->additive_bps : knobs->hyper_bps;
}

static void increase(const struct dcqcn_settings *knobs, struct dcqcn_rate *rate)
{
    rate->target_bps = min_i64(rate->target_bps + target_rise_bps(knobs, rate), knobs->most_bps);
    rate->current_bps = (rate->current_bps + rate->target_bps + 1) / 2;
    if (rate->current_bps == knobs->most_bps)
        rate->increase_ns = TIME_NEVER;
}

void dcqcn_advance(struct dcqcn *dcqcn, struct dcqcn_rate *rate, int64_t now_ns)
{
    while (dcqcn_next_change_ns(rate) <= now_ns) {
        if (rate->cut_ns <= rate->increase_ns) {
            cut(dcqcn, rate, rate->cut_ns);
        } else {
            rate->increase_ns += dcqcn->knobs.increase_ns;
            rate->timer_steps += rate->timer_steps < UINT32_MAX;
            increase(&dcqcn->knobs, rate);
        }
    }
}

void dcqcn_take_cnp(struct dcqcn *dcqcn, struct dcqcn_rate *rate, int64_t now_ns)
{
    const struct dcqcn_settings *knobs = &dcqcn->knobs;
    dcqcn_advance(dcqcn, rate, now_ns);
    if (rate->first_cnp_ns == TIME_NEVER) {
        rate->first_cnp_ns = rate->alpha_ns = now_ns;
        if (knobs->first_bps) {
            set_lower_rate(dcqcn, rate, knobs->first_bps);
            rate->target_bps = rate->current_bps;
        }
    } else if (knobs->form == DCQCN_NVIDIA) {
        update_alpha(knobs, rate, now_ns);
        rate->is_flagged = true;
    }

    /* The periods in which cuts are made count from the first CNP. */
    int64_t wait_ns =
        knobs->cut_ns ? knobs->cut_ns - (now_ns - rate->first_cnp_ns) % knobs->cut_ns : 0;
    rate->cut_ns = min_i64(rate->cut_ns, now_ns + wait_ns);
    dcqcn_advance(dcqcn, rate, now_ns);
}

void dcqcn_count_sent(const struct dcqcn *dcqcn, struct dcqcn_rate *rate, int64_t bytes)
{
    const struct dcqcn_settings *knobs = &dcqcn->knobs;
    if (!knobs->increase_bytes || rate->increase_ns == TIME_NEVER)
        return;
    for (rate->bytes += bytes; rate->bytes >= knobs->increase_bytes;
         rate->bytes -= knobs->increase_bytes) {
        rate->byte_steps += rate->byte_steps < UINT32_MAX;
        increase(knobs, rate);
    }
}
