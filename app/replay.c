/* `rocebench replay`: a capture, sent again as one trial. */
#include "console.h"
#include "policy_file.h"
#include "replay_options.h"
#include "session.h"

#include "base/text.h"

#include <string.h>
#include <sys/stat.h>

#define MOST_HOSTS_TOLD 8

struct replaying {
    struct replay_options options;
    struct run_inputs inputs; /* its profile has only a name, and flows that expect nothing */
    struct replay *replay;
    struct session session;
};

static bool check_paths(struct replaying *self)
{
    const struct playlist_settings *files = &self->options.settings.files;
    const char *path = self->options.run.recording.path;
    struct stat written, read;
    for (size_t i = 0; path && stat(path, &written) == 0 && i < files->path_count; i++)
        if (stat(files->paths[i], &read) == 0 && read.st_dev == written.st_dev &&
            read.st_ino == written.st_ino)
            return error_set(&self->session.error,
                             "--capture: \"%s\" is the capture that is replayed", path);
    return true;
}

static bool load(struct replaying *self)
{
    struct run_options *run = &self->options.run;
    struct replay_settings *settings = &self->options.settings;
    struct run_inputs *inputs = &self->inputs;
    struct error *error = &self->session.error;
    if (run->policy && !policy_file_load(&inputs->policy, (struct source){run->policy, NULL},
                                         run->rig.interface, NULL, error))
        return false;
    inputs->judged = run->policy ? &inputs->policy : NULL;
    if (!check_paths(self) || !rig_load(&inputs->rig, &run->rig, inputs->judged, error))
        return false;
    settings->policy = inputs->judged ? inputs->judged : inputs->rig.switches.common;
    settings->testbed = inputs->rig.dataplane.testbed;
    settings->topology = inputs->rig.switches.topology;
    inputs->trial.seed = options_have(&run->rig.line, "seed") ? run->rig.seed : 1;

    const struct analysis_watch watch = {console_watch_reading(), console_show_reading};
    self->replay = replay_open(settings, &watch, &inputs->trial, error);
    console_end_progress();
    if (!self->replay)
        return false;
    const char *name = reader_name(settings->files.paths[0]), *slash = strrchr(name, '/');
    inputs->profile.name = slash ? slash + 1 : name;
    inputs->profile.flows.items =
        arena_array(&run->rig.line.arena, inputs->trial.streams.count, sizeof(struct flow));
    return inputs->profile.flows.items || error_no_memory(error);
}

/* Before a load that others may notice, or that takes real time. */
static void tell_plan(const struct replaying *self)
{
    const struct replay_plan *plan = replay_plan(self->replay);
    const struct trial *trial = &self->inputs.trial;
    char text[2048] = "";
    text_append(text, sizeof(text), "replaying %s over %s",
                counted(plan->planned_frames, "frame").text, format_time(trial->duration_ns).text);
    for (size_t i = 0; i < plan->hosts.count && i < MOST_HOSTS_TOLD; i++)
        text_append(text, sizeof(text), "%s%s on %s", i ? ", " : ": ",
                    plan->hosts.items[i].name.text,
                    trial->ports.items[plan->hosts.items[i].port].name);
    if (plan->hosts.count > MOST_HOSTS_TOLD)
        text_append(text, sizeof(text), " and %zu more", plan->hosts.count - MOST_HOSTS_TOLD);
    console_tell(text);
}

static bool play(struct replaying *self)
{
    struct session *session = &self->session;
    struct run_inputs *inputs = &self->inputs;
    if (!rig_open_output(&inputs->rig, inputs->judged, &session->output, &session->error) ||
        !session_open_ports(session, &inputs->trial, false) ||
        !replay_prepare(self->replay, &session->error))
        return false;
    if (inputs->rig.dataplane.testbed || inputs->rig.dataplane.is_realtime)
        tell_plan(self);
    return session_start(session) && session_run(session, self->replay, &(bool){false});
}

enum exit_status command_replay(int count, char **arguments)
{
    struct replaying self = {.session = {&self.inputs, .options = &self.options.run}};
    struct error *error = &self.session.error;
    enum exit_status status = EXIT_DONE;
    bool is_read = replay_options_read(&self.options, count, arguments, error);
    if (is_read && self.options.run.rig.line.wants_help)
        options_print_help(&REPLAY_SYNTAX, stdout);
    else if (is_read && load(&self))
        status = output_finish(&self.session.output, play(&self) ? NULL : error);
    else
        status = console_fail(error);
    session_close(&self.session);
    replay_close(self.replay);
    run_inputs_free(&self.inputs);
    options_free(&self.options.run.rig.line);
    return status;
}
