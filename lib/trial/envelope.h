/* An envelope is a trial that is never run: ports that are opened for it fit several others. */
#pragma once

#include "trial/trial.h"

/* The envelope starts as zeros, and the trial's ports begin with its own. False without memory. */
bool trial_envelop(struct trial *envelope, const struct trial *trial);

/* Gives a trial what was learnt by reaching its envelope, in which its streams start there. */
void trial_inherit_paths(struct trial *trial, const struct trial *envelope, size_t first_stream);
