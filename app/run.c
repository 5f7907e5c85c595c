/* `rocebench run`: one trial, or a sweep of them, measured, judged and reported. */
#include "console.h"
#include "run_sweep.h"
#include "session.h"

#define NAME_COLUMN 22

static enum exit_status list_profiles(void)
{
    puts(
        "The shipped profiles. Run one with `rocebench run NAME`, or give the path of your own.\n");
    for (const struct shipped_file *file = SHIPPED_FILES; file->name; file++) {
        struct profile profile;
        struct error error;
        if (file->kind != SOURCE_PROFILE)
            continue;
        if (!profile_load(&profile, (struct source){file->name, file->text}, &error))
            return console_fail(&error);
        printf("  %-*s %s\n", NAME_COLUMN - 3, file->name, profile.description);
        profile_free(&profile);
    }
    return EXIT_DONE;
}

static bool open_all(struct session *self)
{
    struct run_inputs *inputs = self->inputs;
    return run_inputs_make_trial(inputs, self->options, &(struct trial){0}, &self->error) &&
           run_inputs_open_output(inputs, &self->output, &self->error) &&
           session_open_ports(self, &inputs->trial, false) && session_start(self);
}

/* The embedded fabric is built anew, so that a repeat is the run that its seed gives alone. */
static bool prepare_repeat(struct session *self)
{
    struct run_inputs *inputs = self->inputs;
    inputs->trial.seed = output_seed(&self->output, inputs->profile.seed);
    if (!inputs->rig.dataplane.testbed &&
        !dataplane_renew(self->runner, &inputs->rig.dataplane, &inputs->trial, &self->error))
        return false;
    run_complete_trial(&inputs->trial, self->runner, self->options);
    return true;
}

static enum exit_status run_plainly(struct run_inputs *inputs, const struct run_options *options)
{
    struct session self = {inputs, .options = options};
    bool wants_more = false, is_sound = open_all(&self) && session_run(&self, NULL, &wants_more);
    while (is_sound && wants_more)
        is_sound = prepare_repeat(&self) && session_run(&self, NULL, &wants_more);
    enum exit_status status = output_finish(&self.output, is_sound ? NULL : &self.error);
    session_close(&self);
    return status;
}

static enum exit_status run_profile(const struct run_options *options)
{
    struct error error;
    struct run_inputs inputs;
    enum exit_status status = !run_inputs_load(&inputs, options, &error) ? console_fail(&error)
                              : inputs.sweep.axes.count > 0 ? run_sweep(&inputs, options)
                                                            : run_plainly(&inputs, options);
    run_inputs_free(&inputs);
    return status;
}

enum exit_status command_run(int count, char **arguments)
{
    struct error error;
    struct run_options options;
    enum exit_status status = EXIT_DONE;
    if (!run_options_read(&options, count, arguments, &error)) {
        status = console_fail(&error);
    } else if (options.rig.line.wants_help) {
        options_print_help(&RUN_SYNTAX, stdout);
    } else if (options.rig.line.operand_count > 0) {
        status = run_profile(&options);
    } else if (options.rig.line.given == 0 && options.rig.line.after_dashes.count == 0) {
        status = list_profiles();
    } else {
        error_set(&error, "run needs a PROFILE; `rocebench run` alone lists the shipped ones");
        status = console_fail(&error);
    }
    options_free(&options.rig.line);
    return status;
}
