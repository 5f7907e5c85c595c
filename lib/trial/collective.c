#include "trial/collective.h"

static size_t streams_per_rank(const struct flow *flow)
{
    return flow->op == OP_ALL_TO_ALL ? flow->from.count - 1 : 1;
}

size_t collective_stream_count(const struct flow *flow)
{
    return flow->from.count * streams_per_rank(flow);
}

/* A rank's k-th stream comes from the rank k + 1 before it. */
struct rank_pair collective_ranks(const struct flow *flow, size_t place)
{
    size_t ranks = flow->from.count, to = place / streams_per_rank(flow);
    return (struct rank_pair){(to + ranks - 1 - place % streams_per_rank(flow)) % ranks, to};
}

/*
 * A ring passes a chunk on when the last one has come, 2(n - 1) times. In pairwise steps, a rank
 * sends to the k-th after it when it has heard from the one k - 1 before it.
 */
static struct round_rule rounds_of(const struct flow *flow, size_t first_stream, size_t place)
{
    size_t each = streams_per_rank(flow), step = place % each;
    size_t first_inbound = first_stream + collective_ranks(flow, place).from * each;
    if (flow->op == OP_ALL_REDUCE)
        return (struct round_rule){first_inbound, 1, 1, 2 * ((uint32_t)flow->from.count - 1)};
    if (flow->steps == STEPS_AT_ONCE)
        return (struct round_rule){first_inbound, each, 1, 1};
    return (struct round_rule){first_inbound + (step + each - 1) % each, 1, step == 0, 1};
}

void collective_shape(struct trial *trial, struct stream *stream, const struct flow *flow,
                      size_t place)
{
    int64_t ranks = (int64_t)flow->from.count, bytes = flow->message.items[0].bytes;
    stream->collective = (struct collective_part){stream->flow,
                                                  ranks,
                                                  bytes,
                                                  flow->iterations,
                                                  flow->timing.start_ns,
                                                  flow->op == OP_ALL_REDUCE};
    stream->rounds = rounds_of(flow, stream->index - place, place);
    trial->sizes.items[stream->first_size].bytes = divide_up(bytes, ranks * flow->qps);
}
