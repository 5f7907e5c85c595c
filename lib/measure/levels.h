/* How much of one port's traffic a switch takes before it pauses, resumes and drops. */
#pragma once

#include "measure/filler.h"

enum threshold_outcome {
    THRESHOLD_FOUND,
    THRESHOLD_BEYOND_REACH,
    THRESHOLD_DROPS_FIRST, /* with no pause on the code's priority */
    THRESHOLD_UNSEEN,      /* the sender cannot see pauses on that priority, or cannot be deaf */
};

struct threshold {
    enum threshold_outcome outcome;
    struct estimate bytes;    /* only if it was found */
    double reached_bytes;     /* the most that was queued on the way */
    int64_t frames_sent;      /* in the longest fill that stayed below it */
    uint8_t stray_priorities; /* on which pauses came in place of the code's own */
};

/* `frame` is what one of the filler's frames takes of the buffer. A guess of 0 is none. */
struct threshold level_of_pause(struct bench *bench, const struct filler *filler,
                                struct estimate frame, int64_t guess_bytes);
struct threshold level_of_loss(struct bench *bench, const struct filler *filler,
                               struct estimate frame, int64_t guess_bytes, bool is_deaf);

struct pfc_levels {
    struct threshold xoff, buffer;
};

/* Chooses the filler's frames, and measures both. */
struct pfc_levels levels_measure(struct bench *bench, struct filler *filler,
                                 int64_t xoff_guess_bytes, int64_t buffer_guess_bytes);

/* XON, by the hold with which levels_measure() found both of these. */
struct estimate level_of_resume(struct bench *bench, struct filler filler,
                                const struct pfc_levels *levels);

/* XOFF on a hop, measured once. UNMEASURED if it cannot be. */
int64_t level_known_xoff(struct bench *bench, size_t from, uint8_t code);

/* Why the buffer was not found, as a clause. */
const char *level_obstacle(const struct threshold *buffer);
