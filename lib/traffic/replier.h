/*
 * Sends a port's ACKs, NAKs and CNPs. Each QP has at most one of each kind waiting, and a later ACK
 * replaces it, as in a NIC. So a paused port holds a bounded number, and loses none that matters.
 */
#pragma once

#include "base/turns.h"
#include "traffic/outbox.h"
#include "trial/exchange.h"

struct reply {
    int64_t cause_ns;
    uint32_t psn, msn;
    uint16_t stream;
    uint8_t syndrome;
};

struct replied_stream {
    uint32_t first_reply; /* each QP has two: its ACK, and then its CNP */
    struct frame_path paths[2];
    uint8_t priorities[2];
    struct qp_counts counts;
};

struct replier {
    const struct trial *trial;
    struct replied_stream **streams; /* NULL for those that the port does not answer */
    struct reply *replies;
    struct reply_queue {
        struct outbox outbox;
        struct turns waiting;
    } * queues[PRIORITY_COUNT];
    unsigned priorities;
};

/* It is zeros. Its memory is the arena's, but free it even on failure. */
bool replier_init(struct replier *replier, struct arena *arena, const struct trial *trial,
                  size_t port_index, const struct outbox *like);
void replier_free(struct replier *replier);

void replier_take_event(struct replier *replier, const struct event *event);

/* Sends at most one burst on each priority, and returns a deadline. */
int64_t replier_poll(struct replier *replier, int64_t now_ns);
