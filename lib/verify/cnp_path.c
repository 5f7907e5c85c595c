/*
 * CNPs keep their class and their latency while the data that they speak of is congested or held.
 */
#include "measure/holds.h"
#include "measure/storms.h"
#include "verify/congestion.h"
#include "verify/switch_check.h"

#include <stdlib.h>

#define MOST_CNPS 64
#define LEAST_CNPS 8

/* A CNP may wait for a frame that has started: at its own NIC, in the switch, and for a pause. */
#define WAITED_FRAMES 3

/* The baseline has data at this part of the path's rate, so that the NIC's own delay cancels. */
#define FLOWING_SHARE 0.9

#define DELAY_ADVICE                                                                               \
    "CNPs share the data's queue or priority, because their DSCP is not classified or is mapped "  \
    "to another class; or the data's queue is strict, and above theirs"
#define LOSS_ADVICE "CNPs share a queue that overflows, or a policer drops them"
#define REWRITE_ADVICE "a policy or an egress map sets the DSCP of CNPs"

enum data_state { DATA_FLOWING, DATA_CONGESTED, DATA_HELD };

struct scene {
    struct filler data;
    int64_t start_ns, every_ns, count; /* of the CNPs */
    int64_t calm_ns[2];                /* their latency with the data, and against it */
};

static bool is_data_class(const struct policy *policy, const struct traffic_class *class)
{
    return class->lossless && policy_codes_of(policy, class) &&
           classes_are_apart(class, policy_likely_cnp_class(policy));
}

static const char *obstacle(const struct bench *bench)
{
    const struct policy *policy = bench->settings.policy;
    if (!policy_likely_cnp_class(policy))
        return "the policy has no class for CNPs: none is named cnp, lists DSCP 48 or is the only "
               "strict one";
    FOR_EACH(class, policy->classes)
        if (is_data_class(policy, class))
            return bench->may_pause || bench_can_funnel(bench) ? NULL : NO_CONGESTION;
    return "the policy has no lossless class apart from that of CNPs";
}

static bool applies(const struct bench *bench, const struct traffic_class *class)
{
    return class && class == policy_likely_cnp_class(bench->settings.policy);
}

static int by_value(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

/* A CNP has no room for a tag, so its latency counts from its place in the schedule. */
static int64_t slow_latency_ns(const struct bench *bench, const struct scene *scene, size_t load)
{
    const struct flow_counts *counts = outcome_counts(bench, load);
    int64_t latencies_ns[MOST_CNPS] = {0};
    for (size_t i = 0; i < counts->record_count; i++)
        latencies_ns[i] =
            counts->records[i].arrival_ns - scene->start_ns - (int64_t)i * scene->every_ns;
    qsort(latencies_ns, counts->record_count, sizeof(*latencies_ns), by_value);
    return latencies_ns[counts->record_count * 7 / 8];
}

static uint8_t cnp_code(const struct inquiry *inquiry)
{
    return has_bit(inquiry->codes, USUAL_CNP_DSCP) ? USUAL_CNP_DSCP : inquiry->code;
}

/* The first two loads are the CNPs: with the data, and against it as a receiver sends them. */
static bool play(struct inquiry *inquiry, const struct scene *scene, enum data_state state)
{
    struct bench *bench = inquiry->bench;
    const struct filler *data = &scene->data;
    struct load cnps = {data->from,
                        data->to,
                        cnp_code(inquiry),
                        LOAD_CNP,
                        .frames = 1,
                        .start_ns = scene->start_ns,
                        .every_ns = scene->every_ns,
                        .rounds = scene->count,
                        .is_recorded = true};
    experiment_begin(bench);
    experiment_add_load(bench, cnps);
    cnps.from = data->to;
    cnps.to = data->from;
    experiment_add_load(bench, cnps);
    int64_t end_ns = bench->now.end_ns + bench->slack_ns;
    struct filler lone = *data;
    lone.sender_count = 1;
    lone.senders[0].bps = FLOWING_SHARE * fmin(data->senders[0].bps, bench_bps(bench, data->to));
    congestion_add(bench, state == DATA_FLOWING ? &lone : data,
                   state == DATA_HELD ? bench->lead_ns : 0, end_ns - bench->lead_ns);
    if (state == DATA_HELD)
        experiment_add_hold(bench, (struct hold){data->to, data->timers, 0,
                                                 .release_ns = end_ns + bench->slack_ns});
    return experiment_run(bench);
}

static void judge_way(struct inquiry *inquiry, const struct scene *scene, size_t way,
                      const char *when)
{
    struct bench *bench = inquiry->bench;
    const struct filler *data = &scene->data;
    const char *from = bench_name(bench, way ? data->to : data->from),
               *to = bench_name(bench, way ? data->from : data->to);
    unsigned dscp = (unsigned)class_arriving_dscp(bench, inquiry->class, cnp_code(inquiry));
    int64_t kept = 0, lost = outcome_lost(bench, way);
    for (unsigned ecn = 0; ecn < ECN_COUNT; ecn++)
        kept += outcome_counts(bench, way)->tos_seen[tos_of(dscp, ecn)];
    inquiry_count(inquiry, "lost", lost, 0);
    if (lost > 0) {
        inquiry_fault(inquiry, LOSS_ADVICE, "%d of %d CNPs from %s to %s were lost %s", (int)lost,
                      (int)scene->count, from, to, when);
        return;
    }
    if (kept < outcome_total(bench, way, FLOW_RECEIVED))
        inquiry_fault(inquiry, REWRITE_ADVICE, "CNPs from %s do not arrive at %s with DSCP %u",
                      from, to, dscp);

    double slowest_bps = fmin(bench_bps(bench, data->from), bench_bps(bench, data->to));
    double allowed_ns = (double)inquiry->policy->tolerance.cnp_delay_ns +
                        WAITED_FRAMES * frame_time_ns(data->frame_bytes, slowest_bps);
    struct estimate delay_ns = {(double)(slow_latency_ns(bench, scene, way) - scene->calm_ns[way]),
                                (double)(bench->spread_ns + outcome_time_error_ns(bench))};
    inquiry_measure_limited(inquiry, "added_latency_ns", delay_ns, allowed_ns, EXPECT_AT_MOST);
    if (delay_ns.value - delay_ns.error > allowed_ns ||
        outcome_total(bench, way, FLOW_SENT) < scene->count)
        inquiry_fault(inquiry, DELAY_ADVICE,
                      "CNPs from %s to %s take %s longer %s, and %s is allowed", from, to,
                      as_time(delay_ns.value).text, when, as_time(allowed_ns).text);
    else if (delay_ns.value > allowed_ns || delay_ns.error > 2 * allowed_ns)
        inquiry_unseen(
            inquiry,
            "a delay as short as the tolerance, since the tester's timing is coarser than that");
}

/* Returns whether the data was seen to be in trouble. */
static bool try_scene(struct inquiry *inquiry, struct scene *scene, enum data_state state)
{
    struct bench *bench = inquiry->bench;
    int64_t fill_ns = congestion_span_ns(inquiry, &scene->data, 0) / 4;
    int64_t most_ns =
        state == DATA_HELD ? bench->longest_hold_ns - 3 * bench->slack_ns : TIME_NEVER;
    scene->every_ns = whole_us(bench->slack_ns / 2);
    scene->start_ns = whole_us(bench->lead_ns + min_i64(fill_ns, most_ns / 2));
    scene->count = min_i64(MOST_CNPS, (most_ns - scene->start_ns) / scene->every_ns);
    if (scene->count < LEAST_CNPS || !play(inquiry, scene, DATA_FLOWING))
        return false;
    for (size_t way = 0; way < 2; way++) {
        scene->calm_ns[way] = slow_latency_ns(bench, scene, way);
        judge_way(inquiry, scene, way, "with no congestion");
    }
    inquiry_count(inquiry, "uncongested_latency_ns", scene->calm_ns[0], NAN);
    if (!inquiry_goes_on(inquiry) || !play(inquiry, scene, state))
        return false;
    for (size_t way = 0; way < 2; way++)
        judge_way(inquiry, scene, way,
                  state == DATA_HELD ? "while the data is paused" : "while the data is congested");
    struct congestion congestion = congestion_read(bench, &scene->data, 2);
    return congestion.paused || congestion.lost ||
           outcome_counts(bench, 2)->latency->max > bench->slack_ns;
}

static void run(struct inquiry *inquiry)
{
    struct bench *bench = inquiry->bench;
    bool was_congested = false, was_held = false;
    FOR_EACH(class, inquiry->policy->classes) {
        if (!is_data_class(inquiry->policy, class))
            continue;
        uint8_t code = class_code(inquiry->policy, class);
        storm_learn_safe_hold(bench, code);
        for (size_t to = 0; to < bench_port_count(bench); to++) {
            struct scene scene;
            if (inquiry_goes_on(inquiry) && filler_by_funnel_to(bench, to, code, 1, &scene.data))
                was_congested |= try_scene(inquiry, &scene, DATA_CONGESTED);
            if (!inquiry_goes_on(inquiry) ||
                !filler_by_hold(bench, bench_previous(bench, to), code, &scene.data))
                continue;
            scene.data.frame_bytes = bench->largest_frame_bytes;
            was_held |= try_scene(inquiry, &scene, DATA_HELD);
        }
    }
    if (!inquiry_goes_on(inquiry))
        return;
    if (!was_congested && !was_held) {
        inquiry_cannot_fill(inquiry, 0);
        return;
    }
    if (!was_congested)
        inquiry_unseen(inquiry, "CNPs during an incast, which these ports cannot make");
    if (!was_held)
        inquiry_unseen(inquiry, "CNPs while the data is paused: %s", hold_obstacle(bench, 0));
    inquiry_pass(inquiry, "CNPs keep their DSCP and their latency both ways while the data is %s",
                 was_congested && was_held ? "congested or paused"
                 : was_held                ? "paused"
                                           : "congested");
}

const struct switch_check CNP_PATH = {
    "cnp-path", obstacle, applies, run,
    .class_effort = {.trials_per_port = 5, .frames_per_port = 7000}};
