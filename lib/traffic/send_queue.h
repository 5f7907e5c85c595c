/*
 * One QP's messages, and how far they have been sent and acknowledged. PSNs run freely over 32
 * bits here, and the wire has their low 24.
 */
#pragma once

#include "base/arena.h"
#include "wire/protocol.h"

struct message {
    int64_t posted_ns;
    uint64_t offset; /* in a remote buffer */
    uint32_t bytes, first_psn, psns;
    uint32_t msn;        /* of a READ that is being answered */
    uint32_t size_place; /* among its stream's sizes */
    uint32_t next;
};

/* Messages are named by their places, from 1. The last that was freed is used first. */
struct message_pool {
    struct message *items;
    uint32_t capacity, in_use, ever_used, first_free;
};

bool message_pool_init(struct message_pool *pool, struct arena *arena, uint32_t capacity);

struct send_queue {
    /* Each is the first PSN that has not been: */
    uint32_t acked, asked_for; /* acknowledged; covered by a request for an ACK */
    uint32_t next, reached;    /* sent since it last went back; ever sent */
    uint32_t posted;

    uint32_t oldest, current, newest; /* messages; the current one has `next`, or is 0 */
    uint32_t count;
};

static inline struct send_queue send_queue_at(uint32_t psn)
{
    return (struct send_queue){psn, psn, psn, psn, .posted = psn};
}

/* The pool has room. The message gets its first PSN. */
void send_queue_post(struct send_queue *queue, struct message_pool *pool, struct message message);

/* After the current message's next PSNs were sent. Returns how many of them were new. */
uint32_t send_queue_advance(struct send_queue *queue, const struct message_pool *pool,
                            uint32_t psns, bool asks_for_ack);

/* The full PSN of one on the wire, if it lies from `acked` up to `reached`. */
bool send_queue_widen(const struct send_queue *queue, uint32_t wire_psn, uint32_t *psn);

/* Acknowledges all before such a PSN. Take the completed messages before anything else is done. */
void send_queue_acknowledge(struct send_queue *queue, uint32_t psn);

/* The oldest message if all of it is acknowledged, or NULL. It is good until the next post. */
const struct message *send_queue_take_completed(struct send_queue *queue,
                                                struct message_pool *pool);

/* Makes such a PSN the next, unless the queue is at an earlier one already. */
void send_queue_go_back(struct send_queue *queue, const struct message_pool *pool, uint32_t psn);

/* Drops all messages, and starts anew at a PSN. */
void send_queue_reset(struct send_queue *queue, struct message_pool *pool, uint32_t psn);
