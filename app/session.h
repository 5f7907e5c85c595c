/* What `run`, its sweeps and `replay` hold open while they send, and the steps that they share. */
#pragma once

#include "watching.h"

#include "replay/replay.h"

struct session {
    struct run_inputs *inputs;
    const struct run_options *options;
    struct output output; /* the command opens it first */
    struct watching *watching;
    struct trial_runner *runner;
    struct recording recording;
    struct error error;
};

/* For a trial, or for the envelope of a sweep's. Close the session even on failure. */
bool session_open_ports(struct session *self, struct trial *trial, bool is_sweep);

/* Starts the live view, the metrics and the capture. */
bool session_start(struct session *self);

/* Runs the inputs' trial, judges it and adds it to the output. `replay` may be NULL. */
bool session_run(struct session *self, struct replay *replay, bool *wants_more);

void session_close(struct session *self);
