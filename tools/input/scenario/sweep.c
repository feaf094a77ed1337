#include "tools/input/scenario/sweep.h"

#include "tools/input/quantity.h"
#include "tools/input/scenario/secrets.h"
#include "tools/input/text.h"

#include <glib.h>
#include <math.h>
#include <string.h>

typedef struct AxisReader {
    Arena *arena;
    const Entry *entry;
    const Node *only; /* the one value that an override leaves; NULL if there is none */
    SweepAxis shown;
    Axis axis;
    Error *error;
} AxisReader;

static void add_value(AxisReader *reader, const char *label, Overrides overrides)
{
    VECTOR_ADD(reader->arena, reader->shown.values) = (AxisValue){datum_text(label), NAN};
    VECTOR_ADD(reader->arena, reader->axis.values) = overrides;
}

/* Adds each setting and switch at or under `path` once. */
static void list_paths(AxisReader *reader, Sentences *paths, const char *path, const Node *value)
{
    enum { MOST_PATHS = 1000 }; /* more than there are; unknown ones are refused later */

    if (!path_is_within(path, "postgres") || paths->count == MOST_PATHS)
        return;
    if (value->kind == NODE_MAP) {
        for (int i = 0; i < value->entries.count; i++)
            list_paths(reader, paths,
                       arena_printf(reader->arena, "%s.%s", path, value->entries.items[i].key),
                       value->entries.items[i].value);
        return;
    }
    for (int i = 0; i < paths->count; i++)
        if (strcmp(paths->items[i], path) == 0)
            return;
    VECTOR_ADD(reader->arena, *paths) = path;
}

static const char *paths_of_named_axis(AxisReader *reader)
{
    Sentences paths = {0};

    foreach (const Overrides, overrides, reader->axis.values)
        for (int j = 0; j < overrides->count; j++)
            list_paths(reader, &paths, overrides->items[j].path, overrides->items[j].value);
    VECTOR_ADD(reader->arena, paths) = NULL;
    g_autofree char *lines = g_strjoinv("\n", (char **)paths.items);
    return arena_copy_text(reader->arena, lines);
}

static bool read_named_axis(AxisReader *reader)
{
    const Node *map = reader->entry->value;
    Sentences labels = {0};

    foreach (const Entry, label, map->entries) {
        Overrides overrides = {0};

        if (!node_expect(label->value, NODE_MAP, label->key, reader->error))
            return false;
        foreach (const Entry, entry, label->value->entries)
            VECTOR_ADD(reader->arena, overrides) =
                override_make(reader->arena, entry->key, entry->value, entry->place);
        VECTOR_ADD(reader->arena, labels) = label->key;
        if (!reader->only || strcmp(reader->only->text, label->key) == 0)
            add_value(reader, label->key, overrides);
    }
    if (reader->only && reader->axis.values.count == 0)
        return error_input(reader->error, reader->only->place,
                           "the axis has no value \"%.80s\"; use %s", reader->only->text,
                           text_list(reader->arena, labels.items, labels.count, "or"));
    reader->shown.paths = paths_of_named_axis(reader);
    return true;
}

/* Values get positions on a plot only if all of them measure the same thing. */
static void place_values(SweepAxis *axis)
{
    Dimension dimension = DIMENSION_NONE;
    bool any_bare = false;
    Quantity quantity;

    for (int i = 0; i < axis->values.count; i++) {
        if (!quantity_parse(axis->values.items[i].datum.text, &quantity))
            return;
        if (quantity.dimension == DIMENSION_NONE)
            any_bare = any_bare || quantity.value != 0;
        else if (dimension == DIMENSION_NONE)
            dimension = quantity.dimension;
        else if (dimension != quantity.dimension)
            return;
    }
    if (any_bare && dimension != DIMENSION_NONE)
        return;

    axis->unit = dimension == DIMENSION_BYTES  ? AXIS_BYTES
                 : dimension == DIMENSION_TIME ? AXIS_SECONDS
                                               : AXIS_PLAIN;
    for (int i = 0; i < axis->values.count; i++) {
        quantity_parse(axis->values.items[i].datum.text, &quantity);
        axis->values.items[i].quantity = quantity.value / (axis->unit == AXIS_SECONDS ? SECOND : 1);
    }
}

void sweep_axis_interpret(SweepAxis *axis, const char *path)
{
    /* Releases are names that happen to look like numbers. */
    if (strcmp(path ? path : axis->name, "postgres.version") != 0)
        place_values(axis);
    if (path) {
        /* Numbers and booleans keep their type in JSON. A named axis's labels are always text. */
        for (int i = 0; i < axis->values.count; i++) {
            Datum *datum = &axis->values.items[i].datum;
            int truth = choices_find("false|true", datum->text);
            Quantity quantity;

            if (truth >= 0)
                *datum = datum_boolean(truth);
            else if (quantity_parse(datum->text, &quantity) &&
                     quantity.dimension == DIMENSION_NONE && fabs(quantity.value) < 0x1p53)
                *datum = datum_number(quantity.value);
        }
    }
}

/* Removes the overrides of `path`, and returns the last one's value. */
static const Node *take_override(Overrides *overrides, const char *path)
{
    const Node *value = NULL;
    int kept = 0;

    for (int i = 0; i < overrides->count; i++) {
        if (strcmp(overrides->items[i].path, path) == 0)
            value = overrides->items[i].value;
        else
            overrides->items[kept++] = overrides->items[i];
    }
    overrides->count = kept;
    return value;
}

static bool read_axis(AxisReader *reader, Overrides *overrides, const Axes *earlier)
{
    const Entry *entry = reader->entry;
    const char *path = override_make(reader->arena, entry->key, NULL, entry->place).path;

    if (entry->value->entries.count == 0)
        return error_input(reader->error, entry->place,
                           "the axis %s has no list of values; write them as in [16, 64, 256]",
                           entry->key);
    for (int i = 0; i < earlier->count; i++)
        if (earlier->items[i].path && strcmp(earlier->items[i].path, path) == 0)
            return error_input(reader->error, entry->place,
                               "an earlier axis sets %s too; keep one of them", path);

    reader->only = take_override(overrides, path);
    if (entry->value->kind == NODE_LIST) {
        reader->axis.path = path;

        const Node *list = reader->entry->value;

        for (int i = 0; i < (reader->only ? 1 : list->entries.count); i++) {
            const Node *value = reader->only ? reader->only : list->entries.items[i].value;
            Override *override = ARENA_NEW(reader->arena, Override);

            *override = (Override){reader->axis.path, value, value->place};

            const Node *shown = secrets_hide_in_value(reader->arena, override->path, value);
            const char *label =
                shown->kind == NODE_TEXT ? shown->text : tree_write_line(reader->arena, shown);
            if (strstr(label, NOT_STORED))
                label = arena_printf(reader->arena, "value%d", i + 1);
            add_value(reader, label, (Overrides){override, 1, 1});
        }
    } else if (!read_named_axis(reader)) {
        return false;
    }
    sweep_axis_interpret(&reader->shown, reader->axis.path);
    return true;
}

bool sweep_read(Arena *arena, const Node *map, Overrides *overrides, Sweep *sweep, Axes *axes,
                Error *error)
{
    enum { MAX_AXES = 100 };
    int64_t points = 1;

    if (!node_expect(map, NODE_MAP, "sweep", error))
        return false;
    for (int i = 0; map && i < map->entries.count; i++) {
        const Entry *entry = &map->entries.items[i];
        AxisReader reader = {
            .arena = arena, .entry = entry, .shown.name = entry->key, .error = error};

        if (!read_axis(&reader, overrides, axes))
            return false;
        points *= reader.axis.values.count;
        if (points > MAX_SWEEP_POINTS || i == MAX_AXES)
            return error_input(error, entry->place,
                               "with this axis the sweep is past the limit of %d points or %d "
                               "axes; split it",
                               MAX_SWEEP_POINTS, MAX_AXES);
        VECTOR_ADD(arena, sweep->axes) = reader.shown;
        VECTOR_ADD(arena, *axes) = reader.axis;
    }
    return true;
}
