/* The doctor's result, for a person and for scripts. docs/doctor.md describes each key. */
#pragma once

#include "doctor/loopback.h"

#include <stdio.h>

struct doctor_result {
    const struct survey *survey;
    const struct judgement *judgement;
    enum verdict verdict;

    /* NULL where they do not apply. */
    const struct loopback *loopback;
    const char *policy_name, *written_testbed;
};

void doctor_render_terminal(const struct doctor_result *result, FILE *out);

/* Returns false without memory. A failed write shows in the stream's error flag. */
bool doctor_render_json(const struct doctor_result *result, FILE *out);
