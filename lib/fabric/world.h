/* What all parts of the model share. */
#pragma once

#include "fabric/frame_queue.h"
#include "fabric/timers.h"
#include "result/result.h"

struct world {
    struct timers timers;
    struct fabric_buffers buffers;
    struct model_result counts;
    bool has_cables;     /* between switches, which choose among them by a hash */
    bool fetches_frames; /* into the cache, on their last hop */
};

static inline void world_consume(struct world *world, const struct fabric_frame *frame)
{
    world->buffers.release(world->buffers.context, frame->buffer);
}

static inline void world_drop(struct world *world, const struct fabric_frame *frame,
                              enum model_drop reason)
{
    world->counts.drops[reason]++;
    world_consume(world, frame);
}
