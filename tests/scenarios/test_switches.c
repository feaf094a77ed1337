/* Mechanisms that differ between protocols, releases and patches, as counts that the source gives.
 */
#include "tests/support/scenario.h"
#include "tests/support/unit.h"

#define HUNDRED_OF(sql)    \
    "run: {start: cold}\n" \
    "workload: [{transactions: 100, scripts: [{sql: \"" sql "\"}]}]\n"

static double take(Outcome *outcome, const char *metric)
{
    double value = metrics_value(&outcome->metrics, "%s", metric);
    outcome_destroy(outcome);
    return value;
}

/* postgres.c takes one at Parse and one at Bind, and pquery.c the third. Connecting takes one. */
TEST(the_extended_protocol_takes_a_third_snapshot)
{
    const char *yaml = HUNDRED_OF("SELECT 1");
    const char *locks = "lwlock.ProcArray.shared";

    assert_int_equal(take(SIMULATE(yaml, "workload.main.protocol=simple"), locks), 201);
    assert_int_equal(take(SIMULATE(yaml, "workload.main.protocol=prepared"), locks), 201);
    assert_int_equal(take(SIMULATE(yaml, "workload.main.protocol=extended"), locks), 301);
}

/* The function calls ReadNextFullTransactionId in the programs of 12, and not in those of 13. */
TEST(txid_current_reads_the_epoch_under_a_lock_until_release_13)
{
    const char *yaml = HUNDRED_OF("SELECT txid_current()");

    assert_int_equal(
        take(SIMULATE(yaml, "postgres.version=13", "postgres.mechanisms.txid_epoch_lock=on"),
             "lwlock.XidGen.shared"),
        100);
    assert_int_equal(take(SIMULATE(yaml, "postgres.version=13"), "lwlock.XidGen.shared"), 0);
}

/* With a limit that it never reaches, the bgwriter is there to spare the backends their writes. */
TEST(the_bgwriter_cleans_ahead_of_a_policy_that_is_not_the_clock)
{
    Outcome *outcome =
        SIMULATE("postgres:\n"
                 "  settings: {shared_buffers: 64MB, bgwriter_lru_maxpages: 10000, fsync: off}\n"
                 "  mechanisms: {eviction: random}\n"
                 "database: {scale: 20}\n"
                 "run: {duration: 20s}\n"
                 "workload: [{clients: 2, rate: 1000, scripts: [builtin: simple-update]}]\n");
    double cleaned = metrics_value(&outcome->metrics, "buffers_clean");

    assert_true(cleaned > 5 * take(outcome, "buffers_backend"));
}

/* Before 13, COPY alone skips WAL. Otherwise each of these 10,000 rows has a record. */
TEST(an_old_release_logs_inserts_into_a_new_table_under_minimal)
{
    const char *yaml =
        HUNDRED_OF("BEGIN; TRUNCATE t; INSERT INTO t SELECT g FROM generate_series(1, 100) "
                   "g; END;") "database: {setup: CREATE TABLE t (a int)}\n"
                              "postgres: {settings: {wal_level: minimal}}\n";

    assert_between(take(SIMULATE(yaml, "postgres.version=12"), "wal_records"), 10000, 11000);
    assert_between(take(SIMULATE(yaml, "postgres.version=13"), "wal_records"), 100, 1000);
}

/* The same images, whether the server or the session asks for compression. */
TEST(a_session_can_set_wal_compression)
{
    const char *yaml = "database: {scale: 1}\n" HUNDRED_OF(
        "UPDATE pgbench_accounts SET abalance = 1 WHERE aid <= 1000");
    const char *by_set = "workload.main.scripts=[sql: 'SET wal_compression = lz4; "
                         "UPDATE pgbench_accounts SET abalance = 1 WHERE aid <= 1000;']";
    const char *once = "workload.main.transactions=1";
    double compressed = take(SIMULATE(yaml, once, "wal_compression=lz4"), "wal_bytes");

    assert_int_equal(take(SIMULATE(yaml, once, by_set), "wal_bytes"), compressed);
    assert_true(take(SIMULATE(yaml, once), "wal_bytes") > 1.2 * compressed);
}

/* The table has 443 pages. With a ring of 16, a second ANALYZE must read most of them again. */
TEST(a_session_can_set_the_ring_of_vacuum_and_analyze)
{
    const char *yaml = "database: {setup: 'CREATE TABLE t (id int); INSERT INTO t SELECT "
                       "generate_series(1, 100000);'}\n"
                       "run: {start: cold}\n"
                       "workload: [{transactions: 2, scripts: [sql: ANALYZE t;]}]\n";
    const char *small =
        "workload.main.scripts=[sql: 'SET vacuum_buffer_usage_limit = 128; ANALYZE t;']";
    const char *none =
        "workload.main.scripts=[sql: 'SET vacuum_buffer_usage_limit = 0; ANALYZE t;']";

    assert_between(take(SIMULATE(yaml, small), "heap_blks_read"), 2 * 443 - 16, 2 * 443);
    assert_int_equal(take(SIMULATE(yaml, none), "heap_blks_read"), 443);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_extended_protocol_takes_a_third_snapshot),
        cmocka_unit_test(txid_current_reads_the_epoch_under_a_lock_until_release_13),
        cmocka_unit_test(the_bgwriter_cleans_ahead_of_a_policy_that_is_not_the_clock),
        cmocka_unit_test(a_session_can_set_wal_compression),
        cmocka_unit_test(a_session_can_set_the_ring_of_vacuum_and_analyze),
        cmocka_unit_test(an_old_release_logs_inserts_into_a_new_table_under_minimal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
