#include "results/store/selection.h"

#include "results/record/meaning.h"

#include <string.h>

static bool parse_number(const char *text, int64_t *number)
{
    gint64 parsed = 0;
    bool valid = g_ascii_string_to_signed(text, 10, 0, INT32_MAX, &parsed, NULL);
    *number = parsed;
    return valid;
}

static const StoredSweep *find_sweep(const StoredSweeps *sweeps, const char *name)
{
    int back = !*name || g_str_equal(name, "latest") ? 1 : g_str_equal(name, "previous") ? 2 : 0;
    if (back)
        return back <= sweeps->count ? &sweeps->items[sweeps->count - back] : NULL;

    int64_t id;
    bool numbered = parse_number(name, &id);
    for (int i = 0; numbered && i < sweeps->count; i++)
        if (sweeps->items[i].id == id)
            return &sweeps->items[i];
    for (int i = sweeps->count - 1; i >= 0; i--)
        if (g_str_equal(sweeps->items[i].sweep.name, name))
            return &sweeps->items[i];
    return NULL;
}

int sweep_find_axis(const Sweep *sweep, const char *name, Place place, Error *error)
{
    g_autoptr(GString) known = g_string_new("");
    for (int axis = 0; axis < sweep->axes.count; axis++) {
        const char *short_name = axis_short_name(sweep, axis);
        if (g_str_equal(name, sweep->axes.items[axis].name) || g_str_equal(name, short_name))
            return axis;
        g_string_append_printf(known, "%s%s", axis ? ", " : "", short_name);
    }
    error_input(error, place, "the sweep has no axis \"%s\"; it has %s", name,
                known->len ? known->str : "none");
    return -1;
}

/* What POINTS allows. NULL allows everything. */
typedef struct Filter {
    bool *positions;
    bool **values; /* by axis, then by the value's index */
} Filter;

static bool allow_value(Arena *arena, const Sweep *sweep, const char *name, const char *label,
                        Place place, Filter *filter, Error *error)
{
    int axis = sweep_find_axis(sweep, name, place, error);
    if (axis < 0)
        return false;
    const SweepAxis *values = &sweep->axes.items[axis];
    if (!filter->values[axis])
        filter->values[axis] = ARENA_ARRAY(arena, bool, values->values.count);

    bool found = false;
    g_autoptr(GString) known = g_string_new("");
    for (int i = 0; i < values->values.count; i++) {
        const char *own = datum_label(arena, values->values.items[i].datum);
        if (g_str_equal(own, label))
            found = filter->values[axis][i] = true;
        g_string_append_printf(known, "%s%s", i ? ", " : "", own);
    }
    return found || error_input(error, place, "%s is never \"%s\" in this sweep; it is %s", name,
                                label, known->str);
}

static bool allow(Arena *arena, const Sweep *sweep, char *term, Place place, Filter *filter,
                  Error *error)
{
    char *equals = strchr(term, '=');
    if (equals) {
        *equals = '\0';
        return allow_value(arena, sweep, term, equals + 1, place, filter, error);
    }

    int size = sweep_size(sweep);
    g_auto(GStrv) ends = g_strsplit(term, "-", 2);
    int64_t first, last;
    if (!ends[0] || !parse_number(ends[0], &first) ||
        !parse_number(ends[1] ? ends[1] : ends[0], &last) || first < 1 || first > last ||
        last > size)
        return error_input(error, place,
                           "\"%s\" names no point; give a number from 1 to %d, a range such as "
                           "1-%d, or AXIS=VALUE",
                           term, size, size);
    if (!filter->positions)
        filter->positions = ARENA_ARRAY(arena, bool, size);
    memset(filter->positions + first - 1, true, last - first + 1);
    return true;
}

static bool passes(const Filter *filter, const Sweep *sweep, int position)
{
    for (int axis = 0; axis < sweep->axes.count; axis++)
        if (filter->values[axis] && !filter->values[axis][sweep_value_index(sweep, position, axis)])
            return false;
    return !filter->positions || filter->positions[position];
}

static bool choose_points(Arena *arena, const char *points, Place place, Selection *selection,
                          Error *error)
{
    const StoredSweep *stored = selection->stored;
    Filter filter = {.values = ARENA_ARRAY(arena, bool *, stored->sweep.axes.count)};
    g_auto(GStrv) terms = g_strsplit(points, ",", -1);
    for (char **term = terms; *term; term++)
        if (!allow(arena, &stored->sweep, g_strstrip(*term), place, &filter, error))
            return false;

    for (int i = 0; i < stored->positions.count; i++)
        if (passes(&filter, &stored->sweep, stored->positions.items[i]))
            VECTOR_ADD(arena, selection->positions) = stored->positions.items[i];
    return selection->positions.count ||
           error_input(error, place,
                       "no such point is stored; run the sweep again, or merge its shards");
}

bool selection_find(Arena *arena, Store *store, const char *text, Selection *selection,
                    Error *error)
{
    StoredSweeps sweeps;
    if (!store_read_sweeps(store, arena, &sweeps, error))
        return false;
    Place database = {store_path(store), 0};
    if (!sweeps.count)
        return error_input(error, database, "no results are stored here; run a scenario first");

    /* A sweep's name may hold a colon too. */
    const char *name = text, *points = "";
    const char *colon = text + strlen(text);
    *selection = (Selection){.store = store};
    while (!(selection->stored = find_sweep(&sweeps, name))) {
        colon = memrchr(text, ':', colon - text);
        if (!colon)
            return error_input(error, database,
                               "there is no sweep \"%s\"; pgsim list shows those that there are",
                               name);
        name = arena_printf(arena, "%.*s", (int)(colon - text), text);
        points = colon + 1;
    }
    return choose_points(arena, points, (Place){text, 0}, selection, error);
}

Run *selection_read(const Selection *selection, int index, Error *error)
{
    return store_read_run(selection->store, selection->stored, selection->positions.items[index],
                          error);
}

Digest *selection_digest(const Selection *selection, Error *error)
{
    g_autoptr(Digest) digest = digest_create(&selection->stored->sweep, NULL);
    for (int i = 0; i < selection->positions.count; i++) {
        g_autoptr(Run) run = selection_read(selection, i, error);
        if (!run)
            return NULL;
        digest_add(digest, run);
    }
    return g_steal_pointer(&digest);
}

Positions stored_sweep_missing(Arena *arena, const StoredSweep *stored)
{
    Positions missing = {0};
    int size = sweep_size(&stored->sweep);
    for (int position = 0, next = 0; position < size; position++) {
        if (next < stored->positions.count && stored->positions.items[next] == position)
            next++;
        else
            VECTOR_ADD(arena, missing) = position;
    }
    return missing;
}
