#include "tools/input/compile.h"

#include "results/record/embedded.h"
#include "results/record/idioms.h"
#include "tools/input/script/assemble.h"
#include "tools/input/script/builtin.h"

#include <glib.h>
#include <inttypes.h>

typedef struct Compilation {
    Arena *arena;
    Scenario *scenario;
    const DatabaseSource *database;
    SqlCatalog *catalog;
    VECTOR(Variables *) tables;  /* one for each group */
    VECTOR(Assembly) assemblies; /* one for each script of each group */
    Sentences *notes;
    Error *error;
} Compilation;

static void define_number(Variables *variables, const char *name, int64_t number)
{
    g_autofree char *text = g_strdup_printf("%" PRId64, number);
    variables_define(variables, name, text);
}

static bool define_variables(Compilation *compilation, Variables *variables,
                             const GroupSource *source)
{
    /* All groups hash alike, so that they can agree on which keys are hot. */
    uint64_t seed = compilation->scenario->run.seed;
    Random hashing = random_stream(seed, UINT64_MAX, 0);
    define_number(variables, "scale", larger(compilation->database->scale, 1));
    define_number(variables, "random_seed", (int64_t)seed);
    define_number(variables, "default_seed", (int64_t)random_bits(&hashing));

    foreach (const VariableSource, variable, source->variables) {
        if (!variable_name_check(variable->name, variable->place, compilation->error))
            return false;
        variables_define(variables, variable->name, variable->value);
    }
    return true;
}

static bool read_script(Compilation *compilation, Assembly *assembly, const ScriptSource *source)
{
    Source text = source->source;
    const char *name = source->name;
    Error *error = compilation->error;

    if (source->builtin) {
        const BuiltinScript *builtin = builtin_script_find(name, text.place, error);
        if (!builtin)
            return false;
        if (!compilation->database->scale && !compilation->database->setup.text)
            return error_input(error, text.place,
                               "the built-in script %s needs pgbench's tables; set database.scale",
                               builtin->name);
        name = builtin->title;
        text = (Source){embedded_text(builtin->path), {name, 1}};
    }
    assembly->script->name = arena_copy_text(compilation->arena, name);
    assembly->script->weight = source->weight;

    if (text.text && !script_split(compilation->arena, text, &assembly->items, error))
        return false;
    return assembly->items.count ||
           error_input(error, text.place, "the script has no commands; write at least one");
}

static bool read_group(Compilation *compilation, Group *group, const GroupSource *source)
{
    Arena *arena = compilation->arena;
    group->program = (Program){0};
    Variables *variables = variables_create(arena, &group->program);
    VECTOR_ADD(arena, compilation->tables) = variables;
    if (!define_variables(compilation, variables, source))
        return false;

    /* The assemblies point at the scripts, which therefore must not move. */
    VECTOR_RESERVE(arena, group->program.scripts, source->scripts.count);
    bool any_weight = false;
    for (int i = 0; i < source->scripts.count; i++) {
        Assembly assembly = {.arena = arena,
                             .catalog = compilation->catalog,
                             .group = group,
                             .variables = variables,
                             .script = &VECTOR_ADD(arena, group->program.scripts),
                             .notes = compilation->notes,
                             .error = compilation->error};
        if (!read_script(compilation, &assembly, &source->scripts.items[i]))
            return false;
        VECTOR_ADD(arena, compilation->assemblies) = assembly;
        any_weight |= source->scripts.items[i].weight > 0;
    }
    return any_weight || group->idle ||
           error_input(compilation->error, group->place,
                       "the group has no script to run; give it one whose weight is above zero");
}

static bool for_every_script(Compilation *compilation, bool (*step)(Assembly *))
{
    for (int i = 0; i < compilation->assemblies.count; i++)
        if (!step(&compilation->assemblies.items[i]))
            return false;
    return true;
}

static bool compile_groups(Compilation *compilation, const GroupSource *groups)
{
    Scenario *scenario = compilation->scenario;
    for (int i = 0; i < scenario->groups.count; i++)
        if (!read_group(compilation, &scenario->groups.items[i], &groups[i]))
            return false;
    return for_every_script(compilation, script_declare_variables) &&
           for_every_script(compilation, script_declare_sql) &&
           for_every_script(compilation, script_assemble) &&
           sql_catalog_finish(compilation->catalog, &scenario->schema);
}

bool compile_workload(Arena *arena, Scenario *scenario, const DatabaseSource *database,
                      const GroupSource *groups, Sentences *notes, Error *error)
{
    Compilation compilation = {
        .arena = arena,
        .scenario = scenario,
        .database = database,
        .catalog =
            sql_catalog_open(arena, database, scenario->mechanisms.cte_inlining, notes, error),
        .notes = notes,
        .error = error};
    bool compiled = compilation.catalog && compile_groups(&compilation, groups);

    sql_catalog_close(compilation.catalog);
    for (int i = 0; i < compilation.tables.count; i++)
        variables_destroy(compilation.tables.items[i]);
    return compiled;
}
