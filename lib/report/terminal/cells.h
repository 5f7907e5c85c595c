/* A document's values as text, and tables whose columns name them. */
#pragma once

#include "report/json/access.h"
#include "report/table.h"

struct cell {
    char text[TABLE_CELL_BYTES];
};

struct cell cell_of(const char *format, ...) PRINTF_LIKE(1, 2);

/* Each gives a dash where the row has no such value. */
typedef struct cell cell_format(const json_t *row, const char *path);

cell_format cell_text, cell_count, cell_time, cell_rate, cell_speed, cell_hundredths;
cell_format cell_digits;   /* a count without commas */
cell_format cell_seconds;  /* of nanoseconds, without the unit */
cell_format cell_priority; /* a pause without one is 802.3x */

struct cell cell_decimal(const json_t *row, const char *path, int digits);
struct cell counted_at(const json_t *row, const char *path, const char *noun);

/* It says so if the document could not hold the name. */
const char *file_name_at(const json_t *row, const char *path);

/* 0 where there is none, and never less. */
int64_t amount_at(const json_t *row, const char *path);

/* How many of the rows have that text there. */
size_t rows_with(json_t *rows, const char *path, const char *text);

/* Begins a line with a label that is padded to that width. */
void print_label(const char *label, size_t width, FILE *out);

enum column_style {
    COLUMN_RIGHT = 0,
    COLUMN_LEFT = 1,
    COLUMN_OPTIONAL = 2, /* left out when it would hold only zeros and dashes */
};

struct column {
    const char *heading, *path;
    cell_format *format;
    unsigned style;
};

struct rows {
    const struct column *columns;
    size_t column_count;
    const json_t *array;
    size_t count, indent;

    /* In place of the array, for rows that are made one at a time. It keeps the row. */
    const json_t *(*row_at)(void *context, size_t place);
    void *context;
};

#define COLUMNS(list) .columns = (list), .column_count = COUNT_OF(list)
#define ALL_OF(rows) .array = (rows), .count = json_array_size(rows)

void rows_print(const struct rows *rows, FILE *out);

#define MOST_RANKED_ROWS 16

/* Keeps the first few rows in some order. Start with that order, and how many. */
struct ranking {
    bool (*is_before)(const json_t *row, const json_t *other);
    size_t most, count;
    const json_t *items[MOST_RANKED_ROWS + 1]; /* the last is for one that falls off the end */
};

void ranking_add(struct ranking *ranking, const json_t *row);
const json_t *ranking_at(void *ranking, size_t place); /* for `row_at` */
