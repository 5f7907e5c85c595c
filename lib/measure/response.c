#include "measure/response.h"

#include "measure/filler.h"

/* The tester can only add delay, so the quickest of a few tries is the truest. */
#define TRIES 3

/*
 * Small frames take up to three times their length in cells, so they go at this part of the rate.
 */
#define RATE_DIVISOR 4
#define MOST_FRAMES 20000

static void keep_least(struct estimate *least, double value, double error)
{
    if (!estimate_exists(*least) || value < least->value)
        *least = (struct estimate){fmax(value, 0), error};
}

/* With a flow at this part of the hop's rate, the port never waits for a frame. */
#define SEAMLESS_SHARE 0.99

static int64_t span_ns_of(const struct bench *bench)
{
    return bench->lead_ns + 2 * bench->slack_ns;
}

static struct load gentle_load(const struct bench *bench, const struct filler *filler)
{
    struct load load = {filler->from, filler->to,        filler->code,
                        LOAD_ROCE,    SMALL_FRAME_BYTES, .is_recorded = true};
    load.bps = fmin(filler->senders[0].bps / RATE_DIVISOR,
                    MOST_FRAMES * frame_wire_bits(load.frame_bytes) / (double)span_ns_of(bench) *
                        (double)NS_PER_SECOND);
    return load;
}

/* The shortest frames with which the tester fills the hop. Returns false if there are none. */
static bool find_seamless_load(const struct bench *bench, const struct filler *filler,
                               struct load *load)
{
    *load = gentle_load(bench, filler);
    load->bps = bench_hop_bps(bench, filler->from);
    for (; load->frame_bytes <= bench->largest_frame_bytes;
         load->frame_bytes = roce_frame_within(2 * load->frame_bytes))
        if (load_bps(bench, load) >= SEAMLESS_SHARE * load->bps &&
            frames_in_time(span_ns_of(bench), load->frame_bytes, load->bps) <= MOST_FRAMES)
            return true;
    return false;
}

/*
 * The pause goes to the switch and the last frame comes back, which together take about what a
 * frame takes to cross the idle switch. How that time divides is unknown, so it is the error too.
 */
static void try_once(struct bench *bench, const struct filler *filler, struct load load,
                     bool is_seamless, struct response *response)
{
    double spacing_ns = frame_time_ns(load.frame_bytes, load_bps(bench, &load));
    load.frames = (int64_t)((double)span_ns_of(bench) / spacing_ns) + bench->probe_frames;
    experiment_begin(bench);
    size_t place = experiment_add_load(bench, load);
    struct hold hold = experiment_add_hold(
        bench, (struct hold){filler->to, filler->timers, bench->slack_ns,
                             .release_ns = bench->now.end_ns + bench->slack_ns});
    experiment_run(bench);

    const struct flow_counts *counts = outcome_counts(bench, place);
    size_t passed = (size_t)outcome_arrivals_before(bench, place, outcome_before_ns(bench, &hold));
    /* Whether the headroom takes a full load of small frames is for another check to say. */
    bool may_have_overrun = outcome_paused_priorities(bench, filler->from) &&
                            (is_seamless || !bench_obeys(bench, filler->from, filler->code));
    response->sent += outcome_total(bench, place, FLOW_SENT);
    response->lost += may_have_overrun ? 0 : outcome_lost(bench, place);
    if (passed == 0 || passed == counts->record_count)
        return;
    double idle_ns = (double)bench->hops[filler->from].latency_ns;
    /*
     * A sender that was late does no harm if the first frame that was held was on its way in time.
     */
    const struct frame_record *held = &counts->records[passed];
    bool was_in_time =
        (double)(held->arrival_ns - held->latency_ns - held[-1].arrival_ns) + idle_ns <= spacing_ns;
    double error_ns =
        idle_ns + (double)(bench->spread_ns +
                           (was_in_time ? port_time_error_ns(outcome_port(bench, filler->to))
                                        : outcome_time_error_ns(bench)));
    double flight_ns = idle_ns + frame_time_ns(load.frame_bytes, bench_bps(bench, filler->to)) -
                       frame_time_ns(SMALL_FRAME_BYTES, bench_bps(bench, filler->to));
    /*
     * A lesser load reaches the NIC in bursts, a microsecond apart, between which nothing can show.
     */
    keep_least(&response->stop_ns,
               (double)(held[-1].arrival_ns - hold.start_ns) - flight_ns -
                   (double)response->leaked_frames * spacing_ns,
               error_ns + spacing_ns + (is_seamless ? 0 : (double)NS_PER_US));
    keep_least(&response->resume_ns, (double)(held->arrival_ns - hold.release_ns) - flight_ns,
               error_ns);
}

struct response response_measure(struct bench *bench, size_t from, uint8_t code)
{
    struct response response = {NO_ESTIMATE, NO_ESTIMATE, 0, 0, 0};
    struct filler filler;
    if (!filler_by_hold(bench, from, code, &filler))
        return response;
    filler.frame_bytes = SMALL_FRAME_BYTES;
    struct fill fill = filler_fill(bench, &filler, bench->probe_frames, false);
    response.leaked_frames = fill.sent - fill.lost - (int64_t)fill.queued.value;
    struct load seamless;
    bool has_seamless = find_seamless_load(bench, &filler, &seamless);
    for (int i = 0; i < (has_seamless ? 1 : TRIES); i++)
        try_once(bench, &filler, gentle_load(bench, &filler), false, &response);
    response.stop_ns = has_seamless ? NO_ESTIMATE : response.stop_ns;
    for (int i = 0; has_seamless && i < TRIES; i++)
        try_once(bench, &filler, seamless, true, &response);
    return response;
}
