/* Queues share a link by their weights, and a strict one goes first. */
#include "measure/shares.h"
#include "measure/storms.h"
#include "verify/switch_check.h"

/* Keeps the ratio of a queue that got all, or nothing, finite. */
#define LEAST_SHARE 0.0005

#define WEIGHT_ADVICE                                                                              \
    "the port has other weights (ETS, DWRR or `bandwidth remaining`), lacks the queuing policy, "  \
    "or has one of these queues strict or shaped"
#define STRICT_ADVICE                                                                              \
    "the class's queue is not strict on this port, is shaped, or is not the one that the class "   \
    "is mapped to"
#define NO_CONTEST "these ports cannot keep both queues busy"

_Static_assert(EGRESS_QUEUE_COUNT <= CHECK_TABLE_ROWS, "each queue has a row");

struct weighted_queue {
    const struct traffic_class *class; /* the last that states the queue's weight */
    struct estimate share;             /* of the link, against the reference alone */
};

struct weighted_queues {
    struct weighted_queue items[EGRESS_QUEUE_COUNT];
    size_t count;
};

static bool is_in_strict_queue(const struct policy *policy, const struct traffic_class *class)
{
    FOR_EACH(other, policy->classes)
        if (other->queue == class->queue && other->strict)
            return true;
    return false;
}

static bool can_yield(const struct policy *policy, const struct traffic_class *class)
{
    return policy_codes_of(policy, class) && !is_in_strict_queue(policy, class);
}

static struct weighted_queues weighted_queues_of(const struct policy *policy)
{
    struct weighted_queues queues = {0};
    FOR_EACH(class, policy->classes) {
        if (!origin_has(&class->origin, "weight") || !can_yield(policy, class))
            continue;
        size_t place = 0;
        while (place < queues.count && queues.items[place].class->queue != class->queue)
            place++;
        queues.items[place].class = class;
        queues.count += place == queues.count;
    }
    return queues;
}

static bool applies(const struct bench *bench, const struct traffic_class *class)
{
    const struct policy *policy = bench->settings.policy;
    if (!class) {
        struct weighted_queues queues = weighted_queues_of(policy);
        int64_t weights = 0;
        FOR_EACH(queue, queues)
            weights += queue->class->weight;
        return queues.count > 1 && weights > 0;
    }
    FOR_EACH(other, policy->classes)
        if (class->strict && can_yield(policy, other))
            return true;
    return false;
}

static const char *obstacle(const struct bench *bench)
{
    bool has_rule = applies(bench, NULL);
    FOR_EACH(class, bench->settings.policy->classes)
        has_rule |= applies(bench, class);
    if (!has_rule)
        return "the policy has neither two weights nor a strict class beside another";
    if (!bench_can_funnel(bench) && !bench->lossless_codes)
        return "two ports of one speed keep two queues busy only by holding a lossless one, and "
               "the policy has none";
    return bench->may_pause || bench_can_funnel(bench) ? NULL : NO_CONGESTION;
}

/* A paused queue can run dry before its sender resumes, and so get less than its due. */
static void excuse_underrun(struct inquiry *inquiry, const struct traffic_class *class)
{
    struct bench *bench = inquiry->bench;
    if (class_is_paused(inquiry->policy, class) && !bench_port(bench, 0)->can_set_qos &&
        bench_can_funnel(bench))
        bench_doubt(bench,
                    "the class %s got less than its share, but pauses may have let its queue run "
                    "dry; --configure-nic rules that out",
                    class->name);
}

static void cannot_contest(struct inquiry *inquiry)
{
    struct bench *bench = inquiry->bench;
    inquiry->row.unseen[0] = '\0';
    if (bench->hops[0].hold_state == HOLD_UNPROVED || bench->hops[0].hold_state == HOLD_IGNORED)
        inquiry_cannot_fill(inquiry, 0);
    else
        inquiry_skip(inquiry, NO_CONTEST);
}

static void run_strict(struct inquiry *inquiry)
{
    struct bench *bench = inquiry->bench;
    const struct policy *policy = inquiry->policy;
    double least_share = 1 - fraction_of(policy->tolerance.weight_ppb), worst = NAN;
    for (size_t to = 0; to < bench_port_count(bench) && inquiry_goes_on(inquiry); to++) {
        FOR_EACH(rival, policy->classes) {
            if (!can_yield(policy, rival) || !inquiry_goes_on(inquiry))
                continue;
            struct estimate share =
                share_measure(bench, to, inquiry->code, class_code(policy, rival));
            worst = fmin(worst, share.value);
            inquiry_measure_limited(inquiry, "share_percent", estimate_scaled(share, 100),
                                    100 * least_share, EXPECT_AT_LEAST);
            if (!estimate_exists(share))
                inquiry_unseen(inquiry, "its share against %s on some ports: " NO_CONTEST,
                               rival->name);
            if (!(share.value < least_share))
                continue;
            if (share.value + share.error >= least_share)
                bench_doubt(bench,
                            "it got %s of the link, but the tester did not keep its queue full",
                            as_percent(100 * share.value).text);
            excuse_underrun(inquiry, inquiry->class);
            inquiry_fault(inquiry, STRICT_ADVICE,
                          "towards %s it gets only %s of the link against the class %s",
                          bench_name(bench, to), as_percent(100 * share.value).text, rival->name);
        }
    }
    inquiry_claim(inquiry, inquiry->class, "strict", true);
    if (isnan(worst))
        cannot_contest(inquiry);
    else
        inquiry_pass(inquiry, "it gets at least %s of the link against any other class",
                     as_percent(100 * worst).text);
}

/* The heaviest gives the best ratios, but two ports can only hold a lossless one back. */
static const struct weighted_queue *reference_of(const struct bench *bench,
                                                 const struct weighted_queues *queues)
{
    const struct weighted_queue *best = queues->items;
    FOR_EACH(queue, *queues) {
        int gain = bench_port_count(bench) > 2 ? 0 : queue->class->lossless - best->class->lossless;
        best = gain > 0 || (gain == 0 && queue->class->weight > best->class->weight) ? queue : best;
    }
    return best;
}

static double ratio_of(double share)
{
    share = fmin(fmax(share, LEAST_SHARE), 1 - LEAST_SHARE);
    return share / (1 - share);
}

/* A queue's part of the link among all that were measured, with one's share moved by its error. */
static double percent_of(const struct weighted_queues *queues, const struct weighted_queue *wanted,
                         const struct weighted_queue *moved)
{
    double own = 0, all = 0;
    FOR_EACH(queue, *queues) {
        double ratio =
            estimate_exists(queue->share)
                ? ratio_of(queue->share.value + (queue == moved ? queue->share.error : 0))
                : 0;
        own += queue == wanted ? ratio : 0;
        all += ratio;
    }
    return 100 * own / all;
}

static void add_to_table(struct check_table *table, const struct traffic_class *class,
                         double expected, struct estimate percent)
{

    double *cells = table->cells[table->row_count++];
    cells[0] = (double)class->queue;
    cells[1] = expected;
    cells[2] = percent.value;
    cells[3] = percent.error;
}

/* Returns a class that is beyond its tolerance, but not surely so; or NULL. */
static const struct traffic_class *
judge_weights(struct inquiry *inquiry, const struct weighted_queues *queues, double *worst_points)
{
    static const struct check_table empty = {
        "by_queue",
        .columns = {"queue", "expected_percent", "share_percent", "uncertainty_percent"}};
    double weights = 0, allowed = 100 * fraction_of(inquiry->policy->tolerance.weight_ppb);
    FOR_EACH(queue, *queues)
        weights += estimate_exists(queue->share) ? (double)queue->class->weight : 0;
    inquiry->row.table = empty;
    const struct traffic_class *edge = NULL;
    FOR_EACH(queue, *queues) {
        if (!estimate_exists(queue->share))
            continue;
        struct estimate percent = {percent_of(queues, queue, NULL), 0};
        FOR_EACH(moved, *queues)
            percent.error += fabs(percent_of(queues, queue, moved) - percent.value);
        double expected = 100 * (double)queue->class->weight / weights,
               points = fabs(percent.value - expected);
        add_to_table(&inquiry->row.table, queue->class, expected, percent);
        inquiry_measure_limited(inquiry, "deviation_percent",
                                (struct estimate){points, percent.error}, allowed, EXPECT_AT_MOST);
        *worst_points = fmax(*worst_points, points);
        bool is_off = points > allowed + percent.error,
             is_vague = !is_off && percent.error > allowed;
        if (is_off && percent.value < expected)
            excuse_underrun(inquiry, queue->class);
        if (is_vague)
            inquiry_unseen(inquiry, "the weight of %s, whose backlog is too short to judge it by",
                           queue->class->name);
        if (!is_off && !is_vague && points > allowed)
            edge = queue->class;
        inquiry->vague_count += is_vague;
        inquiry->agreements += !is_vague;
        FOR_EACH(class, inquiry->policy->classes)
            if (class->queue == queue->class->queue)
                inquiry_claim(inquiry, class, "weight", !is_vague);
    }
    return edge;
}

/* Only now, since any queue's underrun would excuse another's gain. */
static void tell_wrong_weights(struct inquiry *inquiry, size_t to,
                               const struct weighted_queues *queues)
{
    const struct check_table *table = &inquiry->row.table;
    double allowed = 100 * fraction_of(inquiry->policy->tolerance.weight_ppb);
    size_t row = 0;
    FOR_EACH(queue, *queues) {
        if (!estimate_exists(queue->share))
            continue;
        const double *cells = table->cells[row++];
        if (fabs(cells[2] - cells[1]) > allowed + cells[3])
            inquiry_fault(inquiry, WEIGHT_ADVICE,
                          "towards %s the class %s gets %s of the link, and its weight gives %s",
                          bench_name(inquiry->bench, to), queue->class->name,
                          as_percent(cells[2]).text, as_percent(cells[1]).text);
    }
}

static void run_weights(struct inquiry *inquiry)
{
    struct bench *bench = inquiry->bench;
    struct weighted_queues queues = weighted_queues_of(inquiry->policy);
    const struct weighted_queue *reference = reference_of(bench, &queues);
    double worst_points = NAN;
    for (size_t to = 0; to < bench_port_count(bench) && inquiry_goes_on(inquiry); to++) {
        size_t measured = 0;
        FOR_EACH(queue, queues) {
            queue->share = queue == reference
                               ? (struct estimate){0.5, 0}
                               : share_measure(bench, to, class_code(inquiry->policy, queue->class),
                                               class_code(inquiry->policy, reference->class));
            measured += estimate_exists(queue->share);
            if (!estimate_exists(queue->share))
                inquiry_unseen(inquiry, "the weight of %s on some ports: " NO_CONTEST,
                               queue->class->name);
        }
        if (measured < 2)
            continue;
        const struct traffic_class *edge = judge_weights(inquiry, &queues, &worst_points);
        tell_wrong_weights(inquiry, to, &queues);
        if (edge && inquiry_goes_on(inquiry))
            bench_doubt(
                bench,
                "towards %s the share of the class %s is at the edge of what its weight allows",
                bench_name(bench, to), edge->name);
    }
    if (isnan(worst_points))
        cannot_contest(inquiry);
    else
        inquiry_pass(inquiry, "%zu queues share the link within %.2f points of their weights",
                     queues.count, worst_points);
}

static void run(struct inquiry *inquiry)
{
    if (inquiry->bench->lossless_codes && bench_port_count(inquiry->bench) == 2)
        storm_learn_safe_hold(inquiry->bench, lowest_bit(inquiry->bench->lossless_codes));
    (inquiry->class ? run_strict : run_weights)(inquiry);
}

const struct switch_check SCHEDULING = {
    "scheduling",
    obstacle,
    applies,
    run,
    {.trials_per_port = 2, .lossy_trials_per_port = 2, .frames_per_port = 17000},
    {.trials_per_port = 1, .lossy_trials_per_port = 1, .frames_per_port = 9000},
    false};
