/* How a sender's rate answers CNPs. Rates are taken over blocks of its frames. */
#include "study/study.h"

#define LEAST_BLOCK_FRAMES 8
#define LEAST_BLOCK_NS (10 * NS_PER_US)

/* After each CNP. Frames that were in flight fill the first. */
#define BLOCKS_TO_WATCH 4
#define SLOWED_SHARE 0.9

static void end_block(struct half *half, double bps, int64_t now_ns)
{
    struct reaction *reaction = &half->reaction;
    struct way *way = &half->way;
    reaction->recent_bps = bps;
    if (LIKELY(reaction->blocks_to_watch == 0))
        return;
    reaction->blocks_to_watch--;
    if (reaction->blocks_watched++ == 0 || bps < way->rate_after_bps)
        way->rate_after_bps = bps;
    if (way->reaction_ns == 0 && bps <= SLOWED_SHARE * way->rate_before_bps)
        way->reaction_ns = max_i64(1, now_ns - reaction->first_cnp_ns);
}

void reaction_observe_data(struct half *half, const struct sighting *sighting)
{
    struct reaction *reaction = &half->reaction;
    int64_t now_ns = sighting->place.time_ns, length_ns = now_ns - reaction->block_start_ns;
    if (LIKELY(reaction->block_frames > 0 && length_ns >= 0)) {
        reaction->block_bytes += sighting_wire_bytes(sighting);
        if (reaction->block_frames++ < LEAST_BLOCK_FRAMES || length_ns < LEAST_BLOCK_NS)
            return;
        end_block(half,
                  8 * (double)reaction->block_bytes * (double)NS_PER_SECOND / (double)length_ns,
                  now_ns);
    }
    reaction->block_start_ns = now_ns;
    reaction->block_bytes = 0;
    reaction->block_frames = 1;
}

void reaction_observe_cnp(struct half *sender, int64_t now_ns)
{
    struct reaction *reaction = &sender->reaction;
    sender->since_cnp.count = 0;
    if (reaction->recent_bps == 0)
        return;
    if (sender->way.rate_before_bps == 0) {
        sender->way.rate_before_bps = reaction->recent_bps;
        reaction->first_cnp_ns = now_ns;
    }
    reaction->blocks_to_watch = BLOCKS_TO_WATCH;
}
