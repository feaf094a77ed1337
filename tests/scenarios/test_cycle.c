/* With no run.age, a window of any length stands for the whole checkpoint cycle. */
#include "tests/support/scenario.h"
#include "tests/support/unit.h"

#include <glib.h>

static const char UPDATES[] =
    "{postgres: {version: 17, settings: {shared_buffers: 512MB, checkpoint_timeout: 30s,"
    " max_wal_size: 16GB, synchronous_commit: off}}, database: {scale: 10}, run: {duration: 2s},"
    " workload: [{name: main, clients: 4, protocol: prepared, rate: 1000,"
    " scripts: [{builtin: simple-update}]}]}";

/* From 18, checksums are on, and a reader's hint can need an image. */
#define WITH_READERS                                  \
    "postgres.version=18", "workload.main.rate=2000", \
        "workload.main.scripts=[{builtin: select-only, weight: 3}, {builtin: simple-update}]"

static double each(const Outcome *outcome, const char *counter)
{
    return metrics_value(&outcome->metrics, "%s", counter) /
           metrics_value(&outcome->metrics, "transactions");
}

static double checkpoints(const Outcome *outcome)
{
    return metrics_value(&outcome->metrics, "checkpoints_timed") +
           metrics_value(&outcome->metrics, "checkpoints_req");
}

static void expect_alike(Outcome *window, Outcome *cycles, double tolerance)
{
    assert_true(checkpoints(window) == 0 && checkpoints(cycles) >= 2);
    assert_within(each(window, "wal_bytes"), each(cycles, "wal_bytes"), tolerance);
    assert_within(each(window, "buffers_checkpoint"), each(cycles, "buffers_checkpoint"), 0.3);
    outcome_destroy(window);
    outcome_destroy(cycles);
}

#define EXPECT_LIKE_WHOLE_CYCLES(tolerance, ...) \
    expect_alike(SIMULATE(UPDATES, __VA_ARGS__), \
                 SIMULATE(UPDATES, __VA_ARGS__, "run.duration=60s"), tolerance)

TEST(a_short_window_writes_as_whole_cycles_do)
{
    EXPECT_LIKE_WHOLE_CYCLES(0.15, "run.seed=2");
    /* Four cycles, by whose end fewer updates are a page's first and change the index. */
    EXPECT_LIKE_WHOLE_CYCLES(0.2, "max_wal_size=192MB", "checkpoint_timeout=5min");
    EXPECT_LIKE_WHOLE_CYCLES(0.2, WITH_READERS);
    EXPECT_LIKE_WHOLE_CYCLES(
        0.15, "workload.main.scripts=[{sql: \"\\\\set aid random_gaussian(1, 1000000, 8)\\n"
              "UPDATE pgbench_accounts SET abalance = 1 WHERE aid = :aid;\"}]");
}

TEST(appended_pages_need_no_image_and_are_written_as_they_fill)
{
    Outcome *outcome = SIMULATE(
        UPDATES, "workload.main.scripts=[{sql: 'INSERT INTO pgbench_history (tid) SELECT g "
                 "FROM generate_series(1, 100) g;'}]");
    /* A row with nulls takes 28 bytes, aligned to 32, and a line pointer: 226 fill a page. */
    assert_within(each(outcome, "buffers_checkpoint"), 100.0 / 226, 0.2);
    assert_between(each(outcome, "wal_fpi"), 0, 0.01);
    outcome_destroy(outcome);
}

/* Begun at a checkpoint, a cycle and a half would hold two bursts of images. */
TEST(a_window_of_a_cycle_and_a_half_or_of_a_count_writes_at_the_same_rate)
{
    Outcome *cycles = SIMULATE(UPDATES, "run.duration=60s");
    Outcome *between = SIMULATE(UPDATES, "run.duration=40s");
    Outcome *counted = SIMULATE(UPDATES, "workload.main.transactions=500");

    assert_true(checkpoints(between) == 1);
    assert_within(each(between, "wal_bytes"), each(cycles, "wal_bytes"), 0.1);
    assert_within(each(counted, "wal_bytes"), each(cycles, "wal_bytes"), 0.15);
    outcome_destroy(counted);
    outcome_destroy(between);
    outcome_destroy(cycles);
}

/* Of 16,394 heap pages and 2,745 leaves, the first 200 updates seldom meet one twice. */
TEST(an_age_of_zero_is_the_moment_after_a_checkpoint)
{
    Outcome *outcome =
        SIMULATE(UPDATES, "run.age=0", "workload.main.transactions=50", "run.duration=1ms");
    assert_between(each(outcome, "wal_fpi"), 1.7, 2.05);
    outcome_destroy(outcome);
}

/* It does not recur in each cycle, however fast it goes through the table. */
TEST(a_single_statement_logs_an_image_of_every_page_that_it_changes)
{
    Outcome *outcome =
        SIMULATE("{database: {scale: 2}, postgres: {version: 17}, workload: [{transactions: 1,"
                 " scripts: [{sql: 'DELETE FROM pgbench_accounts;'}]}]}");
    assert_within(each(outcome, "wal_fpi"), 200000.0 / 61, 0.01);
    outcome_destroy(outcome);
}

/* By `pgsim measure` on 17.10 and 18.6 with these scenarios, over the first three cycles. */
TEST(a_short_window_writes_as_a_real_server_does_over_whole_cycles)
{
    Outcome *updates = SIMULATE(UPDATES);
    /* Few of its transactions write, so it needs longer for chance to even out. */
    Outcome *mix = SIMULATE(UPDATES, WITH_READERS, "run.duration=8s");

    assert_within(each(updates, "wal_bytes"), 4404, 0.15);
    assert_within(each(updates, "wal_fpi"), 0.520, 0.15);
    assert_within(each(mix, "wal_bytes"), 1844, 0.15);
    assert_within(each(mix, "wal_fpi"), 0.222, 0.15);
    outcome_destroy(mix);
    outcome_destroy(updates);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_short_window_writes_as_whole_cycles_do),
        cmocka_unit_test(appended_pages_need_no_image_and_are_written_as_they_fill),
        cmocka_unit_test(a_window_of_a_cycle_and_a_half_or_of_a_count_writes_at_the_same_rate),
        cmocka_unit_test(an_age_of_zero_is_the_moment_after_a_checkpoint),
        cmocka_unit_test(a_single_statement_logs_an_image_of_every_page_that_it_changes),
        cmocka_unit_test(a_short_window_writes_as_a_real_server_does_over_whole_cycles),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
