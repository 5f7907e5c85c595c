#include "import/sonic.h"

#include "base/text.h"
#include "import/readers.h"
#include "import/tree.h"

#include <stdlib.h>

#define MOST_PARTS 8
#define MOST_PORT_ROWS (2 * MEGA)

static const char DEFAULT[] = "the default of SONiC";

enum { IS_UNWATCHED = PRIORITY_COUNT };

struct sonic {
    struct device *device;
    struct names names;
    struct layer global;
    bool has_ports; /* it is a whole configuration, and not only qos.json */
    bool has_buffers;
    size_t work;
};

/* A row of a table whose keys name ports, and for some tables a range of their queues. */
struct port_row {
    struct sonic *sonic;
    const struct entry *row;
    uint64_t indices;
};

/* Older releases write `[TABLE|name]`. */
static const struct named *attach(const struct port_row *row, struct layer *layer, const char *key,
                                  unsigned kind)
{
    const struct entry *field = tree_find(row->row->value, key);
    const char *text = tree_text(field), *bar = text[0] == '[' ? strpbrk(text, "|:") : NULL;
    struct phrase name =
        phrase_of("%.*s", (int)strcspn(bar ? bar + 1 : text, "]"), bar ? bar + 1 : text);
    if (!name.text[0] || strcmp(name.text, "NULL") == 0)
        return NULL;
    names_attach(&row->sonic->names, layer, kind, name.text, field->line);
    return names_attached(&row->sonic->names, layer, kind);
}

static void read_link(const struct port_row *row, struct layer *port)
{
    const struct device *device = row->sonic->device;
    row->sonic->has_ports = true;
    port->qos.speed_bps =
        sonic_number(device, tree_find(row->row->value, "speed"), FASTEST_LINK_BPS / MEGA, MEGA);
    port->qos.mtu_bytes = sonic_number(device, tree_find(row->row->value, "mtu"), 16 * KIB, 1);
}

static void read_maps(const struct port_row *row, struct layer *port)
{
    static const char *const KEYS[] = {"dscp_to_tc_map", "dot1p_to_tc_map",  "tc_to_queue_map",
                                       "tc_to_pg_map",   "pfc_to_queue_map", "pfc_to_pg_map",
                                       "tc_to_dscp_map", "scheduler"};
    const struct device *device = row->sonic->device;
    for (unsigned i = 0; i < COUNT_OF(KEYS); i++)
        attach(row, port, KEYS[i], KIND_DSCP_MAP + i);
    const struct entry *pfc = tree_find(row->row->value, "pfc_enable");
    uint64_t enabled = pfc ? sonic_codes(device, pfc->line, tree_text(pfc), PRIORITY_COUNT) : 0;
    const struct entry *watched = tree_find(row->row->value, "pfcwd_sw_enable");
    if (watched && enabled &&
        !(sonic_codes(device, watched->line, tree_text(watched), PRIORITY_COUNT) & enabled))
        port->own[IS_UNWATCHED] = device_fact(device, watched->line, true);
    FOR_EACH_BIT(priority, enabled)
        port->qos.priorities[priority].is_no_drop = port->qos.pfc_mode =
            device_fact(device, pfc->line, PFC_ON);
}

static void read_queues(const struct port_row *row, struct layer *port)
{
    const struct named *profiles[] = {attach(row, port, "scheduler", KIND_SCHEDULER),
                                      attach(row, port, "wred_profile", KIND_WRED)};
    FOR_EACH_BIT(queue, row->indices)
        for (size_t i = 0; i < COUNT_OF(profiles); i++)
            if (profiles[i])
                facts_overlay(&port->qos.queues[queue], profiles[i]->layer.qos.queues,
                              sizeof(struct qos_queue));
}

/*
 * The port's own facts are each priority group's headroom: UNMEASURED if the switch works it out.
 */
static void read_buffers(const struct port_row *row, struct layer *port)
{
    const struct named *profile = attach(row, port, "profile", KIND_BUFFER);
    struct fact headroom =
        profile ? profile->layer.qos.priorities[0].headroom_bytes : (struct fact){0};
    FOR_EACH_BIT(group, row->indices & 0xff)
        port->own[group] = is_known(headroom)
                               ? headroom
                               : device_fact(row->sonic->device, row->row->line, UNMEASURED);
}

static void read_watchdog(const struct port_row *row, struct layer *port)
{
    const struct device *device = row->sonic->device;
    const struct entry *action = tree_find(row->row->value, "action");
    port->qos.detect_ns =
        sonic_number(device, tree_find(row->row->value, "detection_time"), 60000, NS_PER_MS);
    port->qos.restore_ns =
        sonic_number(device, tree_find(row->row->value, "restoration_time"), 60000, NS_PER_MS);
    port->qos.has_watchdog =
        device_fact(device, row->row->line,
                    is_true(port->qos.detect_ns) && !text_same_word(tree_text(action), "alert"));
    port->qos.watchdog_action =
        action ? device_fact(device, action->line,
                             text_same_word(tree_text(action), "forward") ? WATCHDOG_FORWARD
                                                                          : WATCHDOG_DROP)
               : device_default(device, DEFAULT, WATCHDOG_DROP);
}

static const struct port_table {
    const char *name;
    bool has_indices;
    void (*read)(const struct port_row *row, struct layer *port);
} PORT_TABLES[] = {
    {"PORT", false, read_link},       {"PORT_QOS_MAP", false, read_maps},
    {"QUEUE", true, read_queues},     {"BUFFER_PG", true, read_buffers},
    {"PFC_WD", false, read_watchdog},
};

/* Keys are `ports`, `ports|3-4`, or on a chassis `host|asic|port|3`. Commas set ports apart. */
static void read_port_row(struct sonic *sonic, const struct port_table *table,
                          const struct entry *entry)
{
    struct port_row row = {sonic, entry, 0};
    const char *bar = table->has_indices ? strrchr(entry->key, '|') : NULL;
    const char *end = bar ? bar : entry->key + strlen(entry->key);
    const char *start = memrchr(entry->key, '|', (size_t)(end - entry->key));
    if (strncmp(entry->key, "CPU", 3) == 0)
        return;
    if (bar)
        row.indices = sonic_codes(sonic->device, entry->line, bar + 1, EGRESS_QUEUE_COUNT * 2) &
                      ((1U << EGRESS_QUEUE_COUNT) - 1);
    for (start = start ? start + 1 : entry->key; start < end; start += strcspn(start, ",|") + 1) {
        struct phrase name = phrase_of("%.*s", (int)strcspn(start, ",|"), start);
        bool is_global = text_same_word(name.text, "global");
        struct named *port =
            is_global ? NULL : names_define(&sonic->names, KIND_PORT, name.text, entry->line);
        if (++sonic->work > MOST_PORT_ROWS)
            device_fail(sonic->device, entry->line,
                        "the rows times their ports are more than the limit of 2 million");
        if (port || (is_global && table->read == read_maps))
            table->read(&row, port ? &port->layer : &sonic->global);
    }
}

static void read_cables(struct sonic *sonic, const struct node *table)
{
    FOR_EACH_LINKED(row, table->entries)
        FOR_EACH_LINKED(field, row->value->kind == NODE_MAP ? row->value->entries : NULL) {
            struct named *port = names_find(&sonic->names, KIND_PORT, field->key);
            int64_t mm;
            if (port && !units_parse_length(tree_text(field), &mm) && mm >= 0 &&
                mm <= LONGEST_CABLE_MM)
                port->layer.qos.cable_mm = device_fact(sonic->device, field->line, mm);
        }
}

/* What a port's map gives for a key, or else the key itself. */
static struct fact mapped(const struct sonic *sonic, const struct layer *port, unsigned kind,
                          int64_t key)
{
    const struct named *map = names_attached(&sonic->names, port, kind);
    return map && is_known(map->layer.qos.queue_of[key]) ? map->layer.qos.queue_of[key]
                                                         : (struct fact){.value = key};
}

/* A traffic class is lossless if its priority group is that of a priority with PFC. */
static void resolve_group(const struct sonic *sonic, struct layer *port, int64_t group)
{
    struct qos *qos = &port->qos;
    struct fact buffer = mapped(sonic, port, KIND_GROUP_MAP, group);
    qos->queue_of[group] = mapped(sonic, port, KIND_QUEUE_MAP, group);
    if (has_bit(qos_lossless_priorities(qos), (uint64_t)group % PRIORITY_COUNT))
        qos->priority_of[group] = buffer;
    FOR_EACH_BIT(priority, qos_lossless_priorities(qos)) {
        struct fact own = mapped(sonic, port, KIND_PFC_GROUP_MAP, (int64_t)priority);
        struct fact stopped = mapped(sonic, port, KIND_PFC_QUEUE_MAP, (int64_t)priority);
        if (own.value != buffer.value || own.value >= PRIORITY_COUNT)
            continue;
        qos->priority_of[group] = fact_with(is_known(buffer) ? buffer : own, (int64_t)priority);
        if (port->own[own.value].value != UNMEASURED)
            qos->priorities[priority].headroom_bytes = port->own[own.value];
        if (is_known(stopped) && is_known(qos->queue_of[group]) &&
            stopped.value != qos->queue_of[group].value)
            remarks_add(
                sonic->device->remarks, "pause-stops-other-queue", SEVERITY_WARNING, stopped,
                "a pause of priority %d stops queue %d, and the lossless traffic class %d leaves "
                "by queue %d",
                (int)priority, (int)stopped.value, (int)group, (int)qos->queue_of[group].value);
    }
}

/* With a cable length and no row, the switch makes the buffers of priorities 3 and 4 by itself. */
static void check_buffers(const struct sonic *sonic, const struct layer *port)
{
    const struct qos *qos = &port->qos;
    struct remarks *remarks = sonic->device->remarks;
    bool has_other = false;
    for (size_t group = 0; group < PRIORITY_COUNT; group++)
        has_other |= is_true(port->own[group]);
    if (qos_lossless_priorities(qos) && !is_true(port->attached[KIND_GROUP_MAP]))
        remarks_add(
            remarks, "no-lossless-buffer", SEVERITY_WARNING, qos->pfc_mode,
            "the port has PFC but no tc_to_pg_map, so all traffic classes may use the lossy "
            "priority group 0. The policy assumes that each has its own");
    FOR_EACH_BIT(priority, sonic->has_buffers ? qos_lossless_priorities(qos) : 0) {
        int64_t group = mapped(sonic, port, KIND_PFC_GROUP_MAP, (int64_t)priority).value;
        bool is_automatic = !has_other && is_known(qos->cable_mm) && (group == 3 || group == 4);
        if (!is_known(port->own[group]) && qos_codes_of_priority(qos, (unsigned)priority))
            remarks_add(remarks, "no-lossless-buffer",
                        is_automatic ? SEVERITY_NOTE : SEVERITY_WARNING, qos->pfc_mode,
                        "BUFFER_PG has no row for the lossless priority group %d%s", (int)group,
                        is_automatic ? ", which the switch should add from the cable's length"
                                     : ", so it has no headroom and drops frames");
    }
}

static void resolve_sorting(const struct sonic *sonic, struct layer *port)
{
    struct qos *qos = &port->qos;
    const struct named *of_dscp = names_attached(&sonic->names, port, KIND_DSCP_MAP);
    const struct named *map = of_dscp ? of_dscp : names_attached(&sonic->names, port, KIND_PCP_MAP);
    qos->trust = fact_with(port->attached[of_dscp ? KIND_DSCP_MAP : KIND_PCP_MAP],
                           map && !of_dscp ? TRUST_PCP : TRUST_DSCP);
    if (map)
        facts_overlay(qos, &map->layer.qos, sizeof(*qos));
    else
        qos_sort(qos->of_dscp, UINT64_MAX, device_default(sonic->device, "no map is attached", 0));
    for (struct sorting *each = qos->of_dscp; each < qos->of_dscp + DSCP_COUNT; each++) {
        struct fact rewritten = mapped(sonic, port, KIND_REWRITE_MAP, each->group.value);
        if (is_known(each->group) && is_known(rewritten))
            each->new_dscp = rewritten;
    }
}

static void add_port(struct sonic *sonic, const char *name, const struct layer *own)
{
    struct layer port = sonic->global;
    struct fact none = device_default(sonic->device, DEFAULT, 0);
    port.qos.pfc_mode = none;
    port.qos.has_watchdog = sonic->has_ports ? none : (struct fact){0};
    for (size_t i = 0; i < PRIORITY_COUNT; i++)
        port.qos.queues[i].marks = port.qos.priorities[i].is_no_drop = none;
    facts_overlay(&port, own, sizeof(port));
    resolve_sorting(sonic, &port);
    for (int64_t group = 0; group < GROUP_COUNT; group++)
        resolve_group(sonic, &port, group);
    check_buffers(sonic, &port);
    if (is_true(port.own[IS_UNWATCHED]))
        port.qos.has_watchdog = fact_with(port.own[IS_UNWATCHED], false);
    device_add_port(sonic->device, name, &port.qos, layer_has_qos(own));
}

struct part {
    const char *file;
    struct document document;
    const struct node *tables;
};

static bool has_tables(const struct node *node)
{
    for (unsigned kind = FIRST_OWN_KIND; kind < SONIC_KIND_COUNT; kind++)
        if (tree_find(node, SONIC_KINDS[kind].noun))
            return true;
    for (size_t i = 0; i < COUNT_OF(PORT_TABLES); i++)
        if (tree_find(node, PORT_TABLES[i].name))
            return true;
    return false;
}

/* A switch with several ASICs has its tables under each, and the first is read. */
static bool parse_part(struct device *device, const struct pasted *text, struct part *part)
{
    device->file = part->file = text->name;
    if (!tree_parse(device, text, &part->document))
        return false;
    part->tables = part->document.root;
    if (part->tables->kind == NODE_LIST)
        part->tables = sonic_tables_of_list(device, part->tables);
    FOR_EACH_LINKED(entry, has_tables(part->tables) ? NULL : part->tables->entries) {
        if (has_tables(entry->value)) {
            part->tables = entry->value;
            break;
        }
    }
    return true;
}

/* Its facts will name the file that has it. */
static const struct node *table_of(struct device *device, const struct part *parts, size_t count,
                                   const char *name)
{
    static const struct node none = {.kind = NODE_MAP};
    for (const struct part *part = parts; part < parts + count; part++) {
        const struct entry *table = tree_find(part->tables, name);
        device->file = part->file;
        if (table && table->value->kind == NODE_MAP)
            return table->value;
    }
    return &none;
}

static void read_tables(struct device *device, const struct part *parts, size_t count)
{
    struct sonic sonic = {device, .names = {device, .kinds = SONIC_KINDS}};
    for (unsigned kind = FIRST_OWN_KIND; kind < SONIC_KIND_COUNT; kind++)
        sonic_read_profiles(&sonic.names, kind,
                            table_of(device, parts, count, SONIC_KINDS[kind].noun));
    for (const struct port_table *table = PORT_TABLES; table < PORT_TABLES + COUNT_OF(PORT_TABLES);
         table++)
        for (const struct entry *row = table_of(device, parts, count, table->name)->entries;
             row && !device_has_failed(device); row = row->next)
            read_port_row(&sonic, table, row);
    sonic.has_buffers = table_of(device, parts, count, "BUFFER_PG")->line > 0;
    read_cables(&sonic, table_of(device, parts, count, "CABLE_LENGTH"));
    device->file = parts->file;
    FOR_EACH_LINKED(named, device_has_failed(device) ? NULL : sonic.names.first)
        if (named->key.kind == KIND_PORT)
            add_port(&sonic, named->key.name, &named->layer);
    if (!device->variants)
        add_port(&sonic, "", &(struct layer){0});
    names_finish(&sonic.names);
}

static bool share_a_table(const struct part *one, const struct part *other)
{
    for (size_t i = 0; i < COUNT_OF(PORT_TABLES); i++)
        if (tree_find(one->tables, PORT_TABLES[i].name) &&
            tree_find(other->tables, PORT_TABLES[i].name))
            return true;
    return false;
}

/* Such as config_db.json, qos.json and buffers.json. */
static bool read_parts(struct device *device, const struct pasted *const *texts, size_t count)
{
    struct part parts[MOST_PARTS] = {0};
    size_t parsed = 0;
    bool are_parts = count <= MOST_PARTS;
    for (; are_parts && parsed < count && parse_part(device, texts[parsed], &parts[parsed]);
         parsed++)
        for (size_t i = 0; i < parsed; i++)
            are_parts &= !share_a_table(&parts[i], &parts[parsed]);
    if (are_parts && parsed == count)
        read_tables(device, parts, count);
    while (parsed > 0)
        document_free(&parts[--parsed].document);
    return are_parts;
}

static void read_sonic(struct device *device, const struct pasted *text)
{
    read_parts(device, &text, 1);
}

static size_t count_signs(const struct pasted *text)
{
    static const char *const SIGNS[] = {
        "_TO_TC_MAP\"",       "\"PORT_QOS_MAP\"", "\"WRED_PROFILE\"",  "\"BUFFER_PG\"",
        "\"BUFFER_PROFILE\"", "\"PFC_WD\"",       "_TO_TC_MAP_TABLE:", "\"DEVICE_METADATA\"",
        "\"PORT\"",           "\"SCHEDULER\"",    "\"CABLE_LENGTH\""};
    size_t count = 0;
    FOR_EACH(line, text->lines)
        for (size_t i = 0; i < COUNT_OF(SIGNS); i++)
            count += strstr(line->text, SIGNS[i]) != NULL;
    return count;
}

const struct reader SONIC_READER = {"SONiC", DEVICE_SWITCH, count_signs, read_sonic, read_parts};
