/*
 * Judges what one run saw. It has only what a tester's ports give: frames, timestamps and NIC
 * counters. A fault of the tester never fails the switch, and nothing passes unseen.
 */
#pragma once

#include "spec/policy.h"
#include "trial/trial.h"

struct run_evidence {
    const struct profile *profile;
    const struct policy *policy; /* NULL judges only the flows' expectations */
    const struct trial *trial;
    const struct result *result;
};

void judge_run(const struct run_evidence *run, struct judgement *judgement);
