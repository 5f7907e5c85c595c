/*
 * Quantities as people type them. Arithmetic is exact: no value passes through a float.
 *
 * Each parser returns NULL on success. Otherwise it returns what is wrong with the text, as a
 * phrase that can follow the quoted value.
 */
#pragma once

#include "base/common.h"

/* Fractions are in parts per billion. */
#define PPB_WHOLE GIGA

enum rate_kind { RATE_SHARE, RATE_BITS, RATE_FRAMES, RATE_UNPACED };

struct rate {
    enum rate_kind kind;
    int64_t value; /* parts per billion of the link, bits per second or frames per second */
};

const char *units_parse_count(const char *text, int64_t *count);
const char *units_parse_frames(const char *text, int64_t *frames);
const char *units_parse_weight(const char *text, int64_t *weight); /* 50 or 50% */
const char *units_parse_size(const char *text, int64_t *bytes);
const char *units_parse_time(const char *text, int64_t *ns);
const char *units_parse_length(const char *text, int64_t *mm);
const char *units_parse_percent(const char *text, int64_t *ppb);
const char *units_parse_speed(const char *text, int64_t *bps);
const char *units_parse_rate(const char *text, struct rate *rate);
const char *units_parse_dscp(const char *text, int64_t *dscp);

/* A number with no unit, or with a percent sign, in millionths. */
const char *units_parse_decimal(const char *text, int64_t *millionths);
