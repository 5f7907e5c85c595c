#include "trial/from_profile.h"

#include "base/text.h"
#include "trial/collective.h"
#include "trial/stream_of_flow.h"

#include <stdlib.h>
#include <string.h>

/* Shared among all flows' series, so that a result stays small however many there are. */
#define SERIES_BIN_BUDGET 16384
#define SERIES_LEAST_BINS 16

/* One reading of an mlx5 NIC's counters takes about this long. */
#define COUNTER_PERIOD_NS (10 * NS_PER_MS)

#define MOST_RECORDS_IN_ALL (4 * MEGA)
#define MOST_SIZES_IN_ALL MEGA

/*
 * A trial that ends when it is done starts with bins for this long, which widen if it takes more.
 */
#define FIRST_SERIES_SPAN_NS NS_PER_MS

struct builder {
    struct trial *trial;
    const struct policy *policy;
    const struct testbed *testbed;
    struct error *error;
    int64_t qps_from[MOST_PORTS];
    int64_t record_count, iteration_count;
};

static bool fail_not_wired(const struct builder *builder, const struct origin *origin,
                           const char *key, const char *name)
{
    char names[512] = "";
    FOR_EACH(wired, builder->testbed->ports)
        text_append_item(names, sizeof(names), wired->name);
    return error_set(builder->error,
                     "%s:%zu: %s: \"%s\" is not a port of the testbed %s; "
                     "allowed: %s",
                     origin->file, origin_line(origin, key), key, name,
                     builder->testbed->document.name, names);
}

/* Adds the port if it is new. */
static bool find_port(struct builder *builder, const struct origin *origin, const char *key,
                      const char *name, size_t *index)
{
    struct trial *trial = builder->trial;
    for (*index = 0; *index < trial->ports.count; ++*index)
        if (strcmp(trial->ports.items[*index].name, name) == 0)
            return true;

    const struct testbed_port *wired =
        builder->testbed ? testbed_find(builder->testbed, name) : NULL;
    if (builder->testbed && !wired)
        return fail_not_wired(builder, origin, key, name);
    if (trial->ports.count == MOST_PORTS)
        return origin_fail(origin, key, builder->error, "names more ports than the limit of %d",
                           MOST_PORTS);

    size_t place = wired ? (size_t)(wired - builder->testbed->ports.items) : *index;
    trial->ports.items[trial->ports.count++] = trial_port_of(name, place, wired, builder->policy);
    return true;
}

static bool check_stream_limits(struct builder *builder, const struct flow *flow,
                                const struct stream *stream)
{
    const char *sender = builder->trial->ports.items[stream->from].name;
    if (!builder->testbed && stream->from == stream->to)
        return origin_fail(&flow->origin, "to", builder->error,
                           "is also the flow's sender; a flow must cross the switch");
    if ((builder->qps_from[stream->from] += flow->qps) > MOST_QPS_PER_PORT)
        return origin_fail(&flow->origin, "qps", builder->error,
                           "takes the port \"%s\" past the limit of 65,536 QPs", sender);
    if ((builder->record_count += flow->recorded_frames) > MOST_RECORDS_IN_ALL)
        return origin_fail(&flow->origin, "record", builder->error,
                           "takes the profile past the limit of 4,000,000 recorded frames");
    if ((builder->iteration_count += flow->iterations) > MOST_RECORDS_IN_ALL)
        return origin_fail(
            &flow->origin, "iterations", builder->error,
            "takes the profile past the limit of 4,000,000, counted for each pair of ports");
    return true;
}

/* A remote QP's frames are known by our QP number, so each needs its own. */
static bool check_remote(const struct builder *builder, const struct flow *flow)
{
    if (!builder->testbed)
        return origin_fail(&flow->origin, "remote", builder->error,
                           "is a real RDMA endpoint, which needs --testbed");
    FOR_EACH(stream, builder->trial->streams)
        if (address_ip_equal(&stream->remote.address, &flow->remote.is.address) &&
            (stream->remote.local_qpn == flow->remote.is.local_qpn ||
             stream->remote.qpn == flow->remote.is.qpn))
            return origin_fail(&flow->remote.origin,
                               stream->remote.qpn == flow->remote.is.qpn ? "qpn" : "local_qpn",
                               builder->error, "is already taken by the flow %s", stream->name);
    return true;
}

static size_t stream_count_of(const struct flow *flow)
{
    return flow_is_collective(flow) ? collective_stream_count(flow) : flow->from.count;
}

static bool add_stream(struct builder *builder, const struct flow *flow, struct stream like)
{
    struct trial *trial = builder->trial;
    struct stream *stream = &trial->streams.items[trial->streams.count];
    *stream = like;
    stream->index = trial->streams.count++;
    const struct testbed_port *sender =
        builder->testbed ? testbed_find(builder->testbed, trial->ports.items[like.from].name)
                         : NULL;
    return check_stream_limits(builder, flow, stream) &&
           stream_of_flow(trial, stream, flow, builder->policy, sender, builder->error);
}

static bool add_collective(struct builder *builder, const struct flow *flow, size_t flow_index,
                           const size_t *ports)
{
    struct trial *trial = builder->trial;
    for (size_t place = 0; place < collective_stream_count(flow); place++) {
        struct rank_pair ranks = collective_ranks(flow, place);
        if (!add_stream(builder, flow,
                        (struct stream){
                            .flow = flow_index, .from = ports[ranks.from], .to = ports[ranks.to]}))
            return false;
        collective_shape(trial, &trial->streams.items[trial->streams.count - 1], flow, place);
    }
    return true;
}

static bool add_flow(struct builder *builder, const struct flow *flow, size_t flow_index)
{
    size_t from[MOST_PORTS] = {0};
    for (size_t i = 0; i < flow->from.count; i++)
        if (!find_port(builder, &flow->origin, "from", flow->from.items[i], &from[i]))
            return false;
    if (flow_is_collective(flow))
        return add_collective(builder, flow, flow_index, from);

    size_t to = from[0];
    if (flow_is_remote(flow) ? !check_remote(builder, flow)
                             : !find_port(builder, &flow->origin, "to", flow->to, &to))
        return false;
    for (size_t i = 0; i < flow->from.count; i++)
        if (!add_stream(builder, flow,
                        (struct stream){.flow = flow_index, .from = from[i], .to = to}))
            return false;
    return true;
}

static bool add_pause(struct builder *builder, const struct pause_order *order)
{
    if (builder->testbed && !builder->testbed->isolated)
        return error_set(builder->error,
                         "%s:%zu: pauses: no pause frame is sent into a fabric that may be in use "
                         "(RFC 8239). If this is a lab, add `isolated: true` to %s",
                         order->origin.file, order->origin.line, builder->testbed->document.name);

    FOR_EACH(name, order->from) {
        struct storm *storm = &builder->trial->storms.items[builder->trial->storms.count++];
        *storm = (struct storm){
            .timers = code_ranges_have_word(&order->priorities)
                          ? 1 << PAUSE_GLOBAL
                          : (uint16_t)code_ranges_mask(&order->priorities),
            .quanta = (uint16_t)order->quanta,
            .interval_ns = order->interval_ns,
            .timing = order->timing,
        };
        if (!find_port(builder, &order->origin, "from", *name, &storm->from))
            return false;
    }
    return true;
}

/* The least of 1, 2, 5, 10, 20... times `unit_ns` with which `count` steps span the time. */
static int64_t round_step_ns(int64_t unit_ns, int64_t span_ns, int64_t count)
{
    static const int64_t digits[] = {1, 2, 5};
    for (;; unit_ns *= 10)
        for (size_t i = 0; i < COUNT_OF(digits); i++)
            if (digits[i] * unit_ns * count >= span_ns)
                return digits[i] * unit_ns;
}

void trial_plan_sampling(struct trial *trial)
{
    int64_t bins = clamp_i64(SERIES_BIN_BUDGET / max_i64(1, (int64_t)trial->streams.count),
                             SERIES_LEAST_BINS, SERIES_MOST_BINS);
    trial->series_bin_limit = (uint32_t)(bins - bins % 2);
    int64_t with_drain_ns =
        trial->ends_when_done ? FIRST_SERIES_SPAN_NS : trial->duration_ns + trial->duration_ns / 50;
    trial->series_bin_ns = round_step_ns(NS_PER_US, with_drain_ns, trial->series_bin_limit);

    int64_t period_ns = round_step_ns(COUNTER_PERIOD_NS, trial->duration_ns, MOST_COUNTER_READINGS);
    for (int64_t time_ns = period_ns; time_ns <= trial->duration_ns; time_ns += period_ns)
        trial->counter_times_ns.items[trial->counter_times_ns.count++] = time_ns;
}

static bool allocate_lists(struct trial *trial, const struct profile *profile, struct error *error)
{
    size_t streams = 0, sizes = 0, storms = 0;
    FOR_EACH(flow, profile->flows) {
        sizes += stream_count_of(flow) * flow->message.count + flow->distribution.count;
        if (sizes > MOST_SIZES_IN_ALL)
            return origin_fail(&flow->origin, "distribution", error,
                               "takes the profile past the limit of 1,000,000 sizes");
        if ((streams += stream_count_of(flow)) > MOST_STREAMS)
            return origin_fail(&flow->origin, "from", error,
                               "takes the profile past the limit of 8,192 flows and senders");
    }
    FOR_EACH(order, profile->pauses)
        if ((storms += order->from.count) > MOST_PAUSES)
            return origin_fail(&order->origin, "from", error,
                               "takes the profile past the limit of 1,024 pauses and senders");

    trial->ports.items = calloc(MOST_PORTS, sizeof(*trial->ports.items));
    trial->streams.items = calloc(streams + 1, sizeof(*trial->streams.items));
    trial->sizes.items = calloc(sizes + 1, sizeof(*trial->sizes.items));
    trial->storms.items = calloc(storms + 1, sizeof(*trial->storms.items));
    trial->counter_times_ns.items = calloc(MOST_COUNTER_READINGS, sizeof(int64_t));
    return (trial->ports.items && trial->streams.items && trial->sizes.items &&
            trial->storms.items && trial->counter_times_ns.items) ||
           error_no_memory(error);
}

bool trial_from_profile(struct trial *trial, const struct profile *profile,
                        const struct policy *policy, const struct testbed *testbed,
                        struct error *error)
{
    return trial_from_profile_within(trial, &(struct trial){0}, profile, policy, testbed, error);
}

bool trial_from_profile_within(struct trial *trial, const struct trial *envelope,
                               const struct profile *profile, const struct policy *policy,
                               const struct testbed *testbed, struct error *error)
{
    *trial = (struct trial){
        .duration_ns = profile->duration_ns,
        .seed = profile->seed,
        .ends_when_done = profile->ends_when_done,
        .roce_port = (uint16_t)profile->roce_port,
    };
    if (!allocate_lists(trial, profile, error))
        return false;

    struct builder builder = {.trial = trial, .policy = policy, .testbed = testbed, .error = error};
    size_t index;
    FOR_EACH(port, envelope->ports)
        if (!find_port(&builder, &profile->origin, "flows", port->name, &index))
            return false;
    for (size_t i = 0; i < profile->flows.count; i++)
        if (!add_flow(&builder, &profile->flows.items[i], i))
            return false;
    FOR_EACH(order, profile->pauses)
        if (!add_pause(&builder, order))
            return false;
    trial_plan_sampling(trial);
    return true;
}
