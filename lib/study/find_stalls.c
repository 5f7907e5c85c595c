/* Connections that stood still, and those that still did when the capture ended. */
#include "base/text.h"
#include "study/claims.h"

/* Fewer than these may rightly wait for the ACK of a later request, if none asks for one. */
#define LEAST_UNASKED_PSNS 8

static bool awaits_answer(const struct requests *requests, const struct half *peer)
{
    if (requests->is_asked_again || (peer && peer->is_inside_response))
        return true;
    if (requests->awaited_count == 0)
        return requests->track.next - requests->acked >= LEAST_UNASKED_PSNS && peer;
    return psn_widen(requests->track.next, requests->awaited.psn) >= requests->acked;
}

/* A capture that shows none of a host's answers says nothing by the lack of one. */
static void look_at_end(const struct study *study, struct half *half)
{
    const struct requests *requests = &half->requests;
    if (!requests->track.has_begun || !transport_is_reliable(half->transport) ||
        requests->is_closed || half->pairing == PAIRED_BY_GUESS ||
        (half->is_ours && !half_is_answered(half)))
        return;
    struct clue last = {{requests->last_number, requests->last_ns},
                        (uint32_t)requests->last_psn & BTH_24_BITS};
    struct clue awaited = requests->awaited_count ? requests->awaited : last;
    int64_t refused_ns = half->prompted_ns - requests->acked_ns;
    int64_t waited_ns = study->last_ns - max_i64(max_i64(awaited.place.time_ns, requests->acked_ns),
                                                 half->prompted_ns);
    bool hears_peer = half->path->to->has_answered || half->pairing == PAIRED_BY_CM;
    if (half->peer && requests->asked_for == RESEND_AFTER_NOT_READY && refused_ns >= STALL_NS &&
        requests->is_resending)
        half_note_stall(half, STALL_NOT_READY, last, refused_ns);
    else if (hears_peer && waited_ns >= STALL_NS && awaits_answer(requests, half->peer))
        half_note_stall(half, STALL_UNANSWERED, awaited, waited_ns);
    else if (requests->is_inside_message && !requests->is_resending &&
             study->last_ns - last.place.time_ns >= STALL_NS)
        half_note_stall(half, STALL_UNFINISHED, last, study->last_ns - last.place.time_ns);
}

/*
 * A sender that has no answer tries again. If none was seen to, one missed frame could explain it.
 */
static bool may_be_missed(const struct claims *claims, const struct half *half)
{
    const struct requests *requests = &half->requests;
    if ((half->stall != STALL_UNANSWERED && half->stall != STALL_UNFINISHED) ||
        requests->retries > 0 || requests->is_asked_again)
        return false;
    if (claims->study->has_gaps || claims->input->missed > 0 || claims->input->is_filtered)
        return true;
    if (half->stall == STALL_UNFINISHED || (half->peer && half->peer->is_inside_response))
        return false;
    return !half_has_sure_peer(half) || requests->awaited_count - requests->awaited_when_acked == 1;
}

static void describe_stall(const struct half *half, char *text, size_t size)
{
    struct formatted time = format_time(half->stall_ns);
    if (half->stall == STALL_SLOW_ANSWER)
        text_append(text, size, "waited %s for an answer, as behind a pause", time.text);
    else if (half->stall == STALL_RETRIES)
        text_append(text, size, "sent the same request again and again, and got no answer for %s",
                    time.text);
    else if (half->stall == STALL_NOT_READY)
        text_append(text, size, "was told for %s that the receiver had no buffer posted",
                    time.text);
    else if (half->stall == STALL_UNANSWERED)
        text_append(text, size,
                    "had made no progress for %s when the capture ended, with a request still open",
                    time.text);
    else if (half->stall == STALL_UNFINISHED)
        text_append(text, size, "stopped in the middle of a message, %s before the capture ended",
                    time.text);
    else
        text_copy(text, size,
                  "gave a request a PSN that the READ before it had taken, so that it counts "
                  "as a duplicate and is never carried out. The sender's stack is at fault");
}

void find_stalls(struct claims *claims, const struct path *path)
{
    FOR_EACH_LINKED(half, path->halves) {
        look_at_end(claims->study, half);
        if (half->stall == STALL_NONE)
            continue;
        char account[256] = "";
        describe_stall(half, account, sizeof(account));
        const struct clue *clue = &half->clues[CLUE_STALL];
        bool is_doubtful = may_be_missed(claims, half);
        bool is_own_fault = half->stall == STALL_PSN_REUSED || half->stall == STALL_NOT_READY;
        claims_add(claims,
                   (struct claim){"stalled", is_doubtful ? SEVERITY_NOTE : SEVERITY_WARNING,
                                  is_doubtful    ? CAUSE_CAPTURE
                                  : is_own_fault ? CAUSE_HOST
                                                 : CAUSE_NETWORK,
                                  half->stall_ns, clue->place, filter_of_psn(half, clue->psn)},
                   "the connection from %s to QP 0x%06x of %s %s: it %s%s",
                   name_of(path->from).text, half->key.qpn, name_of(path->to).text,
                   is_doubtful ? "may have stalled" : "stalled", account,
                   is_doubtful
                       ? ". But nothing was sent again, so the capture may have missed the rest"
                       : "");
    }
}
