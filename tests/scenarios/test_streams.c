/* Combined and asynchronous reads in whole runs. tests/reference/stream-* has 18's counters. */
#include "tests/support/scenario.h"
#include "tests/support/unit.h"

#include <glib.h>
#include <string.h>

#define EVENTS                                                                              \
    "database:\n  setup: |\n"                                                               \
    "    CREATE TABLE events (id int PRIMARY KEY, kind int, v int, pad char(200));\n"       \
    "    INSERT INTO events SELECT g, g % 500, 0, 'x' FROM generate_series(1, 300000) g;\n" \
    "    CREATE INDEX ON events (kind);\n"                                                  \
    "postgres: {settings: {max_parallel_workers_per_gather: 0, autovacuum: off}}\n"         \
    "run: {start: cold}\n"                                                                  \
    "workload: [{transactions: 1, scripts: [sql: SELECT 1]}]\n"
#define SCRIPT(sql) "workload.main.scripts=[sql: '" sql "']"
#define SEQ_SCAN "SELECT sum(v) FROM events;"
#define SCATTERED "SELECT sum(v) FROM events WHERE kind = 7;"
#define RUN_AND_SCATTERED                                    \
    "SET enable_seqscan = off; SET enable_indexscan = off; " \
    "SELECT sum(v) FROM events WHERE kind = 7 OR id < 30000;"
#define SAMPLE "SET default_statistics_target = 10; ANALYZE events;"

static double total(const Outcome *outcome, const char *name)
{
    return metrics_value(&outcome->metrics, "%s", name);
}

/* Counted by strace on the table's file, on 16, 17 and 18 with io_method = sync. */
TEST(reads_and_advice_are_as_many_as_a_real_servers_system_calls)
{
    static const struct {
        const char *release, *script;
        int reads, advice;
    } cases[] = {
        {"16", SCRIPT(SEQ_SCAN), 9091, 0},
        {"17", SCRIPT(SEQ_SCAN), 572, 0},
        {"18", SCRIPT(SEQ_SCAN), 572, 0},
        {"16", SCRIPT(SCATTERED), 600, 599},
        {"18", SCRIPT(SCATTERED), 600, 597},
        {"17", SCRIPT(RUN_AND_SCATTERED), 1449, 1448},
        {"18", SCRIPT(RUN_AND_SCATTERED), 599, 539},
        {"16", SCRIPT(SAMPLE), 3000, 3000},
        {"17", SCRIPT(SAMPLE), 2031, 2030},
        {"18", SCRIPT(SAMPLE), 1996, 1993},
    };

    for (int i = 0; i < LENGTH_OF(cases); i++) {
        g_autofree char *version = g_strconcat("postgres.version=", cases[i].release, NULL);
        Outcome *outcome = SIMULATE(EVENTS, version, cases[i].script,
                                    g_str_equal(cases[i].release, "18") ? "io_method=sync" : NULL);
        assert_within(total(outcome, "read_calls") - total(outcome, "idx_blks_read"),
                      cases[i].reads, 0.03);
        assert_between(total(outcome, "prefetch_calls"), 0.97 * cases[i].advice,
                       1.03 * cases[i].advice);
        outcome_destroy(outcome);
    }
}

static double backend_cpu_ms(const char *version, const char *setting)
{
    const char *script = SCRIPT("SELECT count(*) FROM events WHERE v > 0;");
    Outcome *outcome = SIMULATE(EVENTS, version, setting, script, "shared_buffers=32MB",
                                "max_connections=10", "workload.main.transactions=3");
    double ms = total(outcome, "latency_avg_ms") * (1 - total(outcome, "wait.IO:AioIoCompletion"));
    outcome_destroy(outcome);
    return ms;
}

/* From the kernel's cache, a real backend took 27 ms for 37 on 17, and 19 ms for 31 on 18. */
TEST(combining_and_workers_each_spare_the_backend_part_of_a_scan)
{
    assert_between(backend_cpu_ms("postgres.version=17", "io_combine_limit=16") /
                       backend_cpu_ms("postgres.version=17", "io_combine_limit=1"),
                   0.6, 0.95);
    assert_between(backend_cpu_ms("postgres.version=18", "io_method=worker") /
                       backend_cpu_ms("postgres.version=18", "io_method=sync"),
                   0.45, 0.85);
}

/* The 9,091 pages are read as 1, 2 and then 2,272 times 4. */
TEST(session_can_set_the_combine_limit_up_to_the_servers_maximum)
{
    const char *const scripts[][2] = {
        {SCRIPT("SET io_combine_limit = 4; " SEQ_SCAN), "io_max_combine_limit=16"},
        {SCRIPT("SET io_combine_limit = 64; " SEQ_SCAN), "io_max_combine_limit=4"}};

    for (int i = 0; i < LENGTH_OF(scripts); i++) {
        Outcome *outcome = SIMULATE(EVENTS, scripts[i][0], scripts[i][1]);
        assert_int_equal(total(outcome, "io.client_backend.bulkread.reads"), 2274);
        outcome_destroy(outcome);
    }
}

/* Each kind of process has its own row, and the rows add up. The leader's SET holds for all. */
TEST(parallel_workers_count_apart_from_their_leader)
{
    Outcome *outcome = SIMULATE(EVENTS, SCRIPT("SET io_combine_limit = 1; " SEQ_SCAN),
                                "max_parallel_workers_per_gather=2");
    double workers = total(outcome, "io.background_worker.bulkread.read_bytes");

    assert_int_equal(workers + total(outcome, "io.client_backend.bulkread.read_bytes"),
                     9091 * 8192);
    assert_int_equal(total(outcome, "io.background_worker.bulkread.reads") * 8192, workers);
    assert_between(workers / (9091 * 8192), 0.5, 0.75);
    outcome_destroy(outcome);
}

/* Were they to stay in step, each would find most pages being read, and so read single pages. */
TEST(one_of_several_synchronized_scans_gets_ahead_and_combines_its_reads)
{
    Outcome *outcome = SIMULATE(EVENTS, SCRIPT(SEQ_SCAN), "workload.main.clients=3",
                                "workload.main.transactions=2");
    assert_between(total(outcome, "heap_blks_read") / total(outcome, "read_calls"), 4, 16);
    outcome_destroy(outcome);
}

TEST(server_without_handles_for_reads_is_refused)
{
    Arena *arena = arena_create();
    Error error = {0};

    assert_null(scenario_plan(arena, OVERRIDES(EVENTS, "io_max_concurrency=0"), &error));
    assert_non_null(strstr(error.message, "make it at least 1, or -1"));
    arena_destroy(arena);
}

/* A transaction that fails in the middle of its scan has reads in flight. */
TEST(failed_scans_leave_no_read_or_pin_behind)
{
    static const char *const methods[] = {"io_method=sync", "io_method=worker",
                                          "io_method=io_uring"};
    const char *script = SCRIPT("UPDATE events SET v = v + 1 WHERE kind = 7;");

    for (int i = 0; i < LENGTH_OF(methods); i++) {
        Outcome *outcome =
            SIMULATE(EVENTS, methods[i], "shared_buffers=4MB", "max_connections=5",
                     "enable_seqscan=off", "default_transaction_isolation=repeatable read",
                     "workload.main.clients=4", "workload.main.transactions=6", script);
        assert_true(total(outcome, "group.main.failed") > 0);
        assert_int_equal(total(outcome, "group.main.failed") + total(outcome, "transactions"), 24);
        outcome_destroy(outcome);
    }
}

/* The table takes seconds to read from this volume. Replay wants it after 0.1 s, and cannot wait.
 */
TEST(cancelled_scan_stops_within_its_reads_in_flight_and_before_its_table_is_truncated)
{
    static const char pair[] =
        "database:\n  setup: |\n"
        "    CREATE TABLE t (kind int, v int, pad char(900));\n"
        "    INSERT INTO t SELECT g % 21, 0, 'x' FROM generate_series(1, 400000) g;\n"
        "    CREATE INDEX ON t (kind);\n"
        "postgres: {settings: {shared_buffers: 16MB, max_connections: 10, fsync: off}}\n"
        "standby: {settings: {max_standby_streaming_delay: 0}}\n"
        "machine: {base: default, storage: cloud-block, memory: 64MB}\n"
        "run: {start: cold}\n"
        "workload:\n"
        "  - {name: ddl, transactions: 1, scripts: [sql: 'SELECT pg_sleep(0.1); TRUNCATE t;']}\n"
        "  - {name: main, server: standby, transactions: 1, scripts: [sql: SELECT 1]}\n";
    static const char *const servers[] = {"postgres.version=16", "io_method=sync",
                                          "io_method=worker", "io_method=io_uring"};
    static const char *const scans[] = {
        SCRIPT("SELECT sum(v) FROM t WHERE v > 0;"), /* in parallel */
        SCRIPT("SET enable_seqscan = off; SET enable_indexscan = off; "
               "SELECT sum(v) FROM t WHERE kind = 1;"),
        SCRIPT("/* pgsim: {cpu: 1ms, pages: {t: 10000}} */ SELECT 1;")};

    for (int i = 0; i < LENGTH_OF(servers) * LENGTH_OF(scans); i++) {
        Outcome *outcome =
            SIMULATE(pair, servers[i % LENGTH_OF(servers)], scans[i / LENGTH_OF(servers)]);
        assert_int_equal(total(outcome, "standby.conflicts.lock"), 1);
        assert_int_equal(total(outcome, "group.main.failed"), 1);
        assert_between(total(outcome, "standby.replay_lag_max_ms"), 0, 100);
        outcome_destroy(outcome);
    }
}

/* Replay cancels the reader during its long count, so the error that follows comes first. */
TEST(cancellation_that_meets_a_caught_error_fails_only_its_transaction)
{
    Outcome *outcome = SIMULATE(
        "database:\n  setup: |\n"
        "    CREATE TABLE t (v int);\n"
        "    CREATE FUNCTION f() RETURNS int LANGUAGE plpgsql AS $$ DECLARE n int; BEGIN\n"
        "      SELECT 1 / (count(*) - 500000) INTO n FROM generate_series(1, 500000); RETURN n;\n"
        "      EXCEPTION WHEN division_by_zero THEN RETURN 0; END $$;\n"
        "postgres: {settings: {fsync: off}}\n"
        "standby: {settings: {max_standby_streaming_delay: 0}}\n"
        "run: {start: cold}\n"
        "workload:\n"
        "  - {name: ddl, transactions: 1, scripts: [sql: 'SELECT pg_sleep(0.002); TRUNCATE t;']}\n"
        "  - {name: main, server: standby, transactions: 1,\n"
        "     scripts: [sql: 'BEGIN; SELECT v FROM t; SELECT f(); END;']}\n");

    assert_int_equal(total(outcome, "standby.conflicts.lock"), 1);
    assert_int_equal(total(outcome, "group.main.failed"), 1);
    outcome_destroy(outcome);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_and_advice_are_as_many_as_a_real_servers_system_calls),
        cmocka_unit_test(combining_and_workers_each_spare_the_backend_part_of_a_scan),
        cmocka_unit_test(session_can_set_the_combine_limit_up_to_the_servers_maximum),
        cmocka_unit_test(parallel_workers_count_apart_from_their_leader),
        cmocka_unit_test(one_of_several_synchronized_scans_gets_ahead_and_combines_its_reads),
        cmocka_unit_test(server_without_handles_for_reads_is_refused),
        cmocka_unit_test(failed_scans_leave_no_read_or_pin_behind),
        cmocka_unit_test(
            cancelled_scan_stops_within_its_reads_in_flight_and_before_its_table_is_truncated),
        cmocka_unit_test(cancellation_that_meets_a_caught_error_fails_only_its_transaction),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
