#include "verify/congestion.h"

#define USUAL_XOFF_BYTES (2 * MIB)
#define BUFFER_FILLS 8

int64_t congestion_span_ns(const struct inquiry *inquiry, const struct filler *filler,
                           int64_t least_bytes)
{
    const struct traffic_class *class =
        policy_classify(inquiry->policy, filler->code, filler->code);
    int64_t xoff_bytes = !class->lossless        ? 0
                         : class->pfc.xoff_bytes ? class->pfc.xoff_bytes
                                                 : USUAL_XOFF_BYTES;
    double filling_bytes = (double)(BUFFER_FILLS * xoff_bytes) * (double)filler->sender_count;
    double bytes =
        fmax((double)least_bytes, filling_bytes * fmax(1, (1 - filler->kept) / filler->kept));
    return whole_us(
        (int64_t)(8 * bytes / bench_bps(inquiry->bench, filler->to) * (double)NS_PER_SECOND) +
        4 * inquiry->bench->slack_ns);
}

size_t congestion_add(struct bench *bench, const struct filler *filler, int64_t start_ns,
                      int64_t span_ns)
{
    return filler_add_loads(bench, filler,
                            (struct load){.frames = frames_in_time(span_ns, filler->frame_bytes,
                                                                   filler->senders[0].bps),
                                          .start_ns = start_ns,
                                          .is_spread = true});
}

size_t congestion_add_storm(struct bench *bench, const struct filler *filler, struct hold *hold)
{
    *hold = experiment_add_hold(
        bench, (struct hold){filler->to, (uint16_t)bit_of(bench_priority(bench, filler->code)), 0,
                             .release_ns = bench->longest_hold_ns});
    bench->now.allowed_late_ns = max_i64(bench->slack_ns / 2, bench->longest_hold_ns / 100);
    /* Far more than any buffer holds, but bounded in case the switch drops it all. */
    int64_t ample_ns =
        (int64_t)(8 * (double)(256 * MIB) / filler->senders[0].bps * (double)NS_PER_SECOND);
    return congestion_add(bench, filler, bench->lead_ns,
                          min_i64(ample_ns, hold->release_ns - bench->lead_ns));
}

struct congestion congestion_read(const struct bench *bench, const struct filler *filler,
                                  size_t first_load)
{
    struct congestion congestion = {0};
    unsigned priority = bench_priority(bench, filler->code);
    for (size_t i = 0; i < filler->sender_count; i++) {
        size_t port = filler->senders[i].port;
        int64_t lost = outcome_lost(bench, first_load + i);
        int64_t pauses = port_pause_total(outcome_port(bench, port), priority, PAUSE_FRAMES);
        if (lost > 0 && (congestion.lost == 0 || congestion.is_excused)) {
            congestion.loser = port;
            congestion.is_excused =
                pauses == UNMEASURED || (pauses > 0 && !bench_obeys(bench, port, filler->code));
        }
        congestion.sent += outcome_total(bench, first_load + i, FLOW_SENT);
        congestion.lost += lost;
        congestion.pause_frames += max_i64(0, pauses);
        congestion.paused |= outcome_paused_priorities(bench, port);
    }
    return congestion;
}

void congestion_judge_loss(struct inquiry *inquiry, const struct filler *filler,
                           const struct congestion *congestion, const char *when,
                           const char *advice)
{
    struct bench *bench = inquiry->bench;
    const char *loser = bench_name(bench, congestion->loser);
    uint8_t paused = outcome_paused_priorities(bench, congestion->loser);
    bool was_paused = has_bit(paused, bench_priority(bench, filler->code));
    if (congestion->lost == 0)
        return;
    if (congestion->is_excused)
        bench_doubt(bench, "frames were lost, but the tester's port %s is not known to obey pause",
                    loser);
    inquiry_fault(inquiry, was_paused ? advice : NO_PAUSE_ADVICE,
                  "%s of %s frames towards %s were lost %s, and %s was paused on %s",
                  format_count(congestion->lost).text, format_count(congestion->sent).text,
                  bench_name(bench, filler->to), when, loser, list_priorities(paused).text);
}
