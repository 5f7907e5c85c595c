/*
 * What the program says of its commands: to people, and to the maker of man pages and completion.
 */
#pragma once

#include "commands.h"
#include "options.h"

struct command {
    const struct command_syntax *syntax;
    const char *summary;
    enum exit_status (*perform)(int count, char **arguments);
};

void help_print_overview(const struct command *commands, size_t count, FILE *out);

/* Every command and option as JSON, which tools/manual reads. */
bool help_print_listing(const struct command *commands, size_t count, FILE *out,
                        struct error *error);
