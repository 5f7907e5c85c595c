/*
 * One QP's rate under DCQCN, in NVIDIA's form or the paper's. docs/reacting.md has the equations.
 * Timers are not run but worked out when they matter, so an idle QP costs nothing.
 */
#pragma once

#include "spec/reaction.h"

#define DCQCN_ALPHA_BITS 30

struct dcqcn_rate {
    int64_t current_bps, target_bps;
    int64_t cut_ns, increase_ns; /* the next of each, or TIME_NEVER */
    int64_t first_cnp_ns;        /* TIME_NEVER before it */
    int64_t alpha_ns;            /* when the period began that alpha does not yet include */
    int64_t bytes;               /* since the byte counter's last step */
    uint32_t alpha, timer_steps, byte_steps;
    bool is_flagged; /* a CNP came in that period */
};

/* What the QPs of one sender share. */
struct dcqcn {
    struct dcqcn_settings knobs; /* with a real `most_bps` */
    int64_t cuts, lowest_bps;
};

struct dcqcn dcqcn_of(const struct dcqcn_settings *knobs, int64_t link_bps);
struct dcqcn_rate dcqcn_first_rate(const struct dcqcn *dcqcn);

static inline int64_t dcqcn_next_change_ns(const struct dcqcn_rate *rate)
{
    return min_i64(rate->cut_ns, rate->increase_ns);
}

/* Makes the changes that are due by now. */
void dcqcn_advance(struct dcqcn *dcqcn, struct dcqcn_rate *rate, int64_t now_ns);

void dcqcn_take_cnp(struct dcqcn *dcqcn, struct dcqcn_rate *rate, int64_t now_ns);
void dcqcn_count_sent(const struct dcqcn *dcqcn, struct dcqcn_rate *rate, int64_t bytes);
