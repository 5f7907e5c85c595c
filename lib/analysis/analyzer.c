#include "analysis/analyzer.h"

#include "analysis/look_ahead.h"
#include "analysis/matcher.h"
#include "analysis/pause_tracker.h"
#include "analysis/receiver.h"
#include "analysis/streak.h"
#include "analysis/totals.h"
#include "base/prefetch.h"
#include "port/clock_map.h"
#include "trial/control.h"

#include <stdlib.h>

#define ICRC_SAMPLE_PERIOD 61 /* a prime, so that it does not fall in step with QPs or messages */
#define CLOCK_READING_PERIOD_NS (10 * NS_PER_MS)

/* A port's QPs share this many bits of reordering window. */
#define WINDOW_BUDGET_BITS (INT64_C(1) << 26)
#define LEAST_WINDOW_BITS 64
#define MOST_WINDOW_BITS 65536

struct analyzer {
    const struct trial *trial;
    size_t port_index;
    struct port *port;
    struct tally *received;
    struct capture_tap *tap;
    struct inbox *inbox;
    struct matcher *matcher; /* NULL unless it is a replay */
    struct mailer mailer;
    int64_t mailed_ns;
    LIST_OF(const struct stream *) remotes;

    struct clock_map clock;
    int64_t start_host_ns, clock_due_ns;
    int64_t emptied_ns; /* when the last poll began that left no frame waiting */
    int64_t longest_stall_ns;
    unsigned frames_to_sample;

    int64_t totals[TOTAL_COUNT];
    struct pause_tracker pauses;
    struct port_burst burst;
    struct icrc_checker icrc;
    struct receiver *receivers[]; /* by stream; NULL where neither end is this port */
};

static int64_t window_bits_for(const struct trial *trial, size_t port_index)
{
    int64_t qps = 1;
    FOR_EACH(stream, trial->streams)
        qps += stream->to == port_index ? stream->qps : 0;
    return clamp_i64(power_of_two_above(WINDOW_BUDGET_BITS / qps), LEAST_WINDOW_BITS,
                     MOST_WINDOW_BITS);
}

static bool add_receivers(struct analyzer *analyzer)
{
    const struct trial *trial = analyzer->trial;
    int64_t window_bits = window_bits_for(trial, analyzer->port_index);
    for (size_t i = 0; i < trial->streams.count; i++) {
        const struct stream *stream = &trial->streams.items[i];
        if (stream->from != analyzer->port_index && stream->to != analyzer->port_index)
            continue;
        struct receiver *receiver = analyzer->receivers[i] = malloc(sizeof(*receiver));
        if (!receiver || !receiver_init(receiver, trial, stream, analyzer->port_index, window_bits))
            return false;
    }
    return true;
}

struct analyzer *analyzer_create(const struct trial *trial, size_t port_index, struct port *port,
                                 struct tally *received, struct capture_tap *tap)
{
    struct analyzer *analyzer =
        calloc(1, sizeof(*analyzer) + trial->streams.count * sizeof(struct receiver *));
    if (!analyzer)
        return NULL;
    analyzer->trial = trial;
    analyzer->port_index = port_index;
    analyzer->port = port;
    analyzer->received = received;
    analyzer->tap = tap;
    analyzer->mailed_ns = INT64_MIN;
    clock_map_follow(&analyzer->clock, port->operations->read_clock(port));
    if (add_receivers(analyzer) &&
        pause_tracker_init(&analyzer->pauses, trial->ports.items[port_index].speed_bps,
                           trial->series_bin_ns, trial->series_bin_limit))
        return analyzer;
    analyzer_free(analyzer);
    return NULL;
}

void analyzer_free(struct analyzer *analyzer)
{
    if (!analyzer)
        return;
    for (size_t i = 0; i < analyzer->trial->streams.count; i++) {
        if (analyzer->receivers[i])
            receiver_free(analyzer->receivers[i]);
        free(analyzer->receivers[i]);
    }
    matcher_free(analyzer->matcher);
    pause_tracker_free(&analyzer->pauses);
    free((void *)analyzer->remotes.items);
    free(analyzer);
}

/* The port's clock drifts against the host's, so their relation is measured again and again. */
static void follow_clock(struct analyzer *analyzer, int64_t now_ns)
{
    clock_map_follow(&analyzer->clock, analyzer->port->operations->read_clock(analyzer->port));
    analyzer->clock_due_ns = now_ns + CLOCK_READING_PERIOD_NS;
}

bool analyzer_connect(struct analyzer *analyzer, struct exchange *exchange, size_t share)
{
    analyzer->mailer = (struct mailer){exchange, analyzer->port_index, .share = share};
    if (!(analyzer->remotes.items =
              calloc(analyzer->trial->streams.count + 1, sizeof(struct stream *))))
        return false;
    FOR_EACH(stream, analyzer->trial->streams) {
        struct receiver *receiver = analyzer->receivers[stream->index];
        if (!receiver || !stream_has_replies(stream))
            continue;
        if (stream_is_remote(stream))
            analyzer->remotes.items[analyzer->remotes.count++] = stream;
        receiver->responder = (struct responder){stream, &analyzer->mailer, &receiver->counts,
                                                 .totals = analyzer->totals};
        if (!responder_init(&receiver->responder))
            return false;
    }
    return true;
}

bool analyzer_follow_logs(struct analyzer *analyzer, struct send_log *logs)
{
    analyzer->matcher =
        matcher_create(analyzer->trial, analyzer->port_index, logs, analyzer->receivers);
    return analyzer->matcher != NULL;
}

void analyzer_set_inbox(struct analyzer *analyzer, struct inbox *inbox)
{
    analyzer->inbox = inbox;
}

void analyzer_begin(struct analyzer *analyzer, int64_t start_host_ns)
{
    analyzer->start_host_ns = start_host_ns;
    follow_clock(analyzer, 0);
    analyzer->clock_due_ns = 0; /* the lcores start some milliseconds from now */
}

static enum icrc_state check_icrc(struct analyzer *analyzer, const struct frame *frame)
{
    enum icrc_checking checking = analyzer->trial->icrc_checking;
    if (!frame_is_roce(frame) || checking == ICRC_CHECK_OFF)
        return ICRC_UNCHECKED;
    if (checking == ICRC_CHECK_SAMPLE) {
        if (analyzer->frames_to_sample-- > 0)
            return ICRC_UNCHECKED;
        analyzer->frames_to_sample = ICRC_SAMPLE_PERIOD - 1;
    }
    return icrc_check(&analyzer->icrc, frame);
}

static bool count_data(struct analyzer *analyzer, struct receiver *receiver,
                       const struct frame *frame, uint32_t length, const struct identity *identity,
                       int64_t arrival_ns)
{
    bool is_first = receiver_count(receiver, frame, length, identity, arrival_ns);
    if (UNLIKELY(receiver->has_seen_gap) && analyzer->tap)
        capture_tap_fire(analyzer->tap, TRIGGER_LOSS, arrival_ns);
    return is_first;
}

/* Returns whether this is the first arrival of one of the trial's frames. */
static bool count_own(struct analyzer *analyzer, const struct frame *frame, uint32_t length,
                      const struct identity *identity, enum icrc_state icrc, int64_t arrival_ns)
{
    const struct stream *stream = identity->stream;
    struct receiver *receiver = analyzer->receivers[stream - analyzer->trial->streams.items];
    if (UNLIKELY(identity_destination(identity) != analyzer->port_index)) {
        analyzer->totals[TOTAL_MISDELIVERED]++;
        return false;
    }
    if (UNLIKELY(icrc == ICRC_BAD)) { /* a NIC would drop it, and its tag cannot be trusted */
        receiver->counts.icrc_bad += identity->role == ROLE_DATA;
        return stream->misbehave.bad_icrc_ppb > 0;
    }
    if (UNLIKELY(receiver->responder.stream))
        responder_take(&receiver->responder, frame, identity, arrival_ns);
    if (LIKELY(identity->role == ROLE_DATA))
        return count_data(analyzer, receiver, frame, length, identity, arrival_ns);
    if (identity->role == ROLE_CNP)
        series_at(&receiver->counts.series, arrival_ns)[FLOW_CNP]++;
    return identity->role != ROLE_CNP || stream->has_dcqcn;
}

static bool is_from_remote(const struct analyzer *analyzer, const struct frame *frame,
                           struct identity *identity)
{
    FOR_EACH(remote, analyzer->remotes)
        if (identify_remote(*remote, frame, identity))
            return true;
    return false;
}

static NEVER_INLINE bool count_other(struct analyzer *analyzer, const struct frame *frame,
                                     int64_t arrival_ns)
{
    if (frame->kind == FRAME_PAUSE) {
        pause_tracker_observe(&analyzer->pauses, &frame->pause, arrival_ns);
    } else {
        analyzer->totals[TOTAL_FOREIGN]++;
        analyzer->totals[TOTAL_FOREIGN_ROCE] += frame_is_roce(frame);
    }
    return false;
}

static NEVER_INLINE bool count_replayed(struct analyzer *analyzer, const struct frame *frame,
                                        uint32_t length, enum icrc_state icrc, int64_t arrival_ns)
{
    enum match match = matcher_take(analyzer->matcher, frame, length, icrc, arrival_ns);
    analyzer->totals[TOTAL_MISDELIVERED] += match == MATCH_MISDELIVERED;
    return match == MATCH_NONE ? count_other(analyzer, frame, arrival_ns) : match == MATCH_FIRST;
}

/* Counts the frames after `lead` that are like it, and returns how many. */
static NEVER_INLINE unsigned count_streak(struct analyzer *analyzer, const struct frame *frame,
                                          const struct stream *stream, unsigned lead, unsigned end)
{
    if (stream->to != analyzer->port_index || analyzer->remotes.count > 0)
        return 0;
    enum icrc_checking checking = analyzer->trial->icrc_checking;
    if (checking == ICRC_CHECK_SAMPLE)
        end = (unsigned)min_i64(end, lead + 1 + analyzer->frames_to_sample);
    struct icrc_checker *checker = checking == ICRC_CHECK_ALL ? &analyzer->icrc : NULL;
    unsigned count = streak_count(&(struct streak){
        &analyzer->burst, lead, end, frame, stream, analyzer->receivers[stream->index],
        &analyzer->clock, analyzer->start_host_ns, checker, analyzer->tap});
    totals_count_roce(analyzer->totals, frame, checker ? ICRC_OK : ICRC_UNCHECKED, count);
    analyzer->frames_to_sample -= checking == ICRC_CHECK_SAMPLE ? count : 0;
    return count;
}

/*
 * Takes the frame in `*slot` and any streak after it, and leaves `*slot` at the last. Returns how
 * many were first arrivals of the trial's frames.
 */
static unsigned analyze(struct analyzer *analyzer, unsigned *slot, unsigned end)
{
    const struct port_burst *burst = &analyzer->burst;
    uint32_t length = burst->length[*slot];
    int64_t arrival_ns =
        clock_map_host_ns(&analyzer->clock, burst->ticks[*slot]) - analyzer->start_host_ns;
    struct frame frame;
    frame_parse(&frame, burst->data[*slot], burst->held_bytes[*slot], length,
                analyzer->trial->roce_port);
    if (UNLIKELY(frame.kind == FRAME_OTHER) && analyzer->inbox &&
        frame_is_control(analyzer->trial, frame.data, frame.held_bytes)) {
        inbox_post(analyzer->inbox, frame.data, frame.held_bytes);
        return 0;
    }
    if (analyzer->tap)
        capture_tap_add(analyzer->tap, frame.data, frame.held_bytes, length, arrival_ns);
    if (analyzer->trial->icrc_checking == ICRC_CHECK_ALL)
        streak_fetch(burst, *slot + FRAMES_FETCHED_AHEAD, end);
    enum icrc_state icrc = check_icrc(analyzer, &frame);
    totals_count(analyzer->totals, &frame, icrc);
    if (UNLIKELY(analyzer->matcher))
        return count_replayed(analyzer, &frame, length, icrc, arrival_ns);

    struct identity identity;
    bool is_remote =
        UNLIKELY(analyzer->remotes.count) && is_from_remote(analyzer, &frame, &identity);
    if (!is_remote && UNLIKELY(!identify(analyzer->trial, &frame, &identity)))
        return count_other(analyzer, &frame, arrival_ns);
    bool is_first = count_own(analyzer, &frame, length, &identity, icrc, arrival_ns) && !is_remote;
    if (*slot + 1 == end || !identity.has_tag || !streak_can_follow(&frame) ||
        !streak_continues(burst, *slot + 1, &frame))
        return is_first;
    unsigned followers = count_streak(analyzer, &frame, identity.stream, *slot, end);
    *slot += followers;
    return is_first + followers;
}

/* With the parser and the counting inlined, a frame on its own takes a quarter less. */
static INLINES_ALL int64_t analyze_burst(struct analyzer *analyzer, unsigned count)
{
    int64_t received = 0;
    if (analyzer->trial->icrc_checking == ICRC_CHECK_ALL)
        for (unsigned slot = 0; slot < FRAMES_FETCHED_AHEAD; slot++)
            streak_fetch(&analyzer->burst, slot, count);
    for (unsigned slot = 0; slot < count; slot++)
        received += analyze(analyzer, &slot, count);
    return received;
}

/* A stamp that software makes is late by however long the frame waited for it. */
static void note_time_error(struct analyzer *analyzer, unsigned count)
{
    const uint64_t *ticks = analyzer->burst.ticks;
    if (analyzer->port->stamps_on_arrival) {
        clock_map_cover(&analyzer->clock, ticks[0]);
        clock_map_cover(&analyzer->clock, ticks[count - 1]);
        return;
    }
    int64_t stamped_ns = clock_map_host_ns(&analyzer->clock, ticks[0]) - analyzer->start_host_ns;
    analyzer->longest_stall_ns =
        max_i64(analyzer->longest_stall_ns, stamped_ns - analyzer->emptied_ns);
}

static int64_t poll_analyzer(void *state, int64_t now_ns)
{
    struct analyzer *analyzer = state;
    struct port *port = analyzer->port;
    unsigned count = port->operations->receive(port, &analyzer->burst);
    bool reads_clock = now_ns >= analyzer->clock_due_ns;
    if (UNLIKELY(reads_clock))
        follow_clock(analyzer, now_ns);
    if (count > 0)
        note_time_error(analyzer, count);
    if (count < PORT_BURST_FRAMES)
        analyzer->emptied_ns = now_ns;
    /* A reading takes time, so that poll is not idle. The generators need a turn for their news. */
    if (count == 0)
        return reads_clock ? now_ns : analyzer->mailed_ns == now_ns ? now_ns + 1 : TIME_NEVER;

    if (UNLIKELY(analyzer->trial->streams.count >= FLOWS_WORTH_PREFETCHING))
        look_ahead(analyzer->trial, analyzer->receivers, &analyzer->burst, count);
    int64_t received = analyze_burst(analyzer, count);
    port->operations->release(port, analyzer->burst.buffer, count);
    tally_add(analyzer->received, received);
    analyzer->mailed_ns = analyzer->mailer.has_news ? now_ns : analyzer->mailed_ns;
    analyzer->mailer.has_news = false;
    return now_ns;
}

struct role analyzer_role(struct analyzer *analyzer)
{
    return (struct role){analyzer, poll_analyzer};
}

void analyzer_list_counts(const struct analyzer *analyzer, struct ledger *ledger)
{
    size_t port = analyzer->port_index;
    ledger_list_totals(ledger, port, analyzer->totals);
    if (analyzer->port->stamps_on_arrival)
        ledger_list_number(ledger, LEDGER_CLOCK_ERROR_NS, port, &analyzer->clock.worst_error_ns);
    else
        ledger_list_number(ledger, LEDGER_STALL_NS, port, &analyzer->longest_stall_ns);
    for (unsigned timer = 0; timer < PAUSE_TIMER_COUNT; timer++)
        ledger_list_pauses(ledger, port, timer, &analyzer->pauses.timers[timer].series);
    for (size_t i = 0; i < analyzer->trial->streams.count; i++)
        if (analyzer->receivers[i])
            ledger_list_flow(ledger, i, &analyzer->receivers[i]->counts);
}

void analyzer_collect(struct analyzer *analyzer, int64_t end_ns, struct result *result)
{
    struct port_result *port = &result->ports.items[analyzer->port_index];
    for (size_t i = 0; i < TOTAL_COUNT; i++)
        port->totals[i] += analyzer->totals[i];
    port->lost_events += analyzer->mailer.lost_events;
    follow_clock(analyzer, end_ns); /* it may have jumped since the last reading */
    if (!analyzer->port->stamps_on_arrival) {
        port->longest_stall_ns = max_i64(port->longest_stall_ns, analyzer->longest_stall_ns);
    } else if (analyzer->clock.ns_per_tick_q32 > 0) {
        port->clock_error_ns = max_i64(port->clock_error_ns, analyzer->clock.worst_error_ns);
        port->clock_hz =
            scale_i64(NS_PER_SECOND, INT64_C(1) << 32, analyzer->clock.ns_per_tick_q32);
    }
    if (analyzer->matcher)
        matcher_collect(analyzer->matcher, result);
    pause_tracker_collect(&analyzer->pauses, end_ns, port);
    for (size_t i = 0; i < analyzer->trial->streams.count; i++)
        if (analyzer->receivers[i])
            flow_counts_merge(&result->flows.items[i].counts, &analyzer->receivers[i]->counts);
}
