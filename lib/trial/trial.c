#include "trial/trial.h"

#include "base/random.h"
#include "base/text.h"
#include "wire/tag.h"

#include <stdlib.h>

/* QPs 0 and 1 are for management, and real NICs keep more of the low numbers. */
#define LOWEST_QPN 0x100

void trial_free(struct trial *trial)
{
    free(trial->ports.items);
    free(trial->streams.items);
    free(trial->sizes.items);
    free(trial->storms.items);
    free(trial->counter_times_ns.items);
    *trial = (struct trial){0};
}

void trial_number_streams(struct trial *trial, uint64_t salt)
{
    struct random identity = random_seeded((uint64_t)trial->seed ^ salt, UINT64_MAX);
    struct random random = random_seeded((uint64_t)trial->seed, UINT64_MAX - 1);

    trial->run_id = TAG_RUN_FIXED_BITS | ((uint32_t)random_next(&identity) & 0x0fffff);
    uint32_t qpn = LOWEST_QPN + (uint32_t)random_below(&identity, 1 << 23);
    FOR_EACH(stream, trial->streams) {
        stream->first_qpn = qpn;
        qpn += stream->qps;
        stream->first_psn = (uint32_t)random_next(&random) & BTH_24_BITS;
        uint16_t source_port = (uint16_t)random_next(&random);
        if (!stream->first_source_port)
            stream->first_source_port = source_port;
    }
}

static bool prepare_flow(const struct trial *trial, const struct stream *stream,
                         struct flow_result *flow)
{
    text_copy(flow->name, sizeof(flow->name), stream->name);
    text_copy(flow->class_name, sizeof(flow->class_name), stream->class_name);
    flow->op = flow_op_name(stream->op);
    flow->from = stream->from;
    flow->to = stream->to;
    flow->qps = stream->qps;
    flow->tos = stream->tos;
    flow->priority = stream->priority;
    flow->is_sequenced = stream->op != OP_CNP;
    return flow_counts_init(&flow->counts, trial->series_bin_ns, trial->series_bin_limit);
}

bool trial_prepare_result(const struct trial *trial, struct result *result)
{
    *result = (struct result){.seed = trial->seed, .duration_ns = trial->duration_ns};
    result->ports.items = calloc(trial->ports.count + 1, sizeof(*result->ports.items));
    result->flows.items = calloc(trial->streams.count + 1, sizeof(*result->flows.items));
    result->storms.items = calloc(trial->storms.count + 1, sizeof(*result->storms.items));
    if (!result->ports.items || !result->flows.items || !result->storms.items)
        return false;

    FOR_EACH(port, trial->ports) {
        struct port_result *row = &result->ports.items[result->ports.count++];
        text_copy(row->name, sizeof(row->name), port->name);
        row->speed_bps = port->speed_bps;
        row->link_down_ns = row->clock_hz = row->clock_error_ns = UNMEASURED;
    }
    result->storms.count = trial->storms.count;
    FOR_EACH(stream, trial->streams)
        if (!prepare_flow(trial, stream, &result->flows.items[result->flows.count++]))
            return false;
    return true;
}

struct frame_path stream_path(const struct trial *trial, const struct stream *stream)
{
    const struct trial_port *from = &trial->ports.items[stream->from];
    const struct trial_port *to = &trial->ports.items[stream->to];
    const struct ip_address *source = trial_port_address(from, stream->ip_version);
    const struct ip_address *destination = trial_port_address(to, stream->ip_version);
    const struct gateway *gateway = &from->gateways[stream->ip_version == 6];
    bool is_on_link = gateway->address.version && address_ip_within(destination, source);
    return (struct frame_path){
        .source_mac = from->mac,
        .destination_mac = gateway->has_mac && !is_on_link ? gateway->mac : to->mac,
        .source_ip = *source,
        .destination_ip = *destination,
        .has_vlan = stream->has_vlan,
        .vlan_id = stream->vlan_id,
        .pcp = stream->pcp,
        .tos = stream->tos,
    };
}

struct window timing_window(const struct timing *timing, int64_t trial_ns, int64_t time_ns)
{
    int64_t limit_ns = timing->stop_ns ? min_i64(timing->stop_ns, trial_ns) : trial_ns;
    int64_t length_ns = timing->duration_ns ? timing->duration_ns
                        : timing->every_ns  ? timing->every_ns
                                            : trial_ns;
    int64_t first_end_ns = timing->start_ns + length_ns;
    int64_t index = 0;
    if (timing->every_ns && time_ns >= first_end_ns)
        index = (time_ns - first_end_ns) / timing->every_ns + 1;

    struct window window = {.start_ns = timing->start_ns + index * timing->every_ns};
    window.end_ns = min_i64(window.start_ns + length_ns, limit_ns);
    if ((timing->repeat && index >= timing->repeat) || window.start_ns >= window.end_ns ||
        window.end_ns <= time_ns)
        return (struct window){TIME_NEVER, TIME_NEVER};
    return window;
}
