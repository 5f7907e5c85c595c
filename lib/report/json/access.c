#include "report/json/access.h"

#include <math.h>
#include <string.h>

json_t *json_at(const json_t *object, const char *path)
{
    while (object && *path) {
        size_t length = strcspn(path, ".");
        object = json_object_getn(object, path, length);
        path += length + (path[length] == '.');
    }
    return json_is_null(object) ? NULL : (json_t *)object;
}

const char *json_text_at(const json_t *object, const char *path)
{
    const char *text = json_string_value(json_at(object, path));
    return text ? text : "";
}

/* A tool that rewrote the file may have made 20000000 into 2e7. */
int64_t json_count_at(const json_t *object, const char *path)
{
    const json_t *value = json_at(object, path);
    if (json_is_real(value) && fabs(json_real_value(value)) < 0x1p63)
        return llround(json_real_value(value));
    return json_is_integer(value) ? json_integer_value(value) : UNMEASURED;
}

double json_number_at(const json_t *object, const char *path)
{
    const json_t *value = json_at(object, path);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

bool json_flag_at(const json_t *object, const char *path)
{
    return json_is_true(json_at(object, path));
}

bool json_text_is(const json_t *object, const char *path, const char *text)
{
    return strcmp(json_text_at(object, path), text) == 0;
}

uint64_t mask_at(const json_t *row, const char *path)
{
    uint64_t mask = 0;
    FOR_EACH_ROW(number, json_at(row, path)) {
        int64_t bit = json_count_at(number, "");
        mask |= bit >= 0 && bit < 64 ? UINT64_C(1) << bit : 0;
    }
    return mask;
}
