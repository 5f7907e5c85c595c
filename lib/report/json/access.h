/* Reads values out of a document. A path is keys set apart by dots, as in `latency_ns.p99`. */
#pragma once

#include "base/common.h"

#include <jansson.h>

/* Visits each element of an array, and nothing of any other value. */
#define FOR_EACH_ROW(row, array)                                                                   \
    for (size_t row##_place = 0, row##_once = 1; row##_once; row##_once = 0)                       \
        for (json_t *row##_array = (array), *row;                                                  \
             (row = json_array_get(row##_array, row##_place)); row##_place++)

/* NULL if it is absent or null. An empty path gives the value itself. */
json_t *json_at(const json_t *object, const char *path);

/* Where there is no such value, these give "", UNMEASURED, NAN and false. */
const char *json_text_at(const json_t *object, const char *path);
int64_t json_count_at(const json_t *object, const char *path);
double json_number_at(const json_t *object, const char *path);
bool json_flag_at(const json_t *object, const char *path);

/* Of a list of numbers, those from 0 to 63. */
uint64_t mask_at(const json_t *row, const char *path);

bool json_text_is(const json_t *object, const char *path, const char *text);
