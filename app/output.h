/* Where a result goes, and the exit status that it calls for. */
#pragma once

#include "commands.h"
#include "options.h"

#include "result/result.h"

enum fail_on { FAIL_ON_ERROR, FAIL_ON_WARNING };

struct output_options {
    const char *folder;
    int fail_on;
    bool wants_json;
};

extern const struct option_group OUTPUT_OPTIONS;
extern const char *const FAIL_ON_CHOICES[];

/* Before the work, so that a bad folder costs no results. */
bool output_prepare(const struct output_options *options, struct error *error);

enum exit_status output_report(const struct command_line *line,
                               const struct output_options *options, const struct result *result);
