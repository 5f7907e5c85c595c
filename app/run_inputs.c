#include "run_inputs.h"

#include "console.h"

#include "trial/from_profile.h"

#define DEFAULT_SPEED_BPS (400 * GIGA)

static bool load_embedded(struct run_inputs *inputs, const struct run_options *options,
                          struct error *error)
{
    const struct policy *model = inputs->judged;
    if (options->switch_policy || !model) {
        struct source source = options->switch_policy
                                   ? (struct source){options->switch_policy, NULL}
                                   : source_shipped(SOURCE_POLICY, DEFAULT_POLICY_NAME);
        if (!policy_load(&inputs->switch_policy, source, error))
            return false;
        model = &inputs->switch_policy;
    }
    const int64_t speeds_bps[] = {options->speed_bps, model->speed_bps, inputs->policy.speed_bps,
                                  DEFAULT_SPEED_BPS};
    for (size_t i = 0; inputs->dataplane.speed_bps == 0; i++)
        inputs->dataplane.speed_bps = speeds_bps[i];
    inputs->dataplane.switch_policy = model;
    inputs->dataplane.nic_model = (enum nic_model)options->nic_model;
    inputs->dataplane.is_realtime = options->is_realtime;

    FOR_EACH(flow, inputs->profile.flows)
        if (flow->rate.kind == RATE_BITS && flow->rate.value > inputs->dataplane.speed_bps)
            return origin_fail(&flow->origin, "rate", error,
                               "is more than the link carries; allowed: up to %s, or max",
                               format_speed(inputs->dataplane.speed_bps).text);
    return true;
}

static bool load_files(struct run_inputs *inputs, const struct run_options *options,
                       struct error *error)
{
    if (!profile_load(&inputs->profile, (struct source){options->line.operands[0], NULL}, error))
        return false;
    if (options->policy) {
        if (!policy_load(&inputs->policy, (struct source){options->policy, NULL}, error))
            return false;
        inputs->judged = &inputs->policy;
    }
    if (!options->testbed)
        return load_embedded(inputs, options, error);
    inputs->dataplane.testbed = &inputs->testbed;
    return testbed_load(&inputs->testbed, (struct source){options->testbed, NULL}, error);
}

bool run_inputs_load(struct run_inputs *inputs, const struct run_options *options,
                     struct error *error)
{
    *inputs =
        (struct run_inputs){.dataplane = {.cpus = options->cpus,
                                          .host = console_host(),
                                          .configures_nics = options->configures_nics,
                                          .lldp_wait_ns = options->lldp_wait_ns,
                                          .allows_default_route = options->allows_default_route}};
    inputs->dataplane.eal_arguments.items = options->line.after_dashes.items;
    inputs->dataplane.eal_arguments.count = options->line.after_dashes.count;
    inputs->dataplane.log = options->is_verbose ? stderr : NULL;
    if (!load_files(inputs, options, error))
        return false;
    if (options->duration_ns)
        inputs->profile.duration_ns = options->duration_ns;
    if (options_have(&options->line, "seed"))
        inputs->profile.seed = options->seed;

    /* The NICs follow the policy that is judged. Only without one may they follow the switch. */
    const struct policy *for_nics =
        inputs->judged ? inputs->judged : inputs->dataplane.switch_policy;
    return trial_from_profile(&inputs->trial, &inputs->profile, for_nics, inputs->dataplane.testbed,
                              error);
}

void run_inputs_free(struct run_inputs *inputs)
{
    trial_free(&inputs->trial);
    testbed_free(&inputs->testbed);
    policy_free(&inputs->switch_policy);
    policy_free(&inputs->policy);
    profile_free(&inputs->profile);
}
