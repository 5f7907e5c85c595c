/*
 * Puts a known amount of one port's traffic into the switch: behind a hold, or else by a funnel,
 * in which the senders together are faster than the port that they send to.
 */
#pragma once

#include "measure/experiment.h"

struct filler {
    size_t from, to;
    uint8_t code;
    int64_t frame_bytes;
    uint16_t timers; /* of the hold; 0 for a funnel */
    size_t sender_count;
    struct {
        size_t port;
        double bps;
    } senders[MOST_PORTS]; /* `from` is the first, and no other is faster */
    double kept;           /* the part of what is sent that queues */
};

/* These return false where the method cannot work. */
bool filler_by_hold(struct bench *bench, size_t from, uint8_t code, struct filler *filler);
bool filler_by_funnel(const struct bench *bench, size_t from, uint8_t code, struct filler *filler);
bool filler_by_either(struct bench *bench, size_t from, uint8_t code, struct filler *filler);

/* A funnel into this port, with as few senders as are twice as fast, but at least `senders`. */
bool filler_by_funnel_to(const struct bench *bench, size_t to, uint8_t code, size_t senders,
                         struct filler *filler);

/* The shortest frames with which the tester reaches the senders' rates. */
int64_t filler_shortest_frame(const struct bench *bench, const struct filler *filler);

/* The most frames that `from` may send in one fill. */
int64_t filler_most_frames(const struct bench *bench, const struct filler *filler);

/* Each sender's load is like this one, which is `from`'s, and lasts as long. Returns the first. */
size_t filler_add_loads(struct bench *bench, const struct filler *filler, struct load like);

/*
 * After a funnel, whose senders' loads are the first: how far apart in time they may have been.
 * A sender that fell far behind its rate without being paused puts the bench in doubt.
 */
int64_t filler_skew_ns(struct bench *bench, const struct filler *filler, bool is_deaf);

/* What became of the frames from `from`. */
struct fill {
    int64_t sent, lost;
    struct estimate queued; /* at the fullest, in frames, if none was paused */
    uint8_t paused;         /* the priorities on which the switch asked it to pause */
};

struct fill filler_fill(struct bench *bench, const struct filler *filler, int64_t frames,
                        bool is_deaf);
