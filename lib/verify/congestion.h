/* What the checks that congest a port for some time share. */
#pragma once

#include "measure/filler.h"
#include "verify/inquiry.h"

/* A time in which the senders fill their ingress buffers many times over. */
int64_t congestion_span_ns(const struct inquiry *inquiry, const struct filler *filler,
                           int64_t least_bytes);

/*
 * The senders go at full rate for this long, or as far as pauses let them. Returns the first load.
 */
size_t congestion_add(struct bench *bench, const struct filler *filler, int64_t start_ns,
                      int64_t span_ns);

/* Holds the filler's receiver for as long as is safe, and sends to it meanwhile. */
size_t congestion_add_storm(struct bench *bench, const struct filler *filler, struct hold *hold);

/* What became of those loads. */
struct congestion {
    int64_t sent, lost, pause_frames;
    uint8_t paused;  /* the priorities on which any sender was */
    size_t loser;    /* a sender that lost frames */
    bool is_excused; /* that one may have been asked to pause, and is not known to obey */
};

struct congestion congestion_read(const struct bench *bench, const struct filler *filler,
                                  size_t first_load);

/* Finds a fault in any loss of a lossless class. `when` completes "... were lost". */
void congestion_judge_loss(struct inquiry *inquiry, const struct filler *filler,
                           const struct congestion *congestion, const char *when,
                           const char *advice);

#define AGEING_ADVICE                                                                              \
    "the switch discards frames that have waited too long (packet ageing, or a head-of-queue "     \
    "lifetime), or its headroom is too small"
#define NO_PAUSE_ADVICE                                                                            \
    "the class is lossy on this ingress: PFC is off or only on for receiving, the marking is not " \
    "trusted or classified, or the class has another priority than the NICs use"
#define NOT_LOSSY_ADVICE                                                                           \
    "PFC is on for this class's priority, or the class is mapped to a lossless one"

/* A lossy queue that takes this much without a drop is not being congested. */
#define MOST_LOSSY_BYTES (2 * GIB)
