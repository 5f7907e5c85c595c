/* Finds the two halves of a connection. No frame names its sender's QP. */
#include "study/study.h"
#include "wire/cm.h"

/*
 * A response may be this far behind the newest request, and ahead of it where the capture is thin.
 */
#define MOST_BEHIND_PSNS (1 << 17)
#define MOST_UNSEEN_PSNS 1024

#define MOST_CANDIDATES 256

/* A pair whose ports differ may be wrong, until it has had this many responses. */
#define CONTESTED_RESPONSES 64

#define ANY_PORT (-1)

/* The evidence for a candidate, the strongest first. */
enum { IS_OUTSTANDING = 8, HAS_SAME_PORT = 4, WAS_REQUESTED = 2, HAS_SAME_QPN = 1 };
enum { IS_CERTAIN = IS_OUTSTANDING | HAS_SAME_PORT | WAS_REQUESTED };

/* Its round trips may have been another QP's. */
static void unpair(struct half *half)
{
    struct half *peer = half->peer;
    if (!peer)
        return;
    half->way.round_trip_ns = peer->way.round_trip_ns = (struct spread){0};
    half->peer = peer->peer = NULL;
    half->pairing = peer->pairing = UNPAIRED;
    half->failed_pairings = peer->failed_pairings = 0;
    pairing_list(half);
    pairing_list(peer);
}

static void pair(struct half *one, struct half *other, enum pairing pairing)
{
    if (one->peer != other) {
        unpair(one);
        unpair(other);
    }
    one->peer = other;
    other->peer = one;
    one->pairing = other->pairing = pairing;
}

void pairing_list(struct half *half)
{
    if (half->is_listed || half->peer || !half->requests.track.has_begun)
        return;
    half->is_listed = true;
    half->next_unpaired = NULL;
    *half->path->unpaired_end = half;
    half->path->unpaired_end = &half->next_unpaired;
}

/* The first unpaired half from a link of the list on. Those that have found a peer leave it. */
static struct half *first_unpaired(struct path *path, struct half **link)
{
    for (; *link && (*link)->peer; *link = (*link)->next_unpaired)
        (*link)->is_listed = false;
    if (!*link)
        path->unpaired_end = link;
    return *link;
}

static struct half *half_to(struct study *study, const struct path *path, uint32_t qpn)
{
    struct half_key key = {.family = (uint32_t)path->key.family, .qpn = qpn};
    memcpy(key.source, path->key.source, sizeof(key.source));
    memcpy(key.destination, path->key.destination, sizeof(key.destination));
    return halves_find(study, &key);
}

static struct cm_request *request_slot(struct study *study, const struct path *path, uint32_t id)
{
    return &study->cm_requests[hash_mix(hash_of(&path->key, sizeof(path->key)), id) %
                               RECENT_CM_REQUESTS];
}

/* The QP numbers may have been used before, with other PSNs. */
static void connect_anew(struct half *half, uint32_t mtu_bytes)
{
    half->requests = (struct requests){.track.gaps = half->requests.track.gaps};
    half->read_data.has_begun = half->has_data_tos = false;
    half->habit = 0;
    half->mtu_bytes = mtu_bytes;
}

void pairing_observe_management(struct study *study, const struct sighting *sighting)
{
    struct path *path = sighting->half->path;
    struct cm_message message;
    if (!cm_parse(&message, &sighting->frame))
        return;
    if (message.kind == CM_REQUEST) {
        *request_slot(study, path, message.requester_id) =
            (struct cm_request){path, message.requester_id, message.qpn, message.mtu_bytes};
        return;
    }
    if (message.kind == CM_DISCONNECT) {
        struct half *half = half_to(study, path, message.qpn);
        if (half)
            half->requests.is_closed = true;
        if (half && half->peer)
            half->peer->requests.is_closed = true;
        return;
    }
    struct cm_request *request = request_slot(study, path->reverse, message.requester_id);
    if (request->path != path->reverse || request->id != message.requester_id)
        return;
    request->path = NULL;
    struct half *out = half_to(study, path->reverse, message.qpn);
    struct half *back = half_to(study, path, request->qpn);
    if (!out || !back || out == back)
        return;
    connect_anew(out, request->mtu_bytes);
    connect_anew(back, request->mtu_bytes);
    pair(out, back, PAIRED_BY_CM);
}

/* Below 0 if this response cannot be for that half's requests. */
static int evidence_for(struct study *study, const struct sighting *sighting,
                        const struct half *candidate)
{
    const struct requests *requests = &candidate->requests;
    int64_t psn = psn_widen(requests->track.next, sighting->frame.psn);
    int64_t end = requests->track.next +
                  (requests->ends_in_read ? max_i64(requests->read_bytes, 0) / LEAST_PATH_MTU : 0);
    if (candidate == sighting->half || !transport_is_reliable(candidate->transport) ||
        !requests->track.has_begun || psn > end + MOST_UNSEEN_PSNS ||
        psn < max_i64(requests->track.first - MOST_UNSEEN_PSNS,
                      requests->track.next - MOST_BEHIND_PSNS))
        return -1;
    bool is_outstanding = psn >= requests->track.first && psn < end + (sighting->nak != NAK_NONE);
    bool has_same_port = candidate->source_port == sighting->source_port &&
                         candidate->source_port &&
                         candidate->source_port != study->settings.roce_port;
    return (is_outstanding ? IS_OUTSTANDING : 0) | (has_same_port ? HAS_SAME_PORT : 0) |
           (copies_find_request(study, candidate, sighting->frame.psn) ? WAS_REQUESTED : 0) |
           (candidate->key.qpn == sighting->frame.qpn ? HAS_SAME_QPN : 0);
}

static uint64_t hint_key(const struct path *path, uint32_t psn, int32_t port)
{
    return hash_mix(hash_mix(hash_of(&path->key, sizeof(path->key)), psn), (uint64_t)port);
}

/* By these a response finds its requester at once, among however many that wait. */
void pairing_leave_hint(struct study *study, const struct sighting *sighting)
{
    struct half *half = sighting->half;
    const int32_t ports[] = {sighting->source_port, ANY_PORT};
    for (size_t i = 0; i < COUNT_OF(ports) && half->hint_count < COUNT_OF(half->hints); i++) {
        struct hint hint = {hint_key(half->path, sighting->frame.psn, ports[i]), half};
        struct hint *same = index_find(&study->hint_index, &hint.key, sizeof(hint.key));
        if (same) {
            same->half = same->half == half ? half : NULL;
            continue;
        }
        half->hints[half->hint_count] = hint;
        study->ran_out_of_memory |=
            !index_add(&study->hint_index, &half->hints[half->hint_count++], sizeof(hint.key));
    }
}

static bool follow_hint(struct study *study, const struct sighting *sighting, int32_t port)
{
    uint64_t key = hint_key(sighting->half->path->reverse, sighting->frame.psn, port);
    const struct hint *hint = index_find(&study->hint_index, &key, sizeof(key));
    struct half *requester = hint ? hint->half : NULL;
    int evidence = requester ? evidence_for(study, sighting, requester) : -1;
    if (evidence < IS_OUTSTANDING ||
        (requester->peer && (half_has_sure_peer(requester) || !(evidence & HAS_SAME_PORT))) ||
        (sighting->half->peer && !(evidence & HAS_SAME_PORT)))
        return false;
    pair(sighting->half, requester, PAIRED_BY_PSN);
    return true;
}

/* Applications often start every QP at PSN 0. Among equals, the first to ask is first answered. */
static bool find_requester(struct study *study, const struct sighting *sighting)
{
    struct path *path = sighting->half->path->reverse;
    struct half *best = NULL, *candidate;
    int best_evidence = -1, equals = 0, tried = 0;
    for (struct half **link = &path->unpaired;
         (candidate = first_unpaired(path, link)) && tried++ < MOST_CANDIDATES;
         link = &candidate->next_unpaired) {
        int evidence = evidence_for(study, sighting, candidate);
        equals = evidence > best_evidence ? 1 : equals + (evidence == best_evidence);
        best = evidence > best_evidence ? candidate : best;
        best_evidence = evidence > best_evidence ? evidence : best_evidence;
    }
    bool is_alone = equals == 1 && (!candidate || best_evidence >= IS_CERTAIN);
    if (!best || (!is_alone && !(best_evidence & (IS_OUTSTANDING | HAS_SAME_PORT))))
        return false;
    pair(sighting->half, best,
         is_alone && best_evidence >= WAS_REQUESTED ? PAIRED_BY_PSN : PAIRED_BY_GUESS);
    return true;
}

/* A search that fails is tried again less and less often, but always for a NAK. */
void pairing_by_response(struct study *study, const struct sighting *sighting)
{
    struct half *half = sighting->half;
    bool fits =
        half->peer && (half->pairing == PAIRED_BY_CM || !half->peer->requests.track.has_begun ||
                       evidence_for(study, sighting, half->peer) >= 0);
    if (LIKELY(fits && (half->responses > CONTESTED_RESPONSES || half_has_sure_peer(half))) ||
        follow_hint(study, sighting, sighting->source_port) || fits ||
        follow_hint(study, sighting, ANY_PORT))
        return;
    int64_t failures = half->failed_pairings;
    if (((failures & (failures - 1)) == 0 || failures % 64 == 0 || sighting->nak != NAK_NONE) &&
        find_requester(study, sighting))
        return;
    half->failed_pairings++;
}

/* A CNP has no PSN. Its QP is that of the only candidate, or of the one with the same number. */
void pairing_by_cnp(struct half *half)
{
    struct path *path = half->path->reverse;
    struct half *match = NULL, *candidate;
    int tried = 0;
    int64_t failures = half->failed_pairings++;
    if (failures & (failures - 1))
        return;
    for (struct half **link = &path->unpaired;
         (candidate = first_unpaired(path, link)) && tried < MOST_CANDIDATES;
         link = &candidate->next_unpaired) {
        if (candidate == half || candidate->way.ce == 0)
            continue;
        match = tried++ == 0 || candidate->key.qpn == half->key.qpn ? candidate : NULL;
        if (candidate->key.qpn == half->key.qpn)
            break;
    }
    if (!match && path->halves && !path->halves->next && !path->halves->peer &&
        path->halves != half)
        match = path->halves;
    if (match)
        pair(half, match, PAIRED_BY_GUESS);
    half->failed_pairings = match ? 0 : half->failed_pairings;
}
