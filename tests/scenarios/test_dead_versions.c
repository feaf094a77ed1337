/* Dead versions that are counted (page_summary.h, trail.h), against exact mode, which visits each.
 */
#include "tests/support/exact.h"
#include "tests/support/unit.h"

#include <math.h>

#define SLEEP(time) "\\n\\\\sleep " time "\\n"
#define OPEN(begin, end) "{sql: \"" begin SLEEP("60 s") end "\"}"
#define WRITER OPEN("BEGIN; SELECT txid_current();", "END;")
#define SNAPSHOT "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1;"
#define TIMES_4(text) text text text text
#define READ SLEEP("20 ms") "SELECT v FROM t WHERE id = 1;"
#define READER "{sql: \"" SNAPSHOT TIMES_4(TIMES_4(READ)) "END;\"}"
#define BRIEF "{sql: \"BEGIN; SELECT txid_current();" SLEEP("150 ms") "END;\"}"

#define HOT_ROW "{sql: 'UPDATE t SET v = v + 1 WHERE id = 1'}"
#define HOT_ROWS "{sql: \"\\\\set id random(1, 5)\\nUPDATE t SET v = v + 1 WHERE id = :id;\"}"
#define INDEXED "{sql: 'UPDATE u SET v = v + 1 WHERE id = 1'}"
#define ADD "INSERT INTO t (v) VALUES (0);\\n"
#define TAKE(order)                                                                  \
    "SELECT id FROM t ORDER BY id " order " LIMIT 1 FOR UPDATE SKIP LOCKED \\\\gset" \
    "\\nDELETE FROM t WHERE id = :id;\\n"
#define QUEUE "{sql: \"" ADD TAKE("") "\"}"
#define STACK "{sql: \"" ADD TAKE("DESC") "SELECT max(id) FROM t;\"}"
#define SCANNED "enable_seqscan=on", "enable_indexscan=off"

/* One client, whose counters do not depend on the order of events. */
#define BESIDE(old, script)                                                                        \
    "{postgres: {settings: {fsync: off, autovacuum: off, enable_seqscan: off,"                     \
    "                       max_prepared_transactions: 1}},"                                       \
    " database: {scale: 1, setup: \"CREATE TABLE t (id serial PRIMARY KEY, v int, pad char(100));" \
    "    INSERT INTO t (v, pad) SELECT 0, '' FROM generate_series(1, 5);"                          \
    "    CREATE TABLE u (id int PRIMARY KEY, v int); CREATE INDEX ON u (v);"                       \
    "    INSERT INTO u VALUES (1, 0); VACUUM ANALYZE\"},"                                          \
    " run: {start: cold}, sweep: {run.exact: [off, on]},"                                          \
    " workload: [{name: main, start_at: 10ms, transactions: 2000, protocol: prepared, scripts: "   \
    "[" script "]},"                                                                               \
    "            {name: old, transactions: 1, scripts: [" old "]}]}"

/* The heap pages of a transaction must be enough for the comparison to mean something. */
static void expect_same(Outcomes runs, double least_pages, double tolerance)
{
    static const char *const counters[] = {
        "heap_blks_hit",
        "idx_blks_hit",
        "heap_blks_read",
        "n_tup_hot_upd",
        "wal_records",
        "usagecount.5",
        "lwlock.BufferContent.shared",
        "lwlock.BufferMapping.shared",
        "slru.transaction.blks_hit",
        "slru.subtransaction.blks_hit",
    };
    const Metrics *fast = &runs.items[0]->metrics;
    const Metrics *exact = &runs.items[1]->metrics;

    assert_between(metrics_value(exact, "heap_blks_hit") / metrics_value(exact, "transactions"),
                   least_pages, 1e4);
    for (int i = 0; i < LENGTH_OF(counters); i++) {
        double ours = metrics_value(fast, "%s", counters[i]);
        double theirs = metrics_value(exact, "%s", counters[i]);
        if (fabs(ours - theirs) > tolerance * theirs)
            fail_msg("%s is %.0f, and %.0f in exact mode", counters[i], ours, theirs);
    }
    assert_within(metrics_value(fast, "group.main.tps"), metrics_value(exact, "group.main.tps"),
                  0.02);
    outcomes_destroy(runs);
}

TEST(whatever_holds_the_horizon)
{
    expect_same(SIMULATE_SWEEP(BESIDE(WRITER, HOT_ROW)), 15, 0);
    expect_same(SIMULATE_SWEEP(BESIDE(OPEN(SNAPSHOT, "END;"), HOT_ROWS)), 15, 0);
    expect_same(SIMULATE_SWEEP(BESIDE(OPEN("BEGIN; SELECT txid_current(); PREPARE TRANSACTION 'x';",
                                           "COMMIT PREPARED 'x';"),
                                      HOT_ROW),
                               "postgres.version=9.4"),
                15, 0);
}

TEST(sequential_scans)
{
    expect_same(SIMULATE_SWEEP(BESIDE(WRITER, HOT_ROWS), SCANNED), 15, 0);
    expect_same(SIMULATE_SWEEP(BESIDE(WRITER, HOT_ROW), SCANNED, "shared_buffers=1MB"), 15, 0.002);
}

TEST(new_index_entries_and_their_check_of_uniqueness)
{
    expect_same(SIMULATE_SWEEP(BESIDE(WRITER, INDEXED)), 900, 0);
    expect_same(SIMULATE_SWEEP(BESIDE(WRITER, "{sql: 'INSERT INTO t VALUES (1, 0) ON CONFLICT (id) "
                                              "DO UPDATE SET v = t.v + 1'}")),
                15, 0);
}

TEST(a_queue_and_a_stack)
{
    expect_same(SIMULATE_SWEEP(BESIDE(WRITER, QUEUE)), 5, 0);
    expect_same(SIMULATE_SWEEP(BESIDE(WRITER, STACK)), 5, 0);
}

TEST(the_old_transaction_reads_too)
{
    expect_same(SIMULATE_SWEEP(BESIDE(READER, HOT_ROW)), 15, 0.005);
    expect_same(SIMULATE_SWEEP(BESIDE(READER, HOT_ROW), SCANNED), 15, 0.005);
}

TEST(the_old_transaction_ends)
{
    expect_same(SIMULATE_SWEEP(BESIDE(BRIEF, INDEXED)), 100, 0.005);
    expect_same(SIMULATE_SWEEP(BESIDE(BRIEF, HOT_ROWS), SCANNED), 10, 0.005);
}

TEST(an_overflowed_snapshot_still_reads_pg_subtrans)
{
    Outcomes runs = SIMULATE_SWEEP(
        BESIDE(
            OPEN("BEGIN;" TIMES_4(TIMES_4(TIMES_4(
                     "SAVEPOINT a; DELETE FROM u WHERE id = 1; "
                     "INSERT INTO u VALUES (1, 0);"))) "SAVEPOINT a; DELETE FROM u WHERE id = 1;",
                 "END;"),
            HOT_ROW),
        MAIN "transactions=1200");
    assert_between(metrics_value(&runs.items[0]->metrics, "slru.subtransaction.blks_hit"), 1e6,
                   1e7);
    expect_same(runs, 10, 0.005);
}

TEST(many_clients_agree)
{
    expect_agreement(
        SIMULATE_SWEEP(PGBENCH("{builtin: tpcb-like}]}, {name: old, scripts: [" WRITER),
                       MAIN "clients=8", MAIN "threads=4", "fsync=off", "run.duration=400ms"),
        NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whatever_holds_the_horizon),
        cmocka_unit_test(sequential_scans),
        cmocka_unit_test(new_index_entries_and_their_check_of_uniqueness),
        cmocka_unit_test(a_queue_and_a_stack),
        cmocka_unit_test(the_old_transaction_reads_too),
        cmocka_unit_test(the_old_transaction_ends),
        cmocka_unit_test(an_overflowed_snapshot_still_reads_pg_subtrans),
        cmocka_unit_test(many_clients_agree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
