/* Makes a group's QPs, with their queues, rates and timers. */
#include "traffic/qp_group.h"

#include "trial/draws.h"

#define MOST_MESSAGES_PER_SENDER (INT64_C(1) << 20)

static bool add_rates(struct qp_group *group, struct arena *arena, int64_t link_bps)
{
    const struct stream *stream = &group->stream;
    if (!stream->has_dcqcn || group->requests_reads || stream->misbehave.ignores_cnps ||
        !has_bit((uint64_t)stream->dcqcn.priorities, stream->priority))
        return true;
    group->dcqcn = dcqcn_of(&stream->dcqcn, link_bps);
    group->rates = arena_array(arena, stream->qps, sizeof(*group->rates));
    for (uint32_t qp = 0; group->rates && qp < stream->qps; qp++)
        group->rates[qp] = dcqcn_first_rate(&group->dcqcn);
    return group->rates && qp_counts_measure_delay(&group->counts.qp, DELAY_REACTING);
}

static bool add_qps(struct qp_group *group, struct arena *arena, uint32_t all_qps)
{
    const struct stream *stream = &group->stream;
    const struct rc_settings *rc = &stream->rc;
    group->depth = (uint32_t)min_i64(rc->depth, MOST_MESSAGES_PER_SENDER / all_qps);
    group->depth *= group->feed == FEED_READS ? 2 : 1; /* some may have been asked for twice */
    group->window_frames = (uint32_t)rc->window_frames;
    group->ack_every_frames = (uint32_t)clamp_i64(rc->window_frames / 2, 1, rc->ack_every_frames);
    group->qps = arena_array(arena, stream->qps, sizeof(*group->qps));
    for (uint32_t qp = 0; group->qps && qp < stream->qps; qp++)
        group->qps[qp] = (struct qp){send_queue_at(stream_first_psn(stream, qp)),
                                     .retries_left = (uint8_t)rc->retries};
    int64_t most_messages =
        group->feed == FEED_ROUNDS
            ? min_i64(group->depth, stream->collective.iterations * stream->rounds.per_iteration)
            : group->depth;
    return group->qps &&
           message_pool_init(&group->messages, arena, stream->qps * (uint32_t)most_messages) &&
           turns_init(&group->owing, arena, stream->qps) &&
           turns_init(&group->asking, arena, stream->qps) &&
           agenda_init(&group->waits, arena, stream->qps) &&
           agenda_init(&group->timers, arena, stream->qps);
}

static struct random draws_for(const struct qp_group_setup *setup, enum draw draw)
{
    return draws_of(setup->trial->seed, setup->whole->index, setup->share.index, true, draw);
}

bool qp_group_init(struct qp_group *group, const struct qp_group_setup *setup)
{
    const struct trial *trial = setup->trial;
    const struct stream *stream = &group->stream;
    struct arena *arena = &setup->store->arena;
    group->first_qp = stream->first_qpn - setup->whole->first_qpn;
    group->exchange = setup->exchange;
    group->requests_reads = stream_is_pulled(stream) && !setup->answers_reads;
    group->awaits_acks = stream->is_reliable && !setup->answers_reads;
    group->feed = setup->answers_reads                              ? FEED_READS
                  : stream->collective.ranks                        ? FEED_ROUNDS
                  : stream->paces_messages || group->requests_reads ? FEED_MESSAGES
                                                                    : FEED_FRAMES;

    group->framer.random = draws_for(setup, DRAW_MISBEHAVIOUR);
    if (!flow_counts_init(&group->counts, trial->series_bin_ns, trial->series_bin_limit) ||
        (group->awaits_acks && !qp_counts_measure_delay(&group->counts.qp, DELAY_COMPLETION)) ||
        !add_qps(group, arena, setup->whole->qps) ||
        !add_rates(group, arena, trial->ports.items[stream->from].speed_bps) ||
        !size_picker_init(&group->picker, arena, trial, stream, draws_for(setup, DRAW_SIZES)) ||
        !qp_framer_init(&group->framer, setup->store, trial, stream, !group->requests_reads))
        return false;
    qp_feed_init(group, trial, draws_for(setup, DRAW_GAPS));
    return true;
}
