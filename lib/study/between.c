/*
 * Matches the frames of two captures. Upstream frames wait in a window around the downstream
 * capture's present time, since those that go the other way are downstream first.
 */
#include "study/crossings.h"
#include "study/reading.h"

#include <stdlib.h>
#include <sys/queue.h>

#define WINDOW_NS NS_PER_SECOND
#define WINDOW_FRAMES ((size_t)1 << 19)
#define BUCKET_COUNT ((size_t)1 << 19)
#define MOST_ALIKE 64
#define CNP_SLACK_NS (10 * NS_PER_MS)

#define DONE_BY_ALIGNMENT 0.4

struct waiting {
    uint64_t fingerprint;
    struct trace pair[SIDE_COUNT]; /* the second has no half until it is matched */
    TAILQ_ENTRY(waiting) link;
    bool is_listed;
};

struct matcher {
    struct comparison comparison;
    struct reading readings[SIDE_COUNT];
    bool has_upstream_ended, ran_out_of_memory;
    size_t oldest, end;
    TAILQ_HEAD(bucket, waiting) buckets[BUCKET_COUNT]; /* each set up at its first use */
    struct waiting window[WINDOW_FRAMES];
};

/* Moves on to the side's next RoCE frame. A mirror's second copy is no frame. */
static bool next_trace(struct matcher *matcher, enum side side, struct trace *trace,
                       struct sighting *sighting)
{
    for (struct played played; reading_next(&matcher->readings[side], &played);) {
        study_observe(matcher->comparison.studies[side], &played, sighting);
        if (!sighting->half || sighting->is_copy)
            continue;
        const struct frame *frame = &sighting->frame;
        *trace = (struct trace){sighting->place,
                                sighting->half,
                                frame->psn,
                                frame->tos,
                                sighting->hop_limit,
                                (uint8_t)sighting->icrc,
                                transport_is_reliable(opcode_transport(frame->opcode)) &&
                                    (!frame->layout.is_response || frame->layout.has_payload)};
        if (UNLIKELY(sighting->is_repeat))
            matcher->ran_out_of_memory |=
                !crossings_count_repeat(&matcher->comparison, side, trace);
        return true;
    }
    return false;
}

static struct bucket *bucket_of(struct matcher *matcher, uint64_t fingerprint)
{
    struct bucket *bucket = &matcher->buckets[fingerprint % BUCKET_COUNT];
    if (TAILQ_EMPTY(bucket))
        TAILQ_INIT(bucket);
    return bucket;
}

static void unlist(struct matcher *matcher, struct waiting *waiting)
{
    if (waiting->is_listed)
        TAILQ_REMOVE(bucket_of(matcher, waiting->fingerprint), waiting, link);
    waiting->is_listed = false;
}

static struct waiting *waiting_at(struct matcher *matcher, size_t position)
{
    return &matcher->window[position % WINDOW_FRAMES];
}

static void retire_oldest(struct matcher *matcher)
{
    struct waiting *waiting = waiting_at(matcher, matcher->oldest++);
    unlist(matcher, waiting);
    matcher->ran_out_of_memory |=
        waiting->pair[DOWNSTREAM].half
            ? !crossings_count_pair(&matcher->comparison, waiting->pair)
            : !crossings_count_lone(&matcher->comparison, UPSTREAM, &waiting->pair[UPSTREAM]);
}

static bool admit_next(struct matcher *matcher)
{
    struct waiting *waiting = waiting_at(matcher, matcher->end);
    struct sighting sighting = {0};
    *waiting = (struct waiting){0};
    if (matcher->has_upstream_ended ||
        !next_trace(matcher, UPSTREAM, &waiting->pair[UPSTREAM], &sighting)) {
        matcher->has_upstream_ended = true;
        return false;
    }
    waiting->fingerprint = sighting_fingerprint(&sighting);
    waiting->is_listed = true;
    TAILQ_INSERT_TAIL(bucket_of(matcher, waiting->fingerprint), waiting, link);
    matcher->end++;
    return true;
}

static int64_t upstream_ns_at(struct matcher *matcher, size_t position)
{
    return waiting_at(matcher, position)->pair[UPSTREAM].place.time_ns;
}

/* Keeps a time of the upstream clock in the middle of the window. */
static void slide_to(struct matcher *matcher, int64_t now_ns)
{
    int64_t reach_ns = WINDOW_NS + matcher->comparison.alignment.spread_ns;
    for (;;) {
        size_t count = matcher->end - matcher->oldest;
        int64_t behind_ns = count ? now_ns - upstream_ns_at(matcher, matcher->oldest) : 0;
        int64_t ahead_ns = count ? upstream_ns_at(matcher, matcher->end - 1) - now_ns : 0;
        bool is_full = count == WINDOW_FRAMES;
        if (behind_ns > reach_ns || (is_full && behind_ns > ahead_ns)) {
            retire_oldest(matcher);
        } else if (is_full) {
            matcher->comparison.narrowest_window_ns =
                min_i64(matcher->comparison.narrowest_window_ns, ahead_ns);
            return;
        } else if (ahead_ns > reach_ns || !admit_next(matcher)) {
            return;
        }
    }
}

static int64_t miss_ns(const struct waiting *waiting, const struct trace *trace,
                       int64_t expected_ns)
{
    return llabs(trace->place.time_ns - waiting->pair[UPSTREAM].place.time_ns - expected_ns);
}

/*
 * A resend may be alike in every bit, so the nearest in time is taken, and a free one before one
 * that has a worse match.
 */
static struct waiting *find_counterpart(struct matcher *matcher, const struct trace *trace,
                                        const struct sighting *sighting)
{
    uint64_t fingerprint = sighting_fingerprint(sighting);
    struct waiting *nearest = NULL, *taken = NULL;
    int64_t expected_ns = crossings_expected_ns(&matcher->comparison, trace->half), tried = 0;
    for (struct waiting *waiting = TAILQ_FIRST(bucket_of(matcher, fingerprint)), *next; waiting;
         waiting = next) {
        next = TAILQ_NEXT(waiting, link);
        if (waiting->fingerprint != fingerprint)
            continue;
        int64_t own_miss_ns = miss_ns(waiting, trace, expected_ns);
        if (!waiting->pair[DOWNSTREAM].half)
            nearest =
                !nearest || own_miss_ns < miss_ns(nearest, trace, expected_ns) ? waiting : nearest;
        else if (own_miss_ns < miss_ns(waiting, &waiting->pair[DOWNSTREAM], expected_ns))
            taken = waiting;
        else if (trace->place.time_ns - expected_ns > waiting->pair[UPSTREAM].place.time_ns)
            unlist(matcher, waiting); /* later frames are further still */
        if (waiting->is_listed && ++tried == MOST_ALIKE)
            break;
    }
    return nearest ? nearest : taken;
}

/* CNPs that are alike come too close together for that. They are taken in order, unless stale. */
static struct waiting *find_cnp(struct matcher *matcher, const struct trace *trace,
                                const struct sighting *sighting)
{
    uint64_t fingerprint = sighting_fingerprint(sighting);
    int64_t due_ns =
        trace->place.time_ns - crossings_expected_ns(&matcher->comparison, trace->half);
    int64_t slack_ns = matcher->comparison.alignment.spread_ns + CNP_SLACK_NS;
    for (struct waiting *waiting = TAILQ_FIRST(bucket_of(matcher, fingerprint)), *next; waiting;
         waiting = next) {
        next = TAILQ_NEXT(waiting, link);
        if (waiting->fingerprint != fingerprint)
            continue;
        int64_t time_ns = waiting->pair[UPSTREAM].place.time_ns;
        if (time_ns > due_ns + slack_ns)
            break;
        unlist(matcher, waiting);
        if (time_ns >= due_ns - slack_ns)
            return waiting;
    }
    return NULL;
}

static void match_all(struct matcher *matcher)
{
    struct comparison *comparison = &matcher->comparison;
    struct sighting sighting = {0};
    for (struct trace trace; next_trace(matcher, DOWNSTREAM, &trace, &sighting);) {
        slide_to(matcher, trace.place.time_ns - comparison->alignment.offset_ns);
        struct waiting *waiting =
            (sighting.frame.opcode == OPCODE_CNP ? find_cnp : find_counterpart)(matcher, &trace,
                                                                                &sighting);
        const struct trace *lone = waiting ? &waiting->pair[DOWNSTREAM] : &trace;
        if (lone->half)
            matcher->ran_out_of_memory |= !crossings_count_lone(comparison, DOWNSTREAM, lone);
        if (waiting) {
            waiting->pair[DOWNSTREAM] = trace;
            matcher->ran_out_of_memory |= !crossings_note_match(comparison, waiting->pair);
        }
    }
    while (matcher->oldest < matcher->end || admit_next(matcher))
        retire_oldest(matcher);
}

static bool conclude(struct matcher *matcher, struct result *result, struct error *error)
{
    struct comparison *comparison = &matcher->comparison;
    struct between *between = result->observed.between = calloc(1, sizeof(*between));
    if (!between)
        return error_no_memory(error);
    if (!playlist_finish(matcher->readings[UPSTREAM].playlist, &result->observed.input, error) ||
        !playlist_finish(matcher->readings[DOWNSTREAM].playlist, &between->downstream, error))
        return false;
    struct claims claims[SIDE_COUNT] = {
        {comparison->studies[UPSTREAM], &result->observed.input, &result->judgement},
        {comparison->studies[DOWNSTREAM], &between->downstream, &result->judgement}};
    if (!crossings_conclude(comparison, between,
                            between->downstream.start_ns - result->observed.input.start_ns,
                            claims) ||
        !study_conclude(comparison->studies[UPSTREAM], result) || matcher->ran_out_of_memory ||
        comparison->studies[DOWNSTREAM]->ran_out_of_memory)
        return error_no_memory(error);
    find_in_files(&claims[DOWNSTREAM]);
    claims_rank(&result->judgement);
    return true;
}

static bool open_sides(struct matcher *matcher, const struct playlist_settings sides[SIDE_COUNT],
                       const struct study_settings *settings, const struct analysis_watch *watch,
                       struct error *error)
{
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        matcher->readings[side] =
            (struct reading){playlist_open(&sides[side], error), watch, DONE_BY_ALIGNMENT,
                             .share = side == UPSTREAM ? 1 - DONE_BY_ALIGNMENT : 0};
        if (!matcher->readings[side].playlist)
            return false;
        if (!(matcher->comparison.studies[side] = study_create(settings)))
            return error_no_memory(error);
    }
    return true;
}

bool analyze_between(const struct playlist_settings sides[2], const struct study_settings *settings,
                     const struct analysis_watch *watch, struct result *result, struct error *error)
{
    *result = (struct result){0};
    struct matcher *matcher = calloc(1, sizeof(*matcher));
    if (!matcher)
        return error_no_memory(error);
    struct comparison *comparison = &matcher->comparison;
    comparison->crossings_end = &comparison->crossings;
    comparison->narrowest_window_ns = TIME_NEVER;
    bool is_done =
        alignment_find(&comparison->alignment, sides, settings->roce_port, watch, error) &&
        open_sides(matcher, sides, settings, watch, error);
    if (is_done)
        match_all(matcher);
    /* Frames whose counterparts were not read yet would count as dropped. */
    if (is_done && atomic_load(watch->interruptions) > 0)
        is_done = error_set(error, "interrupted before the two captures were compared");
    is_done = is_done && conclude(matcher, result, error);
    index_free(&comparison->index);
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        study_free(comparison->studies[side]);
        playlist_close(matcher->readings[side].playlist);
    }
    free(matcher);
    return is_done;
}
