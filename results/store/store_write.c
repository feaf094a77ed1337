#include "results/record/json.h"
#include "results/record/meaning.h"
#include "results/record/text.h"
#include "results/store/database.h"

#include <math.h>
#include <string.h>

#define SEARCH_PREFIX "search-"

static void add_axes(Store *store, int64_t sweep_id, const Sweep *sweep)
{
    int stride = sweep_size(sweep);
    for (int i = 0; i < sweep->axes.count; i++) {
        const SweepAxis *axis = &sweep->axes.items[i];
        stride /= axis->values.count;
        database_change(store, "INSERT INTO axes VALUES (?, ?, ?, ?, ?, ?, ?)", "littiit", sweep_id,
                        i, axis->name, axis_unit_names[axis->unit], stride, axis->values.count,
                        axis->paths);
        for (int j = 0; j < axis->values.count; j++)
            database_change(store, "INSERT INTO axis_values VALUES (?, ?, ?, ?, ?, ?)", "liidr",
                            sweep_id, i, j, axis->values.items[j].datum,
                            axis->values.items[j].quantity);
    }
}

static int64_t add_sweep(Store *store, const Sweep *sweep)
{
    int64_t id = query_single_integer(
        store, database_query(store, "SELECT id FROM sweeps WHERE key = ?", "t", sweep->key));
    if (!id) {
        id =
            database_change(store,
                            "INSERT INTO sweeps (key, name, description, command, version, build, "
                            "measured, size, recency) VALUES (?, ?, ?, ?, ?, ?, ?, ?, 0)",
                            "ttttttii", sweep->key, sweep->name, sweep->description, sweep->command,
                            sweep->version, sweep->build, sweep->measured, sweep_size(sweep));
        add_axes(store, id, sweep);
    }
    if (sweep->shards)
        database_change(store, "UPDATE sweeps SET shards = ?1 WHERE id = ?2 AND shards <> ?1", "il",
                        sweep->shards, id);
    /* The latest sweep is left alone, so that running it again writes nothing. */
    database_change(store,
                    "UPDATE sweeps SET recency = (SELECT max(recency) FROM sweeps) + 1 "
                    "WHERE id = ? AND (recency = 0 OR recency < (SELECT max(recency) FROM sweeps))",
                    "l", id);
    return id;
}

static void add_group(Store *store, int64_t run_id, int ordinal, const RunGroup *group)
{
    database_change(store, "INSERT INTO client_groups VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    "litiitlrrii", run_id, ordinal, group->name, group->clients, group->threads,
                    group->protocol, group->transactions, group->rate, group->latency_limit_ms,
                    group->connect, group->idle);
    for (int i = 0; i < group->scripts.count; i++) {
        const RunScript *script = &group->scripts.items[i];
        database_change(store, "INSERT INTO scripts VALUES (?, ?, ?, ?, ?)", "liitl", run_id,
                        ordinal, i, script->name, script->weight);
        for (int j = 0; j < script->commands.count; j++)
            database_change(store, "INSERT INTO commands VALUES (?, ?, ?, ?, ?)", "liiit", run_id,
                            ordinal, i, j, script->commands.items[j]);
    }
}

static void add_notes(Store *store, int64_t run_id, const char *kind, const Sentences *notes)
{
    for (int i = 0; i < notes->count; i++)
        database_change(store, "INSERT INTO notes VALUES (?, ?, ?, ?)", "ltit", run_id, kind, i,
                        notes->items[i]);
}

static int64_t name_id(Store *store, const char *name)
{
    Query *known = database_query(store, "SELECT id FROM metric_names WHERE name = ?", "t", name);
    int64_t id = query_single_integer(store, known);
    return id ? id : database_change(store, "INSERT INTO metric_names VALUES (NULL, ?)", "t", name);
}

/*
 * Progress lines must print again as they first did. A timeline that was not asked for is only
 * drawn, so its fractions keep five digits of the largest, and shares of active time three.
 */
static void add_series(Store *store, int64_t run_id, const char *name, double *values, int count,
                       bool exact)
{
    double largest = 0, scale = 1;
    bool whole = true;
    for (int i = 0; i < count; i++) {
        largest = fmax(largest, fabs(values[i]));
        whole &= !isfinite(values[i]) || values[i] == trunc(values[i]);
    }
    if (!exact && !whole)
        scale = activity_name(name) ? 1e3 : pow(10, CLAMP(4 - floor(log10(largest)), 0, 18));
    for (int i = 0; !exact && i < count; i++)
        values[i] = isnan(values[i]) && activity_is_wait(name) ? 0 : round(values[i] * scale);

    int last = count - 1;
    while (last > 0 && values[last] == values[last - 1])
        last--;
    Json *list = json_object_new_array();
    for (int i = 0; i <= last; i++)
        json_object_array_add(list, json_number(values[i]));
    g_autoptr(GString) numbers = g_string_new("");
    json_append(numbers, list);
    database_change(store, "INSERT INTO series VALUES (?, ?, ?, ?, ?)", "llrit", run_id,
                    name_id(store, name), scale, last, numbers->str);
}

static void add_outcome(Store *store, int64_t run_id, const Run *run)
{
    const Outcome *outcome = run->outcome;
    for (int i = 0; i < outcome->metrics.count; i++) {
        const Metric *metric = &outcome->metrics.items[i];
        database_change(store, "INSERT INTO metric_values VALUES (?, ?, ?, ?, ?)", "lilrr", run_id,
                        i, name_id(store, metric->name), metric->value, metric->half_width);
    }

    int count = outcome->timeline.count;
    g_autoptr(GHashTable) series = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    for (int i = 0; i < count; i++) {
        const TimelineEntry *entry = &outcome->timeline.items[i];
        database_change(store, "INSERT INTO stretches VALUES (?, ?, ?, ?)", "lirr", run_id, i,
                        entry->start_seconds, entry->end_seconds);
        for (int j = 0; j < entry->metrics.count; j++) {
            const Metric *metric = &entry->metrics.items[j];
            double *values = g_hash_table_lookup(series, metric->name);
            if (!values) {
                g_hash_table_insert(series, (char *)metric->name, values = g_new(double, count));
                for (int k = 0; k < count; k++)
                    values[k] = NAN;
            }
            values[i] = metric->value;
        }
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, series);
    for (void *name, *values; g_hash_table_iter_next(&each, &name, &values);)
        add_series(store, run_id, name, values, count, run->progress_seconds > 0);
    add_notes(store, run_id, "run", &outcome->notes);
    add_notes(store, run_id, "diagnosis", &outcome->diagnosis);
}

static void add_run(Store *store, int64_t sweep_id, const Run *run)
{
    const char *end = strstr(run->scenario, "\nmachine:");
    size_t start_bytes = end ? (size_t)(end - run->scenario) : strlen(run->scenario);
    g_autofree char *start = g_strndup(run->scenario, start_bytes);
    if (end)
        database_change(store, "INSERT OR IGNORE INTO scenario_ends VALUES (NULL, ?)", "t", end);

    int64_t id = database_change(
        store,
        "INSERT INTO run_rows SELECT NULL, ?1, ?2, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, "
        "(SELECT id FROM scenario_ends WHERE text = ?) "
        "WHERE NOT EXISTS (SELECT 1 FROM runs WHERE sweep_id = ?1 AND point = ?2)",
        "litttlilrrltt", sweep_id, run->position + 1, run->reuse_key, run->release, run->machine,
        (int64_t)run->seed, run->repeats, run->scale, run->duration_seconds, run->progress_seconds,
        (int64_t)run->outcome->fingerprint, start, end);
    if (!id)
        return;

    for (int i = 0; i < run->settings.count; i++) {
        const RunSetting *setting = &run->settings.items[i];
        database_change(store, "INSERT INTO settings VALUES (?, ?, ?, ?, ?, ?)", "littd", id, i,
                        setting->name, setting->unit, setting->value);
    }
    for (int i = 0; i < run->groups.count; i++)
        add_group(store, id, i, &run->groups.items[i]);
    add_notes(store, id, "input", &run->notes);
    add_outcome(store, id, run);
}

const char *store_search_key(Arena *arena, const Sweep *sweep)
{
    g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, sweep->command, -1);

    return arena_printf(arena, SEARCH_PREFIX "%.32s-%s", sum, sweep->build);
}

static void add_trial(Store *store, const Run *run)
{
    const Sweep *round = run->sweep;
    const char *label = point_values(run->arena, round, run->position, ", ");

    SweepAxis axis = {"trial", .values = {&(AxisValue){datum_text(label), NAN}, 1, 1}};
    Sweep trials = *round;
    trials.axes.items = &axis;
    trials.axes.count = 1;
    int64_t id = add_sweep(store, &trials);
    Query *known =
        database_query(store, "SELECT count(*) FROM runs WHERE sweep_id = ? AND reuse_key = ?",
                       "lt", id, run->reuse_key);
    if (query_single_integer(store, known))
        return;

    Run trial = *run;
    trial.position = (int)query_single_integer(
        store, database_query(store, "SELECT max(point) FROM runs WHERE sweep_id = ?", "l", id));
    database_change(store, "UPDATE sweeps SET size = ? WHERE id = ?", "il", trial.position + 1, id);
    database_change(store, "UPDATE axes SET size = ? WHERE sweep_id = ?", "il", trial.position + 1,
                    id);
    database_change(store, "REPLACE INTO axis_values VALUES (?, 0, ?, 'text', ?, NULL)", "lit", id,
                    trial.position, label);
    add_run(store, id, &trial);
}

bool store_add(Store *store, const Run *run, Error *error)
{
    database_begin(store, ACCESS_WRITE);
    if (g_str_has_prefix(run->sweep->key, SEARCH_PREFIX))
        add_trial(store, run);
    else
        add_run(store, add_sweep(store, run->sweep), run);
    return database_end(store, error);
}

bool store_conclude_search(Store *store, Run *const *runs, int count, Error *error)
{
    const char *key = store_search_key(runs[0]->arena, runs[0]->sweep);

    database_begin(store, ACCESS_WRITE);
    /* The sweep takes the trials' number, if no other has come since. */
    database_change(store,
                    "UPDATE sqlite_sequence SET seq = seq - 1 "
                    "WHERE name = 'sweeps' AND seq = (SELECT id FROM sweeps WHERE key = ?)",
                    "t", key);
    database_change(store, "DELETE FROM sweeps WHERE key = ?", "t", key);
    for (int i = 0; i < count; i++)
        add_run(store, add_sweep(store, runs[i]->sweep), runs[i]);
    return database_end(store, error);
}
