/* What each check tells the others about itself. One file has one check. */
#pragma once

#include "verify/inquiry.h"

/* What one row of a check takes, roughly. */
struct effort {
    int64_t trials, trials_per_port;
    int64_t lossy_trials,
        lossy_trials_per_port;       /* which end by waiting for frames that never come */
    int64_t frames, frames_per_port; /* on the embedded fabric */
    int64_t loads;                   /* that last for the order's load time */
    int64_t holds_per_port;          /* of the longest length */
};

struct switch_check {
    const char *name;
    /* Why it cannot run at all, or NULL. From the policy and the testbed alone. */
    const char *(*obstacle)(const struct bench *bench);
    /* Whether it has a row for this class; or for NULL, one about the whole switch. */
    bool (*applies)(const struct bench *bench, const struct traffic_class *class);
    void (*run)(struct inquiry *inquiry);
    struct effort class_effort, whole_effort;
    bool runs_on_dead_paths;
};

extern const struct switch_check REACHABILITY, DSCP_MAP, LINE_RATE, PFC_HONOUR, PFC_THRESHOLDS,
    INCAST, ECN_CURVE, SCHEDULING, CNP_PATH, DCQCN, ISOLATION, MICROBURST, WATCHDOG;

#define CHECK_COUNT 13

/* In the order in which they run. */
extern const struct switch_check *const SWITCH_CHECKS[CHECK_COUNT];

#define NO_LOSSLESS_CLASS "the policy has no lossless class"
#define NOT_ISOLATED "it sends pause frames, and the testbed does not say `isolated: true`"
#define NO_CONGESTION                                                                              \
    "two ports of one speed cannot congest each other without pause frames, and the testbed does " \
    "not say `isolated: true`"

/* The rows of a check are its classes', and then the whole switch's, for which this gives NULL. */
static inline const struct traffic_class *class_of_row(const struct policy *policy, size_t row)
{
    return row < policy->classes.count ? &policy->classes.items[row] : NULL;
}

bool check_has_row(const struct switch_check *check, const struct bench *bench, size_t row);
const char *check_obstacle(const struct switch_check *check, const struct bench *bench);

/* plan.c */
int64_t check_trials(const struct switch_check *check, const struct bench *bench);
int64_t check_duration_ns(const struct switch_check *check, const struct bench *bench,
                          int64_t load_ns);

/* setting.c */
void setting_find(const struct bench *bench, struct judgement *judgement);

/* coverage.c */
void coverage_list(const struct policy *policy, struct judgement *judgement);
