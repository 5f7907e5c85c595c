/* Finds which queues are strict, and the weights of the others, from contests in pairs. */
#include "discover/discovery.h"

#include "measure/shares.h"

/* A queue that gets more than this against another is strict above it. */
#define STRICT_SHARE 0.997

static struct estimate contest(struct discovery *discovery, const struct found_queue *queue,
                               const struct found_queue *rival)
{
    struct bench *bench = discovery->bench;
    struct estimate share =
        share_measure(bench, bench_next(bench, discovery->from), queue->code, rival->code);
    /* A fast port may be more than the others can fill. */
    for (size_t to = 0; !estimate_exists(share) && to < bench_port_count(bench); to++)
        share = share_measure(bench, to, queue->code, rival->code);
    return share;
}

/* No weight would give all of a short window, but for its edges. */
static bool wins(struct estimate share)
{
    return share.value > fmin(STRICT_SHARE, 1 - share.error / 4);
}

/* The heaviest queue that is strict above none. Two ports can only hold a lossless one back. */
static struct found_queue *find_reference(struct discovery *discovery)
{
    struct found_queue *reference = discovery->queues.items;
    bool needs_lossless = bench_port_count(discovery->bench) == 2 && reference->is_lossless;
    FOR_EACH(queue, discovery->queues) {
        if (queue == reference)
            continue;
        struct estimate share = contest(discovery, queue, reference);
        bool is_heavier =
            share.value > 0.5 && !wins(share) && (queue->is_lossless || !needs_lossless);
        if (is_heavier || wins((struct estimate){1 - share.value, share.error}))
            reference = queue;
    }
    return reference;
}

void discovery_find_weights(struct discovery *discovery)
{
    if (discovery->queues.count < 2)
        return;
    struct found_queue *reference = find_reference(discovery);
    double sum = reference->weight = 1;
    size_t weighted = 1, unknown = 0;
    FOR_EACH(queue, discovery->queues) {
        if (queue == reference)
            continue;
        struct estimate share = contest(discovery, queue, reference);
        queue->is_strict = wins(share);
        queue->weight = queue->is_strict ? NAN : share.value / (1 - share.value);
        sum += isnan(queue->weight) ? 0 : queue->weight;
        weighted += !isnan(queue->weight);
        unknown += !estimate_exists(share);
    }
    bool is_sound = discovery_settle(discovery, "weights and strict classes");
    FOR_EACH(queue, discovery->queues) {
        queue->weight = is_sound && weighted > 1 ? 100 * queue->weight / sum : NAN;
        queue->is_strict &= is_sound;
    }
    if (is_sound && unknown)
        discovery_omit(discovery,
                       "the weights of %zu of the queues, which these ports cannot keep busy "
                       "together with another",
                       unknown);
}
