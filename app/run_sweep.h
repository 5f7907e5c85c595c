/* A run for each point of a sweep, on ports that are opened once, with one result. */
#pragma once

#include "run_inputs.h"

enum exit_status run_sweep(struct run_inputs *inputs, const struct run_options *options);
