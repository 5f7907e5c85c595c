/*
 * The payload that a remote QP gets. Its byte at each offset of the buffer follows from the seed.
 */
#pragma once

#include "base/random.h"
#include "wire/protocol.h"

/* A prime, so that a frame in the wrong place does not look right. */
#define SEEDED_PERIOD_BYTES 65521

struct seeded_payload {
    uint8_t bytes[SEEDED_PERIOD_BYTES + LARGEST_PATH_MTU];
};

static inline void seeded_payload_init(struct seeded_payload *payload, int64_t seed)
{
    struct random random = {(uint64_t)seed};
    for (size_t i = 0; i < sizeof(payload->bytes); i++)
        payload->bytes[i] = i < SEEDED_PERIOD_BYTES
                                ? (uint8_t)(random_next(&random) % UINT8_MAX + 1)
                                : payload->bytes[i - SEEDED_PERIOD_BYTES];
}

/* Good for one path MTU. */
static inline const uint8_t *seeded_payload_at(const struct seeded_payload *payload,
                                               uint64_t offset)
{
    return payload->bytes + offset % SEEDED_PERIOD_BYTES;
}
