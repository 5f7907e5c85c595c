/*
 * One generator's share of the QPs of a stream that is followed QP by QP. qp_setup.c makes them,
 * qp_feed.c gives them messages, qp_group.c says whose turn it is, qp_limiter.c whether its rate
 * allows it, qp_send.c sends its frame, qp_run.c many, and qp_answers.c applies what comes back.
 */
#pragma once

#include "base/agenda.h"
#include "base/turns.h"
#include "traffic/dcqcn.h"
#include "traffic/qp_framer.h"
#include "trial/exchange.h"
#include "trial/share.h"

/* Where messages come from. */
enum feed {
    FEED_FRAMES,   /* the pacer allows frames, and a QP takes a message when it has none */
    FEED_MESSAGES, /* the pacer posts messages, which go at the link's rate */
    FEED_ROUNDS,   /* a collective's */
    FEED_READS,    /* it answers READ requests */
};

struct qp {
    struct send_queue queue;
    uint32_t sequence, paced_bits;
    uint16_t middles_left; /* a part of `qp_count_middles`, or 0 once anything else has happened */
    uint8_t retries_left;
    bool is_open : 1;       /* its last new frame asked for no ACK */
    bool is_unhindered : 1; /* known to have no wait and its full rate, until a CNP or an RNR NAK */
    bool has_failed : 1;
    bool was_not_ready : 1;           /* the last answer was an RNR NAK */
    int64_t paced_ps;                 /* its next frame may go `paced_bits` after this */
    int64_t deadline_ns, progress_ns; /* for an ACK; and of the last one */
};

struct qp_group {
    struct stream stream; /* this generator's share of it */
    uint32_t first_qp;    /* of the whole stream's */
    enum feed feed;
    bool requests_reads, awaits_acks;
    bool is_closing; /* it sends only what is needed to have its frames acknowledged */

    struct qp *qps;
    struct dcqcn_rate *rates; /* NULL unless it slows down for CNPs */
    struct dcqcn dcqcn;
    struct message_pool messages;
    uint32_t depth, window_frames, ack_every_frames;
    int64_t timeout_ns; /* the stream's, and the time that the tester itself holds an answer back */

    struct turns owing;   /* QPs with a frame that the pacer has no say in */
    struct turns asking;  /* QPs that can take a frame or a message from the pacer */
    struct agenda waits;  /* QPs that are held back, in picoseconds */
    struct agenda timers; /* in nanoseconds; never later than a QP's deadline */

    struct stream paced; /* as the pacer sees it */
    struct pacer pacer;
    int64_t line_ps, line_units_per_s; /* keeps all frames to the stream's rate; 0 for the link's */
    int64_t frames_left, messages_left, mean_wire_bytes;
    int64_t unacked_frames, open_qps;
    uint64_t next_offset;

    struct exchange *exchange;
    struct {
        uint32_t posted, qp;
        size_t stream; /* all awaited QPs before this one have had enough rounds */
    } rounds;

    struct size_picker picker;
    struct qp_framer framer;
    struct flow_counts counts;
    int64_t shortfall_ps;
};

struct qp_group_setup {
    const struct trial *trial;
    const struct stream *whole;
    struct share share;
    bool answers_reads;
    struct template_store *store; /* its arena holds all but the counts */
    struct exchange *exchange;
};

/* The group is zeros but for its `stream`. Free its counts even on failure. */
bool qp_group_init(struct qp_group *group, const struct qp_group_setup *setup);

/* When it has something to do, or TIME_NEVER. */
int64_t qp_group_due_ps(const struct qp_group *group);

struct qp_turn {
    int64_t at_ps; /* the group's due time, or later */
    int64_t now_ns;

    int64_t link_free_ps;
    int64_t alone_until_ps; /* the end of the poll, if no other group is due in it; or 0 */
};

/*
 * Does the next thing as if at the turn's time. It adds at most one frame, unless it is alone.
 * Returns the bytes that it put on the wire.
 */
int64_t qp_group_step(struct qp_group *group, struct outbox *outbox, const struct qp_turn *turn);

void qp_group_close(struct qp_group *group, int64_t now_ns);
bool qp_group_is_finished(const struct qp_group *group);

/* After a change to a QP: puts it in line, if it has anything to send. */
void qp_group_wake(struct qp_group *group, uint32_t qp, int64_t at_ps);

void qp_group_end_waits(struct qp_group *group, int64_t at_ps);
bool qp_asks_pacer(const struct qp_group *group, const struct qp *qp);

static inline int64_t time_of_bits_ps(int64_t bits, int64_t bps)
{
    return bits * PS_PER_SECOND / bps;
}

/* The time that these frames take at the stream's rate. */
static inline int64_t qp_group_line_time_ps(const struct qp_group *group, struct allowance used)
{
    int64_t units = group->stream.rate.kind == RATE_FRAMES ? used.frames : 8 * used.wire_bytes;
    return group->line_units_per_s ? time_of_bits_ps(units, group->line_units_per_s) : 0;
}

/* qp_limiter.c. A QP that does not pass waits: for its time, or for a new rate. */
bool qp_limiter_passes(struct qp_group *group, uint32_t place, int64_t at_ps, int64_t now_ns);
void qp_limiter_charge(struct qp_group *group, uint32_t place, int64_t frame_bytes, int64_t at_ps);

/* Whether nothing holds the QP back, at whatever time it sends. */
bool qp_limiter_is_idle(struct qp_group *group, uint32_t place);

/* qp_run.c. Each goes on after a frame that the pacer allowed, and returns all that was used. */
struct allowance qp_run_unhindered(struct qp_group *group, struct outbox *outbox,
                                   struct allowance used, const struct qp_turn *turn);

/* Its QPs each need a time of their own. It says how far that got. */
struct allowance qp_run_throttled(struct qp_group *group, struct outbox *outbox,
                                  struct allowance used, const struct qp_turn *turn,
                                  int64_t *reached_ps);

/* qp_feed.c */
void qp_feed_init(struct qp_group *group, const struct trial *trial, struct random random);
bool qp_feed_can_post(const struct qp_group *group, const struct qp *qp);
void qp_feed_post(struct qp_group *group, uint32_t qp, int64_t posted_ns);
void qp_feed_post_arrival(struct qp_group *group, int64_t at_ps, int64_t now_ns);
void qp_feed_post_rounds(struct qp_group *group, int64_t now_ns);
void qp_feed_post_read(struct qp_group *group, uint32_t qp, const struct event *request,
                       int64_t now_ns);

/* qp_send.c. Each that sends adds a frame to the outbox, and returns its bytes on the wire. */
int64_t qp_send_frame(struct qp_group *group, struct outbox *outbox, uint32_t place,
                      int64_t now_ns);

/* One that the pacer allows. The QP takes a message if it has none. */
int64_t qp_send_new_frame(struct qp_group *group, struct outbox *outbox, uint32_t place,
                          int64_t now_ns);

/* How many of its next frames are new and ask for no ACK, if its last was such a frame too. */
uint32_t qp_count_middles(const struct qp_group *group, const struct qp *qp);

/* qp_answers.c */
void qp_group_take_event(struct qp_group *group, const struct event *event, int64_t now_ns);
void qp_group_complete(struct qp_group *group, struct qp *qp, uint32_t psn, int64_t time_ns);
void qp_group_run_timers(struct qp_group *group, int64_t now_ns);

/* Fails the QPs that have frames unacknowledged. */
void qp_group_give_up(struct qp_group *group, int64_t now_ns);

/* How long a QP goes on without progress. */
static inline int64_t qp_group_patience_ns(const struct qp_group *group)
{
    return (group->stream.rc.retries + 1) * group->stream.rc.timeout_ns;
}
