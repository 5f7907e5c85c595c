/*
 * Findings from PSNs and NAKs: loss and refusals; and the gaps that are the capture's own.
 */
#include "base/text.h"
#include "study/claims.h"

/* A sum over a path's halves, with the earliest evidence. */
struct gathered {
    int64_t count, connections;
    const struct half *half;
    struct clue clue;
};

struct losses {
    struct gathered all;
    struct way sum;
    uint8_t tos, pcp;
};

static void gather(struct gathered *gathered, const struct half *half, enum clue_kind kind,
                   int64_t count)
{
    struct clue clue = half->clues[kind];
    if (count == 0 || clue.place.number == 0)
        return;
    gathered->count += count;
    gathered->connections++;
    if (!gathered->half || clue.place.number < gathered->clue.place.number) {
        gathered->half = half;
        gathered->clue = clue;
    }
}

static struct claim claim_of(const char *id, enum severity severity, const char *cause,
                             const struct gathered *gathered)
{
    return (struct claim){id,
                          severity,
                          cause,
                          gathered->count,
                          gathered->clue.place,
                          filter_of_psn(gathered->half, gathered->clue.psn)};
}

static int64_t resent_for_loss(const struct way *way)
{
    return way_resent(way) - way->resent[RESEND_AFTER_NOT_READY];
}

/* A NAK is about the other half's frames, and so is a READ that is repeated. */
static struct losses *losses_of(const struct claims *claims, struct losses by_class[2],
                                const struct half *half, bool is_about_peer)
{
    const struct half *data =
        is_about_peer && half->peer && half->peer->has_transport ? half->peer : half;
    struct losses *losses = &by_class[study_is_lossless(claims->study, data->tos, data->pcp)];
    if (!losses->all.half) {
        losses->tos = data->tos;
        losses->pcp = data->pcp;
    }
    return losses;
}

static void gather_losses(const struct claims *claims, const struct path *path,
                          struct losses by_class[2])
{
    FOR_EACH_LINKED(half, path->halves) {
        if (resent_for_loss(&half->way) == 0)
            continue;
        struct losses *losses =
            losses_of(claims, by_class, half, half->way.resent[RESEND_AFTER_READ_GAP] > 0);
        gather(&losses->all, half, CLUE_RESEND, resent_for_loss(&half->way));
        for (size_t cause = 0; cause < RESEND_CAUSE_COUNT; cause++)
            losses->sum.resent[cause] += half->way.resent[cause];
        losses->sum.longest_timeout_ns =
            max_i64(losses->sum.longest_timeout_ns, half->way.longest_timeout_ns);
    }
    FOR_EACH_LINKED(half, path->reverse->halves) {
        if (half->way.naks[NAK_SEQUENCE] == 0)
            continue;
        struct losses *losses = losses_of(claims, by_class, half, true);
        gather(&losses->all, half, CLUE_SEQUENCE_NAK, half->way.naks[NAK_SEQUENCE]);
        losses->all.connections -= half->peer && resent_for_loss(&half->peer->way) > 0;
        losses->sum.naks[NAK_SEQUENCE] += half->way.naks[NAK_SEQUENCE];
    }
}

static void describe_resends(const struct way *sum, char *text, size_t size)
{
    static const char *const causes[RESEND_CAUSE_COUNT] = {
        [RESEND_AFTER_NAK] = "after a NAK",
        [RESEND_AFTER_READ_GAP] = "after READ responses went missing on the way back",
        [RESEND_AFTER_TIMEOUT] = "after a timeout, for which the request or its answer was lost",
        [RESEND_UNEXPLAINED] = "for a NAK that the capture does not show",
    };
    if (sum->naks[NAK_SEQUENCE])
        text_append(text, size, "%s came back",
                    counted(sum->naks[NAK_SEQUENCE], "sequence NAK").text);
    for (size_t cause = 0; cause < RESEND_CAUSE_COUNT; cause++)
        if (causes[cause] && sum->resent[cause])
            text_append(text, size, "%s%s %s sent again %s", text[0] ? "; " : "",
                        counted(sum->resent[cause], "request").text,
                        sum->resent[cause] == 1 ? "was" : "were", causes[cause]);
    if (sum->longest_timeout_ns)
        text_append(text, size, ". The longest timeout took %s",
                    format_time(sum->longest_timeout_ns).text);
}

static void tell_losses(struct claims *claims, const struct path *path, const struct losses *losses,
                        bool is_lossless)
{
    char resends[512] = "", class[2 * NAME_BYTES] = "";
    const struct policy *policy = claims->study->settings.policy;
    describe_resends(&losses->sum, resends, sizeof(resends));
    if (is_lossless && policy)
        text_append(class, sizeof(class), ", in the lossless class %s",
                    policy_classify(policy, tos_dscp(losses->tos), losses->pcp)->name);
    else if (is_lossless)
        text_append(class, sizeof(class), ", although PFC is on for priority %u",
                    study_priority(claims->study, losses->tos, losses->pcp));
    claims_add(claims,
               is_lossless ? claim_of("lossless-loss", SEVERITY_ERROR, CAUSE_NETWORK, &losses->all)
                           : claim_of("loss", SEVERITY_WARNING, CAUSE_NETWORK, &losses->all),
               "frames were lost on %s from %s to %s with DSCP %u%s: %s",
               counted(losses->all.connections, "connection").text, name_of(path->from).text,
               name_of(path->to).text, tos_dscp(losses->tos), class, resends);
}

static void find_refusals(struct claims *claims, const struct path *path)
{
    struct gathered fatal = {0}, not_ready = {0};
    int64_t naks[NAK_KIND_COUNT] = {0};
    FOR_EACH_LINKED(half, path->halves) {
        gather(&fatal, half, CLUE_FATAL_NAK, way_naks(&half->way) - half->way.naks[NAK_SEQUENCE]);
        gather(&not_ready, half, CLUE_NOT_READY, half->way.naks[NAK_NOT_READY]);
        for (size_t kind = 0; kind < NAK_KIND_COUNT; kind++)
            naks[kind] += half->way.naks[kind];
    }
    static const char *const reasons[NAK_NOT_READY] = {
        NULL, "an invalid request (as from path MTUs that differ)",
        "a remote access error (a wrong key or address)", "an operational error", "another error"};
    char told[256] = "";
    for (size_t kind = NAK_INVALID_REQUEST; kind < NAK_NOT_READY; kind++)
        if (naks[kind])
            text_append(told, sizeof(told), "%s%s for %s", told[0] ? ", " : "",
                        format_count(naks[kind]).text, reasons[kind]);
    if (fatal.half)
        claims_add(claims, claim_of("nak-fatal", SEVERITY_ERROR, CAUSE_HOST, &fatal),
                   "%s refused requests of %s with NAKs that end a connection: %s",
                   name_of(path->from).text, name_of(path->to).text, told);
    if (not_ready.half)
        claims_add(claims, claim_of("receiver-not-ready", SEVERITY_NOTE, CAUSE_HOST, &not_ready),
                   "%s told %s %s that it had no receive buffer posted. The application is slow; "
                   "nothing was lost for it",
                   name_of(path->from).text, name_of(path->to).text,
                   counted(not_ready.count, "time").text);
}

static bool is_whole_record(const struct claims *claims)
{
    FOR_EACH(file, claims->input->files)
        if (!file->is_complete)
            return false;
    return claims->input->files.count == 1 && !claims->input->is_filtered;
}

/* Nobody sends a run's open flows again, but its own complete capture has all that arrived. */
static bool tell_open_loss(struct claims *claims, const struct gathered *gaps)
{
    const struct half *half = gaps->half;
    if (!half->is_ours || half_is_answered(half) || !is_whole_record(claims))
        return false;
    bool is_lossless = study_is_lossless(claims->study, half->tos, half->pcp);
    claims_add(claims,
               is_lossless ? claim_of("lossless-loss", SEVERITY_ERROR, CAUSE_NETWORK, gaps)
                           : claim_of("loss", SEVERITY_WARNING, CAUSE_NETWORK, gaps),
               "%s of a rocebench run from %s to %s with DSCP %u%s never came, and the capture "
               "missed nothing",
               counted(gaps->count, "PSN").text, name_of(half->path->from).text,
               name_of(half->path->to).text, tos_dscp(half->tos),
               is_lossless ? ", which is lossless," : "");
    return true;
}

/* A gap that the receiver complained of is loss, and is told as that. */
static void find_gaps(struct claims *claims, const struct path *path)
{
    struct gathered gaps = {0}, late = {0};
    FOR_EACH_LINKED(half, path->halves) {
        bool is_explained =
            half->peer && (half->peer->way.naks[NAK_SEQUENCE] > 0 ||
                           (half->carries_reads && resent_for_loss(&half->peer->way) > 0));
        bool is_recovered = half->requests.acked >= half->requests.track.next;
        gather(&gaps, half, CLUE_GAP, is_explained && !is_recovered ? 0 : half->way.missing);
        gather(&late, half, CLUE_LATE, is_explained ? 0 : half->way.reordered);
    }
    bool is_answered = gaps.half && (half_is_answered(gaps.half) || gaps.half->carries_reads);
    if (gaps.half && !tell_open_loss(claims, &gaps))
        claims_add(claims, claim_of("capture-gaps", SEVERITY_NOTE, CAUSE_CAPTURE, &gaps),
                   "the capture lacks %s on %s from %s to %s, with no NAK and no resend. %s",
                   counted(gaps.count, "PSN").text, counted(gaps.connections, "connection").text,
                   name_of(path->from).text, name_of(path->to).text,
                   claims->input->is_filtered ? "The filter may have left them out"
                   : is_answered
                       ? "So the receiver had them, and the capture missed them"
                       : "It shows no answers either, so it cannot tell its own gaps from "
                         "loss on an unreliable connection or in an open-loop test");
    if (late.half)
        claims_add(
            claims, claim_of("reordered", SEVERITY_NOTE, CAUSE_CAPTURE, &late),
            "%s from %s to %s came after a later one, with no NAK. Either the capture changed "
            "their order, or the fabric sprays packets and the receiver allows for it",
            counted(late.count, "frame").text, name_of(path->from).text, name_of(path->to).text);
}

void find_loss(struct claims *claims)
{
    FOR_EACH_LINKED(path, claims->study->paths)
        FOR_EACH_LINKED(half, path->halves)
            claims->study->has_gaps |= half->way.missing > 0;
    FOR_EACH_LINKED(path, claims->study->paths) {
        struct losses by_class[2] = {0};
        gather_losses(claims, path, by_class);
        for (int is_lossless = 1; is_lossless >= 0; is_lossless--)
            if (by_class[is_lossless].all.half)
                tell_losses(claims, path, &by_class[is_lossless], is_lossless);
        find_stalls(claims, path);
        find_refusals(claims, path);
        find_gaps(claims, path);
    }
}
