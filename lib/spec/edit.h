/* Sets a value anywhere in a document, by a path such as `flows.writes.rc.window`. */
#pragma once

#include "spec/schema.h"

struct edit {
    const char *path;
    const struct node *value;
    size_t line; /* that the new key is given; 0 for that of its mapping */

    /* Where a path names no item of a list: only the items that have its key, if any do. */
    bool prefers_holders;
};

/* The old nodes stay as they are, and the new ones belong to the document. */
bool document_edit(struct document *document, const struct schema *schema, const struct edit *edit,
                   struct error *error);
