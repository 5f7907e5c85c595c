/* Reads the small files of /sys and /proc. Paths are printf formats that start with a slash. */
#pragma once

#include "base/common.h"

#define SYSFS_NAME_BYTES 64

/* The folder that holds `sys` and `proc`: empty for this host, or a copy of another's. */
struct host {
    const char *root;
};

/* The start of a file, without its last line end. False, and empty, if it cannot be read. */
bool sysfs_text(const struct host *host, char *text, size_t size, const char *path, ...)
    PRINTF_LIKE(4, 5);

/* The decimal or 0x number that a file starts with, or UNMEASURED. */
int64_t sysfs_number(const struct host *host, const char *path, ...) PRINTF_LIKE(2, 3);

/* The last part of where a link leads. False, and empty, if it is no link. */
bool sysfs_link_name(const struct host *host, char *name, size_t size, const char *path, ...)
    PRINTF_LIKE(4, 5);

/* Up to `most` of the names in a folder, sorted. Returns how many. */
size_t sysfs_list(const struct host *host, char (*names)[SYSFS_NAME_BYTES], size_t most,
                  const char *path, ...) PRINTF_LIKE(4, 5);
