/* Checks and findings: what a result says about the switch, and about the run itself. */
#pragma once

#include "base/common.h"

/* From the weakest to the strongest: the overall verdict is the strongest of the checks'. */
enum verdict { VERDICT_NONE, VERDICT_SKIPPED, VERDICT_PASS, VERDICT_INCONCLUSIVE, VERDICT_FAIL };

enum severity { SEVERITY_NOTE, SEVERITY_WARNING, SEVERITY_ERROR };

struct measurement {
    const char *key; /* a literal */
    double value;    /* NAN where it could not be measured */
};

struct check {
    const char *name;                                                          /* a literal */
    char class_name[NAME_BYTES], flow_name[NAME_BYTES], port_name[NAME_BYTES]; /* may be empty */
    enum verdict verdict;
    char reason[640];
    struct measurement measured[8];
    size_t measured_count;
};

struct finding {
    const char *id; /* a literal */
    enum severity severity;
    char message[768];
    char fix[512]; /* a shell command, or advice as a shell comment; may be empty */
};

struct judgement {
    struct {
        struct check *items;
        size_t count;
    } checks;
    struct {
        struct finding *items;
        size_t count;
    } findings;
    bool ran_out_of_memory; /* so something is missing, and there is no verdict to rely on */
};

void check_measure(struct check *check, const char *key, double value);
void check_conclude(struct check *check, enum verdict verdict, const char *format, ...)
    PRINTF_LIKE(3, 4);

void judgement_add_check(struct judgement *judgement, const struct check *check);
void judgement_add_finding(struct judgement *judgement, const char *id, enum severity severity,
                           const char *format, ...) PRINTF_LIKE(4, 5);
void judgement_free(struct judgement *judgement);

enum verdict judgement_verdict(const struct judgement *judgement);
bool judgement_has_finding(const struct judgement *judgement, enum severity at_least);

const char *verdict_name(enum verdict verdict); /* NULL for VERDICT_NONE */
const char *severity_name(enum severity severity);
