/* A sweep runs a profile once for each combination of some values: its own, or the switch's. */
#pragma once

#include "spec/policy.h"
#include "spec/profile.h"

#define SWEEP_MOST_AXES 4
#define SWEEP_MOST_POINTS 512

struct sweep_value {
    const struct node *node;
    size_t line;
    char label[NAME_BYTES];
};

struct sweep_axis {
    const char *key;
    const char *switch_path; /* NULL for a key of the profile */
    const char *file;        /* NULL for an option */
    size_t line;
    LIST_OF(struct sweep_value) values;
    struct document document; /* of an option */
};

/* All zeros sweeps nothing. */
struct sweep {
    struct {
        struct sweep_axis items[SWEEP_MOST_AXES];
        size_t count;
    } axes;
    struct arena arena;
};

/* The profile outlives the sweep. */
bool sweep_add_own(struct sweep *sweep, const struct profile *profile, struct error *error);

/* From `KEY=VALUE,VALUE`. It replaces an axis with that key. */
bool sweep_add_option(struct sweep *sweep, const char *text, struct error *error);
void sweep_free(struct sweep *sweep);

size_t sweep_point_count(const struct sweep *sweep);

/* The last axis changes fastest. */
const struct sweep_value *sweep_value_at(const struct sweep *sweep, size_t point,
                                         const struct sweep_axis *axis);

/* These make a point's files from the plain ones, which outlive them. On failure there is nothing
 * to free. */
bool sweep_profile(const struct sweep *sweep, size_t point, const struct profile *plain,
                   struct profile *profile, struct error *error);
bool sweep_policy(const struct sweep *sweep, size_t point, const struct policy *plain,
                  struct policy *policy, struct error *error);

/* Starts an error with the axis's file, line and key, and returns false. */
bool sweep_axis_fail(const struct sweep_axis *axis, struct error *error, const char *problem);

/* Adds to an error which point it was that could not be made, and returns false. */
bool sweep_point_fail(const struct sweep *sweep, size_t point, struct error *error);
