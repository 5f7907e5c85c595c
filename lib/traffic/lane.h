/* The streams of one port that share a priority, and so one transmit queue. */
#pragma once

#include "traffic/framer.h"

struct sender {
    struct stream stream; /* this generator's share of it */
    struct pacer pacer;
    struct framer framer;
    struct flow_counts counts;
};

struct lane {
    struct port *port;
    unsigned queue;

    /* A heap, with the sender that is due first on top. */
    struct sender **senders;
    size_t sender_count;

    /*
     * The port has taken the burst's frames up to `taken`, and those up to `built` wait for it.
     * The places after them hold buffers that are not used yet.
     */
    struct port_burst burst;
    unsigned taken, built;
    struct run {
        struct sender *sender;
        unsigned end;
    } runs[PORT_BURST_FRAMES];
    unsigned first_open_run;

    int64_t blocked_ps;          /* when the port last refused a frame */
    int64_t lead_ns, send_at_ns; /* for bursts that the NIC holds until their time */
    int64_t patience_ps;
    bool is_blocked, was_full;
    int64_t sent, buffer_waits, worst_late_ps;
};

/* The array of senders stays the caller's. */
void lane_init(struct lane *lane, struct port *port, unsigned queue, struct sender **senders,
               size_t sender_count);

/* Sends at most one burst, and returns the lane's deadline. */
int64_t lane_poll(struct lane *lane, int64_t now_ns);

/* Notes how long ago something was due. Time in which the port refused frames does not count. */
void lane_note_lateness(struct lane *lane, int64_t due_ps, int64_t now_ns);

/* Whether it has sent all that it ever will. */
bool lane_is_finished(const struct lane *lane);

/* Ends the lane at `end_ns`. Frames that the port has not taken by now were never sent. */
void lane_stop(struct lane *lane, int64_t end_ns);
