/* Which codes are lossless on a hop, and on which priority. */
#pragma once

#include "measure/bench.h"

struct survey {
    bool has_held;                 /* so that `held_by` means something */
    uint8_t held_by[DSCP_COUNT];   /* the priorities whose pause stops the code */
    uint8_t pauses_on[DSCP_COUNT]; /* the priorities on which its congestion pauses the sender */
    uint8_t visible_priorities;    /* on which the sender can see a pause */
    uint64_t codes;                /* those of which either is known */
};

void survey_hop(struct bench *bench, size_t from, struct survey *survey);
