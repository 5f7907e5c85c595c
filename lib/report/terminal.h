/* The result as text for a person. */
#pragma once

#include "result/result.h"

#include <stdio.h>

void report_terminal(const struct result *result, FILE *out);

/* The parts that are tables. */
void report_flow_table(const struct result *result, FILE *out);
void report_pause_table(const struct result *result, FILE *out);
void report_figures(const struct check *check, size_t indent, FILE *out);

/* Findings, checks and the verdict; and the checks as they are foreseen. */
void report_judgement(const struct result *result, FILE *out);
void report_plan(const struct result *result, FILE *out);
