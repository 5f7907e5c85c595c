/* A burst of frames on its way into one transmit queue. A frame counts as sent once the port has
 * it. */
#pragma once

#include "port/port.h"
#include "result/result.h"

struct outbox {
    struct port *port;
    unsigned queue;
    bool wipes; /* the pool also holds frames whose payload is not zeros */

    /*
     * The port has taken the burst's frames up to `taken`, and those up to `built` wait for it.
     * The places after them hold buffers that are not used yet.
     */
    struct port_burst burst;
    unsigned taken, built;
    struct outbox_run {
        struct flow_counts *data; /* or */
        int64_t *replies;
        unsigned end;
    } runs[PORT_BURST_FRAMES];
    unsigned first_open_run, run_count;

    int64_t send_at_ns; /* for a burst that the NIC holds until its time */
    int64_t blocked_ps; /* when the port last refused a frame */
    int64_t moved_ns;   /* when it last took one, or was first offered one */
    bool is_blocked, was_full;
    int64_t sent, replies_sent, buffer_waits, worst_late_ps;
};

void outbox_init(struct outbox *outbox, struct port *port, unsigned queue, bool wipes);

/* Hands over what waits, and returns whether the port took it all. */
bool outbox_flush(struct outbox *outbox, int64_t now_ns);

/* After a flush that left nothing: starts a new burst, if there are buffers for one. */
bool outbox_restock(struct outbox *outbox, int64_t now_ns);

/* Notes how long ago something was due. Time in which the port refused frames does not count. */
void outbox_note_lateness(struct outbox *outbox, int64_t due_ps, int64_t now_ns);

/* Gives its buffers back. Frames that the port has not taken by now were never sent. */
void outbox_close(struct outbox *outbox);

void outbox_collect(const struct outbox *outbox, struct port_result *port);

static inline bool outbox_has_room(const struct outbox *outbox)
{
    return outbox->built < PORT_BURST_FRAMES;
}

/* These account for the frames that were just written from `built` on. */
static inline void outbox_add_data(struct outbox *outbox, struct flow_counts *counts,
                                   unsigned frames)
{
    bool continues = outbox->run_count > 0 && outbox->runs[outbox->run_count - 1].data == counts;
    outbox->run_count += !continues;
    outbox->runs[outbox->run_count - 1] =
        (struct outbox_run){counts, NULL, outbox->built += frames};
}

/* More of the flow that added the last. */
static inline void outbox_append_data(struct outbox *outbox, unsigned frames)
{
    outbox->runs[outbox->run_count - 1].end = outbox->built += frames;
}

static inline void outbox_add_reply(struct outbox *outbox, int64_t *count)
{
    struct outbox_run *run = &outbox->runs[outbox->run_count++];
    run->data = NULL;
    run->replies = count;
    run->end = ++outbox->built;
}
