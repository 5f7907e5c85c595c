#include "run_sweep.h"

#include "console.h"
#include "session.h"

#include "base/text.h"
#include "result/sweep.h"
#include "trial/envelope.h"

#include <stdlib.h>
#include <string.h>

#define MOST_ROWS 16384

_Static_assert(COUNT_OF((struct sweep_point){0}.values) == SWEEP_MOST_AXES,
               "a point has a value for each axis");

struct sweeper {
    struct session session; /* its inputs are those before any point's values */
    struct trial envelope;
    size_t first_stream; /* of the next point, in the envelope */
    struct result result;
};

static bool check_options(struct sweeper *self)
{
    const struct run_options *options = self->session.options;
    if (options->recording.path)
        return error_set(&self->session.error,
                         "--capture takes one run, and this is a sweep of %zu",
                         sweep_point_count(&self->session.inputs->sweep));
    for (size_t i = 0; i < self->session.inputs->sweep.axes.count; i++) {
        const struct sweep_axis *axis = &self->session.inputs->sweep.axes.items[i];
        const char *option = text_same_word(axis->key, "duration")       ? "duration"
                             : text_same_word(axis->key, "seed")         ? "seed"
                             : text_same_word(axis->key, "switch.speed") ? "speed"
                                                                         : NULL;
        if (axis->switch_path && options->rig.testbed)
            return sweep_axis_fail(
                axis, &self->session.error,
                "is a value of the embedded switch, so it cannot be swept with --testbed");
        if (strncasecmp(axis->key, "topology", strlen("topology")) == 0 &&
            (options->rig.testbed || options->rig.topology ||
             (self->session.inputs->profile.topology.file && strchr(axis->key, '.'))))
            return sweep_axis_fail(axis, &self->session.error,
                                   "can be swept only where the topology is written out in the "
                                   "profile, and no option replaces it");
        if (option && options_have(&options->rig.line, option))
            return sweep_axis_fail(axis, &self->session.error,
                                   "is also fixed by an option; give one of the two");
    }
    return true;
}

/* A point owns its profile, its trial and its switches, and borrows the rest. */
static void free_point(struct run_inputs *point)
{
    trial_free(&point->trial);
    rig_free(&point->rig);
    profile_free(&point->profile);
}

struct point_place {
    const struct sweep *sweep;
    size_t place;
};

static bool sweep_switch(const void *context, const struct policy *old, struct policy *changed,
                         struct error *error)
{
    const struct point_place *point = context;
    return sweep_policy(point->sweep, point->place, old, changed, error);
}

/* Free it even on failure. */
static bool make_point(struct sweeper *self, size_t place, struct run_inputs *point)
{
    const struct run_inputs *plain = self->session.inputs;
    *point = (struct run_inputs){.judged = plain->judged};
    if (!sweep_profile(&plain->sweep, place, &plain->profile, &point->profile,
                       &self->session.error))
        return false;
    FOR_EACH(flow, point->profile.flows)
        if (flow_is_remote(flow))
            return origin_fail(
                &flow->origin, "remote", &self->session.error,
                "cannot be part of a sweep, since each run would start again at its `psn`");
    if (!rig_vary(&point->rig, &plain->rig, &point->profile, sweep_switch,
                  &(struct point_place){&plain->sweep, place}, &self->session.error))
        return false;
    return run_inputs_make_trial(point, self->session.options, &self->envelope,
                                 &self->session.error) ||
           sweep_point_fail(&plain->sweep, place, &self->session.error);
}

/* So every point is known to be right before the first is run. */
static bool build_envelope(struct sweeper *self)
{
    bool is_built = true;
    for (size_t place = 0; is_built && place < self->result.sweep.planned; place++) {
        struct run_inputs point;
        is_built =
            make_point(self, place, &point) &&
            (trial_envelop(&self->envelope, &point.trial) || error_no_memory(&self->session.error));
        free_point(&point);
        if (is_built &&
            (self->envelope.streams.count > MOST_ROWS || self->envelope.sizes.count > MEGA))
            return error_set(&self->session.error,
                             "%s: the sweep's runs together pass the limit of 16,384 flows and "
                             "senders, or of 1,000,000 sizes",
                             self->session.inputs->profile.document.name);
    }
    return is_built;
}

static bool run_point(struct sweeper *self, struct run_inputs *point, struct result *result)
{
    point->trial.seed = output_seed(&self->session.output, point->trial.seed);
    if (!point->rig.dataplane.testbed &&
        !dataplane_renew(self->session.runner, &point->rig.dataplane, &point->trial,
                         &self->session.error))
        return false;
    trial_inherit_paths(&point->trial, &self->envelope, self->first_stream);
    self->first_stream += point->trial.streams.count;
    run_complete_trial(&point->trial, self->session.runner, self->session.options);
    watching_begin_run(self->session.watching, point, &self->result);
    if (!self->session.runner->run(self->session.runner, &point->trial,
                                   &self->session.watching->watch, result, &self->session.error))
        return false;
    if (result->was_interrupted && self->result.sweep.count > 1) { /* its row would look whole */
        result_free(result);
        self->result.sweep.count--;
        return true;
    }
    run_judge(point, result);
    watching_end_run(self->session.watching, result);
    self->result.seed = self->result.sweep.items[0].result.seed;
    result->profile_name = result->switch_name = NULL; /* they end with the point */
    return sweep_take_point(&self->result) || error_no_memory(&self->session.error);
}

static bool run_points(struct sweeper *self)
{
    const struct sweep *sweep = &self->session.inputs->sweep;
    struct result *result = &self->result;
    if (!(result->sweep.items = calloc(result->sweep.planned, sizeof(*result->sweep.items))))
        return error_no_memory(&self->session.error);
    bool has_run = true;
    for (size_t place = 0; has_run && place < result->sweep.planned; place++) {
        struct sweep_point *row = &result->sweep.items[result->sweep.count++];
        for (size_t i = 0; i < sweep->axes.count; i++)
            row->values[i] = sweep_value_at(sweep, place, &sweep->axes.items[i])->label;
        struct run_inputs point;
        has_run = make_point(self, place, &point) && run_point(self, &point, &row->result);
        free_point(&point);
        if (atomic_load(self->session.watching->watch.interruptions) > 0)
            break;
    }
    return has_run;
}

static void begin_result(struct sweeper *self)
{
    const struct run_inputs *plain = self->session.inputs;
    struct result *result = &self->result;
    result_free(result);
    result->kind = RESULT_OF_SWEEP;
    result->profile_name = plain->profile.name;
    result->policy_name = plain->judged ? plain->judged->name : NULL;
    rig_describe(&plain->rig, result);
    result->sweep.planned = sweep_point_count(&plain->sweep);
    for (size_t i = 0; i < plain->sweep.axes.count; i++)
        result->sweep.keys[result->sweep.key_count++] = plain->sweep.axes.items[i].key;
    self->first_stream = 0;
}

static void note_interruption(struct result *result)
{
    if (result->sweep.count == result->sweep.planned)
        return;
    result->was_interrupted = true;
    result->judgement.lacks_required = result->judgement.checks.count > 0;
    judgement_add_finding(&result->judgement, "interrupted", SEVERITY_NOTE,
                          "the sweep was interrupted after %zu of its %zu runs",
                          result->sweep.count, result->sweep.planned);
}

enum exit_status run_sweep(struct run_inputs *inputs, const struct run_options *options)
{
    struct sweeper self = {.session = {inputs, .options = options}};
    begin_result(&self);
    bool is_sound = check_options(&self) && build_envelope(&self) &&
                    run_inputs_open_output(inputs, &self.session.output, &self.session.error) &&
                    session_open_ports(&self.session, &self.envelope, true) &&
                    watching_start(self.session.watching, &self.session.error);
    for (bool wants_more = true; wants_more && is_sound && (is_sound = run_points(&self));
         begin_result(&self)) {
        note_interruption(&self.result);
        wants_more = output_add(&self.session.output, &self.result);
    }
    enum exit_status status =
        output_finish(&self.session.output, is_sound ? NULL : &self.session.error);
    session_close(&self.session);
    result_free(&self.result);
    trial_free(&self.envelope);
    return status;
}
