/* Counts a parsed frame in the totals of a result. */
#pragma once

#include "result/result.h"
#include "wire/icrc.h"

static inline void totals_count_roce(int64_t *totals, const struct frame *frame,
                                     enum icrc_state icrc)
{
    totals[TOTAL_ICRC_OK + icrc]++;
    if (frame->kind == FRAME_ROCE_V1) {
        totals[TOTAL_ROCE_V1]++;
    } else {
        totals[TOTAL_ROCE]++;
        totals[TOTAL_CNP] += frame->opcode == OPCODE_CNP;
        totals[TOTAL_CE] += tos_ecn(frame->tos) == ECN_CE;
    }
    if (UNLIKELY(frame->layout.aeth_at >= 0)) {
        const uint8_t *aeth = frame_aeth(frame);
        totals[TOTAL_NAKS] += aeth && aeth_is_nak(aeth[0]);
    }
}

/* `icrc` matters only for RoCE. */
static inline void totals_count(int64_t *totals, const struct frame *frame, enum icrc_state icrc)
{
    totals[TOTAL_FRAMES]++;
    if (LIKELY(frame_is_roce(frame)))
        totals_count_roce(totals, frame, icrc);
    else if (frame->kind == FRAME_PAUSE)
        totals[pause_is_global(&frame->pause) ? TOTAL_PAUSE : TOTAL_PFC]++;
    else if (frame->kind == FRAME_MALFORMED)
        totals[TOTAL_MALFORMED]++;
}
