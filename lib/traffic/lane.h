/* The plain open streams of one port that share a priority, and so one transmit queue. */
#pragma once

#include "traffic/framer.h"
#include "traffic/outbox.h"

struct sender {
    struct stream stream; /* this generator's share of it */
    struct pacer pacer;
    struct framer framer;
    struct flow_counts counts;
};

struct lane {
    struct outbox outbox;

    /* A heap, with the sender that is due first on top. */
    struct sender **senders;
    size_t sender_count;

    int64_t lead_ns; /* for bursts that the NIC holds until their time */
    int64_t patience_ps;
};

/* Its outbox is set up. The array of senders stays the caller's. */
void lane_init(struct lane *lane, struct sender **senders, size_t sender_count);

/* Sends at most one burst, and returns the lane's deadline. */
int64_t lane_poll(struct lane *lane, int64_t now_ns);

/* Whether it has sent all that it ever will. */
bool lane_is_finished(const struct lane *lane);

/* Ends the lane at `end_ns`. Frames that the port has not taken by now were never sent. */
void lane_stop(struct lane *lane, int64_t end_ns);
