/* The result as text for a person. */
#pragma once

#include "result/result.h"

#include <stdio.h>

void report_terminal(const struct result *result, FILE *out);

/* The parts that are tables. */
void report_flow_table(const struct result *result, FILE *out);
void report_pause_table(const struct result *result, FILE *out);
