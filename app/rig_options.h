/* The options of every command that sends: which ports it uses, and where its result goes. */
#pragma once

#include "options.h"

#include "spec/values.h"

/* Starts such a command's own record of its options. */
struct rig_options {
    struct command_line line;
    const char *testbed, *switch_policy, *folder;
    int nic_model, fail_on;
    int64_t speed_bps, seed, lldp_wait_ns;
    code_ranges cpus;
    bool is_realtime, wants_json, is_verbose, configures_nics, allows_default_route;
};

enum fail_on { FAIL_ON_ERROR, FAIL_ON_WARNING };

#define RIG_OPTION_COUNT 14
extern const struct command_option RIG_OPTIONS[RIG_OPTION_COUNT];

/* Free its `line` even on failure. */
bool rig_options_read(const struct command_syntax *syntax, struct rig_options *options, int count,
                      char **arguments, struct error *error);

const char *nic_model_name(int model);
