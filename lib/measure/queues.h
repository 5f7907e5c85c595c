/* Which codes share an egress queue. Those that do can never overtake each other. */
#pragma once

#include "measure/bench.h"

/*
 * Finds those of `candidates` that share the queue of `code`, for frames that come in at `from`.
 * Returns false if no backlog could be made in that queue.
 */
bool queue_mates(struct bench *bench, size_t from, uint8_t code, uint64_t candidates,
                 uint64_t *mates);
