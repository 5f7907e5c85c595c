/*
 * A queue marks along the policy's curve, before its senders are paused, and never marks Not-ECT.
 */
#include "measure/curve.h"
#include "measure/levels.h"
#include "measure/storms.h"
#include "verify/switch_check.h"

#include <stdlib.h>

/* The errors that it aims for, as a part of the tolerance. */
#define PRECISION_SHARE 0.85

/* If this many marks are due, the chance of seeing none from a right switch is below 1e-13. */
#define MARKS_THAT_MUST_SHOW 30

/* A quick look samples until this many marks are due, and allows this much beyond the errors. */
#define QUICK_MARKS 150
#define QUICK_STEP_FRAMES 10000
#define MOST_QUICK_FRAMES 400000
#define QUICK_MARGIN 0.2
#define QUICK_DEVIATIONS 5

#define OFF_ADVICE "ECN is off for this queue or port, or the WRED profile is not attached to it"
#define KMIN_ADVICE                                                                                \
    "the WRED profile's minimum threshold differs; check its unit (bytes, kilobytes, cells or "    \
    "packets), and that it uses the instantaneous depth"
#define KMAX_ADVICE                                                                                \
    "the WRED profile's maximum threshold differs; check its unit (bytes, kilobytes, cells or "    \
    "packets)"
#define PMAX_ADVICE "the WRED profile's marking probability differs"
#define SLOPE_ADVICE "the WRED profile's marking probability or its maximum threshold differs"
#define LATE_ADVICE                                                                                \
    "Kmin is above the pause threshold, so PFC acts before senders can slow down; lower Kmin or "  \
    "raise XOFF"
#define NOT_ECT_ADVICE                                                                             \
    "the switch marks traffic that is not ECN-capable: look for a setting such as `ecn non-ect` "  \
    "or a policy that sets CE"
#define PORT_ADVICE "this port has another WRED profile than the rest, or none"
#define NO_LOSSY_FILL                                                                              \
    "only an incast fills a lossy queue to a known depth, and these ports make none"

static const char *obstacle(const struct bench *bench)
{
    const char *obstacle = "no class of the policy has `ecn`";
    FOR_EACH(class, bench->settings.policy->classes) {
        if (!class->ecn.origin.file)
            continue;
        if (class->lossless || bench_can_funnel(bench))
            return bench->may_pause || bench_can_funnel(bench) ? NULL : NO_CONGESTION;
        obstacle = NO_LOSSY_FILL;
    }
    return obstacle;
}

static bool applies(const struct bench *bench, const struct traffic_class *class)
{
    (void)bench;
    return class && class->ecn.origin.file;
}

/* The policy's curve. Each is NAN where it leaves out what that needs. */
struct wanted_curve {
    double kmin_bytes, kmax_bytes, pmax, slope_per_byte;
};

static struct wanted_curve wanted_of(const struct ecn_curve *ecn)
{
    struct wanted_curve wanted = {stated(&ecn->origin, "kmin", ecn->kmin_bytes),
                                  stated(&ecn->origin, "kmax", ecn->kmax_bytes),
                                  stated(&ecn->origin, "pmax", ecn->pmax_ppb) / (double)PPB_WHOLE,
                                  NAN};
    if (wanted.pmax == 0)
        wanted.kmin_bytes = wanted.kmax_bytes;
    if (wanted.kmax_bytes > wanted.kmin_bytes)
        wanted.slope_per_byte = wanted.pmax / (wanted.kmax_bytes - wanted.kmin_bytes);
    return wanted;
}

static struct formatted as_slope(double percent_per_mib)
{
    struct formatted text = as_percent(percent_per_mib);
    text_append(text.text, sizeof(text.text), " per MiB");
    return text;
}

static void compare_all(struct inquiry *inquiry, const char *port, const struct curve *curve,
                        const struct wanted_curve *wanted)
{
    double tolerance = fraction_of(inquiry->policy->tolerance.ecn_ppb);
    inquiry_compare(inquiry,
                    (struct quantity){"kmin_bytes", "ecn.kmin", "Kmin", as_bytes, curve->kmin_bytes,
                                      wanted->kmin_bytes,
                                      fmax(CURVE_GRAIN_BYTES, tolerance * wanted->kmin_bytes),
                                      KMIN_ADVICE, KMIN_ADVICE, port});
    inquiry_compare(inquiry,
                    (struct quantity){"kmax_bytes", "ecn.kmax", "Kmax", as_bytes, curve->kmax_bytes,
                                      wanted->kmax_bytes,
                                      fmax(CURVE_GRAIN_BYTES, tolerance * wanted->kmax_bytes),
                                      KMAX_ADVICE, KMAX_ADVICE, port});
    inquiry_compare(inquiry, (struct quantity){"pmax_percent", "ecn.pmax", "Pmax", as_percent,
                                               estimate_scaled(curve->pmax, 100),
                                               100 * wanted->pmax, 100 * tolerance * wanted->pmax,
                                               PMAX_ADVICE, PMAX_ADVICE, port});

    /* The slope stands in for the two that are out of reach, and their tolerances add up in it. */
    struct quantity slope = {"slope_percent_per_mib",
                             "slope",
                             "the slope",
                             as_slope,
                             estimate_scaled(curve->slope_per_byte, 100 * MIB),
                             100 * MIB * wanted->slope_per_byte,
                             0,
                             SLOPE_ADVICE,
                             SLOPE_ADVICE,
                             port};
    slope.allowed = 2 * tolerance * slope.expected;
    if (estimate_exists(curve->kmax_bytes))
        inquiry_measure(inquiry, slope.key, slope.measured, slope.expected);
    else
        inquiry_compare(inquiry, slope);
}

static void judge_reach(struct inquiry *inquiry, const char *port, const struct curve *curve,
                        const struct wanted_curve *wanted)
{
    double beyond_kmax =
        wanted->kmax_bytes * (1 + fraction_of(inquiry->policy->tolerance.ecn_ppb)) +
        CURVE_GRAIN_BYTES;
    if (!estimate_exists(curve->kmax_bytes) && curve->reach_bytes > beyond_kmax) {
        inquiry_claim(inquiry, inquiry->class, "ecn.kmax", true);
        inquiry_fault(
            inquiry, KMAX_ADVICE,
            "frames pass unmarked at %s through a queue of %s, and the policy's Kmax is %s", port,
            as_bytes(curve->reach_bytes).text, as_bytes(wanted->kmax_bytes).text);
    } else if (!estimate_exists(curve->kmax_bytes)) {
        inquiry_unseen(inquiry, "Kmax and Pmax, since these ports fill the queue only to %s",
                       as_bytes(curve->reach_bytes).text);
    } else if (!estimate_exists(curve->pmax) && !isnan(wanted->slope_per_byte)) {
        inquiry_unseen(inquiry, "Pmax, since the curve is all but a step");
    }
}

/* Only a hold shows a lone port's XOFF, which an incast may lower. */
static double xoff_bytes_of(struct inquiry *inquiry, const struct mark_sampler *sampler)
{
    const struct traffic_class *class = inquiry->class;
    int64_t bytes = class->lossless && sampler->filler.timers
                        ? level_known_xoff(inquiry->bench, sampler->filler.from, inquiry->code)
                        : UNMEASURED;
    return bytes != UNMEASURED ? (double)bytes
           : class->lossless   ? stated(&class->pfc.origin, "xoff", class->pfc.xoff_bytes)
                               : NAN;
}

static void judge_silence(struct inquiry *inquiry, const struct mark_sampler *sampler,
                          const struct curve *curve, const struct wanted_curve *wanted,
                          double xoff_bytes)
{
    const char *port = bench_name(inquiry->bench, sampler->filler.to);
    double due = curve_marks_due(sampler, MARK_AT_DEQUEUE, wanted->kmin_bytes,
                                 isnan(wanted->kmax_bytes) ? INFINITY : wanted->kmax_bytes,
                                 isnan(wanted->slope_per_byte) ? 0 : wanted->slope_per_byte);
    bool is_far_past_kmin = isnan(wanted->slope_per_byte) &&
                            curve->reach_bytes > 2 * wanted->kmin_bytes + CURVE_GRAIN_BYTES;
    inquiry_claim(inquiry, inquiry->class, "ecn.kmin", true);
    if (due >= MARKS_THAT_MUST_SHOW || is_far_past_kmin || curve->reach_bytes > 1.5 * xoff_bytes)
        inquiry_fault(inquiry, wanted->kmin_bytes > xoff_bytes ? LATE_ADVICE : OFF_ADVICE,
                      "none of %s frames towards %s was marked, in queues of up to %s",
                      format_count(curve->frames).text, port, as_bytes(curve->reach_bytes).text);
    else
        inquiry_skip(inquiry,
                     "these ports fill the queue only to %s, where too few marks are due to judge",
                     as_bytes(curve->reach_bytes).text);
}

/* The marks that are due by the measured curve, moved to one end of its errors. */
static double marks_due(const struct mark_sampler *sampler, const struct curve *curve, double sign)
{
    double slope = curve->slope_per_byte.value + sign * curve->slope_per_byte.error;
    double kmax_bytes = curve->kmax_bytes.value - sign * curve->kmax_bytes.error;
    if (isnan(slope))
        slope = sign > 0 ? 1 : 0;
    return curve_marks_due(sampler, curve->point,
                           curve->kmin_bytes.value - sign * curve->kmin_bytes.error,
                           isnan(kmax_bytes) ? INFINITY : kmax_bytes, fmax(slope, 0));
}

/* Samples the slope, or well past a step, until a fair number of marks is due. */
static struct mark_sampler *look_quickly(struct inquiry *inquiry, size_t to,
                                         const struct curve *curve, bool is_not_ect)
{
    struct mark_sampler *sampler =
        marks_begin(inquiry->bench, to, inquiry->code, MIDDLING_FRAME_BYTES);
    if (!sampler)
        return NULL;
    double margin_bytes = 4 * (double)inquiry->bench->probe_frames * sampler->frame.value;
    double depth_bytes =
        !estimate_exists(curve->kmax_bytes)
            ? curve->reach_bytes
            : (estimate_exists(curve->pmax) && !is_not_ect ? 1 : 1.5) * curve->kmax_bytes.value +
                  margin_bytes;
    sampler->is_not_ect = is_not_ect;
    while (marks_due(sampler, curve, -1) < QUICK_MARKS && sampler->frames < MOST_QUICK_FRAMES &&
           bench_is_sound(inquiry->bench))
        marks_sample(sampler, (int64_t)(depth_bytes / sampler->frame.value),
                     max_i64(QUICK_STEP_FRAMES, sampler->frames));
    return sampler;
}

static int64_t counted_marks(const struct mark_sampler *sampler, enum marking_point point)
{
    int64_t marks = 0;
    for (int64_t depth = 1; depth <= sampler->by_point[point].deepest; depth++)
        marks += sampler->by_point[point].marked[depth];
    return marks;
}

static void judge_not_ect(struct inquiry *inquiry, size_t to, const struct curve *curve)
{
    struct mark_sampler *sampler = look_quickly(inquiry, to, curve, true);
    inquiry_count(inquiry, "not_ect_marked", sampler ? sampler->marks : UNMEASURED, 0);
    if (sampler && sampler->marks > 0)
        inquiry_fault(inquiry, NOT_ECT_ADVICE, "%s of %s Not-ECT frames arrived at %s marked CE",
                      format_count(sampler->marks).text, format_count(sampler->frames).text,
                      bench_name(inquiry->bench, to));
    free(sampler);
}

static void judge_other_port(struct inquiry *inquiry, size_t to, size_t reference,
                             const struct curve *curve)
{
    struct bench *bench = inquiry->bench;
    struct mark_sampler *sampler = look_quickly(inquiry, to, curve, false);
    if (!sampler) {
        inquiry_unseen(inquiry, "the queue towards %s, which could not be filled",
                       bench_name(bench, to));
        return;
    }
    struct curve shifted = *curve;
    double skew_bytes =
        (curve->point == MARK_AT_ENQUEUE ? sampler->enqueue_error : 0) * sampler->frame.value +
        sampler->frame.error * curve->reach_bytes / sampler->frame.value;
    shifted.kmin_bytes.error += skew_bytes;
    shifted.kmax_bytes.error += skew_bytes;
    double least = (1 - QUICK_MARGIN) * marks_due(sampler, &shifted, -1),
           most = (1 + QUICK_MARGIN) * marks_due(sampler, &shifted, 1) + 1;
    double marks = (double)counted_marks(sampler, curve->point);
    if (marks < least - QUICK_DEVIATIONS * sqrt(least) ||
        marks > most + QUICK_DEVIATIONS * sqrt(most))
        inquiry_fault(
            inquiry, PORT_ADVICE,
            "the queue towards %s marked %s frames, where the one towards %s would mark about %s",
            bench_name(bench, to), format_count((int64_t)marks).text, bench_name(bench, reference),
            format_count((int64_t)marks_due(sampler, curve, 0)).text);
    free(sampler);
}

static void judge_curve(struct inquiry *inquiry, const struct mark_sampler *sampler,
                        const struct curve *curve)
{
    struct bench *bench = inquiry->bench;
    size_t reference = sampler->filler.to;
    const char *port = bench_name(bench, reference);
    struct wanted_curve wanted = wanted_of(&inquiry->class->ecn);
    double xoff_bytes = xoff_bytes_of(inquiry, sampler);
    if (bench_is_sound(bench))
        inquiry->curve = curve_points(sampler, curve, inquiry->class->name);
    compare_all(inquiry, port, curve, &wanted);
    inquiry_count(inquiry, "frames", curve->frames, NAN);
    inquiry_count(inquiry, "marked", curve->marks, NAN);
    inquiry_count(inquiry, "deepest_bytes", llround(curve->reach_bytes), NAN);
    if (!estimate_exists(curve->kmin_bytes) && curve->marks > 0)
        bench_doubt(bench, "frames were marked, but the tester could not tell at which depths");
    if (!estimate_exists(curve->kmin_bytes)) {
        judge_silence(inquiry, sampler, curve, &wanted, xoff_bytes);
        return;
    }
    inquiry_count(inquiry, "marks_at_enqueue", curve->point == MARK_AT_ENQUEUE, NAN);
    if (curve->kmin_bytes.value - curve->kmin_bytes.error > xoff_bytes)
        inquiry_fault(inquiry, LATE_ADVICE,
                      "marking starts at %s, after a lone sender is paused at %s",
                      as_bytes(curve->kmin_bytes.value).text, as_bytes(xoff_bytes).text);
    judge_reach(inquiry, port, curve, &wanted);
    if (inquiry_goes_on(inquiry))
        judge_not_ect(inquiry, reference, curve);
    for (size_t to = bench_next(bench, reference); to != reference && inquiry_goes_on(inquiry);
         to = bench_next(bench, to))
        judge_other_port(inquiry, to, reference, curve);

    char rest[128] = "";
    if (estimate_exists(curve->pmax))
        text_append(rest, sizeof(rest), " and rises to %s at %s",
                    as_percent(100 * curve->pmax.value).text,
                    as_bytes(curve->kmax_bytes.value).text);
    else if (estimate_exists(curve->slope_per_byte))
        text_append(rest, sizeof(rest), " and rises by %s",
                    as_slope(100 * MIB * curve->slope_per_byte.value).text);
    inquiry_pass(inquiry, "marking at %s starts at %s%s; Not-ECT is never marked",
                 curve->point == MARK_AT_ENQUEUE ? "enqueue" : "dequeue",
                 as_bytes(curve->kmin_bytes.value).text, rest);
}

static void run(struct inquiry *inquiry)
{
    struct bench *bench = inquiry->bench;
    double precision = PRECISION_SHARE * fraction_of(inquiry->policy->tolerance.ecn_ppb);
    struct mark_sampler *sampler = NULL;
    struct curve curve;
    if (inquiry->class->lossless)
        storm_learn_safe_hold(bench, inquiry->code);
    for (size_t from = 0; !sampler && from < bench_port_count(bench) && bench_is_sound(bench);
         from++)
        sampler = curve_measure(bench, bench_next(bench, from), inquiry->code,
                                (struct curve_precision){precision, precision}, &curve);
    if (sampler)
        judge_curve(inquiry, sampler, &curve);
    else if (inquiry->class->lossless)
        inquiry_cannot_fill(inquiry, 0);
    else
        inquiry_skip(inquiry, NO_LOSSY_FILL);
    free(sampler);
}

const struct switch_check ECN_CURVE = {
    "ecn-curve", obstacle, applies, run,
    .class_effort = {
        .trials = 60, .trials_per_port = 10, .frames = 2000000, .frames_per_port = 20000}};
