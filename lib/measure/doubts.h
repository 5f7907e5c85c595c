/* The ways in which the tester itself can spoil an experiment. */
#pragma once

#include "measure/bench.h"

/* Puts the bench in doubt if the experiment that it has just run shows one of them. */
void doubts_examine(struct bench *bench);
