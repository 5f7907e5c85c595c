#include "spec/edit.h"

#include "base/text.h"

#include <string.h>

/* Keys that say the same thing, so that setting one takes the others out. */
static const char *const RIVALS[] = {"message|frame|distribution", "dscp|tos"};

struct editor {
    const struct edit *edit;
    struct arena *arena;
    struct error *error;
};

struct step {
    char key[NAME_BYTES];
    const char *rest; /* NULL after the last */
};

static struct step first_step(const char *path)
{
    struct step step = {"", strchr(path, '.') ? strchr(path, '.') + 1 : NULL};
    text_append(step.key, sizeof(step.key), "%.*s", (int)strcspn(path, "."), path);
    return step;
}

/* The value that the reader would take. The document has been read, so its merges are bounded. */
static const struct node *value_in(const struct node *node, const struct schema *schema,
                                   const struct field *field)
{
    const struct node *merged = NULL;
    FOR_EACH_LINKED(entry, node ? node->entries : NULL) {
        if (!entry->key || strcmp(entry->key, "<<") == 0)
            merged = merged ? merged : value_in(entry->value, schema, field);
        else if (schema_find(schema, entry->key) == field)
            return entry->value;
    }
    return merged;
}

static struct node *new_node(const struct editor *editor, enum node_kind kind, size_t line)
{
    struct node *node = arena_array(editor->arena, 1, sizeof(*node));
    if (node)
        *node = (struct node){kind, .line = line};
    else
        error_no_memory(editor->error);
    return node;
}

/* `last` is the node's last entry, or NULL. */
static bool append(const struct editor *editor, struct node *node, struct entry **last,
                   struct entry entry)
{
    struct entry *copy = arena_array(editor->arena, 1, sizeof(*copy));
    if (!copy)
        return error_no_memory(editor->error);
    *copy = (struct entry){entry.key, entry.line, entry.value, NULL};
    *(*last ? &(*last)->next : &node->entries) = copy;
    *last = copy;
    node->entry_count++;
    return true;
}

static bool is_replaced(const struct field *old, const struct field *field)
{
    for (size_t i = 0; old && i < COUNT_OF(RIVALS); i++)
        if (text_spells(old->key, RIVALS[i]) && text_spells(field->key, RIVALS[i]))
            return true;
    return old == field;
}

static const struct node *with_entry(const struct editor *editor, const struct node *old,
                                     const struct schema *schema, struct entry fresh)
{
    struct node *map = new_node(editor, NODE_MAP, old->line);
    struct entry *last = NULL;
    struct entry shorthand = {schema->fields[0].key, old->line, old, NULL};
    FOR_EACH_LINKED(entry, old->kind == NODE_TEXT ? &shorthand : old->entries)
        if (!map ||
            (!is_replaced(schema_find(schema, entry->key), schema_find(schema, fresh.key)) &&
             !append(editor, map, &last, *entry)))
            return NULL;
    return map && (!fresh.value || append(editor, map, &last, fresh)) ? map : NULL;
}

/* What follows the item's name or number in the path, or NULL if the path starts with neither. */
static const char *after_item(const char *path, const struct node *item,
                              const struct schema *schema, size_t number)
{
    const struct field *name_field = schema_find(schema, "name");
    const struct node *name = name_field ? value_in(item, schema, name_field) : NULL;
    struct formatted digits = {""};
    text_append(digits.text, sizeof(digits.text), "%zu", number);
    const char *const labels[] = {name && name->text ? name->text : "*", digits.text, "*"};
    for (size_t i = 0; i < COUNT_OF(labels); i++)
        if (strncmp(path, labels[i], strlen(labels[i])) == 0 && path[strlen(labels[i])] == '.')
            return path + strlen(labels[i]) + 1;
    return NULL;
}

/* A list of one may be written as its item, for which `lone` is then the entry. */
static const struct entry *first_item(const struct node *list, struct entry *lone)
{
    *lone = (struct entry){.line = list->line, .value = list};
    return list->kind == NODE_LIST || list->kind == NODE_NOTHING ? list->entries : lone;
}

enum choice { CHOOSE_NAMED, CHOOSE_HOLDERS, CHOOSE_ALL, CHOOSE_NONE };

static enum choice choice_of(const struct editor *editor, const struct node *list,
                             const struct schema *schema, const char *path)
{
    const struct field *field = schema_find(schema, first_step(path).key);
    bool has_holder = false;
    size_t number = 0;
    struct entry lone;
    FOR_EACH_LINKED(item, first_item(list, &lone)) {
        if (after_item(path, item->value, schema, ++number))
            return CHOOSE_NAMED;
        has_holder |= field && value_in(item->value, schema, field);
    }
    return !field || number == 0                         ? CHOOSE_NONE
           : has_holder && editor->edit->prefers_holders ? CHOOSE_HOLDERS
                                                         : CHOOSE_ALL;
}

static const struct node *edit_record(const struct editor *editor, const struct node *old,
                                      const struct schema *schema, const char *path);

static void consider_keys(struct suggestion *suggestion, const struct schema *schema)
{
    for (size_t i = 0; i < schema->field_count; i++)
        suggestion_consider(suggestion, schema->fields[i].key);
}

static const struct node *fail_unknown(const struct editor *editor, const char *path,
                                       const struct schema *schema, const struct schema *inner)
{
    struct step step = first_step(path);
    struct suggestion suggestion = {.typed = step.key};
    consider_keys(&suggestion, schema);
    if (inner)
        consider_keys(&suggestion, inner);
    error_set(editor->error, "\"%s\" is not a key of %s", step.key, schema->noun);
    if (inner)
        error_append(editor->error, ", nor the name or a key of %s", inner->noun);
    if (suggestion.best && !text_same_word(suggestion.best, step.key))
        error_append(editor->error, "; did you mean \"%s\"?", suggestion.best);
    return NULL;
}

static const struct node *edit_list(const struct editor *editor, const struct node *old,
                                    const struct schema *schema, const char *path)
{
    enum choice choice = choice_of(editor, old, schema, path);
    if (choice == CHOOSE_NONE) {
        error_set(editor->error, "nothing there has the name, number or key \"%s\"",
                  first_step(path).key);
        return NULL;
    }
    if (choice == CHOOSE_ALL && editor->edit->prefers_holders && first_step(path).rest) {
        error_set(editor->error, "nothing there has `%s`; put the name of a class before it",
                  first_step(path).key);
        return NULL;
    }
    struct node *list = new_node(editor, NODE_LIST, old->line);
    struct entry *last = NULL;
    size_t number = 0;
    struct entry lone;
    FOR_EACH_LINKED(item, first_item(old, &lone)) {
        struct entry copy = *item;
        const char *rest =
            choice == CHOOSE_NAMED ? after_item(path, item->value, schema, ++number) : path;
        if (rest && (choice != CHOOSE_HOLDERS ||
                     value_in(item->value, schema, schema_find(schema, first_step(path).key))))
            copy.value = edit_record(editor, item->value, schema, rest);
        if (!list || !copy.value || !append(editor, list, &last, copy))
            return NULL;
    }
    return list;
}

bool edit_says_none(const struct node *value)
{
    return value->kind == NODE_TEXT && text_same_word(value->text, "none");
}

static bool takes_out(const struct field *field, const struct node *value)
{
    for (const char *const *choice = field->choices; choice && *choice; choice++)
        if (text_spells("none", *choice))
            return false;
    return edit_says_none(value);
}

static const struct node *without(const struct editor *editor, const struct node *old,
                                  const struct schema *schema, const struct field *field)
{
    const struct node *map = with_entry(editor, old, schema, (struct entry){.key = field->key});
    if (!map || !value_in(map, schema, field))
        return map;
    error_set(editor->error, "`%s` comes from `<<` on line %zu, and cannot be taken out",
              field->key, old->line);
    return NULL;
}

/*
 * A profile's flows, a policy's classes or a topology's switches: a path need not spell that out.
 */
static const struct field *main_list_of(const struct schema *schema)
{
    const struct field *flows = schema_find(schema, "flows");
    const struct field *classes = flows ? flows : schema_find(schema, "classes");
    return classes ? classes : schema_find(schema, "switches");
}

static const struct node *edit_record(const struct editor *editor, const struct node *old,
                                      const struct schema *schema, const char *path)
{
    struct step step = first_step(path);
    const struct field *field = schema_find(schema, step.key);
    if (field && step.rest && !field->record)
        field = NULL; /* it may still be the name of a flow */
    bool is_implied = !field && main_list_of(schema);
    if (is_implied) {
        field = main_list_of(schema);
        step.rest = path;
    }
    if (field && !step.rest && takes_out(field, editor->edit->value))
        return without(editor, old, schema, field);
    if (!field || strcmp(field->key, "sweep") == 0)
        return fail_unknown(editor, path, schema, NULL);

    const struct node nothing = {NODE_NOTHING, .line = old->line},
                      *value = value_in(old, schema, field);
    value = value ? value : &nothing;
    if (is_implied && choice_of(editor, value, field->record, path) == CHOOSE_NONE)
        return fail_unknown(editor, path, schema, field->record);
    struct entry fresh = {field->key, editor->edit->line ? editor->edit->line : value->line,
                          editor->edit->value, NULL};
    if (step.rest) {
        fresh.line = value->line;
        fresh.value =
            (field->most_items ? edit_list : edit_record)(editor, value, field->record, step.rest);
    }
    return fresh.value ? with_entry(editor, old, schema, fresh) : NULL;
}

bool document_edit(struct document *document, const struct schema *schema, const struct edit *edit,
                   struct error *error)
{
    const struct node *root = edit_record(&(struct editor){edit, &document->arena, error},
                                          document->root, schema, edit->path);
    document->root = root ? root : document->root;
    return root != NULL;
}

bool document_with_edits(struct document *copy, const struct document *document,
                         const struct schema *schema, const struct entry *edits,
                         struct error *error)
{
    *copy = (struct document){document->name, .root = document->root};
    FOR_EACH_LINKED(entry, edits) {
        struct edit edit = {entry->key, entry->value, 0, schema_find(schema, "classes") != NULL};
        if (!document_edit(copy, schema, &edit, error)) {
            document_free(copy);
            return false;
        }
    }
    return true;
}
