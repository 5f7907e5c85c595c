#include "study/claims.h"
#include "study/reading.h"

#define BATCH_FRAMES 32

static void study_all(struct study *study, struct reading *reading, struct study_listener listener)
{
    struct played played[BATCH_FRAMES];
    struct sighting sightings[BATCH_FRAMES] = {0};
    for (size_t count; (count = reading_next_few(reading, played, BATCH_FRAMES));)
        study_observe_few(study, played, sightings, count, listener);
}

bool analyze_files(const struct playlist_settings *files, const struct study_settings *settings,
                   const struct analysis_watch *watch, struct result *result, struct error *error)
{
    *result = (struct result){0};
    struct reading reading = {playlist_open(files, error), watch, .share = 1};
    if (!reading.playlist)
        return false;
    struct study *study = study_create(settings);
    const struct study_listener listener = settings->listener;
    if (study)
        study_all(study, &reading, listener);
    result->was_interrupted = atomic_load(watch->interruptions) > 0;
    bool is_done = playlist_finish(reading.playlist, &result->observed.input, error) &&
                   ((study && study_conclude(study, result)) || error_no_memory(error));
    if (is_done && listener.context)
        listener.conclude(listener.context, study, &result->observed.input);
    claims_rank(&result->judgement);
    study_free(study);
    playlist_close(reading.playlist);
    return is_done;
}
