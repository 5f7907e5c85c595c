#include "study/alignment.h"

#include "study/reading.h"

#include <stdlib.h>

/* Each side keeps the frames with the least fingerprints, so both keep the same ones. */
#define SAMPLE_FRAMES ((size_t)1 << 16)

#define SHARE_OF_WORK 0.2

struct sample {
    struct sampled {
        uint64_t fingerprint;
        int64_t time_ns;
    } items[2 * SAMPLE_FRAMES];
    size_t count;
    uint64_t highest;
};

uint64_t sighting_fingerprint(const struct sighting *sighting)
{
    const struct frame *frame = &sighting->frame;
    struct half_key key = half_key_of(frame);
    return hash_mix(hash_of(&key, sizeof(key)), frame->psn | (uint64_t)frame->opcode << 24 |
                                                    (uint64_t)sighting->ip_id << 32 |
                                                    (uint64_t)sighting->nak << 48);
}

static int by_fingerprint(const void *left, const void *right)
{
    const struct sampled *a = left, *b = right;
    if (a->fingerprint != b->fingerprint)
        return a->fingerprint < b->fingerprint ? -1 : 1;
    return (a->time_ns > b->time_ns) - (a->time_ns < b->time_ns);
}

/* Of frames that are alike, the earliest stays. */
static void thin(struct sample *sample)
{
    qsort(sample->items, sample->count, sizeof(sample->items[0]), by_fingerprint);
    size_t kept = 0;
    for (size_t i = 0; i < sample->count && kept < SAMPLE_FRAMES; i++)
        if (kept == 0 || sample->items[i].fingerprint != sample->items[kept - 1].fingerprint)
            sample->items[kept++] = sample->items[i];
    sample->count = kept;
    if (kept == SAMPLE_FRAMES)
        sample->highest = sample->items[kept - 1].fingerprint;
}

static void take_sample(struct alignment *alignment, enum side side, struct reading *reading,
                        uint16_t roce_port, struct sample *sample)
{
    struct sighting sighting = {0};
    sample->highest = UINT64_MAX;
    alignment->first_ns[side] = TIME_NEVER;
    for (struct played played; reading_next(reading, &played);) {
        alignment->first_ns[side] = min_i64(alignment->first_ns[side], played.record.time_ns);
        alignment->last_ns[side] = max_i64(alignment->last_ns[side], played.record.time_ns);
        sighting_read(&sighting, &played, roce_port);
        if (!frame_is_roce(&sighting.frame) || sighting.frame.opcode == OPCODE_CNP)
            continue;
        uint64_t fingerprint = sighting_fingerprint(&sighting);
        if (fingerprint <= sample->highest)
            sample->items[sample->count++] = (struct sampled){fingerprint, played.record.time_ns};
        if (sample->count == COUNT_OF(sample->items))
            thin(sample);
    }
    thin(sample);
}

/* The differences take the place of the upstream sample, with no fingerprints. */
static void compare(struct alignment *alignment, struct sample *up, const struct sample *down)
{
    size_t common = 0;
    for (size_t i = 0, j = 0; i < up->count && j < down->count;) {
        struct sampled a = up->items[i], b = down->items[j];
        if (a.fingerprint == b.fingerprint)
            up->items[common++] = (struct sampled){0, b.time_ns - a.time_ns};
        i += a.fingerprint <= b.fingerprint;
        j += b.fingerprint <= a.fingerprint;
    }
    qsort(up->items, common, sizeof(up->items[0]), by_fingerprint);
    alignment->common = (int64_t)common;
    if (common == 0)
        return;
    size_t extremes = common / 50;
    alignment->offset_ns = up->items[common / 2].time_ns;
    alignment->spread_ns = up->items[common - 1 - extremes].time_ns - up->items[extremes].time_ns;
}

bool alignment_find(struct alignment *alignment, const struct playlist_settings sides[SIDE_COUNT],
                    uint16_t roce_port, const struct analysis_watch *watch, struct error *error)
{
    *alignment = (struct alignment){0};
    struct sample *samples = calloc(SIDE_COUNT, sizeof(*samples));
    if (!samples)
        return error_no_memory(error);
    bool is_read = true;
    for (enum side side = 0; is_read && side < SIDE_COUNT; side++) {
        struct reading reading = {playlist_open(&sides[side], error), watch, side * SHARE_OF_WORK,
                                  .share = SHARE_OF_WORK};
        struct observed_input input = {0};
        if ((is_read = reading.playlist != NULL)) {
            take_sample(alignment, side, &reading, roce_port, &samples[side]);
            is_read = playlist_finish(reading.playlist, &input, error);
        }
        free(input.files.items);
        playlist_close(reading.playlist);
    }
    compare(alignment, &samples[UPSTREAM], &samples[DOWNSTREAM]);
    free(samples);
    return is_read;
}
