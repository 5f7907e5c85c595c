#include "study/trigger_watch.h"

#include "study/study.h"

#include <stdlib.h>

struct trigger_watch {
    struct study *study; /* only for loss, which takes each QP's PSNs */
    uint16_t roce_port;
    bool is_filtered;
    int64_t frames;
    struct sighting sighting; /* of the last frame, which the next is mostly like */
    struct vantage vantages[];
};

static bool is_pause(const struct frame *frame)
{
    bool holds = false;
    FOR_EACH_BIT(timer, frame->kind == FRAME_PAUSE ? frame->pause.timers : 0)
        holds |= frame->pause.quanta[timer] > 0;
    return holds;
}

/* A gap may be the mirror's. So it counts only where no NAK could be seen to confirm it. */
static bool shows_loss(const struct trigger_watch *watch, const struct sighting *sighting,
                       bool has_missed_any)
{
    const struct half *half = sighting->half;
    if (sighting->nak == NAK_SEQUENCE)
        return true;
    if (!half)
        return false;
    bool is_one_way = half->path->reverse->events[EVENT_DATA].count == 0;
    return half->clues[CLUE_RESEND].place.number ||
           (half->clues[CLUE_GAP].place.number == watch->frames && is_one_way &&
            !watch->is_filtered && !has_missed_any);
}

static unsigned inspect(void *context, const struct captured_frame *captured, bool has_missed_any)
{
    struct trigger_watch *watch = context;
    struct played played = {
        {captured->data, captured->held_bytes, captured->length, captured->time_ns, 0},
        &watch->vantages[captured->interface],
        ++watch->frames};
    struct sighting *sighting = &watch->sighting;
    const struct frame *frame = &sighting->frame;
    if (watch->study)
        study_observe(watch->study, &played, sighting);
    else
        sighting_read_anew(sighting, &played, watch->roce_port);
    if (!frame_is_roce(frame))
        return (unsigned)is_pause(frame) << TRIGGER_PAUSE;
    return (unsigned)shows_loss(watch, sighting, has_missed_any) << TRIGGER_LOSS |
           (unsigned)(sighting->nak < NAK_NOT_READY) << TRIGGER_NAK |
           (unsigned)(tos_ecn(frame->tos) == ECN_CE) << TRIGGER_CE |
           (unsigned)(frame->opcode == OPCODE_CNP) << TRIGGER_CNP;
}

struct trigger_watch *trigger_watch_attach(struct capture_settings *settings, uint16_t roce_port,
                                           bool is_filtered)
{
    struct trigger_watch *watch =
        calloc(1, sizeof(*watch) + settings->interface_count * sizeof(struct vantage));
    if (!watch)
        return NULL;
    watch->roce_port = roce_port;
    watch->is_filtered = is_filtered;
    for (uint32_t i = 0; i < settings->interface_count; i++)
        watch->vantages[i] = (struct vantage){
            .link_type = settings->interfaces[i].link_type, .number = i, .is_readable = true};
    if (has_bit(settings->trigger.kinds, TRIGGER_LOSS) &&
        !(watch->study = study_create(&(struct study_settings){.roce_port = roce_port}))) {
        free(watch);
        return NULL;
    }
    settings->trigger.inspect = inspect;
    settings->trigger.context = watch;
    return watch;
}

void trigger_watch_free(struct trigger_watch *watch)
{
    if (watch)
        study_free(watch->study);
    free(watch);
}
