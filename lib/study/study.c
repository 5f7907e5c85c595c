#include "study/study.h"

#include "analysis/totals.h"
#include "study/claims.h"

#include <stdlib.h>

#define FETCHED_AHEAD 4

struct study *study_create(const struct study_settings *settings)
{
    struct study *study = calloc(1, sizeof(*study));
    if (!study || !(study->traffic = traffic_create())) {
        free(study);
        return NULL;
    }
    study->settings = *settings;
    study->first_ns = TIME_NEVER;
    study->last_ns = study->paused_until_ns = INT64_MIN;
    study->paths_end = &study->paths;
    study->pausers_end = &study->pausers;
    study->cnp_class = settings->policy ? policy_cnp_class(settings->policy) : NULL;
    return study;
}

void study_free(struct study *study)
{
    if (!study)
        return;
    FOR_EACH_LINKED(pauser, study->pausers)
        pause_tracker_free(&pauser->tracker);
    index_free(&study->half_index);
    index_free(&study->path_index);
    index_free(&study->endpoint_index);
    index_free(&study->pauser_index);
    index_free(&study->mac_index);
    index_free(&study->hint_index);
    arena_free(&study->arena);
    traffic_free(study->traffic);
    free(study->neighbours.items);
    free(study);
}

void *study_allocate(struct study *study, size_t bytes)
{
    void *memory = arena_array(&study->arena, 1, bytes);
    study->ran_out_of_memory |= !memory;
    return memory;
}

int64_t study_speed_bps(const struct study *study, const struct vantage *vantage)
{
    if (study->settings.speed_bps)
        return study->settings.speed_bps;
    if (vantage->speed_bps >= SLOWEST_LINK_BPS && vantage->speed_bps <= FASTEST_LINK_BPS)
        return vantage->speed_bps;
    return study->settings.policy ? study->settings.policy->speed_bps : 0;
}

unsigned study_priority(const struct study *study, unsigned tos, unsigned pcp)
{
    if (!study->settings.policy)
        return pcp ? pcp : tos_dscp(tos) / 8;
    const struct traffic_class *class = policy_classify(study->settings.policy, tos_dscp(tos), pcp);
    return class ? (unsigned)class->priority : 0;
}

bool study_is_lossless(const struct study *study, unsigned tos, unsigned pcp)
{
    if (study->settings.policy) {
        const struct traffic_class *class =
            policy_classify(study->settings.policy, tos_dscp(tos), pcp);
        return class && class->lossless;
    }
    unsigned priority = study_priority(study, tos, pcp);
    FOR_EACH_LINKED(pauser, study->pausers)
        if (pauser->stories[priority].episodes > 0)
            return true;
    return has_bit(study->dcbx_priorities, priority);
}

static void observe_lldp(struct study *study, const struct sighting *sighting)
{
    const struct wrapping *wrapping = &sighting->wrapping;
    struct neighbour_row said = {0};
    if (!lldp_parse_content(&said.lldp, sighting->frame.data + wrapping->content_at,
                            sighting->frame.held_bytes - wrapping->content_at))
        return;
    if (wrapping->source_mac)
        memcpy(&said.from, wrapping->source_mac, sizeof(said.from));
    study->has_dcbx |= said.lldp.has_pfc;
    study->dcbx_priorities |= said.lldp.pfc_priorities;
    if (!study->neighbours.items &&
        !(study->neighbours.items = calloc(MOST_NEIGHBOURS, sizeof(said)))) {
        study->ran_out_of_memory = true;
        return;
    }
    size_t at = 0;
    while (at < study->neighbours.count &&
           (memcmp(&study->neighbours.items[at].from, &said.from, sizeof(said.from)) != 0 ||
            strcmp(study->neighbours.items[at].lldp.port, said.lldp.port) != 0))
        at++;
    if (at == MOST_NEIGHBOURS)
        return;
    said.frames = study->neighbours.items[at].frames + 1;
    study->neighbours.items[at] = said;
    study->neighbour_places[at] = sighting->place;
    study->neighbours.count += at == study->neighbours.count;
}

static NEVER_INLINE void observe_other(struct study *study, const struct sighting *sighting)
{
    const struct frame *frame = &sighting->frame;
    if (frame->kind == FRAME_PAUSE)
        pausers_observe(study, sighting);
    else if (frame->kind == FRAME_MALFORMED)
        event_add(frame->held_bytes < sighting->wrapping.length &&
                          frame->held_bytes <
                              frame->ip_at + IPV6_HEADER_BYTES + UDP_HEADER_BYTES + BTH_BYTES
                      ? &study->headless
                      : &study->malformed,
                  sighting);
    else if (sighting->wrapping.ethertype == ETHERTYPE_FOR_LLDP)
        observe_lldp(study, sighting);
    else if (frame->ip_version)
        study->busy_priorities |= 1U << study_priority(study, frame->tos, sighting->wrapping.pcp);
}

static void read_frame(struct study *study, const struct played *played, struct sighting *sighting)
{
    sighting_read_anew(sighting, played, study->settings.roce_port);
    if (UNLIKELY(!frame_is_roce(&sighting->frame)))
        return;
    struct half_key key = half_key_of(&sighting->frame);
    sighting->key = key;
    index_prefetch(&study->half_index, sighting->key_hash = hash_of(&key, sizeof(key)));
}

/* With many QPs, a frame would otherwise spend half its time waiting for its half's records. */
static void fetch_records(struct study *study, struct sighting *sighting)
{
    if (UNLIKELY(!frame_is_roce(&sighting->frame)))
        return;
    copies_prefetch_request(study, sighting->key_hash, sighting->frame.psn);
    if (LIKELY(sighting->half = index_guess(&study->half_index, sighting->key_hash)))
        half_prefetch(sighting->half);
}

static void observe_frame(struct study *study, struct sighting *restrict sighting)
{
    study->first_ns = min_i64(study->first_ns, sighting->place.time_ns);
    study->last_ns = max_i64(study->last_ns, sighting->place.time_ns);
    if (UNLIKELY(!sighting->vantage->is_readable)) {
        study->totals[TOTAL_FRAMES]++;
        return;
    }
    if (LIKELY(frame_is_roce(&sighting->frame))) {
        roce_observe(study, sighting);
        return;
    }
    observe_other(study, sighting);
    totals_count(study->totals, &sighting->frame, sighting->icrc = ICRC_UNCHECKED);
}

INLINES_ALL void study_observe_few(struct study *study, const struct played *played,
                                   struct sighting *sightings, size_t count,
                                   struct study_listener listener)
{
    for (size_t i = 0; i < count; i++)
        read_frame(study, &played[i], &sightings[i]);
    for (size_t i = 0; i < count + FETCHED_AHEAD; i++) {
        if (i < count)
            fetch_records(study, &sightings[i]);
        if (i < FETCHED_AHEAD)
            continue;
        observe_frame(study, &sightings[i - FETCHED_AHEAD]);
        if (UNLIKELY(listener.context))
            listener.hear(listener.context, study, &sightings[i - FETCHED_AHEAD]);
    }
}

void study_observe(struct study *study, const struct played *played, struct sighting *sighting)
{
    study_observe_few(study, played, sighting, 1, (struct study_listener){0});
}

bool study_conclude(struct study *study, struct result *result)
{
    result->kind = RESULT_OF_ANALYZE;
    result->policy_name = study->settings.policy ? study->settings.policy->name : NULL;
    result->duration_ns = study->totals[TOTAL_FRAMES] ? study->last_ns - study->first_ns : 0;
    memcpy(result->totals, study->totals, sizeof(result->totals));
    pausers_end(study);
    FOR_EACH_LINKED(endpoint, study->endpoints)
        bursts_end(endpoint);

    struct claims claims = {study, &result->observed.input, &result->judgement};
    find_loss(&claims);
    find_marks(&claims);
    find_pauses(&claims);
    find_in_capture(&claims);
    find_in_files(&claims);
    result->observed.traffic = study->traffic;
    study->traffic = NULL;
    return rows_collect(study, &result->observed) && !study->ran_out_of_memory;
}
