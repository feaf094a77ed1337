#include "results/print/page.h"
#include "results/record/meaning.h"
#include "tools/cli/stored.h"

#include <inttypes.h>

static const char *source_of(const Sweep *sweep)
{
    return sweep->measured ? "measured" : "simulated";
}

static const char *axis_names(Arena *arena, const Sweep *sweep)
{
    const char *names = "";
    for (int axis = 0; axis < sweep->axes.count; axis++)
        names =
            arena_printf(arena, "%s%s%s", names, axis ? ", " : "", axis_short_name(sweep, axis));
    return names;
}

static char *as_text(const StoredSweeps *sweeps)
{
    Page page = page_create(PAGE_TERMINAL);
    Table table = table_create(&page);
    table_column(&table, ALIGN_RIGHT, "sweep", "");
    table_column(&table, ALIGN_LEFT, "name", "");
    table_column(&table, ALIGN_RIGHT, "points", "");
    table_columns(&table, ALIGN_LEFT, "source|started (UTC)|axes");
    foreach (const StoredSweep, stored, *sweeps) {
        int size = sweep_size(&stored->sweep);
        table_cell(&table, "%" PRId64, stored->id);
        table_cell(&table, "%s", stored->sweep.name);
        if (stored->positions.count < size)
            table_cell(&table, "%d of %d", stored->positions.count, size);
        else
            table_cell(&table, "%d", size);
        table_cell(&table, "%s", source_of(&stored->sweep));
        table_cell(&table, "%.16s", stored->created_at);
        table_cell(&table, "%s", axis_names(page.arena, &stored->sweep));
    }
    page_table(&page, &table);
    return page_finish(&page);
}

/* CSV and JSON have the same fields. */
static char *as_records(Arena *arena, const StoredSweeps *sweeps, bool json)
{
    const char *names[] = {"sweep",  "name",    "description", "points", "stored",
                           "source", "started", "axes",        "command"};
    g_autoptr(GString) csv = g_string_new("");
    Json *list = json_object_new_array();
    for (int j = 0; j < LENGTH_OF(names); j++)
        g_string_append_printf(csv, "%s%s", j ? "," : "", names[j]);

    foreach (const StoredSweep, stored, *sweeps) {
        const Sweep *sweep = &stored->sweep;
        Datum fields[LENGTH_OF(names)] = {datum_number((double)stored->id),
                                          datum_text(sweep->name),
                                          datum_text(sweep->description),
                                          datum_number(sweep_size(sweep)),
                                          datum_number(stored->positions.count),
                                          datum_text(source_of(sweep)),
                                          datum_text(stored->created_at),
                                          datum_text(axis_names(arena, sweep)),
                                          datum_text(sweep->command)};
        Json *object = json_object_new_object();
        for (int j = 0; j < LENGTH_OF(names); j++) {
            json_set(object, names[j], json_datum(fields[j]));
            csv_append_datum(g_string_append_c(csv, j ? ',' : '\n'), fields[j]);
        }
        json_object_array_add(list, object);
    }
    g_autofree char *document = json_document(JSON_OBJECT({"sweeps", list}));
    return g_strdup(json ? document : g_string_append_c(csv, '\n')->str);
}

static bool list(const Arguments *arguments, Error *error)
{
    g_autoptr(Store) store = store_open(arguments->db, STORE_READ, error);
    StoredSweeps sweeps;
    if (!store || !store_read_sweeps(store, arguments->arena, &sweeps, error))
        return false;
    if (!sweeps.count)
        fprintf(stderr, "note: %s holds no results yet\n", arguments->db);
    g_autofree char *text =
        arguments->format == FORMAT_TEXT
            ? as_text(&sweeps)
            : as_records(arguments->arena, &sweeps, arguments->format == FORMAT_JSON);
    fputs(text, stdout);
    return true;
}

const Subcommand command_list = {
    .name = "list",
    .summary = "list the stored sweeps, the latest last",
    .usage = "",
    .example = "pgsim list --db results/demo.db",
    .takes = TAKES_DB | TAKES_FORMAT,
    .run = list,
};
