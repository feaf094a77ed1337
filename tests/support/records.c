#include "tests/support/records.h"

#include "tests/support/unit.h"

#include <math.h>
#include <string.h>

Sweep *record_lone_sweep(Arena *arena)
{
    Sweep *sweep = ARENA_NEW(arena, Sweep);
    *sweep = (Sweep){.key = "lone",
                     .name = "bench",
                     .description = "",
                     .command = "pgsim bench -S -c 4 -T 2",
                     .version = "0.1.0",
                     .build = "test"};
    return sweep;
}

Sweep *record_sweep(Arena *arena)
{
    Sweep *sweep = record_lone_sweep(arena);
    sweep->key = sweep->name = "pool";
    sweep->description = "How large a pool?";
    sweep->command = "pgsim run pool.yaml";

    SweepAxis sizes = {.name = "postgres.settings.shared_buffers", .unit = AXIS_BYTES};
    VECTOR_ADD(arena, sizes.values) = (AxisValue){datum_text("128MB"), 0x1p27};
    VECTOR_ADD(arena, sizes.values) = (AxisValue){datum_text("1GB"), 0x1p30};
    VECTOR_ADD(arena, sizes.values) = (AxisValue){datum_text("8GB"), 0x1p33};
    SweepAxis builds = {.name = "build"};
    VECTOR_ADD(arena, builds.values) = (AxisValue){datum_text("master"), NAN};
    VECTOR_ADD(arena, builds.values) = (AxisValue){datum_text("patched"), NAN};
    VECTOR_ADD(arena, sweep->axes) = sizes;
    VECTOR_ADD(arena, sweep->axes) = builds;
    return sweep;
}

void record_set(Run *run, const char *name, double value)
{
    Outcome *outcome = run->outcome;
    Metric *metric = (Metric *)metrics_find(&outcome->metrics, "%s", name);
    if (!metric)
        metric = metrics_add(outcome->arena, &outcome->metrics, 0, "%s", name);
    metric->value = value;
}

/* Those that are on the timeline too. */
static Metrics rates(Arena *arena, double tps, double waiting)
{
    Metrics metrics = {0};
    metrics_add(arena, &metrics, tps, "tps");
    metrics_add(arena, &metrics, 4000 / tps, "latency_avg_ms");
    metrics_add(arena, &metrics, tps, "group.main.tps");
    metrics_add(arena, &metrics, 4000 / tps, "group.main.latency_avg_ms");
    metrics_add(arena, &metrics, 0.5, "group.main.latency_stddev_ms");
    metrics_add(arena, &metrics, 4, "active_backends");
    metrics_add(arena, &metrics, 1 - waiting, "active.cpu");
    if (waiting > 0)
        metrics_add(arena, &metrics, waiting, "wait.LWLock:BufferMapping");
    return metrics;
}

static void add_outcome(Run *run)
{
    double tps = 1000 * (run->position + 1), waiting = run->position % 2 ? 0 : 0.25;
    Outcome *outcome = run->outcome = outcome_create();
    outcome->fingerprint = UINT64_MAX - run->position;
    outcome->metrics = rates(outcome->arena, tps, waiting);
    outcome->metrics.items[0].half_width = 50;
    record_set(run, "transactions", 2 * tps);
    record_set(run, "simulated_seconds", 2);
    record_set(run, "group.main.transactions", 2 * tps);
    record_set(run, "group.main.seconds", 2);
    record_set(run, "group.main.connection_seconds", 0.5);
    record_set(run, "hit_ratio", (5 + (run->position >> 1) * 2) / 10.0);
    record_set(run, "heap_blks_hit", 300);
    record_set(run, "heap_blks_read", 100);
    record_set(run, "lwlock.BufferMapping.shared", 400);
    record_set(run, "lwlock.BufferMapping.blocked", 7);
    record_set(run, "lwlock.BufferMapping.wait_seconds", 8 * waiting);
    for (int i = 0; i < 2; i++)
        VECTOR_ADD(outcome->arena, outcome->timeline) =
            (TimelineEntry){i, i + 1, rates(outcome->arena, tps * (i ? 1.2 : 0.8), waiting)};
    VECTOR_ADD(outcome->arena, outcome->notes) = "the run is short";
    if (waiting > 0)
        VECTOR_ADD(outcome->arena, outcome->diagnosis) = "BufferMapping is contended.";
}

Run *record_run(const Sweep *sweep, int position)
{
    Run *run = run_create(sweep, position);
    Arena *arena = run->arena;
    run->reuse_key = arena_printf(arena, "%s-%d", sweep->key, position);
    run->scenario = arena_printf(arena, "name: point-%d\n", position + 1);
    run->release = "17";
    run->machine = "default: 1 socket, 8 cores, 16 threads, 64GB";
    run->seed = UINT64_MAX;
    run->scale = 10;
    run->duration_seconds = 2;
    VECTOR_ADD(arena, run->settings) =
        (RunSetting){"shared_buffers", datum_number(16384 << 3 * (position >> 1)), "8kB"};
    VECTOR_ADD(arena, run->settings) = (RunSetting){"fsync", datum_boolean(false), ""};
    VECTOR_ADD(arena, run->settings) = (RunSetting){"synchronous_commit", datum_text("on"), ""};
    VECTOR_ADD(arena, run->notes) = "work_mem is not modelled";

    RunGroup group = {.name = "main", .clients = 4, .threads = 2, .protocol = "simple"};
    VECTOR_ADD(arena, group.scripts) = (RunScript){.name = "<builtin: select only>", .weight = 1};
    VECTOR_ADD(arena, run->groups) = group;
    add_outcome(run);
    return run;
}

void record_store(const char *path, const Sweep *sweep, int first, int step)
{
    Error error = {0};
    Store *store = store_open(path, STORE_WRITE, &error);
    for (int position = first; !error.kind && position < sweep_size(sweep); position += step) {
        Run *run = record_run(sweep, position);
        store_add(store, run, &error);
        run_destroy(run);
    }
    store_close(store);
    assert_string_equal(error.message, "");
}

char *record_written(Format format, Run *const *runs, int count, char **notes)
{
    char *text;
    size_t text_bytes, notes_bytes;
    FILE *out = open_memstream(&text, &text_bytes);
    FILE *aside = notes ? open_memstream(notes, &notes_bytes) : NULL;
    Writer *writer = writer_create(format, out, aside);
    for (int i = 0; i < count; i++)
        writer_add(writer, runs[i]);
    Error error;
    assert_true(writer_finish(writer, &error));
    fclose(out);
    if (aside)
        fclose(aside);
    return text;
}

void assert_holds_at(const char *text, const char *part, bool wanted, const char *file, int line)
{
    if ((strstr(text, part) != NULL) != wanted)
        fail_msg("%s:%d: \"%s\" is %s:\n%s", file, line, part, wanted ? "not in" : "in", text);
}
