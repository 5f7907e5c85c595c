/* `rocebench run`: one trial, or a sweep of them, measured, judged and reported. */
#include "console.h"
#include "run_sweep.h"

#define NAME_COLUMN 18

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
        printf("  %-*s%s\n", NAME_COLUMN - 2, file->name, profile.description);
        profile_free(&profile);
    }
    return EXIT_DONE;
}

/* No later frame reveals the loss of a flow's last ones. */
static void fire_on_last_loss(const struct result *result, struct capture *capture)
{
    FOR_EACH(flow, result->flows)
        if (flow_lost(flow) > 0)
            capture_fire(capture, TRIGGER_LOSS, result->duration_ns);
}

/* A capture that fails does not cost the measurements: they are reported first. */
static enum exit_status run_on(struct trial_runner *runner, struct run_inputs *inputs,
                               const struct run_options *options)
{
    struct error error, capture_error;
    run_complete_trial(&inputs->trial, runner, options);
    struct trial_watch watch = console_watch();
    struct recording recording;
    recording_init(&recording, &options->recording);
    recording_add_ports(&recording, &inputs->trial, inputs->rig.dataplane.testbed);
    if (!runner->reach(runner, &inputs->trial, &error) ||
        (options->recording.path && !recording_open(&recording, inputs->trial.roce_port, &error)))
        return console_fail(&error);

    struct result result;
    watch.capture = recording.capture;
    bool has_run = runner->run(runner, &inputs->trial, &watch, &result, &error);
    console_end_progress();
    if (has_run && recording.capture)
        fire_on_last_loss(&result, recording.capture);
    bool is_captured = recording_close(&recording, &result.capture, &capture_error);
    if (has_run)
        run_judge(inputs, &result);
    enum exit_status status = has_run ? rig_report(&inputs->rig, &result) : console_fail(&error);
    result_free(&result);
    return is_captured ? status : console_fail(&capture_error);
}

static enum exit_status run_once(struct run_inputs *inputs, const struct run_options *options)
{
    struct error error;
    struct trial_watch watch;
    struct trial_runner *runner = NULL;
    if (run_inputs_make_trial(inputs, options, &(struct trial){0}, &error) &&
        output_prepare(&options->rig.output, &error)) {
        struct dataplane_settings settings = inputs->rig.dataplane;
        watch = console_watch();
        settings.watch = &watch;
        runner = dataplane_open(&settings, &inputs->trial, &error);
    }
    enum exit_status status = runner ? run_on(runner, inputs, options) : console_fail(&error);
    if (runner)
        runner->close(runner);
    return status;
}

static enum exit_status run_profile(const struct run_options *options)
{
    struct error error;
    struct run_inputs inputs;
    enum exit_status status = !run_inputs_load(&inputs, options, &error) ? console_fail(&error)
                              : inputs.sweep.axes.count > 0 ? run_sweep(&inputs, options)
                                                            : run_once(&inputs, options);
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
