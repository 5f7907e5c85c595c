/* The program's commands, and what their exit status means. */
#pragma once

enum exit_status {
    EXIT_DONE = 0,
    EXIT_FAILED = 1,
    EXIT_COULD_NOT_RUN = 2,
    EXIT_INCONCLUSIVE = 3,
};

/* `arguments[0]` is the command's name. */
enum exit_status command_run(int count, char **arguments);
enum exit_status command_verify(int count, char **arguments);
enum exit_status command_discover(int count, char **arguments);
enum exit_status command_analyze(int count, char **arguments);
enum exit_status command_capture(int count, char **arguments);
enum exit_status command_doctor(int count, char **arguments);
