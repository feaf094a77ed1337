#include "tools/study/benchmark_table.h"

#include "tools/input/metric.h"
#include "tools/study/published.h"

#include <math.h>
#include <string.h>

typedef struct TableKeys {
    const char *address, *author, *date, *machine, *departs;
    const Node *guessed, *scored, *cells;
} TableKeys;

typedef struct CellKeys {
    Cell cell;
    const Node *set;
} CellKeys;

/* clang-format off */
#define AT(field) .offset = offsetof(TableKeys, field)
static const Key source_keys[] = {
    {"address", KEY_TEXT, AT(address), .fallback = "no address"},
    {"author", KEY_TEXT, AT(author), .fallback = "No author"},
    {"date", KEY_TEXT, AT(date), .fallback = "no date"},
    {0},
};

static const Key table_keys[] = {
    {"source", KEY_SECTION, .keys = source_keys},
    {"machine", KEY_TEXT, AT(machine), .fallback = "not given"},
    {"departs", KEY_TEXT, AT(departs)},
    {"guessed", KEY_NODE, AT(guessed)},
    {"scored", KEY_NODE, AT(scored)},
    {"cells", KEY_NODE, AT(cells)},
    {0},
};
#undef AT

#define AT(field) .offset = offsetof(CellKeys, field)
static const Key cell_keys[] = {
    {"cell", KEY_TEXT, AT(cell.name)},
    {"set", KEY_NODE, AT(set), .fallback = NULL},
    {"metric", KEY_TEXT, AT(cell.metric), .fallback = "tps"},
    {"per", KEY_NODE, AT(cell.per)},
    {"published", KEY_NUMBER, AT(cell.published), .low = 1e-12, .high = 1e15},
    {"baseline", KEY_TEXT, AT(cell.baseline)},
    {0},
};
#undef AT
/* clang-format on */

/* Cells with the same overrides share a point, which has the name of the first. */
static const char *point_for(Arena *arena, Node *points, const char *name, const Node *set)
{
    const char *text = tree_write(arena, set);

    foreach_entry (point, points)
        if (strcmp(tree_write(arena, point->value), text) == 0)
            return point->key;
    node_add(arena, points, name, set);
    return name;
}

static bool read_cell(Study *study, const Node *item, Node *points, Error *error)
{
    CellKeys keys = {{.role = ROLE_FIT,
                      .in_table = true,
                      .place = item->place,
                      .simulated = NAN,
                      .half_width = NAN},
                     node_create(study->arena, NODE_MAP, item->place)};
    Cell *cell = &keys.cell;

    if (!keys_read(study->arena, item, cell_keys, "a cell", &keys, error) ||
        !node_expect(keys.set, NODE_MAP, "set", error) ||
        !node_expect(cell->per, NODE_LIST, "per", error) ||
        !metric_check_name(cell->metric, item->place, error))
        return false;
    foreach_entry (entry, cell->per)
        if (!metric_check_name(entry->value->text, entry->place, error))
            return false;
    if (!cell->name || !cell->published || cell_named(study, cell->name))
        return error_input(
            error, item->place,
            "a cell needs a name of its own and a figure; give `cell` and `published`");
    cell->point = point_for(study->arena, points, cell->name, keys.set);
    VECTOR_ADD(study->arena, study->cells) = *cell;
    return true;
}

static bool read_scored(Study *study, const Node *scored, Error *error)
{
    if (scored)
        study->scored = 0;
    foreach_entry (entry, scored) {
        int choice = choices_find("level|shape|gain", entry->value->text);
        if (choice < 0)
            return error_input(error, entry->place,
                               "a table cannot be scored by \"%.40s\"; write level, shape or gain",
                               entry->value->text);
        study->scored |= 1U << choice;
    }
    return node_expect(scored, NODE_LIST, "scored", error);
}

static void describe(Study *study, const TableKeys *keys)
{
    Arena *arena = study->arena;
    const Node *description = node_get(study->scenario, "description");

    study->title = description ? description->text : keys->machine;
    study->credit = arena_printf(arena, "%s, %s, %s", keys->author, keys->date, keys->address);
    VECTOR_ADD(arena, study->assumptions) =
        arena_printf(arena, "The source's machine: %s.", keys->machine);
    foreach_entry (part, keys->guessed)
        VECTOR_ADD(arena, study->assumptions) =
            arena_printf(arena, "The %s is a guess.", part->value->text);
    if (keys->departs)
        VECTOR_ADD(arena, study->assumptions) =
            arena_printf(arena, "Unlike the source, %s.", keys->departs);
    if (!(study->scored & SCORED_LEVEL))
        study->caveat = study->scored & SCORED_SHAPE
                            ? "The source says too little to judge the level; the shape counts."
                            : "The source gives only gains, so a baseline's throughput is 1.";
    VECTOR_ADD(arena, study->tables) = (StudyTable){.title = "Results"};
    VECTOR_ADD(arena, study->tables) =
        (StudyTable){"Gain over the baseline, in percent", .show = SHOW_GAIN};
}

bool benchmark_table_read(Study *study, Error *error)
{
    const Node *tree =
        files_tree(study->files, study_path(study, BENCHMARK_TABLE_FILE), (Place){0}, error);
    TableKeys keys = {0};

    if (!tree || !keys_read(study->arena, tree, table_keys, "a table", &keys, error) ||
        !read_scored(study, keys.scored, error) ||
        !node_expect(keys.cells, NODE_LIST, "cells", error))
        return false;
    if (!keys.cells || keys.cells->entries.count == 0 || node_get(study->scenario, "sweep"))
        return error_input(error, tree->place,
                           "a table's cells take the place of a sweep; give `cells`, and a "
                           "scenario without a sweep");

    Node *points = node_create(study->arena, NODE_MAP, tree->place);
    foreach_entry (entry, keys.cells)
        if (!read_cell(study, entry->value, points, error))
            return false;
    foreach (const Cell, cell, study->cells)
        if (cell->baseline && !cell_named(study, cell->baseline))
            return error_input(error, cell->place,
                               "there is no cell \"%.200s\"; name one for the baseline",
                               cell->baseline);
    study->scenario = node_with(study->arena, study->scenario, "sweep",
                                node_with(study->arena, NULL, "cell", points));
    study->joint_fit = node_create(study->arena, NODE_MAP, tree->place);
    describe(study, &keys);
    return true;
}

void benchmark_table_finish(Study *study)
{
    foreach (Cell, cell, study->cells) {
        const Cell *base = cell->baseline ? cell_named(study, cell->baseline) : cell;

        if (study->scored != SCORED_GAIN || !cell->run || !base->run || !cell_is_speed(cell))
            continue;
        double scale = base->published / cell_value(base, base->run->outcome);
        cell->simulated *= scale;
        cell->half_width *= scale;
    }
}
