/* Keeps each QP to the rate that DCQCN gives it. */
#include "traffic/qp_group.h"

/* A NIC's rate limiter never makes up for lost time. This much allows for an lcore's turn. */
#define THROTTLED_CATCH_UP_PS (16 * NS_PER_US * PS_PER_NS)

static bool passes_rate(struct qp_group *group, uint32_t place, int64_t at_ps, int64_t now_ns)
{
    struct qp *qp = &group->qps[place];
    struct dcqcn_rate *rate = &group->rates[place];
    int64_t at_ns = max_i64(at_ps / PS_PER_NS, now_ns);
    if (UNLIKELY(dcqcn_next_change_ns(rate) <= at_ns))
        dcqcn_advance(&group->dcqcn, rate, at_ns);
    if (!qp->paced_bits)
        return true;
    int64_t gap_ps = time_of_bits_ps(qp->paced_bits, rate->current_bps);
    int64_t due_ps = qp->paced_ps + gap_ps;
    if (due_ps > at_ps) {
        int64_t change_ns = min_i64(dcqcn_next_change_ns(rate), due_ps / PS_PER_NS + 1);
        agenda_set(&group->waits, place, min_i64(due_ps, change_ns * PS_PER_NS));
        return false;
    }
    /* A QP that had to wait for its turn keeps up to one gap of that time. */
    qp->paced_ps =
        max_i64(due_ps, max_i64(at_ps, now_ns * PS_PER_NS - THROTTLED_CATCH_UP_PS) - gap_ps);
    return true;
}

bool qp_limiter_passes(struct qp_group *group, uint32_t place, int64_t at_ps, int64_t now_ns)
{
    return !agenda_has(&group->waits, place) &&
           (!group->rates || passes_rate(group, place, at_ps, now_ns));
}

static bool is_at_full_rate(const struct qp_group *group, const struct dcqcn_rate *rate)
{
    return rate->current_bps == group->dcqcn.knobs.most_bps && !group->stream.dcqcn.most_bps;
}

bool qp_limiter_is_idle(struct qp_group *group, uint32_t place)
{
    struct qp *qp = &group->qps[place];
    if (UNLIKELY(!qp->is_unhindered))
        qp->is_unhindered =
            !agenda_has(&group->waits, place) &&
            (!group->rates || (!qp->paced_bits && is_at_full_rate(group, &group->rates[place]) &&
                               dcqcn_next_change_ns(&group->rates[place]) == TIME_NEVER));
    return qp->is_unhindered;
}

void qp_limiter_charge(struct qp_group *group, uint32_t place, int64_t frame_bytes, int64_t at_ps)
{
    if (!group->rates)
        return;
    struct qp *qp = &group->qps[place];
    struct dcqcn_rate *rate = &group->rates[place];
    qp->paced_ps = qp->paced_bits ? qp->paced_ps : at_ps;
    qp->paced_bits = is_at_full_rate(group, rate) ? 0 : 8 * (uint32_t)frame_bytes;
    dcqcn_count_sent(&group->dcqcn, rate, frame_bytes);
}
