#include "tools/cli/repeat.h"

#include "results/record/meaning.h"
#include "tools/input/scenario/parts.h"

enum { MOST_POINTS = 1000 };

/* The groups as a map by name, which is how overrides reach them. */
static const Node *by_name(Arena *arena, const Node *workload)
{
    Node *map = node_create(arena, NODE_MAP, workload->place);

    for (int i = 0; i < workload->entries.count; i++)
        node_add(arena, map, workload_group_name(arena, workload, i),
                 workload->entries.items[i].value);
    return map;
}

/* The override that turns one into the other; NULL if they are alike. */
static const Node *difference(Arena *arena, const Node *from, const Node *to, const char *key)
{
    if (!to) {
        Node *null = node_create(arena, NODE_NULL, from->place);
        null->text = "null";
        return null;
    }
    if (from && g_str_equal(tree_write_line(arena, from), tree_write_line(arena, to)))
        return NULL;
    if (from && g_str_equal(key, "workload") && from->kind == NODE_LIST) {
        const Node *before = by_name(arena, from), *after = by_name(arena, to);
        bool same_groups = from->entries.count == to->entries.count;

        for (int i = 0; same_groups && i < from->entries.count; i++)
            same_groups = g_str_equal(before->entries.items[i].key, after->entries.items[i].key);
        return same_groups ? difference(arena, before, after, "") : to;
    }
    if (!from || from->kind != NODE_MAP || to->kind != NODE_MAP)
        return to;

    const Node *changes = node_create(arena, NODE_MAP, to->place);
    foreach_entry (entry, to)
        changes =
            node_with(arena, changes, entry->key,
                      difference(arena, node_get(from, entry->key), entry->value, entry->key));
    foreach_entry (entry, from)
        if (!node_get(to, entry->key))
            changes = node_with(arena, changes, entry->key,
                                difference(arena, entry->value, NULL, entry->key));
    return changes;
}

/* It is the first run's scenario, with an axis that has each run's differences from that. */
bool repeat_scenario(Arena *arena, const Selection *selection, const char **text, Error *error)
{
    Node *points = node_create(arena, NODE_MAP, (Place){0});
    const Node *first = NULL;

    *text = NULL;
    if (selection->positions.count > MOST_POINTS)
        return true;
    for (int i = 0; i < selection->positions.count; i++) {
        g_autoptr(Run) run = selection_read(selection, i, error);
        const Node *tree =
            run ? tree_parse(arena, run->scenario, "the stored scenario", error) : NULL;
        if (!tree)
            return false;

        first = first ? first : tree;

        const Node *changes = difference(arena, first, tree, "");
        node_add(arena, points,
                 arena_printf(arena, "%d: %s", run->position + 1,
                              point_label(arena, run->sweep, run->position)),
                 changes ? changes : node_create(arena, NODE_MAP, (Place){0}));
    }
    if (points->entries.count > 1)
        first = node_with(arena, first, "sweep", node_with(arena, NULL, "point", points));
    *text = tree_write(arena, first);
    return true;
}
