#include "report/terminal/cells.h"

#include "base/text.h"

#include <math.h>

struct cell cell_of(const char *format, ...)
{
    struct cell cell;
    cell.text[0] = '\0';
    va_list arguments;
    va_start(arguments, format);
    text_append_va(cell.text, sizeof(cell.text), format, arguments);
    va_end(arguments);
    return cell;
}

struct cell cell_text(const json_t *row, const char *path)
{
    const char *text = json_text_at(row, path);
    return cell_of("%s", text[0] ? text : "-");
}

struct cell cell_count(const json_t *row, const char *path)
{
    return cell_of("%s", count_or_dash(json_count_at(row, path)).text);
}

struct cell cell_time(const json_t *row, const char *path)
{
    return cell_of("%s", time_or_dash(json_count_at(row, path)).text);
}

struct cell cell_rate(const json_t *row, const char *path)
{
    return cell_of("%s", rate_or_dash(json_number_at(row, path)).text);
}

struct cell cell_speed(const json_t *row, const char *path)
{
    int64_t bps = json_count_at(row, path);
    return cell_of("%s", bps == UNMEASURED ? "-" : format_speed(bps).text);
}

struct cell cell_digits(const json_t *row, const char *path)
{
    int64_t count = json_count_at(row, path);
    return count == UNMEASURED ? cell_of("-") : cell_of("%ld", (long)count);
}

struct cell cell_seconds(const json_t *row, const char *path)
{
    double ns = json_number_at(row, path);
    return isnan(ns) ? cell_of("-") : cell_of("%.6f", ns / NS_PER_SECOND);
}

struct cell cell_priority(const json_t *row, const char *path)
{
    return json_at(row, path) ? cell_count(row, path) : cell_of("802.3x");
}

struct cell cell_decimal(const json_t *row, const char *path, int digits)
{
    double value = json_number_at(row, path);
    return isnan(value) ? cell_of("-") : cell_of("%.*f", digits, value);
}

struct cell cell_hundredths(const json_t *row, const char *path)
{
    return cell_decimal(row, path, 2);
}

struct cell counted_at(const json_t *row, const char *path, const char *noun)
{
    return cell_of("%s %s%s", cell_count(row, path).text, noun,
                   json_count_at(row, path) == 1 ? "" : "s");
}

const char *file_name_at(const json_t *row, const char *path)
{
    return json_at(row, path) ? json_text_at(row, path) : "(a name that is not UTF-8)";
}

int64_t amount_at(const json_t *row, const char *path)
{
    return max_i64(0, json_count_at(row, path));
}

size_t rows_with(json_t *rows, const char *path, const char *text)
{
    size_t count = 0;
    FOR_EACH_ROW(row, rows)
        count += json_text_is(row, path, text);
    return count;
}

void print_label(const char *label, size_t width, FILE *out)
{
    struct cell cell = cell_of("%s", label);
    text_fit_width(cell.text, width - 1);
    fprintf(out, "%s%*s", cell.text, (int)(width - display_width(cell.text)), "");
}

static void fill_cell(const void *context, size_t place, size_t column, char *cell)
{
    const struct rows *rows = context;
    const json_t *row =
        rows->row_at ? rows->row_at(rows->context, place) : json_array_get(rows->array, place);
    text_copy(cell, TABLE_CELL_BYTES,
              rows->columns[column].format(row, rows->columns[column].path).text);
}

void rows_print(const struct rows *rows, FILE *out)
{
    struct table_column columns[TABLE_MOST_COLUMNS];
    for (size_t i = 0; i < rows->column_count; i++) {
        const struct column *column = &rows->columns[i];
        columns[i] = (struct table_column){column->heading, column->style & COLUMN_LEFT,
                                           column->style & COLUMN_OPTIONAL};
    }
    table_print(
        &(struct table){columns, rows->column_count, rows->count, fill_cell, rows, rows->indent},
        out);
}

void ranking_add(struct ranking *ranking, const json_t *row)
{
    size_t place = ranking->count;
    for (; place > 0 && ranking->is_before(row, ranking->items[place - 1]); place--)
        ranking->items[place] = ranking->items[place - 1];
    ranking->items[place] = row;
    ranking->count += ranking->count < ranking->most;
}

const json_t *ranking_at(void *ranking, size_t place)
{
    return ((struct ranking *)ranking)->items[place];
}
