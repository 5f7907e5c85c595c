#include "base/format.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

static struct formatted scaled(double value, const char *suffix, int digits)
{
    struct formatted out = {""};
    text_append(out.text, sizeof(out.text), "%.*g%s", digits, value, suffix);
    return out;
}

struct formatted format_count(int64_t count)
{
    char digits[24];
    int length = snprintf(digits, sizeof(digits), "%" PRId64, count);
    struct formatted out = {""};
    size_t used = 0;
    for (int i = 0; i < length; i++) {
        if (i > 0 && digits[i - 1] != '-' && (length - i) % 3 == 0)
            out.text[used++] = ',';
        out.text[used++] = digits[i];
    }
    return out;
}

struct formatted format_time(int64_t ns)
{
    static const struct {
        int64_t from_ns, unit_ns;
        const char *suffix;
    } units[] = {{7200 * NS_PER_SECOND, 3600 * NS_PER_SECOND, " h"},
                 {600 * NS_PER_SECOND, 60 * NS_PER_SECOND, " min"},
                 {NS_PER_SECOND, NS_PER_SECOND, " s"},
                 {NS_PER_MS, NS_PER_MS, " ms"},
                 {NS_PER_US, NS_PER_US, " us"}};
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (ns >= units[i].from_ns)
            return scaled((double)ns / (double)units[i].unit_ns, units[i].suffix, 4);
    return scaled((double)ns, " ns", 4);
}

struct formatted format_size(int64_t bytes)
{
    static const char *const suffixes[] = {"B", "KiB", "MiB", "GiB"};
    size_t unit = 0;
    for (; bytes != 0 && bytes % KIB == 0 && unit + 1 < COUNT_OF(suffixes); unit++)
        bytes /= KIB;
    struct formatted out = format_count(bytes);
    text_append(out.text, sizeof(out.text), " %s", suffixes[unit]);
    return out;
}

struct formatted format_speed(int64_t bps)
{
    return bps >= GIGA ? scaled((double)bps / (double)GIGA, "G", 6)
                       : scaled((double)bps / (double)MEGA, "M", 6);
}

struct formatted format_length(int64_t mm)
{
    return scaled((double)mm / 1000, " m", 7);
}

struct formatted format_percent(int64_t ppb)
{
    return scaled((double)ppb / 1e7, "%", 4);
}

struct formatted format_date(int64_t ns)
{
    struct formatted out = {""};
    struct tm parts;
    if (gmtime_r(&(time_t){ns / NS_PER_SECOND}, &parts))
        strftime(out.text, sizeof(out.text), "%F %T", &parts);
    text_append(out.text, sizeof(out.text), ".%06ld UTC", (long)(ns % NS_PER_SECOND / NS_PER_US));
    return out;
}

struct formatted counted(int64_t count, const char *noun)
{
    struct formatted out = format_count(count);
    text_append(out.text, sizeof(out.text), " %s%s", noun, count == 1 ? "" : "s");
    return out;
}
