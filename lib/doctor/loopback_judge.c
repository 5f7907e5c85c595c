/* What a loopback's figures say about the tester. */
#include "doctor/diagnose.h"
#include "doctor/loopback.h"

#define LINE_RATE_SHARE 0.95

enum answer loopback_sends_pause(const struct loopback *loopback)
{
    if (loopback->pauses_sent <= 0 || loopback->pauses_seen == UNMEASURED)
        return ANSWER_UNKNOWN;
    return loopback->pauses_seen > 0 ? ANSWER_YES : ANSWER_NO;
}

static void judge_pause(const struct loopback *loopback, struct judgement *judgement)
{
    const char *from = loopback->from->name, *to = loopback->to->name;
    enum answer answer = loopback_sends_pause(loopback);
    if (!loopback->testbed.isolated) {
        judgement_add_finding(judgement, "pause-tx-unknown", SEVERITY_NOTE,
                              "whether pause frames leave %s is unknown: none is sent unless the "
                              "testbed is isolated",
                              from);
        prescribe(judgement, "# if this is a lab, add `isolated: true` to %s",
                  loopback->testbed.document.name);
    } else if (answer == ANSWER_UNKNOWN) {
        judgement_add_finding(judgement, "pause-tx-unknown", SEVERITY_NOTE,
                              "whether pause frames leave %s is unknown: %s shows neither them nor "
                              "a count of them. An mlx5 counts them only with PFC on for priority "
                              "%u",
                              from, to, loopback->pause_priority);
    } else if (answer == ANSWER_NO) {
        judgement_add_finding(judgement, "pause-tx-blocked", SEVERITY_WARNING,
                              "none of %s pause frames from %s reached %s. Either the NIC does not "
                              "send those that software builds, or there is a switch in between",
                              format_count(loopback->pauses_sent).text, from, to);
        prescribe(judgement, "# cable the ports directly, or send pauses from another kind of NIC");
    }
}

static void judge_rates(const struct loopback *loopback, struct judgement *judgement)
{
    FOR_EACH(rate, loopback->rates) {
        if (rate->received == 0) {
            judgement_add_finding(judgement, "loopback-size-lost", SEVERITY_ERROR,
                                  "no frame of %ld bytes arrived, although shorter ones did",
                                  (long)rate->frame_bytes);
            prescribe(judgement, "# raise the MTU of whatever is between the two ports");
            return;
        }
    }

    /* Only a real link's speed means anything, and no card fills one with the shortest frames. */
    const struct surveyed_port *sender = survey_find(loopback->survey, loopback->from);
    const struct loopback_rate *largest = &loopback->rates.items[loopback->rates.count - 1];
    bool has_real_speed = (sender && sender->card.address[0]) || loopback->from->speed_bps;
    if (!has_real_speed ||
        largest->wire_gbps * GIGA >= LINE_RATE_SHARE * (double)loopback->speed_bps)
        return;
    judgement_add_finding(judgement, "loopback-slow", SEVERITY_WARNING,
                          "with frames of %ld bytes the tester reached %.1f Gb/s on a link of %s",
                          (long)largest->frame_bytes, largest->wire_gbps,
                          format_speed(loopback->speed_bps).text);
    prescribe(judgement, "# mend the other findings, or give the ports more `lcores`");
}

void loopback_judge(const struct loopback *loopback, struct judgement *judgement)
{
    if (loopback->was_interrupted) {
        judgement_add_finding(judgement, FINDING_INTERRUPTED, SEVERITY_NOTE,
                              "the loopback was interrupted, so its figures are not judged");
    } else if (loopback->rates.count == 0) {
        judgement_add_finding(judgement, "loopback-silent", SEVERITY_ERROR,
                              "no frame from %s reached %s, so nothing was measured",
                              loopback->from->name, loopback->to->name);
        prescribe(judgement, "# cable the testbed's first two ports to each other");
    } else {
        judge_rates(loopback, judgement);
        judge_pause(loopback, judgement);
    }
}
