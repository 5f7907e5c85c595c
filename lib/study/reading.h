/* Plays capture files while showing progress, and stops at an interruption. */
#pragma once

#include "study/analyze.h"

#define FRAMES_PER_PROGRESS 4096

struct reading {
    struct playlist *playlist;
    const struct analysis_watch *watch;
    double done_before, share; /* of the whole work; the second is 0 to show nothing */
    int64_t frames;
    bool was_interrupted;
};

static inline bool reading_next(struct reading *reading, struct played *played)
{
    if (UNLIKELY(++reading->frames % FRAMES_PER_PROGRESS == 0)) {
        double done = playlist_progress(reading->playlist);
        if (reading->share > 0)
            reading->watch->show_progress(
                done < 0 ? done : reading->done_before + reading->share * done, reading->frames);
        reading->was_interrupted = atomic_load(reading->watch->interruptions) > 0;
    }
    return !reading->was_interrupted && playlist_next(reading->playlist, played);
}
