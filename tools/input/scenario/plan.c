#include "tools/input/scenario/plan.h"

#include "models/run/simulation.h"
#include "results/record/text.h"
#include "tools/input/scenario/secrets.h"

#include <glib.h>
#include <string.h>

/*
 * Compiling is the slow part of checking a point, so a large sweep compiles only this much ahead
 * of the run, counting a fixed amount for each point besides its text.
 */
enum { CHECK_BUDGET_BYTES = 8 << 20, POINT_BYTES = 8 << 10 };

static Point *read_point(Plan *plan, int position, Error *error)
{
    Arena *arena = arena_create();
    const Node *tree = plan->tree;

    for (int i = 0; i < plan->axes.count; i++) {
        int index = sweep_value_index(&plan->sweep, position, i);
        tree = overrides_apply(arena, tree, &plan->axes.items[i].values.items[index], error);
    }
    tree = overrides_apply(arena, tree, &plan->overrides, error);

    Point *point = tree ? point_read(arena, plan->files, tree, error) : NULL;
    if (!point)
        arena_destroy(arena);
    return point;
}

Point *plan_point(Plan *plan, int position, int repeat, Error *error)
{
    Point *point = read_point(plan, position, error);

    if (point && point_compile(point, repeat, error))
        return point;
    point_destroy(point);
    return NULL;
}

void plan_blame_point(const Plan *plan, int position, Error *error)
{
    if (plan->axes.count == 0)
        return;

    g_autoptr(GString) message = g_string_new(error->message);
    for (int i = 0; i < plan->axes.count; i++)
        g_string_append_printf(
            message, "%s%s=%s", i ? ", " : " (at ", plan->sweep.axes.items[i].name,
            datum_label(plan->arena, sweep_value(&plan->sweep, position, i)->datum));
    g_string_append_c(message, ')');
    g_strlcpy(error->message, message->str, sizeof error->message);
}

static int64_t source_bytes(const Point *point)
{
    size_t bytes = point->database.setup.text ? strlen(point->database.setup.text) : 0;

    foreach (const GroupSource, group, point->groups)
        for (int j = 0; j < group->scripts.count; j++)
            if (!group->scripts.items[j].builtin)
                bytes += strlen(group->scripts.items[j].source.text);
    return (int64_t)bytes;
}

static bool check_point(Plan *plan, int position, int64_t *budget, Error *error)
{
    g_autoptr(Point) point = read_point(plan, position, error);
    bool sound = point != NULL;

    if (point && *budget > 0) {
        *budget -= POINT_BYTES + source_bytes(point);
        sound = point_compile(point, 0, error);

        size_t bytes = sound ? simulation_memory_bytes(&point->scenario) : 0;
        if (bytes > plan->largest_bytes) {
            plan->largest_bytes = bytes;
            plan->largest_position = position;
        }
    }
    if (point && position == 0) {
        if (point->name)
            plan->sweep.name = arena_copy_text(plan->arena, point->name);
        if (point->description)
            plan->sweep.description = g_strstrip(arena_copy_text(plan->arena, point->description));
    }
    if (!sound)
        plan_blame_point(plan, position, error);
    return sound;
}

/* Whether at most one axis is away from its first value. */
static bool is_on_an_edge(const Plan *plan, int position)
{
    int moved = 0;

    for (int i = 0; i < plan->axes.count; i++)
        moved += sweep_value_index(&plan->sweep, position, i) > 0;
    return moved <= 1;
}

/* The edges hold each value of each axis, and the last point most extremes, so they go first. */
static bool check_points(Plan *plan, Error *error)
{
    int size = sweep_size(&plan->sweep);
    int64_t budget = CHECK_BUDGET_BYTES;

    for (int position = 0; position < size; position++)
        if (is_on_an_edge(plan, position) && !check_point(plan, position, &budget, error))
            return false;
    for (int position = size - 1; position >= 0; position--)
        if (!is_on_an_edge(plan, position) && !check_point(plan, position, &budget, error))
            return false;
    return true;
}

static bool sweep_reaches_into(const Axes *axes, const char *path)
{
    for (int i = 0; i < axes->count; i++) {
        foreach (const Overrides, overrides, axes->items[i].values)
            foreach (const Override, override, *overrides)
                if (path_is_within(override->path, path) && strcmp(override->path, path) != 0)
                    return true;
    }
    return false;
}

/*
 * Overrides win over the sweep, so they are applied after it. Those of the sweep itself, and those
 * that replace something within which it varies a key (such as `machine`), must come before.
 */
static bool read_sweep(Plan *plan, const Overrides *overrides, Error *error)
{
    Overrides others = {0}, early = {0};

    for (int i = 0; overrides && i < overrides->count; i++) {
        const Override *override = &overrides->items[i];
        if (!path_is_within(override->path, "sweep"))
            VECTOR_ADD(plan->arena, others) = *override;
        else if (!(plan->tree = override_apply(plan->arena, plan->tree, override, error)))
            return false;
    }
    if (!sweep_read(plan->arena, node_get(plan->tree, "sweep"), &others, &plan->sweep, &plan->axes,
                    error))
        return false;
    for (int i = 0; i < others.count; i++) {
        Overrides *list =
            sweep_reaches_into(&plan->axes, others.items[i].path) ? &early : &plan->overrides;
        VECTOR_ADD(plan->arena, *list) = others.items[i];
    }
    plan->tree = overrides_apply(plan->arena, plan->tree, &early, error);
    return plan->tree != NULL;
}

static Plan *plan_create(const char *name)
{
    Arena *arena = arena_create();
    Plan *plan = ARENA_NEW(arena, Plan);

    *plan = (Plan){.arena = arena,
                   .files = files_create(),
                   .sweep = {.name = arena_copy_text(arena, name), .description = ""}};
    return plan;
}

static Plan *plan_complete(Plan *plan, const Node *tree, const Overrides *overrides, Error *error)
{
    plan->tree = tree;
    if (tree && node_expect(tree, NODE_MAP, "a scenario", error) &&
        read_sweep(plan, overrides, error) && check_points(plan, error))
        return plan;
    plan_destroy(plan);
    return NULL;
}

Plan *plan_from_file(const char *path, const Overrides *overrides, Error *error)
{
    g_autofree char *name = g_filename_display_basename(path);
    char *suffix = strrchr(name, '.');

    if (suffix && suffix != name)
        *suffix = '\0';

    Plan *plan = plan_create(name);
    return plan_complete(plan, files_tree(plan->files, path, (Place){path, 0}, error), overrides,
                         error);
}

Plan *plan_from_tree(const Node *tree, const Overrides *overrides, Error *error)
{
    return plan_complete(plan_create("scenario"), tree, overrides, error);
}

void plan_destroy(Plan *plan)
{
    if (!plan)
        return;
    files_destroy(plan->files);
    arena_destroy(plan->arena);
}

const char *plan_checksum(const Plan *plan)
{
    Arena *arena = plan->arena;
    g_autoptr(GString) text = g_string_new(files_checksum(plan->files, arena));

    /* The stored command has no secrets, and must lead to the same sweep. */
    g_string_append(text, tree_write(arena, secrets_hide_in_value(arena, "", plan->tree)));
    foreach (const Override, override, plan->overrides) {
        const Node *value = secrets_hide_in_value(arena, override->path, override->value);
        g_string_append_printf(text, "%s=%s\n", override->path, tree_write_line(arena, value));
    }
    /* An axis that an override has narrowed differs from the tree's. */
    for (int i = 0; i < plan->axes.count; i++)
        g_string_append_printf(text, "%d from %s\n", plan->axes.items[i].values.count,
                               datum_label(arena, sweep_value(&plan->sweep, 0, i)->datum));

    g_autofree char *checksum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, -1);
    return arena_copy_text(arena, checksum);
}
