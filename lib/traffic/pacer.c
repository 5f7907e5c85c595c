#include "traffic/pacer.h"

#include "port/role.h"

/* A rush of this much to make up for lateness could fill a switch's queue by itself. */
#define HARMFUL_RUSH_BYTES (256 * KIB)

#define NO_LIMIT INT64_MAX
static const int64_t LONGEST_GAP_PS = LONGEST_TIME_NS * PS_PER_NS;

/* More than any burst can spend, and small enough to keep the arithmetic in 64 bits. */
#define AMPLE_UNITS (8 * MEGA)

/* Poisson arrivals queue behind each other by nature, so this many of them may be owed. */
#define POISSON_BACKLOG_GROUPS 32

static int64_t frames_per_window(const struct stream *stream)
{
    return stream->timing.every_ns && stream->burst_frames ? stream->burst_frames : NO_LIMIT;
}

/* Moves to the first window that ends after `time_ps`. */
static void open_window(struct pacer *pacer, int64_t time_ps)
{
    pacer->window = timing_window(&pacer->stream->timing, pacer->trial_ns, time_ps / PS_PER_NS);
    if (pacer->window.start_ns == TIME_NEVER) {
        pacer->due_ps = TIME_NEVER;
        return;
    }
    pacer->due_ps = max_i64(time_ps, pacer->window.start_ns * PS_PER_NS);
    pacer->remainder = 0;
    pacer->window_frames_left = frames_per_window(pacer->stream);
    pacer->group_frames_left = pacer->group_frames;
    pacer->group_units = 0;
}

void pacer_init(struct pacer *pacer, const struct stream *stream, int64_t trial_ns,
                int64_t speed_bps, struct random random)
{
    *pacer = (struct pacer){
        .stream = stream,
        .trial_ns = trial_ns,
        .units_per_s = stream->rate.value,
        .frames_left = stream->frame_limit ? stream->frame_limit : NO_LIMIT,
        .random = random,
    };
    if (stream->rate.kind == RATE_SHARE)
        pacer->units_per_s = max_i64(1, scale_i64(speed_bps, stream->rate.value, PPB_WHOLE));
    if (!stream->timing.every_ns && pacer->units_per_s)
        pacer->group_frames = stream->burst_frames;
    if (!pacer->group_frames && stream->arrivals == ARRIVALS_POISSON)
        pacer->group_frames = 1;
    open_window(pacer, 0);
}

static bool counts_frames(const struct pacer *pacer)
{
    return pacer->stream->rate.kind == RATE_FRAMES;
}

struct allowance pacer_allowance(const struct pacer *pacer, int64_t until_ps)
{
    struct allowance allowance = {min_i64(pacer->frames_left, pacer->window_frames_left), NO_LIMIT};
    if (pacer->group_frames)
        allowance.frames = min_i64(allowance.frames, pacer->group_frames_left);
    if (pacer->group_frames || !pacer->units_per_s)
        return allowance;

    until_ps = min_i64(until_ps, pacer->window.end_ns * PS_PER_NS);
    __int128 earned = (__int128)(until_ps - pacer->due_ps) * pacer->units_per_s - pacer->remainder;
    int64_t units = earned > (__int128)AMPLE_UNITS * PS_PER_SECOND
                        ? AMPLE_UNITS
                        : divide_up((int64_t)earned, PS_PER_SECOND);
    if (counts_frames(pacer))
        allowance.frames = min_i64(allowance.frames, units);
    else
        allowance.wire_bytes = divide_up(units, 8);
    return allowance;
}

/* The time that `units` take at the stream's rate, cut off where no trial could outlast it. */
static int64_t gap_ps(struct pacer *pacer, int64_t units)
{
    unsigned __int128 owed = (unsigned __int128)units * PS_PER_SECOND + (uint64_t)pacer->remainder;
    unsigned __int128 gap = owed / (uint64_t)pacer->units_per_s;
    pacer->remainder = (int64_t)(owed - gap * (uint64_t)pacer->units_per_s);
    return gap < (uint64_t)LONGEST_GAP_PS ? (int64_t)gap : LONGEST_GAP_PS;
}

/* The gap runs from the group's start, however long the port took to accept the group. */
static void end_group(struct pacer *pacer)
{
    __int128 gap = gap_ps(pacer, pacer->group_units);
    if (pacer->stream->arrivals == ARRIVALS_POISSON) {
        pacer->slack_ps = min_i64((int64_t)gap, PS_PER_SECOND) * POISSON_BACKLOG_GROUPS;
        gap = gap * random_exponential_q32(&pacer->random) >> 32;
    }
    int64_t next_ps =
        pacer->group_start_ps + (gap < LONGEST_GAP_PS ? (int64_t)gap : LONGEST_GAP_PS);
    pacer->shortfall_ps += max_i64(0, pacer->due_ps - next_ps);
    pacer->due_ps = max_i64(pacer->due_ps, next_ps);
    pacer->group_frames_left = pacer->group_frames;
    pacer->group_units = 0;
}

/* What is left of a gap at a window's end is served in later windows, so the rate holds. */
static void carry_gap_over(struct pacer *pacer)
{
    const struct timing *timing = &pacer->stream->timing;
    int64_t end_ps = pacer->window.end_ns * PS_PER_NS;
    int64_t owed_ps = pacer->due_ps - end_ps;
    int64_t length_ps = end_ps - pacer->window.start_ns * PS_PER_NS;
    __int128 start_ps = (__int128)(owed_ps / length_ps + 1) * timing->every_ns * PS_PER_NS +
                        (__int128)pacer->window.start_ns * PS_PER_NS + owed_ps % length_ps;
    bool has_more = timing->every_ns && start_ps < LONGEST_GAP_PS;
    open_window(pacer, has_more ? (int64_t)start_ps : LONGEST_GAP_PS);
}

bool pacer_is_rushing(const struct pacer *pacer, struct allowance used, int64_t now_ps)
{
    int64_t late_ps = now_ps - pacer->due_ps;
    if (LIKELY(late_ps <= POLL_PERIOD_NS * PS_PER_NS || !pacer->units_per_s))
        return false;
    int64_t owed = scale_i64(late_ps, pacer->units_per_s, PS_PER_SECOND);
    return (counts_frames(pacer) ? owed * (used.wire_bytes / used.frames) : owed / 8) >
           HARMFUL_RUSH_BYTES;
}

void pacer_spend(struct pacer *pacer, int64_t frames, int64_t wire_bytes, int64_t now_ps)
{
    int64_t units = counts_frames(pacer) ? frames : 8 * wire_bytes;
    if (!pacer->units_per_s) {
        pacer->due_ps = max_i64(pacer->due_ps, now_ps);
    } else if (!pacer->group_frames) {
        pacer->due_ps += gap_ps(pacer, units);
    } else {
        pacer->group_start_ps = pacer->group_units ? pacer->group_start_ps : pacer->due_ps;
        pacer->group_units += units;
        if ((pacer->group_frames_left -= frames) == 0)
            end_group(pacer);
    }

    int64_t end_ps = pacer->window.end_ns * PS_PER_NS;
    if ((pacer->frames_left -= frames) == 0)
        pacer->due_ps = TIME_NEVER;
    else if ((pacer->window_frames_left -= frames) == 0)
        open_window(pacer, end_ps);
    else if (pacer->due_ps >= end_ps)
        carry_gap_over(pacer);
}

void pacer_give_up_until(struct pacer *pacer, int64_t floor_ps)
{
    int64_t end_ps = pacer->window.end_ns * PS_PER_NS;
    if (pacer->due_ps >= floor_ps)
        return;
    if (floor_ps < end_ps)
        floor_ps = max_i64(pacer->due_ps, floor_ps - pacer->slack_ps);
    if (pacer->units_per_s && (!pacer->group_units || floor_ps >= end_ps))
        pacer->shortfall_ps += min_i64(floor_ps, end_ps) - pacer->due_ps;
    if (floor_ps < end_ps)
        pacer->due_ps = floor_ps;
    else
        open_window(pacer, floor_ps);
}
