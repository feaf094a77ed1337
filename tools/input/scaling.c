#include "tools/input/scaling.h"

#include "results/record/text.h"
#include "tools/input/growth.h"
#include "tools/input/keys.h"
#include "tools/input/variables.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

typedef struct Scaling {
    Arena *arena;
    Files *files;
    double traffic;
    Growth growth;
    const Node *variables; /* the set-up's */
    int busy_groups;
    bool has_more_traffic; /* some group's was multiplied */
    bool uses_scale;       /* some SQL names pgbench's tables or :scale */
} Scaling;

/* NAN if the key is missing or malformed. */
static double number_at(const Node *map, const char *key)
{
    const Node *node = node_get(map, key);
    Quantity quantity;

    return node && node->kind == NODE_TEXT && quantity_parse(node->text, &quantity) ? quantity.value
                                                                                    : NAN;
}

static bool is_on(const Node *map, const char *key)
{
    const Node *node = node_get(map, key);
    bool truth = false;

    return node && boolean_parse(node->text, &truth) && truth;
}

static const Node *with_number(Arena *arena, const Node *map, const char *key, double number,
                               const char *unit)
{
    const char *text = arena_printf(arena, "%.15g%s", number, unit);

    return node_with(arena, map, key, node_text(arena, text, node_place_of(map, key)));
}

static const Node *with_growth(const Scaling *scaling, const Node *map, const char *key,
                               const char *unit)
{
    double count = number_at(map, key);

    return count > 0 ? with_number(scaling->arena, map, key,
                                   (double)growth_multiply(&scaling->growth, count), unit)
                     : map;
}

typedef const Node *NodeChange(Scaling *scaling, const Node *node);

/* Changes each member of the list or map at `key`. */
static const Node *with_each(Scaling *scaling, const Node *map, const char *key, NodeChange *change)
{
    const Node *members = node_get(map, key);
    if (!members || members->entries.count == 0)
        return map;

    Node *changed = node_create(scaling->arena, members->kind, members->place);
    foreach_entry (entry, members)
        VECTOR_ADD(scaling->arena, changed->entries) =
            (Entry){entry->key, entry->place, change(scaling, entry->value)};
    return node_with(scaling->arena, map, key, changed);
}

/* The SQL that stands at `key`, or in the file that `file_key` names. NULL if there is none. */
static const Node *sql_at(Scaling *scaling, const Node *map, const char *key, const char *file_key)
{
    const Node *sql = node_get(map, key), *file = node_get(map, file_key);

    if (!sql && file && file->kind == NODE_TEXT) {
        const char *path = path_from(scaling->arena, file->folder, file->text);
        const char *text = files_text(scaling->files, path, file->place, &(Error){0});
        sql = text ? node_text(scaling->arena, text, (Place){path, 0}) : NULL;
    } else if (!sql || file || sql->kind != NODE_TEXT) {
        return NULL;
    }
    scaling->uses_scale |=
        sql && (strcasestr(sql->text, "pgbench_") || strstr(sql->text, ":scale"));
    return sql;
}

/* The text keeps its lines and its place, so errors still point into the user's file. */
static const Node *with_keys_moved(Scaling *scaling, const Node *map, const char *key,
                                   const char *file_key)
{
    const Node *sql = sql_at(scaling, map, key, file_key);
    if (!sql || scaling->growth.row_counts.count == 0)
        return map;

    Node *moved = ARENA_NEW(scaling->arena, Node);
    *moved = *sql;
    moved->text = growth_move_keys(&scaling->growth, sql->text);
    return node_with(scaling->arena, node_with(scaling->arena, map, file_key, NULL), key, moved);
}

static const Node *with_variables_grown(const Scaling *scaling, const Node *map, bool moves_keys)
{
    const Node *given = node_get(map, "variables"), *variables = given;
    if (!given || given->kind != NODE_MAP || scaling->growth.factor == 1)
        return map;

    foreach_entry (entry, given) {
        double value = number_at(given, entry->key);

        if (growth_has_variable(&scaling->growth, entry->key))
            variables = with_growth(scaling, variables, entry->key, "");
        else if (moves_keys && value == floor(value) && fabs(value) < 1e15)
            variables = with_number(scaling->arena, variables, entry->key,
                                    (double)growth_move_key(&scaling->growth, (int64_t)value), "");
    }
    return node_with(scaling->arena, map, "variables", variables);
}

/* ---- The database ---- */

static const Node *grow_index(Scaling *scaling, const Node *index)
{
    return with_growth(scaling, index, "size", "B");
}

static const Node *grow_column(Scaling *scaling, const Node *column)
{
    double distinct = number_at(column, "distinct");

    return distinct >= LEAST_GROWING_ROWS && distinct < 1e15
               ? with_number(scaling->arena, column, "distinct",
                             (double)growth_move_key(&scaling->growth, (int64_t)distinct), "")
               : column;
}

static const Node *grow_table(Scaling *scaling, const Node *table)
{
    if (!(number_at(table, "rows") >= LEAST_GROWING_ROWS))
        return table;
    table = with_growth(scaling, with_growth(scaling, table, "rows", ""), "size", "B");
    return with_each(scaling, with_each(scaling, table, "indexes", grow_index), "columns",
                     grow_column);
}

static const Node *grow_database(Scaling *scaling, const Node *database)
{
    Growth *growth = &scaling->growth;
    const Node *setup = sql_at(scaling, database, "setup", "setup_file");
    const Node *files = node_get(database, "files");

    if (number_at(database, "scale") > 0)
        VECTOR_ADD(scaling->arena, growth->variables) = ":scale";
    foreach_entry (table, node_get(database, "tables")) {
        double rows = number_at(table->value, "rows");
        if (rows >= LEAST_GROWING_ROWS && rows < 1e15)
            VECTOR_ADD(scaling->arena, growth->row_counts) = (int64_t)rows;
    }
    foreach_entry (file, node_get(database, "files")) {
        double rows = number_at(file->value, "rows");
        if (!setup || !file->key || !strstr(setup->text, file->key) ||
            !(rows >= LEAST_GROWING_ROWS && rows < 1e15))
            continue;
        VECTOR_ADD(scaling->arena, growth->row_counts) = (int64_t)rows;
        files = node_with(scaling->arena, files, file->key,
                          with_growth(scaling, file->value, "rows", ""));
        database = node_with(scaling->arena, database, "files", files);
    }
    if (setup)
        growth_find_sizes(growth, setup->text);

    database =
        with_each(scaling, with_growth(scaling, database, "scale", ""), "tables", grow_table);
    return with_keys_moved(scaling, with_variables_grown(scaling, database, false), "setup",
                           "setup_file");
}

/* ---- The workload ---- */

static const Node *grow_script(Scaling *scaling, const Node *script)
{
    const Node *moved = with_keys_moved(scaling, script, "sql", "file");

    scaling->uses_scale |= node_get(script, "builtin") != NULL;
    return moved != script && !node_get(script, "name")
               ? node_with(scaling->arena, moved, "name", node_get(script, "file"))
               : moved;
}

static bool is_busy(const Node *group)
{
    return !is_on(group, "idle") && number_at(group, "transactions") != 1;
}

/* A variable that only the set-up uses stays out of the stored scenario, as it may be a password.
 */
static bool scripts_mention(Scaling *scaling, const Node *group, const char *name)
{
    const char *mention = arena_printf(scaling->arena, ":%s", name);

    foreach_entry (script, node_get(group, "scripts")) {
        const Node *sql = sql_at(scaling, script->value, "sql", "file");
        for (const char *at = sql ? sql->text : ""; (at = strstr(at, mention)); at++)
            if (variable_name_length(at + 1) == strlen(name))
                return true;
    }
    return false;
}

static const Node *scale_group(Scaling *scaling, const Node *group)
{
    Arena *arena = scaling->arena;
    if (group->kind != NODE_MAP || is_on(group, "idle"))
        return group;

    scaling->uses_scale |= !node_get(group, "scripts");
    group = with_variables_grown(scaling, with_each(scaling, group, "scripts", grow_script), true);

    const Node *own = node_get(group, "variables");
    foreach_entry (entry, scaling->variables)
        if (entry->key && (!own || own->kind == NODE_MAP) && !node_get(own, entry->key) &&
            scripts_mention(scaling, group, entry->key)) {
            own = node_with(arena, own, entry->key, entry->value);
            group = node_with(arena, group, "variables", own);
        }
    if (scaling->traffic == 1 || !is_busy(group))
        return group;
    if (number_at(group, "rate") > 0) {
        scaling->has_more_traffic = true;
        return with_number(arena, group, "rate", number_at(group, "rate") * scaling->traffic, "");
    }

    /* A lone client beside other groups is a job, such as a report or a nightly VACUUM. */
    static const char *const counts[] = {"clients", "threads"};
    bool is_job = !(number_at(group, "clients") > 1) && scaling->busy_groups > 1;
    for (int i = 0; i < LENGTH_OF(counts) && !is_job && !is_on(group, "replay"); i++) {
        double count = node_get(group, counts[i]) ? number_at(group, counts[i]) : 1;

        scaling->has_more_traffic = true;
        if (count >= 1)
            group =
                with_number(arena, group, counts[i], fmax(round(count * scaling->traffic), 1), "");
    }
    return group;
}

static bool read_factor(Arena *arena, const Node *tree, const char *key, double *factor,
                        Error *error)
{
    const Node *node = node_get(tree, key);

    *factor = 1;
    return !node || node_spells_null(node) ||
           node_quantity(arena, node, key,
                         (Range){DIMENSION_NONE, LEAST_FACTOR, MOST_FACTOR, 1, false}, factor,
                         error);
}

static bool note_growth(const Growth *growth, Place place, Sentences *notes, Error *error)
{
    Sentences sizes = {0};

    VECTOR_ADD_ALL(growth->arena, sizes, growth->variables);
    foreach (const int64_t, rows, growth->row_counts)
        VECTOR_ADD(growth->arena, sizes) = arena_printf(growth->arena, "%" PRId64 " rows", *rows);
    if (sizes.count == 0)
        return error_input(error, place,
                           "no table has a size that `data` can multiply; load %d rows or more "
                           "with generate_series, or bound a series by one of database.variables",
                           LEAST_GROWING_ROWS);
    VECTOR_ADD(growth->arena, *notes) = arena_printf(
        growth->arena, "`data` multiplies %s, and the key ranges that end there",
        text_shortened(growth->arena, text_list(growth->arena, sizes.items, sizes.count, "and"),
                       300));
    return true;
}

const Node *scaling_apply(Arena *arena, Files *files, const Node *tree, Sentences *notes,
                          Error *error)
{
    Scaling scaling = {arena, files, .growth.arena = arena};
    const Node *database = node_get(tree, "database");
    double scale = number_at(database, "scale");

    if (!read_factor(arena, tree, "traffic", &scaling.traffic, error) ||
        !read_factor(arena, tree, "data", &scaling.growth.factor, error))
        return NULL;
    if (scaling.growth.factor != 1) {
        database = grow_database(&scaling, database);
        if (!note_growth(&scaling.growth, node_place_of(tree, "data"), notes, error))
            return NULL;
        tree = node_with(arena, tree, "database", database);
    }

    bool has_own_tables =
        sql_at(&scaling, database, "setup", "setup_file") || node_get(database, "tables");
    bool may_waste_scale = has_own_tables && scale > 1;
    scaling.variables = node_get(database, "variables");
    if (scaling.traffic == 1 && scaling.growth.factor == 1 && !scaling.variables &&
        !may_waste_scale)
        return tree;

    foreach_entry (group, node_get(tree, "workload"))
        scaling.busy_groups += is_busy(group->value);
    tree = with_each(&scaling, tree, "workload", scale_group);
    if (scaling.traffic != 1 && !scaling.has_more_traffic)
        VECTOR_ADD(arena, *notes) =
            "`traffic` multiplies nothing here; give a group a `rate`, or two clients or more";
    if (!may_waste_scale || scaling.uses_scale)
        return tree;

    /* `pgsim bench -s` has always been allowed beside a set-up. A draft has the key `data`. */
    const char *fault = "database.scale only adds pgbench's tables, which nothing here uses; to "
                        "multiply your own tables, set `data` in its place";
    if (node_get(tree, "data")) {
        error_input(error, node_place_of(database, "scale"), "%s", fault);
        return NULL;
    }
    VECTOR_ADD(arena, *notes) = fault;
    return tree;
}
