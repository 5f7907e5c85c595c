/*
 * Says when a stream's frames are due. All is in integers and the remainder is carried, so a rate
 * is exact however long it runs. Rates in bits are wire rates.
 */
#pragma once

#include "base/random.h"
#include "trial/trial.h"

/* Time that the lcore itself lost is made up for, to keep the rate, but no more than this. */
#define MOST_CATCH_UP_PS (100 * NS_PER_MS * PS_PER_NS)

struct pacer {
    int64_t due_ps; /* of the next frame; TIME_NEVER when there is none */
    int64_t shortfall_ps;

    const struct stream *stream;
    int64_t trial_ns;
    struct window window;
    int64_t units_per_s; /* bits or frames; 0 when unpaced */
    int64_t remainder;   /* of a picosecond, in parts of `units_per_s` */
    int64_t frames_left, window_frames_left;

    /* Frames that go back to back. Without bursts or Poisson gaps there are no groups. */
    int64_t group_frames, group_frames_left, group_units, group_start_ps;
    int64_t slack_ps; /* how far behind it may fall before it gives time up */
    struct random random;
};

/* A frame may go while the frames before it have used less than both of these. */
struct allowance {
    int64_t frames, wire_bytes;
};

void pacer_init(struct pacer *pacer, const struct stream *stream, int64_t trial_ns,
                int64_t speed_bps, struct random random);

/* What is due before `until_ps`, which is later than `due_ps`. It is at least one frame. */
struct allowance pacer_allowance(const struct pacer *pacer, int64_t until_ps);

/* Whether frames that are about to be spent go in a rush, since the stream is far behind. */
bool pacer_is_rushing(const struct pacer *pacer, struct allowance used, int64_t now_ps);

void pacer_spend(struct pacer *pacer, int64_t frames, int64_t wire_bytes, int64_t now_ps);

/* Forgets what was due before `floor_ps`, so that it is not made up for in a rush. */
void pacer_give_up_until(struct pacer *pacer, int64_t floor_ps);
