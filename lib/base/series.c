#include "base/series.h"

#include <stdlib.h>
#include <string.h>

bool series_init(struct series *series, struct series_layout layout)
{
    *series = (struct series){.layout = layout};
    series->cells = calloc((size_t)layout.bin_limit * layout.column_count, sizeof(int64_t));
    return series->cells != NULL;
}

void series_free(struct series *series)
{
    free(series->cells);
    *series = (struct series){0};
}

static int64_t *bin_at(const struct series *series, size_t bin)
{
    return series->cells + bin * series->layout.column_count;
}

static void combine(const struct series_layout *layout, int64_t *into, const int64_t *from)
{
    for (uint32_t i = 0; i < layout->column_count; i++)
        into[i] = has_bit(layout->peak_columns, i) ? max_i64(into[i], from[i]) : into[i] + from[i];
}

static void double_width(struct series *series)
{
    for (size_t bin = 1; bin < series->bin_count; bin++) {
        combine(&series->layout, bin_at(series, bin / 2), bin_at(series, bin));
        memset(bin_at(series, bin), 0, series->layout.column_count * sizeof(int64_t));
    }
    series->bin_count = (series->bin_count + 1) / 2;
    series->layout.bin_ns *= 2;
    series->recent_start_ns = series->recent_end_ns = 0;
}

void series_widen(struct series *series, int64_t bin_ns)
{
    while (series->layout.bin_ns < bin_ns)
        double_width(series);
}

int64_t *series_seek(struct series *series, int64_t time_ns)
{
    /* The upper bound keeps a wild timestamp from overflowing the width. */
    time_ns = clamp_i64(time_ns, 0, INT64_MAX / 4);
    while (time_ns / series->layout.bin_ns >= series->layout.bin_limit)
        double_width(series);

    int64_t bin = time_ns / series->layout.bin_ns;
    series->bin_count = (uint32_t)max_i64(series->bin_count, bin + 1);
    series->recent_start_ns = bin * series->layout.bin_ns;
    series->recent_end_ns = series->recent_start_ns + series->layout.bin_ns;
    series->recent_bin = bin_at(series, (size_t)bin);
    return series->recent_bin;
}

void series_add_span(struct series *series, uint32_t column, int64_t start_ns, int64_t end_ns)
{
    while (start_ns < end_ns) {
        int64_t *bin = series_at(series, start_ns);
        int64_t until_ns = min_i64(end_ns, series->recent_end_ns);
        bin[column] += until_ns - start_ns;
        start_ns = until_ns;
    }
}

void series_merge(struct series *into, const struct series *from)
{
    if (from->bin_count > 0)
        series_widen(into, from->layout.bin_ns);
    for (uint32_t bin = 0; bin < from->bin_count; bin++)
        combine(&into->layout, series_at(into, bin * from->layout.bin_ns), bin_at(from, bin));
}

int64_t series_value(const struct series *series, uint32_t bin, uint32_t column)
{
    return bin < series->bin_count ? bin_at(series, bin)[column] : 0;
}

int64_t series_total(const struct series *series, uint32_t column)
{
    int64_t total = 0;
    for (uint32_t bin = 0; bin < series->bin_count; bin++)
        total += bin_at(series, bin)[column];
    return total;
}
