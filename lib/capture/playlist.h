/* Several capture files read as one, in the order of their first frames, and through a filter. */
#pragma once

#include "capture/filter.h"
#include "capture/reader.h"
#include "result/observed.h"

/* An end of the time window. */
struct moment {
    bool is_given, is_date;
    int64_t ns; /* since the first frame, or since 1970 */
};

struct playlist_settings {
    const char *const *paths; /* which outlive the playlist and its result */
    size_t path_count;
    const char *filter; /* or NULL */
    struct moment from, to;
};

/* An interface, which is the same one in every file and section that has its name and place. */
struct vantage {
    char name[NAME_BYTES];
    int64_t speed_bps;
    struct filter *filter;
    uint32_t link_type, place, number;
    bool is_of_run, is_readable;
};

struct played {
    struct record record; /* its time counts from the first frame of all */
    const struct vantage *vantage;
    int64_t number; /* from 1, through all files, whether or not the frames before were chosen */
};

struct playlist {
    struct playlist_settings settings;
    struct observed_input input; /* what has been read so far */
    struct playlist_entry *entries;
    size_t present, reader_version;
    struct reader *reader;
    struct vantage *vantage_of[MOST_INTERFACES]; /* by the reader's numbers */
    struct vantage *vantages[MOST_INTERFACES];
    size_t vantage_count;
    int64_t number, from_ns, to_ns, unreadable_frames, bytes_done, total_bytes;
    bool has_failed;
    struct error failure;
};

/* Returns NULL on failure. Every file has then been found to be a capture. */
struct playlist *playlist_open(const struct playlist_settings *settings, struct error *error);
void playlist_close(struct playlist *playlist);

/* Returns how many: 0 at the end, and on a failure. Their data is valid until the next call. */
size_t playlist_next_few(struct playlist *playlist, struct played *played, size_t most);

/* False on a failure, or if no frame had a link type that can be read. Otherwise the list of
 * files is the caller's from then on. */
bool playlist_finish(struct playlist *playlist, struct observed_input *input, struct error *error);

/* From 0 to 1, or below 0 for a pipe. */
double playlist_progress(const struct playlist *playlist);
