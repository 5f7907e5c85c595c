/* A file that takes its place only when it is whole. Failures are told by errno. */
#pragma once

#include "base/common.h"

#include <limits.h>
#include <stdio.h>

/* All zeros is none. */
struct staged_file {
    FILE *out;
    char path[PATH_MAX], part_path[PATH_MAX];
    bool has_part_path; /* or no name yet, so that not even SIGKILL leaves it behind */
};

/* Close it even on failure. */
bool staged_file_open(struct staged_file *file, const char *path);

/*
 * Gets it onto the disk, or a crash of the host could leave an empty file in the old one's place.
 */
bool staged_file_finish(struct staged_file *file);

/* After it is finished: replaces whatever has its path. */
bool staged_file_publish(struct staged_file *file);

/* Discards it unless it was published, and keeps errno. */
void staged_file_close(struct staged_file *file);
