#include "traffic/send_queue.h"

bool message_pool_init(struct message_pool *pool, struct arena *arena, uint32_t capacity)
{
    *pool = (struct message_pool){arena_array(arena, capacity + 1, sizeof(*pool->items)),
                                  .capacity = capacity};
    return pool->items != NULL;
}

static bool is_before(uint32_t psn, uint32_t other)
{
    return (int32_t)(psn - other) < 0;
}

void send_queue_post(struct send_queue *queue, struct message_pool *pool, struct message message)
{
    uint32_t place = pool->first_free ? pool->first_free : ++pool->ever_used;
    pool->first_free = pool->first_free ? pool->items[place].next : 0;
    pool->in_use++;
    message.first_psn = queue->posted;
    message.next = 0;
    pool->items[place] = message;

    *(queue->count++ ? &pool->items[queue->newest].next : &queue->oldest) = place;
    queue->newest = place;
    queue->current = queue->current ? queue->current : place;
    queue->posted += message.psns;
}

uint32_t send_queue_advance(struct send_queue *queue, const struct message_pool *pool,
                            uint32_t psns, bool asks_for_ack)
{
    const struct message *message = &pool->items[queue->current];
    queue->next += psns;
    if (queue->next - message->first_psn == message->psns)
        queue->current = message->next;
    if (asks_for_ack)
        queue->asked_for = queue->next;
    uint32_t fresh = is_before(queue->reached, queue->next) ? queue->next - queue->reached : 0;
    queue->reached += fresh;
    return fresh;
}

bool send_queue_widen(const struct send_queue *queue, uint32_t wire_psn, uint32_t *psn)
{
    *psn = queue->acked + ((wire_psn - queue->acked) & BTH_24_BITS);
    return !is_before(queue->reached, *psn);
}

/* An ACK that was on its way may overtake a queue that has gone back. */
void send_queue_acknowledge(struct send_queue *queue, uint32_t psn)
{
    queue->acked = psn;
    queue->next = is_before(queue->next, psn) ? psn : queue->next;
    queue->asked_for = is_before(queue->asked_for, psn) ? psn : queue->asked_for;
}

static const struct message *take_oldest(struct send_queue *queue, struct message_pool *pool)
{
    uint32_t place = queue->oldest;
    struct message *message = &pool->items[place];
    queue->current = queue->current == place ? message->next : queue->current;
    queue->oldest = message->next;
    queue->count--;
    message->next = pool->first_free;
    pool->first_free = place;
    pool->in_use--;
    return message;
}

const struct message *send_queue_take_completed(struct send_queue *queue, struct message_pool *pool)
{
    const struct message *oldest = &pool->items[queue->oldest];
    return queue->count && queue->acked - oldest->first_psn >= oldest->psns
               ? take_oldest(queue, pool)
               : NULL;
}

void send_queue_go_back(struct send_queue *queue, const struct message_pool *pool, uint32_t psn)
{
    if (!is_before(psn, queue->next))
        return;
    queue->next = psn;
    queue->asked_for = is_before(psn, queue->asked_for) ? psn : queue->asked_for;
    queue->current = queue->oldest;
    while (psn - pool->items[queue->current].first_psn >= pool->items[queue->current].psns)
        queue->current = pool->items[queue->current].next;
}

void send_queue_reset(struct send_queue *queue, struct message_pool *pool, uint32_t psn)
{
    while (queue->count)
        take_oldest(queue, pool);
    *queue = send_queue_at(psn);
}
