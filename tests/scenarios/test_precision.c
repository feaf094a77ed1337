/* What makes a short sweep trustworthy: when a point may stop early, and what its variants share.
 */
#include "tests/support/scenario.h"
#include "tests/support/unit.h"

#include <string.h>

static const char READS[] =
    "{database: {scale: 5}, run: {duration: 2s}, "
    "workload: [{clients: 4, threads: 4, scripts: [{builtin: select-only}]}]}";

/* A thousand steady transactions a second, each with 3 kB for the heap and for the log. */
static const char WRITES[] =
    "{postgres: {settings: {fsync: off, autovacuum: off, shared_buffers: 2MB}}, "
    "database: {setup: 'CREATE TABLE t (v text)'}, run: {duration: 20s, precision: 2%}, "
    "workload: [{clients: 1, scripts: [{sql: \"INSERT INTO t SELECT repeat('x', 1000) "
    "FROM generate_series(1, 3);\\n\\\\sleep 1 ms\"}]}]}";

static bool says_it_stopped_early(const Outcome *outcome)
{
    for (int i = 0; i < outcome->notes.count; i++)
        if (strstr(outcome->notes.items[i], "stopped early"))
            return true;
    return false;
}

static double seconds_run(const Outcome *outcome)
{
    return outcome->timeline.items[outcome->timeline.count - 1].end_seconds;
}

TEST(steady_reads_stop_early_within_the_precision_and_say_so)
{
    Outcome *whole = SIMULATE(READS);
    Outcome *early = SIMULATE(READS, "run.precision=1%");

    assert_false(says_it_stopped_early(whole));
    assert_true(says_it_stopped_early(early));
    assert_between(seconds_run(early), 0, 0.5);
    assert_within(metrics_value(&early->metrics, "tps"), metrics_value(&whole->metrics, "tps"),
                  0.01);
    outcome_destroy(whole);
    outcome_destroy(early);
}

TEST(writes_stop_early_if_nothing_lies_ahead)
{
    Outcome *outcome = SIMULATE(WRITES);

    assert_true(says_it_stopped_early(outcome));
    assert_between(seconds_run(outcome), 0, 2);
    outcome_destroy(outcome);
}

/* The same steady start must not end a run in which that counter has yet to move. */
static void check_goes_on_until(const char *counter, Outcome *outcome)
{
    assert_between(seconds_run(outcome), 5, 100);
    assert_true(metrics_value(&outcome->metrics, "%s", counter) > 0);
    outcome_destroy(outcome);
}

TEST(calm_before_a_checkpoint_is_not_steady)
{
    check_goes_on_until("checkpoints_req", SIMULATE(WRITES, "max_wal_size=64MB"));
    check_goes_on_until("checkpoints_timed", SIMULATE(WRITES, "checkpoint_timeout=30s",
                                                      "run.duration=40s", "machine.tmpfs=on"));
}

TEST(calm_before_the_kernel_s_write_back_is_not_steady)
{
    check_goes_on_until("device_write_bytes", SIMULATE(WRITES, "machine.costs.dirty_expire=10s"));
    check_goes_on_until("device_write_bytes", SIMULATE(WRITES, "machine.memory=1GB"));
}

TEST(calm_before_the_pool_is_full_is_not_steady)
{
    check_goes_on_until("buffers_backend",
                        SIMULATE(WRITES, "shared_buffers=32MB", "bgwriter_lru_maxpages=0"));
}

/* The rows updated are the sum of 2,000 draws, and settling takes longer with the smaller pool. */
TEST(points_that_differ_in_a_setting_see_the_same_workload)
{
    static const char sweep[] =
        "{database: {scale: 2}, sweep: {run.seed: [1, 2], shared_buffers: [4MB, 256MB]}, "
        "workload: [{clients: 4, transactions: 500, scripts: [{sql: \""
        "\\\\set a 50000 * :client_id + random(1, 40000)\\n\\\\set b :a + random(0, 20)\\n"
        "UPDATE pgbench_accounts SET abalance = 1 WHERE aid BETWEEN :a AND :b\"}]}]}";
    Outcomes points = SIMULATE_SWEEP(sweep);
    double rows[4];

    for (int i = 0; i < LENGTH_OF(rows); i++)
        rows[i] = metrics_value(&points.items[i]->metrics, "n_tup_upd");
    assert_int_not_equal(points.items[0]->fingerprint, points.items[1]->fingerprint);
    assert_int_equal(rows[0], rows[1]);
    assert_int_equal(rows[2], rows[3]);
    assert_int_not_equal(rows[0], rows[2]);
    outcomes_destroy(points);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(steady_reads_stop_early_within_the_precision_and_say_so),
        cmocka_unit_test(writes_stop_early_if_nothing_lies_ahead),
        cmocka_unit_test(calm_before_a_checkpoint_is_not_steady),
        cmocka_unit_test(calm_before_the_kernel_s_write_back_is_not_steady),
        cmocka_unit_test(calm_before_the_pool_is_full_is_not_steady),
        cmocka_unit_test(points_that_differ_in_a_setting_see_the_same_workload),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
