#include "results/store/database.h"

#include <json-c/json_tokener.h>
#include <math.h>
#include <string.h>

static void read_notes(Store *store, int64_t run_id, const char *kind, Arena *arena,
                       Sentences *notes)
{
    Query *rows = database_query(
        store, "SELECT text FROM notes WHERE run_id = ? AND kind = ? ORDER BY ordinal", "lt",
        run_id, kind);
    while (query_next(store, rows))
        VECTOR_ADD(arena, *notes) = query_text(rows, 0, arena);
}

static void read_timeline(Store *store, int64_t run_id, Outcome *outcome)
{
    Query *rows = database_query(
        store, "SELECT start_seconds, end_seconds FROM stretches WHERE run_id = ? ORDER BY ordinal",
        "l", run_id);
    while (query_next(store, rows))
        VECTOR_ADD(outcome->arena, outcome->timeline) =
            (TimelineEntry){query_real(rows, 0), query_real(rows, 1), {0}};

    /* Not through the view, as SQLite may read a number's last digit wrongly. */
    rows = database_query(store,
                          "SELECT name, scale, last, numbers FROM series "
                          "JOIN metric_names ON id = name_id WHERE run_id = ? ORDER BY name",
                          "l", run_id);
    while (query_next(store, rows)) {
        const char *name = query_text(rows, 0, outcome->arena);
        int last = sqlite3_column_int(rows, 2);
        json_object *list = json_tokener_parse(query_text(rows, 3, outcome->arena));
        bool sound = json_object_is_type(list, json_type_array);
        if (!sound)
            database_mark_damaged(store);
        for (int i = 0; sound && i < outcome->timeline.count; i++) {
            json_object *number = json_object_array_get_idx(list, smaller(i, last));
            if (number)
                VECTOR_ADD(outcome->arena, outcome->timeline.items[i].metrics) =
                    (Metric){name, json_object_get_double(number) / query_real(rows, 1), NAN};
        }
        json_object_put(list);
    }
}

static Outcome *read_outcome(Store *store, int64_t run_id)
{
    Outcome *outcome = outcome_create();
    outcome->fingerprint = (uint64_t)query_single_integer(
        store, database_query(store, "SELECT fingerprint FROM runs WHERE id = ?", "l", run_id));
    Query *metrics = database_query(
        store, "SELECT name, value, half_width FROM metrics WHERE run_id = ? ORDER BY ordinal", "l",
        run_id);
    while (query_next(store, metrics))
        VECTOR_ADD(outcome->arena, outcome->metrics) = (Metric){
            query_text(metrics, 0, outcome->arena), query_real(metrics, 1), query_real(metrics, 2)};
    read_timeline(store, run_id, outcome);
    read_notes(store, run_id, "run", outcome->arena, &outcome->notes);
    read_notes(store, run_id, "diagnosis", outcome->arena, &outcome->diagnosis);
    return outcome;
}

bool store_find_outcome(Store *store, const char *reuse_key, Outcome **outcome, Error *error)
{
    database_begin(store, ACCESS_READ);
    int64_t id = query_single_integer(
        store, database_query(store, "SELECT id FROM runs WHERE reuse_key = ?", "t", reuse_key));
    *outcome = id ? read_outcome(store, id) : NULL;
    if (database_end(store, error))
        return true;
    outcome_destroy(*outcome);
    *outcome = NULL;
    return false;
}

static void read_settings(Store *store, int64_t run_id, Run *run)
{
    Query *rows = database_query(
        store, "SELECT name, type, value, unit FROM settings WHERE run_id = ? ORDER BY ordinal",
        "l", run_id);
    while (query_next(store, rows))
        VECTOR_ADD(run->arena, run->settings) =
            (RunSetting){query_text(rows, 0, run->arena), query_datum(rows, 1, run->arena),
                         query_text(rows, 3, run->arena)};
}

static void read_scripts(Store *store, int64_t run_id, int ordinal, Arena *arena, RunGroup *group)
{
    Query *rows = database_query(store,
                                 "SELECT ordinal, name, weight FROM scripts "
                                 "WHERE run_id = ? AND client_group = ? ORDER BY ordinal",
                                 "li", run_id, ordinal);
    while (query_next(store, rows)) {
        RunScript script = {.name = query_text(rows, 1, arena),
                            .weight = sqlite3_column_int64(rows, 2)};
        Query *commands = database_query(store,
                                         "SELECT text FROM commands WHERE run_id = ? AND "
                                         "client_group = ? AND script = ? ORDER BY ordinal",
                                         "lii", run_id, ordinal, sqlite3_column_int(rows, 0));
        while (query_next(store, commands))
            VECTOR_ADD(arena, script.commands) = query_text(commands, 0, arena);
        VECTOR_ADD(arena, group->scripts) = script;
    }
}

static void read_groups(Store *store, int64_t run_id, Run *run)
{
    Query *rows = database_query(
        store,
        "SELECT ordinal, name, clients, threads, protocol, transactions, rate, latency_limit_ms, "
        "connect, idle FROM client_groups WHERE run_id = ? ORDER BY ordinal",
        "l", run_id);
    while (query_next(store, rows)) {
        RunGroup group = {.name = query_text(rows, 1, run->arena),
                          .clients = sqlite3_column_int(rows, 2),
                          .threads = sqlite3_column_int(rows, 3),
                          .protocol = query_text(rows, 4, run->arena),
                          .transactions = sqlite3_column_int64(rows, 5),
                          .rate = query_real(rows, 6),
                          .latency_limit_ms = query_real(rows, 7),
                          .connect = sqlite3_column_int(rows, 8),
                          .idle = sqlite3_column_int(rows, 9)};
        read_scripts(store, run_id, sqlite3_column_int(rows, 0), run->arena, &group);
        VECTOR_ADD(run->arena, run->groups) = group;
    }
}

Run *store_read_run(Store *store, const StoredSweep *stored, int position, Error *error)
{
    Run *run = run_create(&stored->sweep, position);
    database_begin(store, ACCESS_READ);
    Query *row = database_query(
        store,
        "SELECT id, reuse_key, release, machine, seed, repeats, scale, duration_seconds, "
        "progress_seconds, scenario FROM runs WHERE sweep_id = ? AND point = ?",
        "li", stored->id, position + 1);
    if (query_next(store, row)) {
        int64_t id = sqlite3_column_int64(row, 0);
        run->reuse_key = query_text(row, 1, run->arena);
        run->release = query_text(row, 2, run->arena);
        run->machine = query_text(row, 3, run->arena);
        run->seed = (uint64_t)sqlite3_column_int64(row, 4);
        run->repeats = sqlite3_column_int(row, 5);
        run->scale = sqlite3_column_int64(row, 6);
        run->duration_seconds = query_real(row, 7);
        run->progress_seconds = query_real(row, 8);
        run->scenario = query_text(row, 9, run->arena);
        read_settings(store, id, run);
        read_groups(store, id, run);
        read_notes(store, id, "input", run->arena, &run->notes);
        run->outcome = read_outcome(store, id);
    } else {
        database_mark_damaged(store);
    }
    if (database_end(store, error))
        return run;
    run_destroy(run);
    return NULL;
}

static void read_axes(Store *store, Arena *arena, StoredSweep *stored, int size)
{
    double combinations = 1;
    Query *rows = database_query(
        store, "SELECT ordinal, name, unit, paths FROM axes WHERE sweep_id = ? ORDER BY ordinal",
        "l", stored->id);
    while (query_next(store, rows)) {
        SweepAxis axis = {.name = query_text(rows, 1, arena), .paths = query_text(rows, 3, arena)};
        const char *unit = query_text(rows, 2, arena);
        for (int i = 0; i < LENGTH_OF(axis_unit_names); i++)
            if (strcmp(unit, axis_unit_names[i]) == 0)
                axis.unit = (AxisUnit)i;
        Query *values = database_query(store,
                                       "SELECT type, value, quantity FROM axis_values "
                                       "WHERE sweep_id = ? AND axis = ? ORDER BY ordinal",
                                       "li", stored->id, sqlite3_column_int(rows, 0));
        while (query_next(store, values))
            VECTOR_ADD(arena, axis.values) =
                (AxisValue){query_datum(values, 0, arena), query_real(values, 2)};
        combinations *= axis.values.count;
        VECTOR_ADD(arena, stored->sweep.axes) = axis;
    }
    if (size < 1 || combinations != size)
        database_mark_damaged(store);
}

static void read_positions(Store *store, Arena *arena, StoredSweep *stored, int size)
{
    Query *rows = database_query(
        store, "SELECT point FROM runs WHERE sweep_id = ? AND point BETWEEN 1 AND ? ORDER BY point",
        "li", stored->id, size);
    while (query_next(store, rows))
        VECTOR_ADD(arena, stored->positions) = sqlite3_column_int(rows, 0) - 1;
}

bool store_read_sweeps(Store *store, Arena *arena, StoredSweeps *sweeps, Error *error)
{
    *sweeps = (StoredSweeps){0};
    database_begin(store, ACCESS_READ);
    Query *rows = database_query(store,
                                 "SELECT id, created_at, key, name, description, command, version, "
                                 "build, measured, size, shards FROM sweeps ORDER BY recency",
                                 "");
    while (query_next(store, rows)) {
        StoredSweep stored = {.id = sqlite3_column_int64(rows, 0),
                              .created_at = query_text(rows, 1, arena),
                              .sweep = {.key = query_text(rows, 2, arena),
                                        .name = query_text(rows, 3, arena),
                                        .description = query_text(rows, 4, arena),
                                        .command = query_text(rows, 5, arena),
                                        .version = query_text(rows, 6, arena),
                                        .build = query_text(rows, 7, arena),
                                        .measured = sqlite3_column_int(rows, 8),
                                        .shards = sqlite3_column_int(rows, 10)}};
        int size = sqlite3_column_int(rows, 9);
        read_axes(store, arena, &stored, size);
        read_positions(store, arena, &stored, size);
        VECTOR_ADD(arena, *sweeps) = stored;
    }
    return database_end(store, error);
}
