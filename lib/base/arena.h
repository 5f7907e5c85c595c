/* Many small allocations that are all freed together. All zeros is an empty arena. */
#pragma once

#include "base/common.h"

struct arena {
    struct arena_block *newest;
};

/* These return zeroed memory, or NULL when there is none. */
void *arena_array(struct arena *arena, size_t count, size_t item_bytes);
char *arena_text(struct arena *arena, const char *text, size_t length);

void arena_free(struct arena *arena);
