#include "trial/stream_of_flow.h"

#include "base/text.h"
#include "trial/message.h"
#include "wire/tag.h"

#include <string.h>

static const struct traffic_class *find_class(const struct policy *policy, const struct flow *flow,
                                              struct error *error)
{
    if (!policy) {
        origin_fail(&flow->origin, "class", error, "needs a policy: give --policy, or a `dscp`");
        return NULL;
    }
    FOR_EACH(class, policy->classes)
        if (strcmp(class->name, flow->class_name) == 0)
            return class;

    char names[512] = "";
    FOR_EACH(class, policy->classes) {
        if (text_same_word(class->name, flow->class_name))
            return class;
        text_append_item(names, sizeof(names), class->name);
    }
    origin_fail(&flow->origin, "class", error, "is not a class of the policy %s; allowed: %s",
                policy->name, names);
    return NULL;
}

static int64_t first_code_of(const struct traffic_class *class,
                             const struct traffic_class *const *class_of, int64_t count,
                             int64_t fallback)
{
    for (int64_t code = 0; code < count; code++)
        if (class_of[code] == class)
            return code;
    return fallback;
}

/* A class supplies the code points that the flow does not give itself. */
static bool apply_class(struct stream *stream, const struct flow *flow, const struct policy *policy,
                        struct error *error)
{
    const struct traffic_class *class = find_class(policy, flow, error);
    if (!class)
        return false;
    if (!origin_has(&flow->origin, "dscp") && !origin_has(&flow->origin, "tos")) {
        int64_t dscp = first_code_of(class, policy->class_of_dscp, DSCP_COUNT, flow->dscp);
        stream->tos = tos_of((unsigned)dscp, (unsigned)flow->ecn);
    }
    stream->has_vlan |= policy->trust == TRUST_PCP;
    if (stream->has_vlan && !origin_has(&flow->origin, "pcp"))
        stream->pcp =
            (uint8_t)first_code_of(class, policy->class_of_pcp, PRIORITY_COUNT, class->priority);

    if (policy_classify(policy, tos_dscp(stream->tos), stream->pcp) == class)
        return true;
    return origin_fail(&flow->origin, "class", error,
                       "does not take DSCP %u with PCP %u in the policy %s", tos_dscp(stream->tos),
                       stream->pcp, policy->name);
}

static bool set_marks(const struct trial *trial, struct stream *stream, const struct flow *flow,
                      const struct policy *policy, const struct testbed_port *sender,
                      struct error *error)
{
    bool port_has_vlan = sender && origin_has(&sender->origin, "vlan");
    bool flow_has_vlan = origin_has(&flow->origin, "vlan");
    stream->has_vlan = port_has_vlan || flow_has_vlan || origin_has(&flow->origin, "pcp");
    stream->vlan_id = (uint16_t)(port_has_vlan && !flow_has_vlan ? sender->vlan : flow->vlan);
    stream->pcp = (uint8_t)flow->pcp;
    stream->tos = tos_of((unsigned)flow->dscp, (unsigned)flow->ecn);
    bool has_only_ipv6 =
        sender && sender->address.count == 1 && sender->address.items[0].version == 6;
    bool is_ipv6 = flow_is_remote(flow)              ? flow->remote.is.address.version == 6
                   : origin_has(&flow->origin, "ip") ? flow->ip == FLOW_IPV6
                                                     : has_only_ipv6;
    stream->ip_version = is_ipv6 ? 6 : 4;
    if (flow->class_name && !apply_class(stream, flow, policy, error))
        return false;

    const struct nic_qos *qos = &trial->ports.items[stream->from].qos;
    stream->priority = (uint8_t)nic_qos_priority(qos, stream->tos, stream->pcp);
    /* Only one end of a remote flow is seen, which is too little to judge a class by. */
    const struct traffic_class *class =
        policy && !flow_is_remote(flow)
            ? policy_classify(policy, tos_dscp(stream->tos), stream->pcp)
            : NULL;
    text_copy(stream->class_name, sizeof(stream->class_name), class ? class->name : "");
    return true;
}

/* Finds the message that makes one frame of the size that the flow asks for. */
static bool size_from_frame(const struct trial *trial, struct stream *stream,
                            const struct flow *flow, int64_t *message_bytes, struct error *error)
{
    if (stream->op == OP_READ || stream->op == OP_CNP)
        return origin_fail(&flow->origin, "frame", error, "cannot be chosen for `op: %s`",
                           flow_op_name(stream->op).text);
    struct frame_path path = stream_path(trial, stream);
    struct frame_content least = message_split(trial, stream, 0).at[PLACE_FIRST];
    int64_t least_bytes = frame_measure(&path, &least).ip_end + ETHERNET_FCS_BYTES;
    int64_t shortest_bytes = max_i64(least_bytes, ETHERNET_SHORTEST_BYTES + ETHERNET_FCS_BYTES);
    *message_bytes = least.payload_bytes + flow->frame_bytes - least_bytes;

    if (flow->frame_bytes < shortest_bytes)
        return origin_fail(&flow->origin, "frame", error,
                           "is too short for this flow's headers; allowed: %s or more",
                           format_size(shortest_bytes).text);
    if (stream->op == OP_UDP) {
        stream->mtu_bytes = (uint32_t)*message_bytes;
    } else if (flow->frame_bytes == shortest_bytes) {
        *message_bytes = 0;
    } else if (*message_bytes > stream->mtu_bytes) {
        return origin_fail(&flow->origin, "frame", error,
                           "is too long for the path MTU; allowed: up to %s",
                           format_size(least_bytes + stream->mtu_bytes).text);
    } else if (*message_bytes % 4 != 0) {
        int64_t below = flow->frame_bytes - *message_bytes % 4;
        return origin_fail(&flow->origin, "frame", error,
                           "cannot be a RoCE frame, whose payload is whole words; the nearest "
                           "allowed are %ld and %ld",
                           (long)below, (long)below + 4);
    }
    return true;
}

static bool set_datagram_size(struct stream *stream, const struct flow *flow, struct error *error)
{
    int64_t longest_bytes = 0;
    FOR_EACH(size, flow->message) {
        longest_bytes = max_i64(longest_bytes, size->bytes);
        if (size->bytes < TAG_BYTES)
            return origin_fail(&flow->origin, "message", error,
                               "is too small for `op: udp`; allowed: %d B or more", TAG_BYTES);
    }
    if (!origin_has(&flow->origin, "mtu") && longest_bytes <= LONGEST_WHOLE_DATAGRAM_BYTES)
        stream->mtu_bytes = LONGEST_WHOLE_DATAGRAM_BYTES;
    return true;
}

/* A flow's senders share its points. */
static void set_distribution(struct trial *trial, struct stream *stream, const struct flow *flow)
{
    stream->has_distribution = true;
    stream->size_count = flow->distribution.count;
    if (stream->index > 0 && stream[-1].flow == stream->flow) {
        stream->first_size = stream[-1].first_size;
        return;
    }
    int64_t below_ppb = 0;
    FOR_EACH(point, flow->distribution) {
        trial->sizes.items[trial->sizes.count++] =
            (struct weighted_size){point->bytes, point->cumulative_ppb - below_ppb};
        below_ppb = point->cumulative_ppb;
    }
}

static bool set_sizes(struct trial *trial, struct stream *stream, const struct flow *flow,
                      struct error *error)
{
    stream->mtu_bytes = (uint32_t)flow->mtu_bytes;
    stream->first_size = trial->sizes.count;
    if (flow->distribution_path) {
        set_distribution(trial, stream, flow);
        return true;
    }
    stream->size_count = flow->message.count;
    FOR_EACH(size, flow->message)
        trial->sizes.items[trial->sizes.count++] =
            (struct weighted_size){size->bytes, size->weight};

    if (flow->frame_bytes)
        return size_from_frame(trial, stream, flow, &trial->sizes.items[stream->first_size].bytes,
                               error);
    return stream->op != OP_UDP || set_datagram_size(stream, flow, error);
}

/* Unless the flow says otherwise, its CNPs go in the policy's class for them. */
static void set_cnp_marks(struct dcqcn_settings *dcqcn, const struct flow *flow,
                          const struct policy *policy)
{
    const struct traffic_class *class = policy ? policy_cnp_class(policy) : NULL;
    if (!class)
        return;
    if (!origin_has(&flow->dcqcn.origin, "cnp_dscp") &&
        policy->class_of_dscp[dcqcn->cnp_dscp] != class)
        dcqcn->cnp_dscp = first_code_of(class, policy->class_of_dscp, DSCP_COUNT, dcqcn->cnp_dscp);
    if (!origin_has(&flow->dcqcn.origin, "cnp_802p_prio") &&
        policy->class_of_pcp[dcqcn->cnp_pcp] != class)
        dcqcn->cnp_pcp =
            first_code_of(class, policy->class_of_pcp, PRIORITY_COUNT, class->priority);
}

static void set_reaction(struct stream *stream, const struct flow *flow,
                         const struct policy *policy)
{
    stream->follows_qps = flow->follows_qps;
    stream->is_reliable = flow->transport == FLOW_RC;
    stream->has_dcqcn = flow->congestion_control == CC_DCQCN;
    stream->paces_messages = flow->pace == PACE_MESSAGES;
    stream->message_limit = flow->message_limit;
    stream->rc = flow->rc.is;
    stream->dcqcn = flow->dcqcn.is;
    set_cnp_marks(&stream->dcqcn, flow, policy);
    stream->misbehave = flow->misbehave.is;
    stream->has_one_psn = origin_has(&flow->origin, "psn") || flow_is_remote(flow);
    stream->first_psn = (uint32_t)(flow_is_remote(flow) ? flow->remote.is.psn : flow->psn);
    if (flow_is_remote(flow)) {
        text_copy(stream->remote_name, sizeof(stream->remote_name), flow->to);
        stream->remote = flow->remote.is;
        stream->has_remote_mac = origin_has(&flow->remote.origin, "mac");
    }
}

static bool set_remote_buffer(const struct trial *trial, struct stream *stream,
                              const struct flow *flow, struct error *error)
{
    int64_t largest_bytes = stream_largest_message(trial, stream);
    if (!stream->remote.buffer_bytes)
        stream->remote.buffer_bytes = largest_bytes;
    return largest_bytes <= stream->remote.buffer_bytes ||
           origin_fail(&flow->remote.origin, "length", error,
                       "is less than the flow's largest message, %s",
                       format_size(largest_bytes).text);
}

bool stream_of_flow(struct trial *trial, struct stream *stream, const struct flow *flow,
                    const struct policy *policy, const struct testbed_port *sender,
                    struct error *error)
{
    text_copy(stream->name, sizeof(stream->name), flow->name);
    stream->op = flow_is_collective(flow) ? OP_WRITE : (enum flow_op)flow->op;
    stream->qps = (uint32_t)flow->qps;
    stream->first_source_port = (uint16_t)flow->source_port;
    stream->rate = flow->rate;
    stream->arrivals = (enum flow_arrivals)flow->arrivals;
    stream->burst_frames = flow->burst_frames;
    stream->frame_limit = flow->frame_limit;
    stream->timing = flow->timing;
    stream->recorded_frames = (size_t)flow->recorded_frames;
    set_reaction(stream, flow, policy);
    if (!set_marks(trial, stream, flow, policy, sender, error) ||
        !set_sizes(trial, stream, flow, error))
        return false;
    if (stream_is_pulled(stream))
        stream_reverse(trial, stream);
    return !stream_is_remote(stream) || set_remote_buffer(trial, stream, flow, error);
}
