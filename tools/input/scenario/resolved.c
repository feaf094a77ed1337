/* Turns a point back into a scenario that stands alone, and can be shared. */
#include "tools/input/machine/machine.h"
#include "tools/input/scenario/point.h"
#include "tools/input/scenario/secrets.h"

#include <inttypes.h>

static const Node *with_text(Arena *arena, const Node *map, const char *key, const char *text)
{
    return node_with(arena, map, key, text ? node_text(arena, text, (Place){0}) : NULL);
}

static const Node *resolved_postgres(Arena *arena, const Point *point)
{
    const Node *postgres = with_text(arena, NULL, "version", point->scenario.release->name);
    Node *settings = node_create(arena, NODE_MAP, (Place){0});

    foreach (const GivenSetting, setting, point->settings)
        node_add(arena, settings, setting->name, node_text(arena, setting->value, setting->place));
    postgres = node_with(arena, postgres, "settings", settings);
    return node_with(arena, postgres, "mechanisms",
                     node_get(node_get(point->tree, "postgres"), "mechanisms"));
}

static const Node *resolved_standby(Arena *arena, const Point *point)
{
    const Node *given = node_get(point->tree, "standby");
    const MachineProfile *machine = point->scenario.standby->machine;

    if (given->entries.count == 0)
        return node_text(arena, "on", given->place);
    return node_with(arena, given, "machine", machine ? machine_tree(arena, machine) : NULL);
}

static const Node *resolved_scripts(Arena *arena, const GroupSource *group)
{
    Node *list = node_create(arena, NODE_LIST, (Place){0});

    foreach (const ScriptSource, script, group->scripts) {
        const Node *map =
            with_text(arena, NULL, script->builtin ? "builtin" : "name", script->name);

        map = with_text(arena, map, "weight", arena_printf(arena, "%" PRId64, script->weight));
        node_add(arena, list, NULL, with_text(arena, map, "sql", script->source.text));
    }
    return list->entries.count ? list : NULL;
}

static const Node *resolved_workload(Arena *arena, const Point *point)
{
    const Node *given = node_get(point->tree, "workload");
    Node *list = node_create(arena, NODE_LIST, given->place);

    for (int i = 0; i < given->entries.count; i++)
        node_add(arena, list, NULL,
                 node_with(arena, given->entries.items[i].value, "scripts",
                           resolved_scripts(arena, &point->groups.items[i])));
    return list;
}

const Node *point_resolved_tree(Arena *arena, const Point *point)
{
    Node *tree = node_create(arena, NODE_MAP, (Place){0});
    const Node *database = node_with(arena, node_get(point->tree, "database"), "setup_file", NULL);
    const char *seed = arena_printf(arena, "%" PRIu64, point->scenario.run.seed);

    database = node_with(arena, database, "variables", NULL); /* the set-up has them in place */
    node_add(arena, tree, "postgres", resolved_postgres(arena, point));
    const StandbyPlan *standby = point->scenario.standby;
    if (standby && !standby->is_subject)
        node_add(arena, tree, "standby", resolved_standby(arena, point));
    node_add(arena, tree, "database",
             with_text(arena, database, "setup", point->database.setup.text));
    node_add(arena, tree, "run", with_text(arena, node_get(point->tree, "run"), "seed", seed));
    node_add(arena, tree, "workload", resolved_workload(arena, point));
    node_add(arena, tree, "machine", machine_tree(arena, &point->scenario.machine));
    return secrets_hide_in_value(arena, "", tree);
}
