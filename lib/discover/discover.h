/* Measures a switch that nobody has documented, and drafts its policy. */
#pragma once

#include "measure/bench.h"

struct discover_watch {
    void (*show_progress)(void *context, const char *step, double done); /* may be NULL */
    void *context;
};

/*
 * Returns the policy as YAML for the caller to free, or NULL if not even a path was found. What
 * is left out of it becomes a finding too, and `is_complete` says whether the tester was in doubt.
 */
char *discover_policy(struct bench *bench, const struct discover_watch *watch,
                      struct judgement *judgement, bool *is_complete, struct error *error);
