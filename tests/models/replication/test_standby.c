/* A primary and its standby, against closed forms and what real servers did. */
#include "tests/support/command.h"
#include "tests/support/scenario.h"
#include "tests/support/unit.h"

#include <string.h>

#define CONFLICTS "tests/models/replication/conflicts.yaml"

static const char writes[] = "postgres: {settings: {autovacuum: off}}\n"
                             "standby: on\n"
                             "database: {setup: CREATE TABLE t (id int);}\n"
                             "run: {start: cold}\n"
                             "workload:\n"
                             "  - {transactions: 20, scripts: [sql: INSERT INTO t VALUES (1);]}\n";

static double total(const Outcome *outcome, const char *name)
{
    return metrics_value(&outcome->metrics, "%s", name);
}

/* Destroys the outcome. */
static double only(Outcome *outcome, const char *name)
{
    double value = total(outcome, name);

    outcome_destroy(outcome);
    return value;
}

static void assert_diagnosed(const Outcome *outcome, const char *phrase)
{
    for (int i = 0; i < outcome->diagnosis.count; i++)
        if (strstr(outcome->diagnosis.items[i], phrase))
            return;
    fail_msg("the diagnosis does not say \"%s\"", phrase);
}

/* On real servers, the reader's own deadlock check ends the last case after a second. */
TEST(replay_waits_out_the_delay_and_then_cancels_the_reader)
{
    static const char *const kinds[] = {"snapshot", "lock", "bufferpin"};
    Outcomes runs = SIMULATE_SWEEP(CONFLICTS);

    for (int i = 0; i < LENGTH_OF(kinds); i++) {
        assert_int_equal(metrics_value(&runs.items[i]->metrics, "standby.conflicts.%s", kinds[i]),
                         1);
        assert_between(total(runs.items[i], "standby.replay_lag_max_ms"), 500, 530);
        assert_diagnosed(runs.items[i], "Replay cancels 1 of the readers' transactions");
    }
    for (int i = 0; i < runs.count; i++) {
        assert_int_equal(total(runs.items[i], "standby.conflicts"), i < LENGTH_OF(kinds));
        assert_int_equal(total(runs.items[i], "group.reader.failed"), 1);
    }
    assert_within(total(runs.items[3], "standby.replay_lag_max_ms"), 900, 0.05);
    outcomes_destroy(runs);
}

/* The reader holds its lock from 0.3 s to 2.3 s, and replay wants it at 0.6 s. */
TEST(with_no_limit_replay_waits_for_the_reader)
{
    Outcome *outcome =
        SIMULATE(CONFLICTS, "kind=lock", "standby.settings.max_standby_streaming_delay=-1");

    assert_int_equal(total(outcome, "standby.conflicts"), 0);
    assert_int_equal(total(outcome, "group.reader.transactions"), 1);
    assert_within(total(outcome, "standby.replay_lag_max_ms"), 1700, 0.03);
    assert_within(total(outcome, "standby.startup.conflict_seconds"), 1.7, 0.03);
    assert_diagnosed(outcome, "Lock:relation");
    outcome_destroy(outcome);
}

/* The leader stays on a page with nothing to prune, and a full queue stops the workers on theirs.
 */
TEST(a_parallel_workers_pin_cancels_its_leader)
{
    static const char parallel[] =
        "postgres: {version: 15, settings: {autovacuum: off, parallel_setup_cost: 0,\n"
        "  parallel_tuple_cost: 0, min_parallel_table_scan_size: 0}}\n"
        "standby: {settings: {max_standby_streaming_delay: 100ms}}\n"
        "database:\n"
        "  setup: CREATE TABLE t (id int, pad char(500)); INSERT INTO t SELECT "
        "generate_series(1, 3000), '';\n"
        "run: {start: cold}\n"
        "workload:\n"
        "  - {name: reader, server: standby, start_at: 300ms, transactions: 1,\n"
        "     scripts: [sql: 'SELECT pad, pg_sleep(1) FROM t LIMIT 2;']}\n"
        "  - name: writer\n"
        "    transactions: 1\n"
        "    scripts:\n"
        "      - sql: |\n"
        "          DELETE FROM t WHERE id > 100 AND id % 10 = 0;\n"
        "          \\sleep 600 ms\n"
        "          VACUUM t;\n"
        "          CHECKPOINT;\n";
    Outcome *outcome = SIMULATE(parallel);

    assert_int_equal(total(outcome, "standby.conflicts.bufferpin"), 1);
    assert_between(total(outcome, "standby.startup.conflict_seconds"), 0.05, 0.15);
    outcome_destroy(outcome);
}

TEST(feedback_spares_a_snapshot_but_not_a_lock)
{
    const char *on = "standby.settings.hot_standby_feedback=on";

    assert_int_equal(only(SIMULATE(CONFLICTS, "kind=snapshot", on), "standby.conflicts"), 0);
    assert_int_equal(only(SIMULATE(CONFLICTS, "kind=lock", on), "standby.conflicts"), 1);
}

/* A flush takes 4 ms on either server, a round trip 10 ms, and replay is delayed until 50 ms. */
TEST(each_level_of_synchronous_commit_waits_for_its_own_step)
{
    static const struct {
        const char *level;
        double least_ms, most_ms;
    } levels[] = {{"synchronous_commit=off", 0, 1},
                  {"synchronous_commit=local", 4, 5.5},
                  {"synchronous_commit=remote_write", 14, 16},
                  {"synchronous_commit=on", 18, 20.5},
                  {"synchronous_commit=remote_apply", 55, 57}};

    for (int i = 0; i < LENGTH_OF(levels); i++)
        assert_between(only(SIMULATE(writes, levels[i].level, "synchronous_standby_names=*",
                                     "machine.base=default", "machine.costs.device_flush=4ms",
                                     "standby.round_trip=10ms",
                                     "standby.settings.recovery_min_apply_delay=50ms"),
                            "latency_p50_ms"),
                       levels[i].least_ms, levels[i].most_ms);
    assert_between(
        only(SIMULATE(writes, "synchronous_commit=remote_apply", "standby.round_trip=10ms"),
             "latency_p50_ms"),
        0, 5);
}

TEST(the_standbys_counters_cover_what_it_replays_after_the_run)
{
    Outcome *prompt = SIMULATE(writes);
    Outcome *late = SIMULATE(writes, "standby.settings.recovery_min_apply_delay=1min");

    assert_int_equal(total(late, "standby.startup.hits"), total(prompt, "standby.startup.hits"));
    assert_within(total(late, "standby.catch_up_seconds"), 60, 0.01);
    assert_within(total(late, "standby.replay_lag_max_ms"), 60000, 0.01);
    assert_within(total(late, "standby.replay_lag_bytes"), total(late, "wal_bytes"), 0.2);
    assert_diagnosed(late, "recovery_min_apply_delay");
    outcome_destroy(prompt);
    outcome_destroy(late);
}

TEST(a_reader_sees_a_commit_only_once_it_is_replayed)
{
    const char *reader =
        "workload.reader={server: standby, start_at: 1s, transactions: 1, scripts: "
        "[sql: \"SELECT count(*) AS n FROM t \\\\gset\\n\\\\sleep :n ms\"]}";

    assert_between(only(SIMULATE(writes, reader), "group.reader.latency_avg_ms"), 20, 22);
    assert_between(only(SIMULATE(writes, reader, "standby.settings.recovery_min_apply_delay=2s"),
                        "group.reader.latency_avg_ms"),
                   0, 2);
}

TEST(a_restartpoint_needs_a_replayed_checkpoint)
{
    const char *timeout = "standby.settings.checkpoint_timeout=30s";
    const char *steady = "workload.steady={rate: 5, scripts: [sql: INSERT INTO t VALUES (1);]}";

    assert_int_equal(
        only(SIMULATE(writes, steady, timeout, "run.duration=100s"), "standby.buffers_checkpoint"),
        0);
    assert_true(
        only(SIMULATE(writes, steady, timeout, "run.duration=100s", "checkpoint_timeout=30s"),
             "standby.buffers_checkpoint") > 0);
}

/* A build with checks also compares the two servers' pages at the end. */
TEST(readers_go_on_through_ddl_and_cancellations_of_every_kind)
{
    Outcomes runs = SIMULATE_SWEEP("tests/models/replication/turmoil.yaml");

    for (int i = 0; i < runs.count; i++) {
        assert_true(total(runs.items[i], "standby.conflicts.snapshot") > 0);
        assert_true(total(runs.items[i], "standby.conflicts.lock") > 0);
        assert_true(total(runs.items[i], "standby.conflicts.bufferpin") > 0);
        assert_true(total(runs.items[i], "standby.tps") > 100);
        assert_between(total(runs.items[i], "standby.catch_up_seconds"), 0, 1);
    }
    outcomes_destroy(runs);
}

/* 80 rows fill ten pages. */
TEST(a_group_with_replay_runs_on_a_primary_and_the_metrics_are_the_standbys)
{
    static const char old[] =
        "postgres: {version: 14}\n"
        "database:\n"
        "  setup: CREATE TABLE t (pad char(900)); INSERT INTO t SELECT '' FROM generate_series(1, "
        "80);\n"
        "workload: [{replay: on, transactions: 1, scripts: [sql: TRUNCATE t;]}]\n";
    Outcome *lookup = SIMULATE(old, "shared_buffers=8GB");
    Outcome *scan = SIMULATE(old, "shared_buffers=8GB", "postgres.version=13");

    assert_between(total(lookup, "dropped_blocks"), 10, 14);
    assert_true(total(lookup, "drop_buffers_seconds") ==
                total(lookup, "standby.drop_buffers_seconds"));
    assert_true(total(scan, "drop_buffers_seconds") > 20 * total(lookup, "drop_buffers_seconds"));
    outcome_destroy(lookup);
    outcome_destroy(scan);
}

TEST(what_postgres_would_refuse_is_refused_with_a_remedy)
{
    static const char *const cases[][2] = {
        {"wal_level=minimal", "set it to replica"},
        {"max_wal_senders=0", "no standby can connect"},
        {"standby.settings.max_connections=50", "make it at least 100"},
        {"standby.settings.data_checksums=off", "set that in postgres.settings"},
        {"standby.settings.shared_bufers=1GB", "shared_buffers"},
        {"wal_receiver_status_interval=0 --set synchronous_standby_names=s", "sends no replies"},
        {"standby.round_trip=-1ms", "round_trip"},
        {"workload.main.server=standby", "read-only"},
        {"workload.main.replay=on", "remove `replay`"},
        {"standby=maybe", "must be a set of keys"},
    };
    g_autoptr(Sandbox) box = sandbox_create();

    sandbox_write(box, "s.yaml", writes);
    for (int i = 0; i < LENGTH_OF(cases); i++) {
        Result result = sandbox_pgsim(box, "run s.yaml --set %s", cases[i][0]);

        assert_contains(result.err, cases[i][1]);
        assert_int_equal(result.status, 2);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(replay_waits_out_the_delay_and_then_cancels_the_reader),
        cmocka_unit_test(with_no_limit_replay_waits_for_the_reader),
        cmocka_unit_test(a_parallel_workers_pin_cancels_its_leader),
        cmocka_unit_test(feedback_spares_a_snapshot_but_not_a_lock),
        cmocka_unit_test(each_level_of_synchronous_commit_waits_for_its_own_step),
        cmocka_unit_test(the_standbys_counters_cover_what_it_replays_after_the_run),
        cmocka_unit_test(a_reader_sees_a_commit_only_once_it_is_replayed),
        cmocka_unit_test(a_restartpoint_needs_a_replayed_checkpoint),
        cmocka_unit_test(readers_go_on_through_ddl_and_cancellations_of_every_kind),
        cmocka_unit_test(a_group_with_replay_runs_on_a_primary_and_the_metrics_are_the_standbys),
        cmocka_unit_test(what_postgres_would_refuse_is_refused_with_a_remedy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
