/*
 * The bytes of a file or a pipe, decompressed if they are gzip or zstd, through a sliding window.
 */
#pragma once

#include "base/error.h"

/* The most that can be asked for at once. */
#define INPUT_MOST_BYTES (512 * KIB)

struct input {
    const uint8_t *at, *end; /* what is in the window and not yet used */
    int64_t bytes_read;      /* of the file itself */
    int failure;             /* the errno of a read that failed */
    const char *damage;      /* what is wrong with the compression, as a phrase; or NULL */
    struct input_source *source;
};

/* `-` is standard input. Close it even on failure. */
bool input_open(struct input *input, const char *path, struct error *error);
void input_close(struct input *input);

bool input_fill(struct input *input, size_t bytes);

static inline size_t input_at_hand(const struct input *input)
{
    return (size_t)(input->end - input->at);
}

/* The next bytes, which stay valid until the next call; or NULL if the input ends before them. */
static inline const uint8_t *input_peek(struct input *input, size_t bytes)
{
    return LIKELY(input_at_hand(input) >= bytes) || input_fill(input, bytes) ? input->at : NULL;
}

/* Of any length. False if the input ends first. */
bool input_skip(struct input *input, size_t bytes);
