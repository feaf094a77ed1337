#include "tools/cli/real_server.h"

#include "tools/cli/simulate.h"

#include <string.h>

bool real_server_installations(const Arguments *arguments, Installations *installations,
                               Error *error)
{
    Sentences bindirs = {0};

    for (int i = 0; i < arguments->given.count; i++)
        if (strcmp(arguments->given.items[i].option->name, "bindir") == 0)
            VECTOR_ADD(arguments->arena, bindirs) = arguments->given.items[i].value;
    return installations_find(arguments->arena, &bindirs, installations, error);
}

bool real_server_seconds(const Arguments *arguments, const char *name, Time *time, Error *error)
{

    Range range = {DIMENSION_TIME, 100.0 * MILLISECOND, 86400.0 * SECOND, SECOND, false};
    double value = (double)*time;

    if (!arguments_quantity(arguments, name, name, range, &value, error))
        return false;
    *time = (Time)value;
    return true;
}

Plan *real_server_plan(const Arguments *arguments, const char *path, Overrides overrides,
                       const Installations *installations, bool *adopted, Error *error)
{
    const Release *installed = installations->items[0].release;
    Plan *plan = simulate_overrides(arguments, &overrides, error)
                     ? plan_from_file(path, &overrides, error)
                     : NULL;
    Point *first = plan ? plan_point(plan, 0, 0, error) : NULL;
    bool sound = first != NULL;

    *adopted = sound && !node_get(node_get(first->tree, "postgres"), "version") &&
               first->scenario.release != installed;
    point_destroy(first);
    if (sound && !*adopted)
        return plan;
    plan_destroy(plan);
    overrides_add_text(arguments->arena, &overrides, "postgres.version", installed->name,
                       (Place){"--bindir", 0});
    return sound ? plan_from_file(path, &overrides, error) : NULL;
}
