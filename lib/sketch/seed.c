/*
 * A few random gaps or sizes can miss their mean by more than the rates may. So the profile gets
 * the seed with which a run's draws come nearest to what the capture has.
 */
#include "sketch/plan.h"

#include "trial/draws.h"

#include <math.h>

#define MOST_SEEDS 100000
#define MOST_DRAWS (30 * MEGA)
#define NEAR_ENOUGH 0.01

/* So many come near their mean with any seed. */
#define AMPLE_DRAWS 20000

static struct random draws_for(const struct part *flow, size_t stream, int64_t seed, enum draw draw)
{
    return draws_of(seed, stream, 0, flow->is_reliable || flow->has_dcqcn, draw);
}

static double gap_error(const struct part *flow, struct random random, int64_t *draws)
{
    int64_t gaps = llround(flow->frames / (double)max_i64(1, flow->burst_frames)) - 1;
    if (!flow->is_poisson || gaps < 1 || gaps > AMPLE_DRAWS)
        return 0;
    double sum = 0;
    for (int64_t i = 0; i < gaps; i++)
        sum += (double)random_exponential_q32(&random) / 0x1p32;
    *draws += 3 * gaps;
    return fabs(sum / (double)gaps - 1);
}

static double frames_of(const struct part *flow, double bytes)
{
    return fmax(1, ceil(bytes / strand_mtu_bytes(flow->strand)));
}

/* What counts is the size of a mean frame, and for READs that of a mean message too. */
static double size_error(const struct part *flow, struct random random, int64_t *draws)
{
    const struct mix *mix = &flow->mix;
    if (mix->count < 2 || flow->messages > AMPLE_DRAWS ||
        strand_kind(flow->strand) == STRAND_READ_REQUEST)
        return 0;
    double bytes = 0, frames = 0, mean_frames = 0, weights = (double)mix_messages(mix);
    double wanted_frames = part_is_pulled(flow) ? INFINITY : flow->frames;
    int64_t messages = 0,
            wanted = part_is_pulled(flow) ? llround(fmax(1, flow->messages)) : AMPLE_DRAWS;
    for (; messages < wanted && frames < wanted_frames; messages++) {
        const struct mix_size *size = mix->items;
        for (int64_t draw = (int64_t)random_below(&random, (uint64_t)weights);
             draw >= size->messages; size++)
            draw -= size->messages;
        double whole = frames_of(flow, size->bytes), sent = fmin(whole, wanted_frames - frames);
        bytes += size->bytes * sent / whole;
        frames += sent;
    }
    for (size_t i = 0; i < mix->count; i++)
        mean_frames +=
            frames_of(flow, mix->items[i].bytes) * (double)mix->items[i].messages / weights;
    *draws += 2 * messages;
    double error = fabs(bytes / frames / (mix_mean_bytes(mix) / mean_frames) - 1);
    return part_is_pulled(flow) ? fmax(error, fabs(frames / (double)messages / mean_frames - 1))
                                : error;
}

/* The worst of all senders, or any that is at least `enough`. */
static double worst_error(const struct plan *plan, int64_t seed, double enough, int64_t *draws)
{
    double worst = 0;
    uint64_t stream = 0;
    FOR_EACH(flow, plan->parts)
        for (size_t i = 0; i < flow->sender_count && worst < enough; i++, stream++, ++*draws)
            worst =
                fmax(worst, gap_error(flow, draws_for(flow, stream, seed, DRAW_GAPS), draws) +
                                size_error(flow, draws_for(flow, stream, seed, DRAW_SIZES), draws));
    return worst;
}

void seed_choose(struct plan *plan)
{
    double least = INFINITY;
    int64_t draws = 0;
    for (int64_t seed = 1; seed <= MOST_SEEDS && draws < MOST_DRAWS && least > NEAR_ENOUGH;
         seed++) {
        double error = worst_error(plan, seed, least, &draws);
        plan->seed = error < least ? seed : plan->seed;
        least = fmin(least, error);
    }
}
