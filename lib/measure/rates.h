/* What the tester's NICs can really send. A PCIe slot may carry less than its card's links. */
#pragma once

#include "measure/bench.h"

/* Sets each hop's `most_alone_bps` and `most_together_bps`. */
void rates_learn(struct bench *bench);
