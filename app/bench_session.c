#include "bench_session.h"

#include "console.h"

#include "base/text.h"

#include <string.h>

#define DEFAULT_SEED 1
#define ASSUMED_SPEED_BPS (100 * GIGA)

/* Until the ports are open, their speeds are what the files say. */
static void assume_speeds(struct bench_session *session)
{
    const struct dataplane_settings *dataplane = &session->rig.dataplane;
    const struct policy *policy = session->bench.settings.policy;
    FOR_EACH(port, session->bench.envelope.ports) {
        const int64_t speeds_bps[] = {
            dataplane->testbed
                ? testbed_find(dataplane->testbed, port->name)->speed_bps
                : switch_model_port(&dataplane->switch_policy->model, port->name)->speed_bps,
            dataplane->speed_bps,
            policy ? policy->speed_bps : 0,
            ASSUMED_SPEED_BPS,
        };
        for (size_t i = 0; port->speed_bps == 0; i++)
            port->speed_bps = speeds_bps[i];
    }
}

bool bench_session_plan(struct bench_session *session, const struct rig_options *options,
                        const struct policy *policy, int64_t ports, struct error *error)
{
    if (options->configures_nics && !options->testbed)
        return error_set(error, "--configure-nic needs --testbed");
    if (!rig_load(&session->rig, options, policy, error))
        return false;
    struct bench_settings settings = {
        .testbed = session->rig.dataplane.testbed,
        .embedded_ports = (size_t)(ports ? ports : DEFAULT_EMBEDDED_PORTS),
        .policy = policy,
        .may_set_qos = options->testbed
                           ? options->configures_nics
                           : !session->rig.dataplane.switch_policy->model.tester.has_fixed_qos,
        .is_virtual = !options->testbed && !options->is_realtime,
        .seed = options_have(&options->line, "seed") ? options->seed : DEFAULT_SEED,
    };
    if (!bench_init(&session->bench, &settings, error))
        return false;
    assume_speeds(session);
    return output_prepare(&options->output, error);
}

static void tell_absent_ports(const struct bench_session *session)
{
    const struct policy *model = session->rig.dataplane.switch_policy;
    if (!model)
        return;
    FOR_EACH(described, model->model.ports) {
        bool is_there = false;
        FOR_EACH(port, session->bench.envelope.ports)
            is_there |= strcmp(port->name, described->name) == 0;
        char text[3 * NAME_BYTES] = "";
        text_append(text, sizeof(text),
                    "the switch describes the port %s, which is not among these %zu",
                    described->name, session->bench.envelope.ports.count);
        if (!is_there)
            console_warn(text);
    }
}

bool bench_session_open(struct bench_session *session, struct error *error)
{
    session->watch = console_watch();
    session->watch.show_progress = NULL; /* of one trial among hundreds */
    session->bench.watch = session->watch;
    session->rig.dataplane.watch = &session->watch;
    session->rig.dataplane.fits_frames = true;
    tell_absent_ports(session);
    session->runner = dataplane_open(&session->rig.dataplane, &session->bench.envelope, error);
    return session->runner && bench_attach(&session->bench, session->runner, error);
}

struct result *bench_session_result(struct bench_session *session, enum result_kind kind)
{
    struct result *result = &session->bench.summary;
    const struct policy *policy = session->bench.settings.policy;
    result->kind = kind;
    result->seed = session->bench.settings.seed;
    result->policy_name = policy ? policy->name : NULL;
    rig_describe(&session->rig, result);
    return result;
}

enum exit_status bench_session_report(struct bench_session *session)
{
    struct bench *bench = &session->bench;
    console_end_progress();
    bench->summary.was_interrupted = bench->is_stopped && !bench->has_error;
    enum exit_status status = rig_report(&session->rig, &bench->summary);
    return bench->has_error ? console_fail(&bench->error) : status;
}

void bench_session_end(struct bench_session *session)
{
    if (session->runner)
        session->runner->close(session->runner);
    bench_free(&session->bench);
    rig_free(&session->rig);
}
