/* Reads a scenario's groups and their scripts. */
#include "tools/input/scenario/parts.h"

#include <glib.h>
#include <string.h>

typedef struct ScriptFields {
    const Node *builtin, *file, *sql;
    const char *name;
    int64_t weight;
} ScriptFields;

typedef struct GroupFields {
    Group group;
    const Node *remote, *variables, *scripts;
    bool replay;
} GroupFields;

#define AT(field) offsetof(ScriptFields, field)
static const Key script_keys[] = {
    {"builtin", KEY_SCALAR, AT(builtin), "one of pgbench's own scripts",
     .form = "tpcb-like, simple-update or select-only"},
    {"file", KEY_SCALAR, AT(file), "a pgbench script", .form = "a path"},
    {"sql", KEY_SCALAR, AT(sql), "the same, in place", .form = "a script, after `|`"},
    {"name", KEY_TEXT, AT(name), .help = "what reports call a `file` or `sql` script"},
    {"weight", KEY_INT64, AT(weight), "how often it is chosen, relative to the others", "1", 0,
     .high = INT32_MAX},
    {0},
};
#undef AT

#define AT(field) offsetof(GroupFields, field)
static const Key remote_keys[] = {
    {"round_trip", KEY_TIME, AT(group.round_trip), "of the network", "100us", 0,
     .high = 60.0 * SECOND},
    {0},
};

const Key group_keys[] = {
    {"name", KEY_TEXT, AT(group.name), .help = "`main`, `group2`, `group3` and so on if left out"},
    {"server", KEY_CHOICE, AT(group.server), "which one it connects to", "primary",
     .form = "primary|standby"},
    {"clients", KEY_INT, AT(group.clients), "connections (`-c`)", "1", 1, .high = MAX_CLIENTS},
    {"threads", KEY_INT, AT(group.threads),
     "pgbench's threads (`-j`); never more than `clients` run", "1", 1, .high = MAX_CLIENTS},
    {"transactions", KEY_INT64, AT(group.transactions), "for each client (`-t`)", .low = 1, 1e13},
    {"protocol", KEY_CHOICE, AT(group.protocol), "as `-M`", "simple",
     .form = "simple|extended|prepared"},
    {"rate", KEY_NUMBER, AT(group.rate), "transactions a second for the whole group (`-R`)",
     .low = 0.0001, 1e9},
    {"latency_limit", KEY_TIME, AT(group.latency_limit),
     "count slower transactions as late, and under a `rate` skip them (`-L`)", .low = MICROSECOND,
     LONGEST_TIME},
    {"start_at", KEY_SECONDS, AT(group.start_at), "when the group starts", "0", 0,
     .high = LONGEST_TIME},
    {"connect", KEY_BOOLEAN, AT(group.connect), "a new connection for each transaction (`-C`)",
     .fallback = "off"},
    {"idle", KEY_BOOLEAN, AT(group.idle), "the clients connect and send nothing",
     .fallback = "off"},
    {"pin", KEY_BOOLEAN, AT(group.pin), "each client shares its backend's core", .fallback = "off"},
    {"tcp", KEY_BOOLEAN, AT(group.tcp), "loopback TCP in place of a Unix socket",
     .fallback = "off"},
    {"remote", KEY_NODE, AT(remote), "pgbench runs on another machine", "off",
     .form = "on, off or `{round_trip}`", .keys = remote_keys},
    {"replay", KEY_BOOLEAN, AT(replay),
     "the scenario's server is a standby, and this group runs on a primary that feeds it",
     .fallback = "off"},
    {"per_command", KEY_BOOLEAN, AT(group.per_command), "report each command's latency (`-r`)",
     .fallback = "off"},
    {"variables", KEY_NODE, AT(variables), "for the scripts (`-D`)", .form = "`NAME: VALUE`"},
    {"scripts", KEY_NODE, AT(scripts),
     "each has one of `builtin`, `file` and `sql`; tpcb-like if left out",
     .form = "a list of scripts", .keys = script_keys, .member = "N"},
    {0},
};
#undef AT

_Static_assert(sizeof(Protocol) == sizeof(int) && sizeof(ServerRole) == sizeof(int),
               "KEY_CHOICE fills an int");

const char *workload_group_name(Arena *arena, const Node *workload, int index)
{
    const Node *name = node_get(workload->entries.items[index].value, "name");

    if (name && name->kind == NODE_TEXT)
        return name->text;
    return index == 0 ? "main" : arena_printf(arena, "group%d", index + 1);
}

static bool read_script(const PointReader *reader, const Node *map, ScriptSource *script)
{
    ScriptFields fields = {0};

    if (map->kind == NODE_TEXT)
        return error_input(reader->error, map->place,
                           "a script needs a key; write `builtin: NAME`, `file: PATH` or `sql: |`");
    if (!keys_read(reader->arena, map, script_keys, "a script", &fields, reader->error))
        return false;
    if (!!fields.builtin + !!fields.file + !!fields.sql != 1)
        return error_input(reader->error, map->place,
                           "a script has exactly one of builtin, file and sql; start each script "
                           "with its own \"- \"");
    if (fields.builtin && fields.name)
        return error_input(reader->error, node_place_of(map, "name"),
                           "a built-in script has its own name; remove this one");

    *script = (ScriptSource){.name = fields.name, .weight = fields.weight};
    if (fields.builtin) {
        script->builtin = true;
        script->name = fields.builtin->text;
        script->source.place = fields.builtin->place;
        return true;
    }
    if (!script->name)
        script->name = fields.file ? fields.file->text : "<inline script>";
    return fields.file ? source_from_file(reader, fields.file, &script->source)
                       : source_from_text(reader, fields.sql, &script->source);
}

static bool read_scripts(const PointReader *reader, const Node *list, GroupSource *source)
{
    int64_t total_weight = 0;

    if (!node_expect(list, NODE_LIST, "scripts", reader->error))
        return false;
    if (list->entries.count > MAX_SCRIPTS)
        return error_input(reader->error, list->entries.items[MAX_SCRIPTS].place,
                           "this is past pgbench's limit of %d scripts; use another group",
                           MAX_SCRIPTS);
    for (int i = 0; i < list->entries.count; i++) {
        ScriptSource *script = &VECTOR_ADD(reader->arena, source->scripts);
        if (!read_script(reader, list->entries.items[i].value, script))
            return false;
        total_weight += script->weight;
    }
    return total_weight > 0 ||
           error_input(reader->error, list->place,
                       "no script would ever run; give at least one a weight above 0");
}

static bool read_variables(const PointReader *reader, const Node *map, GroupSource *source)
{
    if (!node_expect(map, NODE_MAP, "variables", reader->error))
        return false;
    foreach_entry (entry, map) {
        bool spells_null = node_spells_null(entry->value);

        if (!spells_null && !node_expect(entry->value, NODE_TEXT, entry->key, reader->error))
            return false;
        VECTOR_ADD(reader->arena, source->variables) =
            (VariableSource){entry->key, spells_null ? "NULL" : entry->value->text, entry->place};
    }
    return true;
}

static bool read_remote(const PointReader *reader, GroupFields *fields)
{
    const Node *node = fields->remote;
    bool is_switch = node->kind == NODE_TEXT && boolean_parse(node->text, &fields->group.remote);

    if (is_switch && !fields->group.remote)
        return true;
    fields->group.remote = true;
    return keys_read(reader->arena, is_switch ? NULL : node, remote_keys, "remote", fields,
                     reader->error);
}

/* The name becomes part of metrics' names, which are columns and labels. */
static bool check_name(const PointReader *reader, const Node *map, const char *name)
{
    const Scenario *scenario = &reader->point->scenario;
    bool sound = *name && strlen(name) <= MAX_GROUP_NAME_BYTES;

    for (const char *letter = name; *letter; letter++)
        sound = sound && !g_ascii_iscntrl(*letter);
    if (!sound)
        return error_input(reader->error, node_place_of(map, "name"),
                           "this name will not do; give one line, within the limit of %d bytes",
                           MAX_GROUP_NAME_BYTES);
    for (int i = 0; i < scenario->groups.count; i++)
        if (strcmp(scenario->groups.items[i].name, name) == 0)
            return error_input(reader->error, node_place_of(map, "name"),
                               "two groups are called %s; rename one", name);
    return true;
}

static bool read_group(const PointReader *reader, const Node *map, const char *name)
{
    GroupFields fields = {.group = {.name = name, .place = map->place}};
    GroupSource source = {0};
    Group *group = &fields.group;

    if (!keys_read(reader->arena, map, group_keys, "a group", &fields, reader->error) ||
        !check_name(reader, map, name) || !read_remote(reader, &fields) ||
        !read_variables(reader, fields.variables, &source))
        return false;
    source.replay = fields.replay;
    group->threads = MIN(group->threads, group->clients);
    if (!group->idle && fields.scripts && !read_scripts(reader, fields.scripts, &source))
        return false;
    if (!group->idle && !fields.scripts)
        VECTOR_ADD(reader->arena, source.scripts) =
            (ScriptSource){true, "tpcb-like", {.place = map->place}, 1};

    VECTOR_ADD(reader->arena, reader->point->scenario.groups) = *group;
    VECTOR_ADD(reader->arena, reader->point->groups) = source;
    return true;
}

bool workload_read(const PointReader *reader, const Node *workload)
{
    if (!node_expect(workload, NODE_LIST, "workload", reader->error))
        return false;
    if (!workload || workload->entries.count == 0)
        return error_input(reader->error, node_place_of(reader->point->tree, "workload"),
                           "the scenario has no workload; add one, such as `workload: [{clients: "
                           "8, transactions: 1000}]`");
    if (workload->entries.count > MAX_GROUPS)
        return error_input(reader->error, workload->entries.items[MAX_GROUPS].place,
                           "this is past the limit of %d groups; join some", MAX_GROUPS);
    for (int i = 0; i < workload->entries.count; i++)
        if (!read_group(reader, workload->entries.items[i].value,
                        workload_group_name(reader->arena, workload, i)))
            return false;
    return true;
}
