/* How a switch's port divides its link between two codes that each want all of it. */
#pragma once

#include "measure/bench.h"

/* The part that `code` gets, from 0 to 1. There is none if the port cannot be kept that busy. */
struct estimate share_measure(struct bench *bench, size_t to, uint8_t code, uint8_t rival);
