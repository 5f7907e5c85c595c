#include "run_inputs.h"

#include "base/format.h"
#include "trial/from_profile.h"

static bool check_rates(const struct run_inputs *inputs, struct error *error)
{
    int64_t speed_bps = inputs->rig.dataplane.speed_bps; /* 0 for a testbed */
    FOR_EACH(flow, inputs->profile.flows)
        if (speed_bps && flow->rate.kind == RATE_BITS && flow->rate.value > speed_bps)
            return origin_fail(&flow->origin, "rate", error,
                               "is more than the link carries; allowed: up to %s, or max",
                               format_speed(speed_bps).text);
    return true;
}

static bool load_files(struct run_inputs *inputs, const struct run_options *options,
                       struct error *error)
{
    if (!profile_load(&inputs->profile, (struct source){options->rig.line.operands[0], NULL},
                      error))
        return false;
    if (options->policy) {
        if (!policy_load(&inputs->policy, (struct source){options->policy, NULL}, error))
            return false;
        inputs->judged = &inputs->policy;
    }
    return rig_load(&inputs->rig, &options->rig, inputs->judged, error) &&
           check_rates(inputs, error);
}

bool run_inputs_load(struct run_inputs *inputs, const struct run_options *options,
                     struct error *error)
{
    *inputs = (struct run_inputs){0};
    if (!load_files(inputs, options, error))
        return false;
    if (options->duration_ns)
        inputs->profile.duration_ns = options->duration_ns;
    if (options_have(&options->rig.line, "seed"))
        inputs->profile.seed = options->rig.seed;

    /* The NICs follow the policy that is judged. Only without one may they follow the switch. */
    const struct dataplane_settings *dataplane = &inputs->rig.dataplane;
    return trial_from_profile(&inputs->trial, &inputs->profile,
                              inputs->judged ? inputs->judged : dataplane->switch_policy,
                              dataplane->testbed, error);
}

void run_inputs_free(struct run_inputs *inputs)
{
    trial_free(&inputs->trial);
    rig_free(&inputs->rig);
    policy_free(&inputs->policy);
    profile_free(&inputs->profile);
}
