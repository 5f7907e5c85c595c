/* Finds what would keep a host from line rate or from lossless RoCE, and what fixes it. */
#pragma once

#include "doctor/survey.h"
#include "result/judgement.h"
#include "spec/policy.h"

/* With a policy and no testbed, the host may be one that runs RoCE itself. */
void diagnose(const struct survey *survey, const struct policy *policy,
              struct judgement *judgement);

#define FINDING_POLICY_UNCHECKED "policy-unchecked"
#define FINDING_INTERRUPTED "interrupted"

/* An error fails. Without one, those two findings make it inconclusive. */
enum verdict diagnosis_verdict(const struct judgement *judgement);

/* Appends to the fix of the newest finding. */
void prescribe(struct judgement *judgement, const char *format, ...) PRINTF_LIKE(2, 3);
