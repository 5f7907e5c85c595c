/*
 * The trial for which a bench's ports are opened. It never runs, but every experiment fits in it.
 */
#pragma once

#include "measure/bench.h"

/* Returns false without memory. */
bool envelope_build(struct bench *bench);

/* Once the ports are open: leaves only what the probes of the paths should try. */
void envelope_narrow(struct bench *bench);
