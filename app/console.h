/* The terminal. Standard output gets results, and standard error all else. */
#pragma once

#include "commands.h"

#include "base/error.h"
#include "host/sysfs.h"
#include "trial/runner.h"

/* Before any file is opened. */
void console_start(void);

/* This host, or the copy of one's /sys and /proc that ROCEBENCH_HOST_ROOT names. */
struct host console_host(void);

/* Prints the error, and returns EXIT_COULD_NOT_RUN. */
enum exit_status console_fail(const struct error *error);

void console_tell(const char *text);
void console_warn(const char *text);

int64_t console_now_ns(void); /* of a clock that never jumps */

/* From now on Ctrl-C ends the trial in good order. */
struct trial_watch console_watch(void);
/* For work in named steps, of which `done` is over. `planned_ns` is its whole length, or 0. */
void console_show_step(const char *step, double done, int64_t planned_ns);
/*
 * For a reading of files, which Ctrl-C ends with the result so far. A second one ends the process.
 */
const atomic_int *console_watch_reading(void);
void console_show_reading(double done, int64_t frames);
void console_show_listening(int64_t elapsed_ns, int64_t frames);
void console_log_progress(const char *line);

/* Shows lines in place of the last ones, until console_end_progress() or any message. */
bool console_can_redraw(void);
void console_stop_redrawing(void); /* under a launcher, whose terminal nobody may be watching */
void console_redraw(const char *lines, size_t count);
void console_end_progress(void);

/* Right after printing, while errno still tells why it failed. False from then on. */
bool console_flush(void);

/* Returns the status, unless standard output could not be written. */
enum exit_status console_finish(enum exit_status status);
