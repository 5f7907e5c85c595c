#include "session.h"

#include "launch.h"

bool session_open_ports(struct session *self, struct trial *trial, bool is_sweep)
{
    if (!(self->watching = watching_open(self->options, &self->output, &self->error)))
        return false;
    struct dataplane_settings settings = self->inputs->rig.dataplane;
    settings.watch = &self->watching->watch;
    settings.is_renewed |= is_sweep;
    if (!(self->runner = launch_open(&settings, trial, &self->error)))
        return false;
    run_complete_trial(trial, self->runner, self->options);
    return self->runner->reach(self->runner, trial, &self->error);
}

bool session_start(struct session *self)
{
    const struct run_inputs *inputs = self->inputs;
    recording_init(&self->recording, &self->options->recording);
    recording_add_ports(&self->recording, &inputs->trial, inputs->rig.dataplane.testbed);
    return watching_start(self->watching, &self->error) &&
           (!self->options->recording.path ||
            recording_open(&self->recording, inputs->trial.roce_port, &self->error));
}

/* No later frame reveals the loss of a flow's last ones. */
static void fire_on_last_loss(const struct result *result, struct capture *capture)
{
    FOR_EACH(flow, result->flows)
        if (flow_lost(flow) > 0)
            capture_fire(capture, TRIGGER_LOSS, result->duration_ns);
}

/* A capture that fails does not cost the measurements: they are added all the same. */
bool session_run(struct session *self, struct replay *replay, bool *wants_more)
{
    struct result result;
    struct error capture_error;
    struct capture *capture = self->watching->watch.capture = self->recording.capture;
    watching_begin_run(self->watching, self->inputs, NULL);
    bool has_run = self->runner->run(self->runner, &self->inputs->trial, &self->watching->watch,
                                     &result, &self->error);
    if (has_run && capture && !replay)
        fire_on_last_loss(&result, capture);
    bool is_captured = recording_close(&self->recording, &result, &capture_error);
    if (has_run) {
        if (replay)
            replay_conclude(replay, &result);
        run_judge(self->inputs, &result);
        watching_end_run(self->watching, &result);
        *wants_more = output_add(&self->output, &result);
    }
    result_free(&result);
    return has_run && (is_captured || error_set(&self->error, "%s", capture_error.message));
}

void session_close(struct session *self)
{
    if (self->runner)
        self->runner->close(self->runner);
    watching_close(self->watching);
    output_close(&self->output);
}
