/* Says in an engineer's words what the probes found wrong with a stream's path. */
#pragma once

#include "trial/trial.h"

/* False, and nothing is written, if they found nothing or an earlier stream goes the same way. */
bool path_advice(const struct trial *trial, const struct stream *stream, char *text, size_t size);
