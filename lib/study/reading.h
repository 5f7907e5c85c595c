/* Plays capture files while showing progress, and stops at an interruption. */
#pragma once

#include "study/analyze.h"

#define FRAMES_PER_PROGRESS 4096

struct reading {
    struct playlist *playlist;
    const struct analysis_watch *watch;
    double done_before, share; /* of the whole work; the second is 0 to show nothing */
    int64_t frames, frames_shown;
    bool was_interrupted;
};

static inline size_t reading_next_few(struct reading *reading, struct played *played, size_t most)
{
    if (UNLIKELY(reading->frames - reading->frames_shown >= FRAMES_PER_PROGRESS)) {
        double done = playlist_progress(reading->playlist);
        reading->frames_shown = reading->frames;
        if (reading->share > 0)
            reading->watch->show_progress(
                done < 0 ? done : reading->done_before + reading->share * done, reading->frames);
        reading->was_interrupted = atomic_load(reading->watch->interruptions) > 0;
    }
    size_t count =
        reading->was_interrupted ? 0 : playlist_next_few(reading->playlist, played, most);
    reading->frames += (int64_t)count;
    return count;
}

static inline bool reading_next(struct reading *reading, struct played *played)
{
    return reading_next_few(reading, played, 1) > 0;
}
