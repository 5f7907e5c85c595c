/* Relates the clocks of two captures, from a sample of the frames that both have. */
#pragma once

#include "study/study.h"

enum side { UPSTREAM, DOWNSTREAM, SIDE_COUNT };

struct alignment {
    int64_t common;    /* frames of the sample that both have */
    int64_t offset_ns; /* the median of a frame's downstream time less its upstream time */
    int64_t spread_ns; /* the range of that difference, without its extremes */
    int64_t first_ns[SIDE_COUNT], last_ns[SIDE_COUNT];
};

/* The same at both vantage points, and different for a resend if the sender numbers its packets. */
uint64_t sighting_fingerprint(const struct sighting *sighting);

/* Each side's times count from its own first frame. */
bool alignment_find(struct alignment *alignment, const struct playlist_settings sides[SIDE_COUNT],
                    uint16_t roce_port, const struct analysis_watch *watch, struct error *error);
