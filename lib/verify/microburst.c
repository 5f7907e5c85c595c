/* The longest burst that a switch takes without a pause, and without loss. */
#include "measure/cells.h"
#include "measure/levels.h"
#include "measure/storms.h"
#include "verify/congestion.h"
#include "verify/switch_check.h"

#define FRAMES_PER_BURST 256
#define USUAL_QUEUE_BYTES MIB

/* Senders that obey pause get a burst this many times the longest without one. */
#define OVERLONG 8

#define SHORT_ADVICE                                                                               \
    "the ingress buffer's thresholds are lower than the policy's, or its pool is too small for "   \
    "two ports"
#define LONG_ADVICE "the ingress buffer's thresholds are higher than the policy's"
#define LOSS_ADVICE "too little headroom for the cable, speed and MTU"
static const char *obstacle(const struct bench *bench)
{
    if (bench_can_funnel(bench))
        return NULL;
    return !bench->lossless_codes ? "with no lossless class, it takes three ports"
           : bench->may_pause     ? NULL
                                  : NO_CONGESTION;
}

static bool applies(const struct bench *bench, const struct traffic_class *class)
{
    return class && (class->lossless ||
                     (bench_can_funnel(bench) && !class_is_paused(bench->settings.policy, class)));
}

static bool choose_filler(struct inquiry *inquiry, struct filler *filler)
{
    for (size_t from = 0; from < bench_port_count(inquiry->bench); from++)
        if (filler_by_funnel(inquiry->bench, from, inquiry->code, filler))
            return true;
    return inquiry->class->lossless && filler_by_hold(inquiry->bench, 0, inquiry->code, filler);
}

static struct estimate burst_ns_of(const struct filler *filler, struct estimate burst_bytes)
{
    return estimate_scaled(burst_bytes, frame_time_ns(filler->frame_bytes, filler->senders[0].bps) /
                                            (double)filler->frame_bytes);
}

/*
 * A dynamic threshold shares a lone port's part among the senders. So where a lone port has what
 * the policy says, a burst that is shorter by that much is right.
 */
static bool is_shared_out(struct inquiry *inquiry, const struct filler *filler,
                          struct estimate burst_bytes, double expected, double tolerance)
{
    const struct pfc_thresholds *pfc = &inquiry->class->pfc;
    double most = burst_bytes.value + burst_bytes.error;
    if (!(burst_bytes.value < (1 - tolerance) * expected &&
          most * (double)filler->sender_count >= (1 - tolerance) * expected))
        return false;
    struct filler lone;
    if (!filler_by_hold(inquiry->bench, filler->from, inquiry->code, &lone)) {
        bench_doubt(inquiry->bench,
                    "the burst is shorter than the policy's thresholds give. A dynamic threshold "
                    "would explain that, and only a pause from the tester could tell");
        return true;
    }
    struct pfc_levels levels =
        levels_measure(inquiry->bench, &lone, pfc->xoff_bytes, pfc->buffer_bytes);
    return !(levels.xoff.bytes.value < (1 - tolerance) * (double)pfc->xoff_bytes) &&
           !(levels.buffer.bytes.value < (1 - tolerance) * (double)pfc->buffer_bytes);
}

static struct estimate judge_burst(struct inquiry *inquiry, const struct filler *filler,
                                   const struct threshold *threshold, struct quantity quantity,
                                   const char *time_key)
{
    double tolerance = fraction_of(inquiry->policy->tolerance.burst_ppb);
    quantity.measured = estimate_scaled(threshold->bytes, 1 / filler->kept);
    quantity.expected /= filler->kept;
    quantity.allowed = fmax(tolerance * quantity.expected, 2.0 * LARGE_FRAME_BYTES);
    quantity.format = as_bytes;
    quantity.if_low = SHORT_ADVICE;
    quantity.if_high = LONG_ADVICE;
    quantity.where = bench_name(inquiry->bench, filler->from);
    if (is_shared_out(inquiry, filler, quantity.measured, quantity.expected, tolerance))
        quantity.expected = NAN;
    inquiry_compare(inquiry, quantity);
    inquiry_measure(inquiry, time_key, burst_ns_of(filler, quantity.measured), NAN);
    return quantity.measured;
}

static void try_overlong(struct inquiry *inquiry, const struct filler *filler, int64_t frames)
{
    struct bench *bench = inquiry->bench;
    filler_fill(bench, filler,
                min_i64(OVERLONG * frames + FRAMES_PER_BURST, filler_most_frames(bench, filler)),
                false);
    struct congestion congestion = congestion_read(bench, filler, 0);
    inquiry_count(inquiry, "lost", congestion.lost, 0);
    congestion_judge_loss(inquiry, filler, &congestion, "in a burst whose senders obeyed pause",
                          LOSS_ADVICE);
}

static void run_lossless(struct inquiry *inquiry, struct filler *filler)
{
    struct bench *bench = inquiry->bench;
    const struct pfc_thresholds *pfc = &inquiry->class->pfc;
    struct estimate frame = cells_fit(bench, filler, pfc->xoff_bytes / FRAMES_PER_BURST);
    struct threshold pause = level_of_pause(bench, filler, frame, pfc->xoff_bytes);
    struct estimate pause_bytes = judge_burst(
        inquiry, filler, &pause,
        (struct quantity){"without_pause_bytes", "burst", "the longest burst without a pause",
                          .expected = stated(&pfc->origin, "xoff", pfc->xoff_bytes)},
        "without_pause_ns");
    if (pause.outcome == THRESHOLD_DROPS_FIRST)
        inquiry_fault(inquiry, NO_PAUSE_ADVICE,
                      "a burst from %s loses frames before any pause on priority %d",
                      bench_name(bench, filler->from), (int)inquiry->class->priority);
    else if (pause.outcome != THRESHOLD_FOUND)
        bench_doubt(bench, "no burst from %s was seen to draw a pause",
                    bench_name(bench, filler->from));
    if (!inquiry_goes_on(inquiry))
        return;

    try_overlong(inquiry, filler, pause.frames_sent);
    struct threshold loss = level_of_loss(
        bench, filler, frame, max_i64(pfc->buffer_bytes, (int64_t)pause.bytes.value), true);
    struct estimate loss_bytes = judge_burst(
        inquiry, filler, &loss,
        (struct quantity){"without_loss_bytes", "burst",
                          "the longest burst of a deaf sender without loss",
                          .expected = stated(&pfc->origin, "buffer", pfc->buffer_bytes)},
        "without_loss_ns");
    char deaf[128] = "";
    if (estimate_exists(loss_bytes))
        text_append(deaf, sizeof(deaf), ", and %s without loss if it ignores pause",
                    as_bytes(loss_bytes.value).text);
    else
        inquiry_unseen(inquiry, "the longest burst of a sender that ignores pause");
    inquiry_pass(inquiry, "%s can send %s (%s) without a pause%s",
                 filler->timers             ? "towards a paused port, a sender"
                 : filler->sender_count > 1 ? "in an incast each sender"
                                            : "a faster sender",
                 as_bytes(pause_bytes.value).text,
                 as_time(burst_ns_of(filler, pause_bytes).value).text, deaf);
}

static void run_lossy(struct inquiry *inquiry, struct filler *filler)
{
    struct bench *bench = inquiry->bench;
    struct estimate frame = cells_fit(bench, filler, bench->largest_frame_bytes);
    uint8_t paused = 0;
    for (int64_t frames = FRAMES_PER_BURST, lost = 0;
         !paused && !lost && frames < filler_most_frames(bench, filler) && bench_is_sound(bench);
         frames *= 4) {
        struct fill fill = filler_fill(bench, filler, frames, false);
        paused = fill.paused;
        lost = fill.lost;
    }
    if (paused) {
        inquiry_fault(inquiry, NOT_LOSSY_ADVICE,
                      "a burst of this lossy class from %s drew a pause on %s",
                      bench_name(bench, filler->from), list_priorities(paused).text);
        return;
    }
    bool sees_pauses = inquiry_sees_pauses(inquiry, filler->from);
    struct threshold loss = level_of_loss(bench, filler, frame, USUAL_QUEUE_BYTES, false);
    struct estimate bytes =
        judge_burst(inquiry, filler, &loss,
                    (struct quantity){"without_loss_bytes", .expected = NAN}, "without_loss_ns");
    inquiry_pass(
        inquiry, "%s can send %s%s without loss%s",
        filler->sender_count > 1 ? "in an incast each sender" : "a faster sender",
        estimate_exists(bytes) ? "" : "more than ",
        as_bytes(estimate_exists(bytes) ? bytes.value : loss.reached_bytes / filler->kept).text,
        sees_pauses ? ", and draws no pause" : "");
}

static void run(struct inquiry *inquiry)
{
    struct bench *bench = inquiry->bench;
    struct filler filler;
    if (inquiry->class->lossless)
        storm_learn_safe_hold(bench, inquiry->code);
    if (!choose_filler(inquiry, &filler)) {
        inquiry_cannot_fill(inquiry, 0);
        return;
    }
    if (bench->lossless_codes)
        cells_learn(bench,
                    inquiry->class->lossless ? inquiry->code : lowest_bit(bench->lossless_codes));
    inquiry_count(inquiry, "senders", (int64_t)filler.sender_count, NAN);
    (inquiry->class->lossless ? run_lossless : run_lossy)(inquiry, &filler);
}

const struct switch_check MICROBURST = {
    "microburst", obstacle, applies, run,
    .class_effort = {.trials = 20, .lossy_trials = 8, .frames = 50000}};
