/* The options of `rocebench run`. */
#pragma once

#include "options.h"

struct run_options {
    struct command_line line;
    const char *policy, *testbed, *switch_policy, *folder, *capture;
    int nic_model, icrc_checking, fail_on;
    int64_t speed_bps, snap_bytes, duration_ns, seed, lldp_wait_ns;
    code_ranges cpus;
    bool is_realtime, wants_json, is_verbose, configures_nics, allows_default_route;
};

enum fail_on { FAIL_ON_ERROR, FAIL_ON_WARNING };

extern const struct command_syntax RUN_SYNTAX;

/* Free its `line` even on failure. */
bool run_options_read(struct run_options *options, int count, char **arguments,
                      struct error *error);

const char *nic_model_name(int model);
