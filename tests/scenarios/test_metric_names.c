/* A name is a metric or an error, and a wait is one metric under all its names. */
#include "tests/support/command.h"
#include "tests/support/scenario.h"
#include "tests/support/unit.h"
#include "tools/input/metric.h"

#include <string.h>

TEST(every_metric_of_a_run_is_defined)
{
    Outcome *outcome = SIMULATE(
        "{database: {scale: 1}, run: {duration: 50ms, shadows: on}, workload: ["
        "{name: a, clients: 8, rate: 5000, latency_limit: 2ms, per_command: on,"
        " scripts: [builtin: tpcb-like]}, {name: b, clients: 4, scripts: "
        "[sql: \"BEGIN;\\nSELECT aid FROM pgbench_accounts WHERE aid = 1 FOR SHARE;\\nEND;\"]}]}");

    assert_true(outcome->metrics.count > 150);
    for (int i = 0; i < outcome->metrics.count; i++)
        if (!metric_is_defined(outcome->metrics.items[i].name))
            fail_msg("%s is not in metric_names.c", outcome->metrics.items[i].name);
    outcome_destroy(outcome);
}

TEST(misspelt_name_is_refused_and_absent_wait_is_not)
{
    static const char *const wrong[][2] = {
        {"tsp", "did you mean tps?"},
        {"wait.LWLock:BufferMaping", "did you mean wait.LWLock:BufferMapping?"},
        {"wait.Lock:tuple.shared", "there is no metric"},
        {"lwlock.WALInsert.blockd", "did you mean lwlock.WALInsert.blocked?"},
        {"lwlock.tuple.blocked", "there is no metric"},
        {"slru.xact.blks_hit", "there is no metric"},
        {"group.mian.tps", "did you mean group.main.tps?"},
        {"hit_ratio", "no run here has"},
        {"", "there is no metric"},
    };
    Metric present[] = {{"tps", 1, 0}, {"group.main.tps", 1, 0}, {"wait.Client:ClientRead", 1, 0}};
    Metrics metrics = {.items = present, .count = LENGTH_OF(present)};
    Error error;

    for (int i = 0; i < LENGTH_OF(wrong); i++) {
        assert_false(metric_check_in(&metrics, wrong[i][0], (Place){0}, &error));
        assert_contains(error.message, wrong[i][1]);
    }
    assert_true(metric_check_in(&metrics, "wait.Client:ClientRead", (Place){0}, &error));
    assert_true(metric_check_in(&metrics, "wait.IO:WALSync", (Place){0}, &error));
    assert_true(metric_check_in(&metrics, "lwlock.clog.blocked", (Place){0}, &error));
    assert_true(metric_check_name("group.any.script.2.failed", (Place){0}, &error));
    assert_false(metric_check_name("group.any.script.x.failed", (Place){0}, &error));
}

TEST(renamed_wait_is_found_and_no_other)
{
    Metric present[] = {
        {"lwlock.CLogControlLock.shared", 1, 0}, {"lwlock.CLogControlLock.blocked", 2, 0},
        {"wait.LWLock:CLogControlLock", 3, 0},   {"wait.LWLock:buffer_io", 4, 0},
        {"wait.IO:WALCopyRead", 5, 0},           {"wait.IO:WALWrite", 6, 0}};
    Metrics metrics = {.items = present, .count = LENGTH_OF(present)};

    assert_int_equal(metrics_value(&metrics, "lwlock.XactSLRU.blocked"), 2);
    assert_int_equal(metrics_value(&metrics, "wait.LWLock:XactSLRU"), 3);
    assert_int_equal(metrics_value(&metrics, "wait.IPC:BufferIo"), 4);
    assert_int_equal(metrics_value(&metrics, "wait.IO:WalCopyRead"), 5);
    assert_int_equal(metrics_value(&metrics, "lwlock.XactSLRU.exclusive"), 0);
    assert_int_equal(metrics_value(&metrics, "wait.LWLock:XactBuffer"), 0);
    assert_int_equal(metrics_value(&metrics, "wait.LWLock:WALWrite"), 0);
}

#define COMMITS "bench -N -c 8 -t 20 "

/* The switch changes nothing but the names, so the two runs are the same. */
TEST(releases_side_by_side_have_one_row_for_a_renamed_wait)
{
    g_autoptr(Sandbox) box = sandbox_create();
    const char *csv = sandbox_output(
        box, COMMITS "--format csv --set 'sweep.postgres.mechanisms.wait_names=[10, 17]'");
    assert_contains(csv, "wait.LWLock:WALWriteLock,");
    assert_null(strstr(csv, "wait.LWLock:WALWrite,"));
    assert_null(strstr(csv, "lwlock.BufferMapping"));

    /* Each point's diagnosis, after the tables, keeps its own release's names. */
    g_auto(GStrv) parts = g_strsplit(sandbox_output(box, "report"), "Throughput is limited", 2);
    assert_contains(parts[0], "WALSync");
    assert_null(strstr(parts[0], "WalSync"));

    const char *json = sandbox_output(box, "compare :1 :2 --format json");
    assert_true(json_number_at(box, json, "pairs/0/metrics/wait.IO:WALSync/b") > 0.05);
    assert_true(json_number_at(box, json, "pairs/0/metrics/wait.IO:WALSync/difference") == 0);
    assert_null(strstr(json, "WalSync"));
    json = sandbox_output(box, "compare :1 :2 --format json --metric lwlock.WALInsert.exclusive");
    assert_true(json_number_at(box, json, "pairs/0/metrics/lwlock.WALInsert.exclusive/a") > 160);
}

TEST(comparison_says_that_the_changed_setting_is_not_modelled)
{
    g_autoptr(Sandbox) box = sandbox_create();
    sandbox_output(box, COMMITS);
    sandbox_output(box, COMMITS "--set jit_above_cost=2");
    assert_contains(json_text_at(box, sandbox_output(box, "compare --format json"), "notes"),
                    "in B, jit_above_cost is not modelled");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_metric_of_a_run_is_defined),
        cmocka_unit_test(misspelt_name_is_refused_and_absent_wait_is_not),
        cmocka_unit_test(renamed_wait_is_found_and_no_other),
        cmocka_unit_test(releases_side_by_side_have_one_row_for_a_renamed_wait),
        cmocka_unit_test(comparison_says_that_the_changed_setting_is_not_modelled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
