/* A short window must stand for the same window of a long run. */
#include "tests/support/command.h"
#include "tests/support/scenario.h"
#include "tests/support/unit.h"

#include <glib.h>

static const char tpcb[] =
    "{postgres: {settings: {shared_buffers: 1GB, checkpoint_timeout: 30s, max_wal_size: 16GB}},"
    " database: {scale: 20}, run: {duration: 36s, progress: 4s},"
    " workload: [{name: main, clients: 2, protocol: prepared, scripts: [{builtin: tpcb-like}]}]}";

static double per(const Metrics *metrics, const char *amount, const char *base)
{
    return metrics_value(metrics, "%s", amount) / metrics_value(metrics, "%s", base);
}

/* Early, when many updates are not HOT yet; later; and while a checkpoint is writing. */
TEST(an_aged_window_matches_the_same_window_of_a_full_run)
{
    static const int windows[] = {1, 5, 8};
    Outcome *full = SIMULATE(tpcb, "run.age=0");

    for (int i = 0; i < LENGTH_OF(windows); i++) {
        const Metrics *wanted = &full->timeline.items[windows[i]].metrics;
        g_autofree char *age = g_strdup_printf("run.age=%ds", 4 * windows[i]);
        Outcome *aged = SIMULATE(tpcb, age, "run.duration=4s");
        const Metrics *metrics = &aged->metrics;

        assert_within(metrics_value(metrics, "tps"), metrics_value(wanted, "tps"), 0.05);
        assert_within(per(metrics, "n_tup_hot_upd", "n_tup_upd"),
                      per(wanted, "n_tup_hot_upd", "n_tup_upd"), 0.05);
        assert_within(per(metrics, "wal_bytes", "transactions"),
                      per(wanted, "wal_bytes", "transactions"), 0.05);
        outcome_destroy(aged);
    }
    /* The windows differ, or age would have had nothing to do. */
    assert_true(per(&full->timeline.items[1].metrics, "wal_bytes", "transactions") >
                3 * per(&full->timeline.items[5].metrics, "wal_bytes", "transactions"));
    outcome_destroy(full);
}

/* Each page is read eight times for each update, so a reader has pruned it long before the window.
 */
TEST(readers_have_pruned_the_pages_of_an_aged_table)
{
    static const char mix[] =
        "{postgres: {settings: {shared_buffers: 1GB, max_wal_size: 16GB, autovacuum: off}},"
        " database: {scale: 20}, run: {duration: 12s, progress: 500ms}, workload: [{name: main,"
        " clients: 2, protocol: prepared,"
        " scripts: [{builtin: select-only, weight: 8}, {builtin: simple-update}]}]}";
    Outcome *full = SIMULATE(mix, "run.age=0");
    Outcome *aged = SIMULATE(mix, "run.age=11500ms", "run.duration=500ms");

    assert_within(
        per(&aged->metrics, "wal_records", "n_tup_upd"),
        per(&full->timeline.items[full->timeline.count - 1].metrics, "wal_records", "n_tup_upd"),
        0.05);
    outcome_destroy(aged);
    outcome_destroy(full);
}

/* The pool is too large for settling to turn it over, so the state must have been built right. */
static void expect_steady_state(const char *draw)
{
    g_autofree char *reads = g_strdup_printf(
        "{postgres: {settings: {shared_buffers: 768MB}}, database: {scale: 300},"
        " workload: [{name: main, clients: 4, protocol: prepared, transactions: 15000, scripts: "
        "[{sql:"
        " \"\\\\set aid %s\\nSELECT abalance FROM pgbench_accounts WHERE aid = :aid;\"}]}]}",
        draw);
    Outcome *warm = SIMULATE(reads);
    Outcome *unwarmed = SIMULATE(reads, "run.start=cold");
    Outcome *cold = SIMULATE(reads, "run.start=cold", "workload.main.transactions=300000");

    double steady =
        metrics_value(&cold->timeline.items[cold->timeline.count - 2].metrics, "hit_ratio");
    assert_between(metrics_value(&warm->metrics, "hit_ratio"), steady - 0.01, steady + 0.01);
    assert_true(metrics_value(&unwarmed->metrics, "hit_ratio") < steady - 0.05);
    outcome_destroy(unwarmed);
    outcome_destroy(warm);
    outcome_destroy(cold);
}

TEST(a_warm_pool_hits_as_a_cold_one_does_after_many_turns)
{
    expect_steady_state("random(1, 30000000)");
    expect_steady_state("random_gaussian(1, 30000000, 6)");
}

/* The pilot's files, which grow and are replaced, are not those that the real run starts with. */
TEST(a_workload_that_makes_new_files_can_be_aged)
{
    Outcome *outcome = SIMULATE(
        "{database: {setup: 'CREATE TABLE t (id serial PRIMARY KEY, v int)'},"
        " run: {age: 10min, duration: 100ms}, workload: [{name: main, clients: 4, scripts: [{sql:"
        " \"BEGIN;\\nTRUNCATE t;\\nINSERT INTO t (v) SELECT g FROM generate_series(1, 1000) g;"
        "\\nEND;\"}]}]}");

    assert_true(metrics_value(&outcome->metrics, "dropped_blocks") > 0);
    outcome_destroy(outcome);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_aged_window_matches_the_same_window_of_a_full_run),
        cmocka_unit_test(readers_have_pruned_the_pages_of_an_aged_table),
        cmocka_unit_test(a_warm_pool_hits_as_a_cold_one_does_after_many_turns),
        cmocka_unit_test(a_workload_that_makes_new_files_can_be_aged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
