/* Each frame's DSCP and ECN: against the policy, the tunnel around it, and the data that a CNP is
 * for. */
#include "study/study.h"
#include "wire/tag.h"

void marks_observe_dscp(const struct sighting *sighting)
{
    struct half *half = sighting->half;
    struct event *event = &half->path->events[EVENT_DSCP_CHANGED];
    if (!sighting->frame.layout.has_payload ||
        !transport_is_connected(opcode_transport(sighting->frame.opcode)))
        return;
    half->data_tos = half->has_data_tos ? half->data_tos : sighting->frame.tos;
    half->has_data_tos = true;
    if (LIKELY(tos_dscp(sighting->frame.tos) == tos_dscp(half->data_tos)))
        return;
    event_add(event, sighting);
    event->other_tos = event->count == 1 ? half->data_tos : event->other_tos;
}

static void extend_run(struct half *half, struct place now)
{
    struct marks_run *run = &half->since_cnp;
    run->first = run->count++ ? run->first : now;
    run->length_ns = now.time_ns - run->first.time_ns;
    if (run->count > half->longest_without_cnp.count)
        half->longest_without_cnp = *run;
}

void marks_observe_ce(const struct sighting *sighting)
{
    const struct frame *frame = &sighting->frame;
    struct path *path = sighting->half->path;
    if (frame->kind != FRAME_ROCE_V2 || frame->opcode == OPCODE_CNP)
        return;
    sighting->half->way.ce++;
    extend_run(sighting->half, sighting->place);
    path->to->marked_paths += path->events[EVENT_CE].count == 0;
    event_add(&path->events[EVENT_CE], sighting);
    if (frame_has_our_tag(frame)) {
        path->has_tags = true;
        path->sent_as_ce += tos_ecn(tag_load(frame->data + frame->payload_at).tos) == ECN_CE;
    }
}

/* The switches on the way see only the outer header. */
static void observe_tunnel(const struct study *study, const struct sighting *sighting)
{
    const struct policy *policy = study->settings.policy;
    struct event *events = sighting->half->path->events;
    unsigned inner = sighting->frame.tos, outer = sighting->wrapping.outer_tos;
    unsigned pcp = sighting->wrapping.pcp;
    if (tos_dscp(inner) != tos_dscp(outer) &&
        (!policy || policy_classify(policy, tos_dscp(inner), pcp) !=
                        policy_classify(policy, tos_dscp(outer), pcp)))
        event_add(&events[EVENT_VXLAN_DSCP], sighting);
    if (tos_ecn(inner) != ECN_NOT_ECT && tos_ecn(outer) == ECN_NOT_ECT)
        event_add(&events[EVENT_VXLAN_ECN], sighting);
}

static bool is_misplaced_cnp(const struct study *study, const struct sighting *sighting)
{
    unsigned dscp = tos_dscp(sighting->frame.tos), pcp = sighting->wrapping.pcp;
    const struct path *data = sighting->half->path->reverse;
    const struct policy *policy = study->settings.policy;
    if (study->cnp_class)
        return policy_classify(policy, dscp, pcp) != study->cnp_class &&
               (policy->trust == TRUST_DSCP || sighting->wrapping.has_vlan);
    if (data->events[EVENT_DATA].count == 0)
        return dscp == 0 && pcp == 0;
    return (dscp == 0 && pcp == 0) ||
           (dscp / 8 == tos_dscp(data->data_tos) / 8 && pcp == data->data_pcp);
}

/* ACKs may ride with the CNPs, and so pass the data's queue. */
static bool is_misplaced_data(const struct study *study, const struct sighting *sighting)
{
    const struct policy *policy = study->settings.policy;
    if (!policy || !policy->lossless_priorities)
        return false;
    const struct traffic_class *class =
        policy_classify(policy, tos_dscp(sighting->frame.tos), sighting->wrapping.pcp);
    bool is_answer = sighting->frame.layout.is_response && !sighting->frame.layout.has_payload;
    return !class || !(class->lossless || (is_answer && class == study->cnp_class));
}

void marks_observe_again(const struct sighting *sighting)
{
    struct path *path = sighting->half->path;
    path->events[EVENT_DATA].count++;
    path->data_tos = sighting->frame.tos;
    path->data_pcp = sighting->wrapping.pcp;
    if (tos_ecn(sighting->frame.tos) == ECN_CE)
        marks_observe_ce(sighting);
}

bool marks_observe(struct study *study, const struct sighting *sighting)
{
    const struct frame *frame = &sighting->frame;
    struct half *half = sighting->half;
    struct path *path = half->path;
    if (UNLIKELY(sighting->wrapping.is_in_vxlan))
        observe_tunnel(study, sighting);
    if (UNLIKELY(frame->opcode == OPCODE_CNP)) {
        event_add(&path->events[EVENT_CNP], sighting);
        if (is_misplaced_cnp(study, sighting))
            event_add(&path->events[EVENT_CNP_CLASS], sighting);
        return false;
    }
    event_add(&path->events[EVENT_DATA], sighting);
    half->way.dscps |= UINT64_C(1) << tos_dscp(frame->tos);
    study->roce_priorities |= 1U << study_priority(study, frame->tos, sighting->wrapping.pcp);
    if (tos_ecn(frame->tos) == ECN_CE)
        marks_observe_ce(sighting);
    marks_observe_dscp(sighting);
    bool is_not_ect = tos_ecn(frame->tos) == ECN_NOT_ECT && frame->kind == FRAME_ROCE_V2;
    if (frame->layout.has_payload) {
        path->data_tos = frame->tos;
        path->data_pcp = sighting->wrapping.pcp;
        if (is_not_ect)
            event_add(&path->events[EVENT_NOT_ECT], sighting);
    }
    bool is_misplaced = is_misplaced_data(study, sighting);
    if (is_misplaced)
        event_add(&path->events[EVENT_LOSSY_CLASS], sighting);
    return !is_not_ect && !is_misplaced && !sighting->wrapping.is_in_vxlan &&
           tos_dscp(frame->tos) == tos_dscp(half->data_tos);
}
