/* Which codes a pause holds in the switch. Each function is about the hop from `from`. */
#pragma once

#include "measure/experiment.h"

struct hold_probe {
    uint64_t held, lost; /* codes */

    bool has_left; /* the NIC counted the pause frames as sent */
};

/* Sends a few frames of each code during a pause like this one, whose port and times it sets. */
struct hold_probe hold_probe(struct bench *bench, size_t from, uint64_t codes, struct hold like);

/* Tries the pause frames of the next port, and learns how soon and how tightly they hold. */
enum hold_state hold_state(struct bench *bench, size_t from);

/* Whether a pause on the code's own priority holds it. */
bool hold_works(struct bench *bench, size_t from, uint8_t code);

/* Why hold_works() is false, as a clause. */
const char *hold_obstacle(const struct bench *bench, size_t from);

/* For each of `codes`, the priorities whose pause holds it. Returns the codes that lost frames. */
uint64_t hold_priorities(struct bench *bench, size_t from, uint64_t codes,
                         uint8_t held_by[DSCP_COUNT]);

/* Forgets which codes are held, for when their marks or priorities change. */
void hold_forget(struct bench *bench);
