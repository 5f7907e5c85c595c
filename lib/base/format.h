/* Quantities as text. The result is returned by value, so that `.text` can be an argument. */
#pragma once

#include "base/common.h"

struct formatted {
    char text[48];
};

struct formatted format_count(int64_t count); /* 1,234,567 */
struct formatted format_time(int64_t ns);     /* 83.9 us */
struct formatted format_size(int64_t bytes);  /* 150 KiB, or the bytes where no unit is exact */
struct formatted format_speed(int64_t bps);   /* 400G */
struct formatted format_length(int64_t mm);   /* 30 m */
struct formatted format_percent(int64_t ppb); /* 7% */
struct formatted format_date(int64_t ns);     /* since 1970: 2025-03-01 12:00:00.250000 UTC */

struct formatted counted(int64_t count, const char *noun); /* 1 frame, 2 frames */
