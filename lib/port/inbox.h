/* Copies of control frames, on their way from one analyzer to its port's station. */
#pragma once

#include "base/ring.h"
#include "wire/build.h"

#include <string.h>

#define INBOX_FRAMES 32

struct inbox {
    struct ring ring; /* its capacity is INBOX_FRAMES */
    struct letter {
        uint32_t length;
        uint8_t data[LONGEST_FRAME_BYTES];
    } letters[INBOX_FRAMES];
};

/* A frame that does not fit is left out. Whoever sent it asks again. */
static inline void inbox_post(struct inbox *inbox, const uint8_t *data, uint32_t length)
{
    size_t position;
    if (length > LONGEST_FRAME_BYTES || ring_space(&inbox->ring, &position) == 0)
        return;
    struct letter *letter = &inbox->letters[ring_slot(&inbox->ring, position)];
    letter->length = length;
    memcpy(letter->data, data, length);
    ring_written_to(&inbox->ring, position + 1);
}
