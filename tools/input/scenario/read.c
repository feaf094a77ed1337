#include "tools/input/scenario/read.h"

#include "tools/input/compile.h"
#include "tools/input/machine/machine.h"
#include "tools/input/scaling.h"
#include "tools/input/scenario/tables.h"
#include "tools/input/text.h"

#include <string.h>

/* At the lowest fillfactor, pgbench_accounts then still has fewer than 2^32 pages. */
enum { MAX_SCALE = 250000, MAX_REPEATS = 1000 };
enum { NO_AGE = -1 };

typedef struct Fields {
    const char *name, *description;
    PostgresSource postgres;
    const Node *machine, *standby, *workload, *sweep, *setup, *setup_file, *files, *tables,
        *variables, *shadow_sizes;
    DatabaseSource database;
    RunPlan run;
    int warm, repeats;
    double traffic, data; /* scaling_apply has worked them into the rest */
} Fields;

#define AT(field) offsetof(Fields, field)

static const Key postgres_keys[] = {
    {"version", KEY_SCALAR, AT(postgres.version),
     "the release, which picks mechanisms and defaults; the newest if left out",
     .form = "9.4, 9.5, 9.6, 10 and so on"},
    {"conf", KEY_SCALAR, AT(postgres.conf), "a postgresql.conf, or the output of `SHOW ALL`",
     .form = "a path"},
    {"settings", KEY_NODE, AT(postgres.settings), "by their real names and units, over `conf`",
     .form = "`NAME: VALUE`"},
    {"mechanisms", KEY_NODE, AT(postgres.mechanisms), "patches, over the release's switches",
     .form = "`NAME: VALUE`"},
    {0},
};

static const Key data_file_keys[] = {
    {"rows", KEY_INT64, offsetof(DataFile, rows), "lines in the file", .low = 0, 1e12},
    {"width", KEY_INT, offsetof(DataFile, text_width), "bytes in each variable-length column", "10",
     .low = 0, 8000},
    {0},
};

static const Key database_keys[] = {
    {"scale", KEY_INT64, AT(database.scale),
     "as `pgbench -i -s`; without it there are no pgbench tables", .low = 1, MAX_SCALE},
    {"fillfactor", KEY_INT, AT(database.fillfactor), "of the pgbench tables", "100", 10,
     .high = 100},
    {"foreign_keys", KEY_BOOLEAN, AT(database.foreign_keys), "between the pgbench tables",
     .fallback = "off"},
    {"partitions", KEY_INT, AT(database.partitions), "of pgbench_accounts", "0", 0, .high = 10000},
    {"partition_method", KEY_CHOICE, AT(database.partition_method), "of those partitions", "range",
     .form = "range|hash"},
    {"unlogged_tables", KEY_BOOLEAN, AT(database.unlogged_tables),
     "the pgbench tables write no WAL", .fallback = "off"},
    {"tables", KEY_NODE, AT(tables), "other tables, by their size and keys",
     .form = "`NAME: {rows, width, ...}`", .keys = declared_table_keys, .member = "TABLE"},
    {"setup", KEY_SCALAR, AT(setup), "makes and fills other tables", .form = "SQL"},
    {"setup_file", KEY_SCALAR, AT(setup_file), "the same from a file", .form = "a path"},
    {"variables", KEY_NODE, AT(variables),
     "each replaces `:NAME` in the set-up, as with `psql -v`; scripts have them too",
     .form = "`NAME: VALUE`"},
    {"files", KEY_NODE, AT(files), "what the files that `COPY` reads would hold",
     .form = "`PATH: {rows, width}`", .keys = data_file_keys, .member = "PATH"},
    {0},
};

static const Key run_keys[] = {
    {"start", KEY_CHOICE, AT(warm),
     "just restarted with the kernel's cache warm, or with every cache in steady state", "warm",
     .form = "cold|warm"},
    {"age", KEY_SECONDS, AT(run.age),
     "as if the workload had run this long since a checkpoint; if left out, a warm run stands for "
     "the whole checkpoint cycle",
     .low = 0, LONGEST_AGE},
    {"duration", KEY_SECONDS, AT(run.duration), "ends the groups that give no `transactions`",
     .low = MICROSECOND, LONGEST_TIME},
    {"precision", KEY_SHARE, AT(run.precision), "stop early once tps is known this well",
     .low = 0.0001, 0.5},
    {"repeats", KEY_INT, AT(repeats), "runs with different seeds, averaged into one entry", "1", 1,
     .high = MAX_REPEATS},
    {"progress", KEY_SECONDS, AT(run.progress),
     "the interval of progress lines and of the timeline", .low = MICROSECOND, LONGEST_TIME},
    {"exact", KEY_BOOLEAN, AT(run.exact), "make no approximation for the sake of speed",
     .fallback = "off"},
    {"shadows", KEY_BOOLEAN, AT(run.shadows),
     "also count what the pool and the SLRUs would read at other sizes, as `pgsim size` does",
     .fallback = "off"},
    {"shadow_sizes", KEY_NODE, AT(shadow_sizes),
     "those of the pool; from small to twice the data if left out", .form = "a list of sizes"},
    {"seed", KEY_SEED, AT(run.seed), "fixes every random draw", .fallback = "1"},
    {0},
};

const Key scenario_keys[] = {
    {"name", KEY_TEXT, AT(name), .help = "for stored results; the file's name if left out"},
    {"description", KEY_TEXT, AT(description), .help = "one line"},
    {"traffic", KEY_NUMBER, AT(traffic), "multiplies each group's rate, or else its clients", "1",
     LEAST_FACTOR, .high = MOST_FACTOR},
    {"data", KEY_NUMBER, AT(data), "multiplies the tables' rows, and the scripts' key ranges", "1",
     LEAST_FACTOR, .high = MOST_FACTOR},
    {"postgres", KEY_SECTION, .keys = postgres_keys},
    {"machine", KEY_NODE, AT(machine), "the hardware and its costs", "default",
     .form = "a name, a file or a profile's keys"},
    {"standby", KEY_NODE, AT(standby), "one hot standby, which streams from the primary", "off",
     .form = "on, off or `{settings, machine, ...}`", .keys = standby_keys},
    {"database", KEY_SECTION, .keys = database_keys},
    {"run", KEY_SECTION, .keys = run_keys},
    {"workload", KEY_NODE, AT(workload), "each group is one pgbench process",
     .form = "a list of groups", .keys = group_keys, .member = "GROUP"},
    {"sweep", KEY_NODE, AT(sweep), "every combination is simulated",
     .form = "`KEY: [VALUE, ...]` or `AXIS: {LABEL: OVERRIDES}`"},
    {0},
};

#undef AT

bool source_from_text(const PointReader *reader, const Node *node, Source *source)
{
    const char *newline = strchr(node->text, '\n');

    /* Comments and backslash commands end with their line, so joining lines changes the script. */
    if (node->layout == LAYOUT_FOLDED && !(newline && newline[1]) &&
        (strchr(node->text, '\\') || strstr(node->text, "--")))
        return error_input(
            reader->error, node->place,
            "YAML joins these lines into one; put | after the key to keep them apart");

    *source = (Source){node->text, node->place};
    if (node->layout == LAYOUT_BLOCK && node->place.line)
        source->place.line++;
    else if (newline && newline[1] && node->place.line)
        source->place = (Place){
            arena_printf(reader->arena, "%s:%d: text", node->place.file, node->place.line), 1};
    else if (!node->place.line)
        source->place.line = 1;
    return true;
}

bool source_from_file(const PointReader *reader, const Node *node, Source *source)
{
    const char *path = path_from(reader->arena, node->folder, node->text);

    *source = (Source){files_text(reader->files, path, node->place, reader->error), {path, 1}};
    return source->text != NULL;
}

static bool read_data_files(const PointReader *reader, const Node *map)
{
    if (!node_expect(map, NODE_MAP, "files", reader->error))
        return false;
    foreach_entry (entry, map) {
        DataFile file = {.path = entry->key, .rows = -1, .place = entry->place};

        if (!keys_read(reader->arena, entry->value, data_file_keys, "a data file", &file,
                       reader->error))
            return false;
        if (file.rows < 0)
            return error_input(reader->error, entry->place, "%s has no size; add `rows: N`",
                               entry->key);
        VECTOR_ADD(reader->arena, reader->point->database.files) = file;
    }
    return true;
}

static bool read_database(const PointReader *reader, const Fields *fields)
{
    DatabaseSource *database = &reader->point->database;

    *database = fields->database;
    reader->point->scenario.scale = database->scale;
    if (fields->setup && fields->setup_file)
        return error_input(reader->error, fields->setup_file->place,
                           "there is both a setup and a setup_file; keep one of them");
    return (!fields->setup || source_from_text(reader, fields->setup, &database->setup)) &&
           (!fields->setup_file ||
            source_from_file(reader, fields->setup_file, &database->setup)) &&
           setup_substitute(reader, fields->variables) && read_data_files(reader, fields->files) &&
           tables_read(reader, fields->tables);
}

Point *point_read(Arena *arena, Files *files, const Node *tree, Error *error)
{
    Point *point = ARENA_NEW(arena, Point);
    PointReader reader = {arena, files, point, error};
    Scenario *scenario = &point->scenario;
    Fields fields = {.run.age = NO_AGE};
    Sentences notes = {0};

    tree = scaling_apply(arena, files, tree, &notes, error);
    if (!tree || !keys_read(arena, tree, scenario_keys, "a scenario", &fields, error))
        return NULL;
    *point = (Point){.arena = arena,
                     .tree = tree,
                     .name = fields.name,
                     .description = fields.description,
                     .scenario.run = fields.run,
                     .repeats = fields.repeats,
                     .notes = notes};
    scenario->run.warm = fields.warm;
    scenario->run.whole_cycle = fields.warm && fields.run.age == NO_AGE;
    scenario->run.age = larger(fields.run.age, 0);
    if (scenario->run.age > 0)
        scenario->run.age_place = node_place_of(node_get(tree, "run"), "age");

    /* Until it is read, this only says that there is one. */
    if (standby_is_wanted(node_get(tree, "standby")))
        scenario->standby = ARENA_NEW(arena, StandbyPlan);

    bool read =
        postgres_read(arena, files, &fields.postgres, scenario, &point->settings, &point->notes,
                      error) &&
        machine_read(arena, files, fields.machine, &scenario->machine, &point->notes, error) &&
        read_database(&reader, &fields) && workload_read(&reader, fields.workload) &&
        standby_read(&reader, node_get(tree, "standby"), &fields.postgres) &&
        shadows_read(&reader, node_get(tree, "run"), fields.shadow_sizes) && point_check(&reader);
    return read ? point : NULL;
}

bool point_compile(Point *point, int repeat, Error *error)
{
    RunPlan *run = &point->scenario.run;

    /* Not seed + repeat, which would make runs with neighbouring seeds share their repeats. */
    if (repeat > 0)
        run->seed = scramble(scramble(run->seed) + repeat) >> 1;
    return compile_workload(point->arena, &point->scenario, &point->database, point->groups.items,
                            &point->notes, error);
}

void point_destroy(Point *point)
{
    if (point)
        arena_destroy(point->arena);
}
