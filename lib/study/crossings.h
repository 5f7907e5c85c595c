/* The accounts of a comparison: what became of each frame between two vantage points. */
#pragma once

#include "study/alignment.h"
#include "study/claims.h"

/* What is kept of a frame until its counterpart is found. */
struct trace {
    struct place place;
    struct half *half;
    uint32_t psn;
    uint8_t tos, hop_limit, icrc;
    bool is_repairable; /* a request or READ data, which a reliable connection sends again */
};

#define REPAIR_SLOTS (1 << 20)

/* How much more often a PSN was sent again than it was seen on one side alone. */
struct repair {
    uint32_t check;
    int32_t balance;
};

struct comparison {
    struct study *studies[SIDE_COUNT];
    struct alignment alignment;
    struct index index;
    struct crossing *crossings, **crossings_end;
    int64_t narrowest_window_ns; /* in which counterparts were looked for */
    int64_t outside;             /* frames on either side */
    struct repair repairs[REPAIR_SLOTS];
};

/* These return false without memory. A match may yet give way to a better one, and a pair not. */
bool crossings_note_match(struct comparison *comparison, const struct trace pair[SIDE_COUNT]);
bool crossings_count_pair(struct comparison *comparison, const struct trace pair[SIDE_COUNT]);
bool crossings_count_lone(struct comparison *comparison, enum side side, const struct trace *trace);

bool crossings_count_repeat(struct comparison *comparison, enum side side,
                            const struct trace *trace);

/* How much later this frame's counterpart should be downstream, by those before it. */
int64_t crossings_expected_ns(const struct comparison *comparison, const struct half *half);

/* Each side has its own claims, since its frames have their own numbers. */
bool crossings_conclude(struct comparison *comparison, struct between *between,
                        int64_t start_difference_ns, struct claims claims[SIDE_COUNT]);
