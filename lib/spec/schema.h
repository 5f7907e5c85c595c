/*
 * One table row per key gives its type, range and default. That row drives the reading, the error
 * messages and the spelling hints, for profiles, policies, testbeds and command-line overrides.
 */
#pragma once

#include "base/format.h"
#include "spec/document.h"

struct field;

struct value_type {
    size_t bytes;
    const char *wanted; /* completes "allowed: ..." */

    /* Returns NULL, or what is wrong with the text. The value may point into the text. */
    const char *(*parse)(const char *text, const struct field *field, void *value);

    /* For the types that store an int64_t, which is then held to the field's range. */
    struct formatted (*format)(int64_t value);

    bool splits_at_commas; /* `a, b` may stand for the list `[a, b]` */
};

struct schema {
    const char *noun;
    size_t record_bytes;
    const struct field *fields;
    size_t field_count;
    bool has_shorthand; /* a bare value stands for a record with only its first key */
};

#define SCHEMA(noun, record, fields) noun, sizeof(record), fields, COUNT_OF(fields)

/* A list of values or records is stored like this. */
#define LIST_OF(type)                                                                              \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
    }

struct field {
    const char *key;
    size_t offset;
    const struct value_type *type; /* or */
    const struct schema *record;
    int64_t lowest, highest;
    const char *const *choices; /* ends with NULL; `|` sets other spellings apart */
    const char *fallback;       /* the default, as it would be typed */
    size_t most_items;          /* makes the field a list */
    const char *other_keys;     /* that mean the same; `|` sets them apart */
    bool required;
    bool is_label; /* it changes nothing, so it may be left without a value */
    bool is_raw;   /* it stores its `const struct node *`, for another reader */
};

/* Starts every record, so that a later check can cite the line of any key. */
struct origin {
    const char *file; /* NULL for a record that the file left out */
    size_t line;
    const struct schema *schema;
    const struct entry **entries; /* by field; NULL where the key was left out */
};

/* Fills a zeroed record from the document's root. What it allocates belongs to the document. */
bool schema_read(const struct schema *schema, struct document *document, void *record,
                 struct error *error);

/* Reads a field from text that is not in a file. `label` names it in a message. */
bool schema_read_text(const struct field *field, const char *label, const char *text,
                      struct arena *arena, void *value, struct error *error);

const struct field *schema_find(const struct schema *schema, const char *key);

/* Copies from `defaults`, a record of the schema, each plain value that the file left out. */
void schema_fill_defaults(const struct schema *schema, void *record, const void *defaults);

bool origin_has(const struct origin *origin, const char *key);
size_t origin_line(const struct origin *origin, const char *key);

/* Sets the error to `FILE:LINE: KEY: "VALUE" ...`, and returns false. */
bool origin_fail(const struct origin *origin, const char *key, struct error *error,
                 const char *format, ...) PRINTF_LIKE(4, 5);
