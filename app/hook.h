/* Runs the user's own command around a check. */
#pragma once

#include "base/error.h"

/*
 * The shell gets the command as it was typed, and the check and its verdict only through the
 * environment. Its output goes to standard error. `verdict` may be NULL.
 */
bool hook_run(const char *command, const char *check, const char *verdict, struct error *error);
