/* Errors travel up as a sentence for the user. Libraries neither print nor exit. */
#pragma once

#include "base/common.h"

struct error {
    char message[1024];
};

/* These return false, so that a function can end with `return error_set(...)`. */
bool error_set(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);
bool error_no_memory(struct error *error);

/* Adds to the end of the message. */
bool error_append(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);
