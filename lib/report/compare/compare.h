/*
 * What changed from one result, the baseline, to another. docs/compare.md describes the document.
 */
#pragma once

#include "base/error.h"
#include "report/report.h"

enum { SIDE_A, SIDE_B, SIDE_COUNT };

/* The least severity at which a finding that only B has is a regression. */
enum compare_fail_on { COMPARE_ON_ERROR, COMPARE_ON_WARNING, COMPARE_AS_USUAL };

struct compare_settings {
    /* As they were typed: `5%`, `latency=2us`; `marked=lower`. */
    struct typed_texts {
        const char **items;
        size_t count;
    } tolerances, directions;
    enum compare_fail_on fail_on;
};

struct compare_side {
    const char *path;
    struct report report;
};

/* The caller releases the document. NULL on failure. */
json_t *comparison_of(const struct compare_side sides[SIDE_COUNT],
                      const struct compare_settings *settings, struct error *error);

/* False without memory. */
bool comparison_print(const json_t *comparison, bool shows_all, FILE *out);
