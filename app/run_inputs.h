/* The files that a run is given, and the trial that they make. */
#pragma once

#include "rig.h"
#include "run_options.h"

struct run_inputs {
    struct profile profile;
    struct trial trial;
    struct rig rig;
    const struct policy *judged; /* NULL without --policy */
    struct policy policy;
};

/* Free them even on failure. */
bool run_inputs_load(struct run_inputs *inputs, const struct run_options *options,
                     struct error *error);
void run_inputs_free(struct run_inputs *inputs);
