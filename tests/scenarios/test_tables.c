/* The published tables, the switches that they vary, the joint fit and the error bars. */
#include "tests/support/command.h"
#include "tests/support/scenario.h"
#include "tests/support/unit.h"
#include "tools/input/machine/hardware.h"

#include <math.h>
#include <string.h>

#define TABLE(name) "scenarios/tables/" name "/scenario.yaml"
#define CLIENTS "workload.main.clients="
#define SWITCH "postgres.mechanisms."

static double figure(Outcome *outcome, const char *metric)
{
    double value = metrics_value(&outcome->metrics, "%s", metric);
    outcome_destroy(outcome);
    return value;
}

#define TPS(...) figure(SIMULATE(__VA_ARGS__), "tps")

/* Within a factor of two of the published gain, as logarithms. */
static void assert_gain(double after, double before, double published)
{
    assert_between(log(after / before) / log(published), 0.5, 2);
}

TEST(more_fast_path_slots_or_lock_partitions_gain_as_published)
{
#define LOCKS TABLE("fastpath-2024-xeon32-slots-vs-partitions"), CLIENTS "32"
    double before = TPS(LOCKS);

    assert_gain(TPS(LOCKS, SWITCH "fast_path_slots=128"), before, 48215.0 / 26113);
    assert_gain(TPS(LOCKS, SWITCH "lock_partitions=64"), before, 35131.0 / 26113);
}

TEST(dense_arrays_and_a_padded_pgxact_gain_as_published)
{
#define DENSE TABLE("snapshot-2020-readonly-xeon8168"), CLIENTS "100", "run.duration=20ms"
#define PADDED TABLE("pgxact-align-2017-readonly"), CLIENTS "180", "run.duration=40ms"
    assert_gain(TPS(DENSE, SWITCH "snapshot=dense"), TPS(DENSE), 1903616.0 / 1054727);
    assert_gain(TPS(PADDED, SWITCH "pgxact_layout=padded", SWITCH "xmin_reset=once"), TPS(PADDED),
                552373.0 / 321420);
}

/* A client and its backend have a core each while there are enough, and then share one. */
TEST(context_switches_are_as_published)
{
    static const struct {
        const char *clients;
        double published;
    } cells[] = {{CLIENTS "1", 3.809}, {CLIENTS "48", 1.899}};

    for (int i = 0; i < LENGTH_OF(cells); i++) {
        Outcome *outcome =
            SIMULATE(TABLE("scaleup-2025-genoa48-reads"), cells[i].clients, "run.duration=20ms");
        double transactions = metrics_value(&outcome->metrics, "transactions");
        assert_within(figure(outcome, "context_switches") / transactions, cells[i].published, 0.1);
    }
}

#define CROWD(script)                                                                     \
    "{machine: {base: genoa, sockets: 4, cores: 96, threads: 96}, database: {scale: 20}," \
    " run: {age: 0, duration: 20ms}, postgres: {settings: {synchronous_commit: off}},"    \
    " workload: [{clients: 48, threads: 48, protocol: prepared, scripts: [builtin: " script "]}]}"

TEST(one_wal_insertion_lock_makes_writers_queue)
{
#define WAITS(locks)                                                           \
    figure(SIMULATE(CROWD("simple-update"), SWITCH "wal_insert_locks=" locks), \
           "wait.LWLock:WALInsert")
    double one = WAITS("1");

    assert_between(one, 0.3, 1);
    assert_between(WAITS("64"), 0, one / 4);
}

TEST(a_sweep_for_each_socket_evicts_as_one_sweep_does)
{
#define MISSES CROWD("select-only"), "shared_buffers=64MB"
    assert_within(figure(SIMULATE(MISSES, SWITCH "clock_sweep=per_socket"), "hit_ratio"),
                  figure(SIMULATE(MISSES), "hit_ratio"), 0.01);
}

/* Twenty million inserts would take the host minutes, and change nothing that the window shows. */
TEST(an_age_leaves_out_growth_only_if_the_pool_would_hold_it)
{
    Outcome *outcome = SIMULATE(
        "{machine: genoa, postgres: {settings: {shared_buffers: 32GB, max_wal_size: 90GB, "
        "synchronous_commit: off}},"
        " database: {setup: \"CREATE TABLE t (id serial PRIMARY KEY, k int); CREATE INDEX ON t (k);"
        "     INSERT INTO t (k) SELECT g FROM generate_series(1, 1000000) g\"},"
        " run: {age: 200s, duration: 20ms}, workload: [{clients: 8, threads: 8, scripts: [sql:"
        " \"\\\\set k random(1, 1000000)\\nINSERT INTO t (k) VALUES (:k);\"]}]}");

    assert_contains(outcome->notes.items[0], "leave out what run.age adds");
    assert_true(metrics_value(&outcome->metrics, "wal_fpi") <
                0.01 * metrics_value(&outcome->metrics, "transactions"));
    outcome_destroy(outcome);
}

static double bar(Sandbox *box, const char *json, const char *metric, int end)
{
    g_autofree char *value = g_strdup_printf("runs/0/metrics/%s", metric);
    g_autofree char *range = g_strdup_printf("runs/0/model_intervals/%s/%d", metric, end);
    return json_number_at(box, json, range) / json_number_at(box, json, value);
}

TEST(error_bars_follow_the_speed_unless_a_rate_sets_it)
{
    g_autoptr(Sandbox) box = sandbox_create();
    const char *free = sandbox_output(box, "bench -S -c 2 -t 500 --format json");
    const char *paced = sandbox_output(box, "bench -S -c 1 -R 12000 -T 1 --format json");
    double factor = bar(box, free, "tps", 1);

    assert_between(factor, 1.05, 2);
    assert_within(bar(box, free, "group.main.tps", 0), 1 / factor, 0.001);
    assert_within(bar(box, free, "latency_p99_ms", 1), factor, 0.001);
    assert_true(bar(box, paced, "tps", 0) == 1 && bar(box, paced, "tps", 1) == 1);
    assert_true(bar(box, paced, "latency_p99_ms", 1) > 1.05 * factor);
    assert_contains(sandbox_output(box, "show 1 --full"), "on a real server: likely ");
}

TEST(time_asleep_has_no_error)
{
    g_autoptr(Sandbox) box = sandbox_create();
    static const char *const scripts[] = {"SELECT 1;\n\\sleep 10 ms\n", "SELECT pg_sleep(0.01);\n"};

    for (int i = 0; i < LENGTH_OF(scripts); i++) {
        sandbox_write(box, "nap.sql", scripts[i]);
        const char *json = sandbox_output(box, "bench -f nap.sql -c 2 -T 2 --format json");
        assert_between(bar(box, json, "tps", 1), 1, 1.02);
        assert_between(bar(box, json, "latency_avg_ms", 1), 1, 1.02);
    }
}

TEST(a_change_can_be_beyond_the_noise_and_within_the_models_error)
{
    g_autoptr(Sandbox) box = sandbox_create();

    sandbox_output(box, "bench -S -T 1 --set 'sweep={machine.clock: [3GHz, 3.03GHz, 5GHz]}'");
    const char *slight = sandbox_output(box, "compare 1:1 1:2 --metric tps --format json");
    const char *large = sandbox_output(box, "compare 1:1 1:3 --metric tps --format json");
    assert_true(json_number_at(box, slight, "pairs/0/metrics/tps/exceeds_noise"));
    assert_false(json_number_at(box, slight, "pairs/0/metrics/tps/exceeds_model_error"));
    assert_true(json_number_at(box, large, "pairs/0/metrics/tps/exceeds_model_error"));
}

/* A table from a machine of that many cores on which planning takes 1.5 times its prior. */
static void write_table(Sandbox *box, int cores)
{
    g_autofree char *scenario =
        g_strdup_printf("{machine: {base: skylake, cores: %d, threads: %d}, database: {scale: 1}, "
                        "run: {duration: 10ms},"
                        " workload: [{name: main, scripts: [builtin: select-only]}]}",
                        cores, cores);
    g_autofree char *path = g_strdup_printf("t%d/scenario.yaml", cores);
    sandbox_write(box, path, scenario);

    const char *truth =
        sandbox_output(box,
                       "run %s --no-store --format json --set machine.factors=truth.yaml"
                       " --set 'sweep={workload.main.protocol: [simple, prepared]}'",
                       path);
    g_autofree char *table = g_strdup_printf(
        "{cells: [{cell: simple, published: %f}, {cell: prepared, baseline: simple, published: %f,"
        " set: {workload.main.protocol: prepared}}]}",
        json_number_at(box, truth, "runs/0/metrics/tps"),
        json_number_at(box, truth, "runs/1/metrics/tps"));
    g_autofree char *name = g_strdup_printf("t%d/table.json", cores);
    sandbox_write(box, name, table);
}

TEST(the_joint_fit_moves_the_factor_that_differs_and_predicts_a_machine_left_out)
{
    g_autoptr(Sandbox) box = sandbox_create();
    g_autoptr(GString) truth = g_string_new("factors:\n");
    Files *files = files_create();

    foreach_entry (parameter, hardware_parts(files, PART_PARAMETER))
        g_string_append_printf(truth, "  %s: %s\n", parameter->key,
                               g_str_equal(parameter->key, "planning") ? "1.5" : "1");
    files_destroy(files);
    sandbox_write(box, "truth.yaml", truth->str);
    for (int cores = 2; cores <= 16; cores *= 2)
        write_table(box, cores);
    sandbox_write(box, "start.yaml", "factors: {}\n");
    const char *report =
        sandbox_output(box, "fit --joint --only t2 t4 t8 t16 --start start.yaml -o fitted.yaml");
    const char *fitted = sandbox_read(box, "fitted.yaml");

    assert_between(g_ascii_strtod(strstr(fitted, "  planning:") + strlen("  planning:"), NULL),
                   1.25, 1.5);
    assert_contains(fitted, "  tcp: 1\n");
    assert_true(g_regex_match_simple("without each machine +[0-5]%", report, 0, 0));
    assert_string_equal(sandbox_output(box, "fit --joint --only t2 t4 t8 t16 --start start.yaml"),
                        fitted);
    assert_contains(sandbox_output(box, "reproduce t2 --set machine.factors=fitted.yaml"),
                    "Gain over the baseline");

    sandbox_shell(box, "sed -i 's/baseline: simple/baseline: simpel/' t2/table.json");
    assert_contains(sandbox_pgsim(box, "reproduce t2").err,
                    "table.json:1: there is no cell \"simpel\"");
    assert_contains(sandbox_output(box, "reproduce --list"), "clog-2015-group-update-lock-counts");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(more_fast_path_slots_or_lock_partitions_gain_as_published),
        cmocka_unit_test(dense_arrays_and_a_padded_pgxact_gain_as_published),
        cmocka_unit_test(context_switches_are_as_published),
        cmocka_unit_test(one_wal_insertion_lock_makes_writers_queue),
        cmocka_unit_test(a_sweep_for_each_socket_evicts_as_one_sweep_does),
        cmocka_unit_test(an_age_leaves_out_growth_only_if_the_pool_would_hold_it),
        cmocka_unit_test(error_bars_follow_the_speed_unless_a_rate_sets_it),
        cmocka_unit_test(time_asleep_has_no_error),
        cmocka_unit_test(a_change_can_be_beyond_the_noise_and_within_the_models_error),
        cmocka_unit_test(
            the_joint_fit_moves_the_factor_that_differs_and_predicts_a_machine_left_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
