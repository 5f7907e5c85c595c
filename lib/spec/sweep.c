#include "spec/sweep.h"

#include "base/text.h"
#include "spec/edit.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define SWITCH_PREFIX "switch."
#define LONGEST_OPTION_BYTES (2 * 4096)

static bool fail_at(const struct sweep_axis *axis, size_t line, struct error *error)
{
    return axis->file ? error_set(error, "%s:%zu: sweep: ", axis->file, line)
                      : error_set(error, "--sweep: ");
}

bool sweep_axis_fail(const struct sweep_axis *axis, struct error *error, const char *problem)
{
    fail_at(axis, axis->line, error);
    return error_append(error, "%s: %s", axis->key, problem);
}

/* Aliases can make a value vast, so this stops when the label is full. */
static void append_node(char *label, const struct node *node)
{
    if (node->kind == NODE_TEXT || node->kind == NODE_NOTHING) {
        text_append(label, NAME_BYTES, "%s", node->text ? node->text : "");
        return;
    }
    text_append(label, NAME_BYTES, node->kind == NODE_MAP ? "{" : "[");
    for (const struct entry *entry = node->entries; entry && strlen(label) + 1 < NAME_BYTES;
         entry = entry->next) {
        text_append(label, NAME_BYTES, "%s%s%s", entry == node->entries ? "" : ", ",
                    entry->key ? entry->key : "", entry->key ? ": " : "");
        append_node(label, entry->value);
    }
    text_append(label, NAME_BYTES, node->kind == NODE_MAP ? "}" : "]");
}

static bool add_value(struct sweep_axis *axis, const struct node *node, size_t line,
                      struct error *error)
{
    if (axis->values.count == SWEEP_MOST_POINTS)
        return sweep_axis_fail(axis, error, "has more values than the limit of 512");
    struct sweep_value *value = &axis->values.items[axis->values.count++];
    *value = (struct sweep_value){node, line, ""};
    append_node(value->label, node);
    return true;
}

/* `2..8MiB` doubles. The values have units if either end has one. */
static bool add_range(struct sweep *sweep, struct sweep_axis *axis, const struct entry *entry,
                      struct error *error)
{
    char first_text[64] = "";
    const char *text = entry->value->text, *dots = strstr(text, "..");
    text_append(first_text, sizeof(first_text), "%.*s", (int)(dots - text), text);
    int64_t first, last, count;
    bool is_rate = strcasestr(axis->key, "rate") || strcasestr(axis->key, "speed");
    if (is_rate || units_parse_size(first_text, &first) || units_parse_size(dots + 2, &last) ||
        first < 1 || last < first || last > 1024 * GIB)
        return sweep_axis_fail(axis, error,
                               "a range doubles from one size or count to a larger one, as in "
                               "2B..8MiB; list other values, as in [10%, 20%]");
    bool has_units = units_parse_count(first_text, &count) || units_parse_count(dots + 2, &count);
    for (int64_t number = first; number <= last; number *= 2) {
        struct formatted shown = {""};
        bool is_in_kb = has_units && number % 1000 == 0;
        text_append(shown.text, sizeof(shown.text), "%ld%s",
                    (long)(is_in_kb ? number / 1000 : number), is_in_kb ? " KB" : "");
        shown = has_units && (number % KIB == 0 || number < 1000) ? format_size(number) : shown;
        struct node *node = arena_array(&sweep->arena, 1, sizeof(*node));
        const char *copy = arena_text(&sweep->arena, shown.text, strlen(shown.text));
        if (!node || !copy)
            return error_no_memory(error);
        *node = (struct node){NODE_TEXT, entry->line, .text = copy};
        if (!add_value(axis, node, entry->line, error))
            return false;
    }
    return true;
}

/* A file's path has its dots first, and a condition is not a value to sweep over. */
static bool is_range(const struct sweep_axis *axis, const struct node *node)
{
    return node->kind == NODE_TEXT && isdigit((unsigned char)node->text[0]) &&
           strstr(node->text, "..") && !strstr(axis->key, "expect");
}

static bool add_values(struct sweep *sweep, struct sweep_axis *axis, const struct entry *entry,
                       struct error *error)
{
    if (!(axis->values.items =
              arena_array(&sweep->arena, SWEEP_MOST_POINTS, sizeof(*axis->values.items))))
        return error_no_memory(error);
    struct entry lone = {NULL, entry->line, entry->value, NULL};
    FOR_EACH_LINKED(item, entry->value->kind == NODE_LIST ? entry->value->entries : &lone) {
        bool is_added =
            item->value->kind == NODE_NOTHING ||
            (is_range(axis, item->value) ? add_range(sweep, axis, item, error)
                                         : add_value(axis, item->value, item->line, error));
        if (!is_added)
            return false;
    }
    if (axis->values.count == 0)
        return sweep_axis_fail(axis, error,
                               "has no values; allowed: a list, or a range such as 2B..8MiB");
    return sweep_point_count(sweep) <= SWEEP_MOST_POINTS ||
           sweep_axis_fail(axis, error, "takes the sweep past the limit of 512 combinations");
}

static bool add_axis(struct sweep *sweep, struct sweep_axis fresh, const struct entry *entry,
                     struct error *error)
{
    fresh.key = entry->key;
    fresh.line = entry->line;
    if (strncasecmp(fresh.key, SWITCH_PREFIX, strlen(SWITCH_PREFIX)) == 0)
        fresh.switch_path = fresh.key + strlen(SWITCH_PREFIX);
    struct sweep_axis *axis = sweep->axes.items, *end = axis + sweep->axes.count;
    while (axis < end && strcasecmp(axis->key, fresh.key) != 0)
        axis++;
    const char *problem = axis == sweep->axes.items + SWEEP_MOST_AXES
                              ? "is one key more than the limit of 4"
                          : axis < end && axis->file == fresh.file ? "is swept twice"
                                                                   : NULL;
    if (problem) {
        sweep_axis_fail(&fresh, error, problem);
        document_free(&fresh.document);
        return false;
    }
    sweep->axes.count += axis == end;
    *axis = fresh;
    return add_values(sweep, axis, entry, error);
}

bool sweep_add_own(struct sweep *sweep, const struct profile *profile, struct error *error)
{
    if (profile->sweep && profile->sweep->kind != NODE_MAP && profile->sweep->kind != NODE_NOTHING)
        return origin_fail(&profile->origin, "sweep", error,
                           "needs keys with their values, as in `message: [4KiB, 1MiB]`");
    FOR_EACH_LINKED(entry, profile->sweep ? profile->sweep->entries : NULL)
        if (!add_axis(sweep, (struct sweep_axis){.file = profile->document.name}, entry, error))
            return false;
    return true;
}

bool sweep_add_option(struct sweep *sweep, const char *text, struct error *error)
{
    char yaml[LONGEST_OPTION_BYTES] = "";
    const char *values = strchr(text, '=');
    struct sweep_axis axis = {0};
    if (values)
        text_append(yaml, sizeof(yaml), "'%.*s': [%s]", (int)(values - text), text, values + 1);
    if (values && document_parse(&axis.document, "--sweep", yaml, strlen(yaml), error)) {
        if (axis.document.root->kind == NODE_MAP && axis.document.root->entry_count == 1)
            return add_axis(sweep, axis, axis.document.root->entries, error);
        document_free(&axis.document);
    }
    return error_set(error, "--sweep: \"%.64s\" is not KEY=VALUE,VALUE, as in message=4KiB,1MiB",
                     text);
}

void sweep_free(struct sweep *sweep)
{
    for (size_t i = 0; i < sweep->axes.count; i++)
        document_free(&sweep->axes.items[i].document);
    arena_free(&sweep->arena);
}

size_t sweep_point_count(const struct sweep *sweep)
{
    size_t count = 1;
    for (size_t i = 0; i < sweep->axes.count; i++)
        count *= sweep->axes.items[i].values.count;
    return count;
}

const struct sweep_value *sweep_value_at(const struct sweep *sweep, size_t point,
                                         const struct sweep_axis *axis)
{
    for (const struct sweep_axis *later = axis + 1; later < sweep->axes.items + sweep->axes.count;
         later++)
        point /= later->values.count;
    return &axis->values.items[point % axis->values.count];
}

/* The line is that of the value which the cause quotes, or else of the last. */
bool sweep_point_fail(const struct sweep *sweep, size_t point, struct error *error)
{
    struct error cause = *error;
    const struct sweep_axis *blamed = &sweep->axes.items[sweep->axes.count - 1];
    char values[SWEEP_MOST_AXES * 2 * NAME_BYTES] = "";
    for (const struct sweep_axis *axis = sweep->axes.items;
         axis < sweep->axes.items + sweep->axes.count; axis++) {
        char quoted[NAME_BYTES + 2] = "";
        const char *label = sweep_value_at(sweep, point, axis)->label;
        text_append(quoted, sizeof(quoted), "\"%s\"", label);
        blamed = strstr(cause.message, quoted) ? axis : blamed;
        text_append(values, sizeof(values), "%s%s = %s", values[0] ? ", " : "", axis->key, label);
    }
    fail_at(blamed, sweep_value_at(sweep, point, blamed)->line, error);
    return error_append(error, "with %s: %s", values, cause.message);
}

/*
 * Whether a value, or a part of it, is in the tree. Aliases can make that vast: then it says yes.
 */
static bool holds(const struct node *tree, const struct node *value, int64_t *budget)
{
    if (tree == value || --*budget < 0)
        return true;
    FOR_EACH_LINKED(part, value->entries)
        if (tree == part->value)
            return true;
    FOR_EACH_LINKED(entry, tree->entries)
        if (!(entry->key && text_same_word(entry->key, "sweep")) &&
            holds(entry->value, value, budget))
            return true;
    return false;
}

/* A row must not be labelled with a value that never ran. */
static bool check_all_hold(const struct sweep *sweep, size_t point, bool is_switch,
                           const struct document *document, struct error *error)
{
    for (size_t i = 0; i + 1 < sweep->axes.count; i++) {
        const struct sweep_axis *axis = &sweep->axes.items[i];
        int64_t budget = MEGA;
        const struct node *value = sweep_value_at(sweep, point, axis)->node;
        if (is_switch == (axis->switch_path != NULL) && !edit_says_none(value) &&
            !holds(document->root, value, &budget))
            return sweep_axis_fail(axis, error,
                                   "is overridden by a later key of the sweep; spell the two alike "
                                   "to replace this one, or put the wider one first");
    }
    return true;
}

static bool edit_all(const struct sweep *sweep, size_t point, const struct schema *schema,
                     struct document *document, struct error *error)
{
    bool is_switch = schema == &POLICY_SCHEMA;
    for (const struct sweep_axis *axis = sweep->axes.items;
         axis < sweep->axes.items + sweep->axes.count; axis++) {
        const struct sweep_value *value = sweep_value_at(sweep, point, axis);
        struct edit edit = {is_switch ? axis->switch_path : axis->key, value->node,
                            axis->file && !is_switch ? value->line : 0, is_switch};
        struct error cause;
        if (is_switch == (axis->switch_path != NULL) &&
            !document_edit(document, schema, &edit, &cause)) {
            document_free(document);
            return sweep_axis_fail(axis, error, cause.message);
        }
    }
    if (check_all_hold(sweep, point, is_switch, document, error))
        return true;
    document_free(document);
    return false;
}

bool sweep_profile(const struct sweep *sweep, size_t point, const struct profile *plain,
                   struct profile *profile, struct error *error)
{
    struct document document = {plain->document.name, .root = plain->document.root};
    return edit_all(sweep, point, &PROFILE_SCHEMA, &document, error) &&
           (profile_read(profile, document, error) || sweep_point_fail(sweep, point, error));
}

bool sweep_policy(const struct sweep *sweep, size_t point, const struct policy *plain,
                  struct policy *policy, struct error *error)
{
    struct document document = {plain->document.name, .root = plain->document.root};
    return edit_all(sweep, point, &POLICY_SCHEMA, &document, error) &&
           (policy_read(policy, document, error) || sweep_point_fail(sweep, point, error));
}
