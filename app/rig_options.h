/* The options of every command that sends: which ports it uses, and where its result goes. */
#pragma once

#include "output.h"

/* Starts such a command's own record of its options. */
struct rig_options {
    struct command_line line;
    struct output_options output;
    const char *testbed, *switch_policy;
    int nic_model;
    int64_t speed_bps, seed, lldp_wait_ns;
    code_ranges cpus;
    bool is_realtime, is_verbose, configures_nics, allows_default_route;
};

extern const struct option_group RIG_OPTIONS;

/* For a syntax's `shared`. */
#define RIG_OUTPUT_GROUP                                                                           \
    {                                                                                              \
        &OUTPUT_OPTIONS, offsetof(struct rig_options, output)                                      \
    }
#define RIG_GROUPS {&RIG_OPTIONS, 0}, RIG_OUTPUT_GROUP

/* Free its `line` even on failure. */
bool rig_options_read(const struct command_syntax *syntax, struct rig_options *options, int count,
                      char **arguments, struct error *error);

const char *nic_model_name(int model);
