/* Dead versions behind an old transaction: against exact mode, a real server, and the diagnosis. */
#include "tests/support/command.h"
#include "tests/support/exact.h"
#include "tests/support/unit.h"

#include <glib.h>
#include <math.h>
#include <string.h>

#define SLEEP(time) "\\n\\\\sleep " time "\\n"
#define OPEN(begin, end) "{sql: \"" begin SLEEP("60 s") end "\"}"
#define WRITER OPEN("BEGIN; SELECT txid_current();", "END;")
#define SNAPSHOT "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1;"
#define PREPARED \
    OPEN("BEGIN; SELECT txid_current(); PREPARE TRANSACTION 'x';", "COMMIT PREPARED 'x';")
#define TIMES_4(text) text text text text
#define READ SLEEP("20 ms") "SELECT v FROM t WHERE id = 1;"
#define READER "{sql: \"" SNAPSHOT TIMES_4(TIMES_4(READ)) "END;\"}"
/* It ends when the main client lets it, at that one's 1,200th transaction, whatever their speed. */
#define BRIEF \
    "{sql: \"BEGIN; SELECT txid_current();" SLEEP("20 ms") "SELECT pg_advisory_lock(1);\\nEND;\"}"
#define ENDING(sql)                                                                           \
    "{sql: \"\\\\set n :n + 1\\n\\\\if :n = 1\\nSELECT pg_advisory_lock(1);\\n\\\\elif :n = " \
    "1200\\n"                                                                                 \
    "SELECT pg_advisory_unlock(1);" SLEEP("5 ms") "\\\\endif\\n" sql "\"}"

#define HOT_ROW "{sql: 'UPDATE t SET v = v + 1 WHERE id = 1'}"
#define HOT_ROWS "{sql: \"\\\\set id random(1, 5)\\nUPDATE t SET v = v + 1 WHERE id = :id;\"}"
#define TWICE                                                                            \
    "{sql: \"BEGIN;\\nUPDATE t SET v = 1 WHERE id = 1;\\nUPDATE t SET v = 2 WHERE id = " \
    "1;\\nEND;\"}"
#define INDEXED "{sql: 'UPDATE u SET v = v + 1 WHERE id = 1'}"
#define ADD "INSERT INTO t (v) VALUES (0);\\n"
#define TAKE(order)                                                                  \
    "SELECT id FROM t ORDER BY id " order " LIMIT 1 FOR UPDATE SKIP LOCKED \\\\gset" \
    "\\nDELETE FROM t WHERE id = :id;\\n"
#define QUEUE "{sql: \"" ADD TAKE("") "\"}"
#define STACK "{sql: \"" ADD TAKE("DESC") "SELECT max(id) FROM t;\"}"
#define SCANNED "enable_seqscan=on", "enable_indexscan=off"
#define BITMAP "enable_indexscan=off"

/* One client, whose counters do not depend on the order of events. */
#define SCENARIO(sweep, old, script)                                                               \
    "{postgres: {settings: {fsync: off, autovacuum: off, enable_seqscan: off,"                     \
    "                       max_prepared_transactions: 1}},"                                       \
    " database: {scale: 1, setup: \"CREATE TABLE t (id serial PRIMARY KEY, v int, pad char(100));" \
    "    INSERT INTO t (v, pad) SELECT 0, '' FROM generate_series(1, 5);"                          \
    "    CREATE TABLE u (id int PRIMARY KEY, v int); CREATE INDEX ON u (v);"                       \
    "    INSERT INTO u VALUES (1, 0); VACUUM ANALYZE\"},"                                          \
    " run: {start: cold}, " sweep                                                                  \
    " workload: [{name: main, start_at: 10ms, transactions: 2000, protocol: prepared, scripts: "   \
    "[" script "]},"                                                                               \
    "            {name: old, transactions: 1, scripts: [" old "]}]}"
#define BESIDE(old, script) SCENARIO("sweep: {run.exact: [off, on]},", old, script)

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
    expect_same(SIMULATE_SWEEP(BESIDE(PREPARED, HOT_ROW), "postgres.version=9.4"), 15, 0);
}

TEST(sequential_scans)
{
    expect_same(SIMULATE_SWEEP(BESIDE(WRITER, HOT_ROWS), SCANNED), 15, 0);
    expect_same(SIMULATE_SWEEP(BESIDE(WRITER, HOT_ROW), SCANNED, "shared_buffers=1MB"), 15, 0.002);
}

TEST(bitmap_scans)
{
    expect_same(SIMULATE_SWEEP(BESIDE(WRITER, HOT_ROWS), BITMAP), 15, 0);
    expect_same(SIMULATE_SWEEP(BESIDE(WRITER, INDEXED), BITMAP, MAIN "transactions=1500"), 5, 0);
    expect_same(SIMULATE_SWEEP(BESIDE(READER, HOT_ROW), BITMAP), 15, 0.005);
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
    expect_same(SIMULATE_SWEEP(BESIDE(BRIEF, ENDING("UPDATE u SET v = v + 1 WHERE id = 1")),
                               MAIN "variables.n=0"),
                100, 0.005);
    expect_same(
        SIMULATE_SWEEP(BESIDE(BRIEF, ENDING("UPDATE t SET v = v + 1 WHERE id = :n % 5 + 1")),
                       MAIN "variables.n=0", SCANNED),
        10, 0.005);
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
        MAIN "transactions=700");
    assert_between(metrics_value(&runs.items[0]->metrics, "slru.subtransaction.blks_hit"), 4e5,
                   1e7);
    expect_same(runs, 10, 0.005);
}

/* From a cold start: how long a warm one settles would decide the bloat. */
TEST(many_clients_agree)
{
    expect_agreement(
        SIMULATE_SWEEP(PGBENCH("{builtin: tpcb-like}]}, {name: old, scripts: [" WRITER),
                       MAIN "clients=8", MAIN "threads=4", "fsync=off", "run.start=cold",
                       "run.duration=300ms"),
        NULL);
}

/* ---- Against a real server ---- */

/* The pages that each quarter of a run read, of the heap and of indexes. */
static void expect_growth(const char *scenario, int quarter, const double real[4][2])
{
    double before[2] = {0};

    for (int i = 0; i < 4; i++) {
        g_autofree char *length = g_strdup_printf(MAIN "transactions=%d", (i + 1) * quarter);
        Outcome *outcome = SIMULATE(scenario, "postgres.version=17", length);
        for (int j = 0; j < 2; j++) {
            const char *kind = j ? "idx" : "heap";
            double pages = metrics_value(&outcome->metrics, "%s_blks_hit", kind) +
                           metrics_value(&outcome->metrics, "%s_blks_read", kind);
            assert_within(pages - before[j], real[i][j], 0.005);
            before[j] = pages;
        }
        outcome_destroy(outcome);
    }
}

/* From pg_statio_user_tables on PostgreSQL 17. */
TEST(pages_a_transaction_grow_as_on_a_real_server)
{
    expect_growth(
        SCENARIO("", WRITER, HOT_ROW), 4000,
        (const double[4][2]){{150770, 4070}, {431383, 4070}, {711799, 4069}, {992562, 4070}});
    expect_growth(
        SCENARIO("", WRITER, QUEUE), 2000,
        (const double[4][2]){{18003, 15131}, {35703, 27186}, {53397, 38145}, {71091, 49056}});
    expect_growth(
        SCENARIO("", WRITER, INDEXED), 1000,
        (const double[4][2]){{505262, 3599}, {1509651, 7348}, {2514098, 10680}, {3518515, 13349}});
}

/* ---- The diagnosis ---- */

/* Returns the main group's tps. With no `finding`, the diagnosis must not speak of dead versions.
 */
static double expect_finding(Outcome *outcome, const char *finding)
{
    double tps = metrics_value(&outcome->metrics, "group.main.tps");
    const char *said = NULL;

    for (int i = 0; i < outcome->diagnosis.count; i++)
        if (strstr(outcome->diagnosis.items[i], "dead row versions"))
            said = outcome->diagnosis.items[i];
    if (finding) {
        assert_non_null(said);
        assert_contains(said, finding);
        assert_contains(said, "bloat is in t,");
    } else if (said) {
        fail_msg("it says: %s", said);
    }
    outcome_destroy(outcome);
    return tps;
}

#define LONG MAIN "transactions=8000"

TEST(the_diagnosis_names_the_holder_and_ending_it_helps)
{
    double alone = expect_finding(SIMULATE(SCENARIO("", "{sql: 'SELECT 1'}", HOT_ROW), LONG), NULL);
    double beside = expect_finding(SIMULATE(SCENARIO("", WRITER, HOT_ROW), LONG),
                                   "An open transaction of the group old");
    assert_between(alone / beside, 2, 100);
    expect_finding(SIMULATE(SCENARIO("", OPEN(SNAPSHOT, "END;"), QUEUE), LONG),
                   "An old snapshot of the group old");
    expect_finding(SIMULATE(SCENARIO("", PREPARED, HOT_ROW), LONG, SCANNED),
                   "A prepared transaction");
    expect_finding(SIMULATE(SCENARIO("", WRITER, HOT_ROW), LONG, BITMAP), "An open transaction");
}

/* Here the scans hold the row's lock, so that most backends only wait. */
TEST(the_diagnosis_sees_dead_versions_behind_a_row_s_queue)
{
    expect_finding(
        SIMULATE(SCENARIO("", WRITER, TWICE), MAIN "clients=16", MAIN "transactions=400"),
        "An open transaction of the group old");
}

TEST(the_diagnosis_spares_a_transaction_that_slows_nobody)
{
    expect_finding(SIMULATE(SCENARIO("", WRITER, "{builtin: simple-update}")), NULL);
    expect_finding(SIMULATE(SCENARIO("", OPEN("BEGIN; SELECT 1;", "END;"), HOT_ROW), LONG), NULL);
    expect_finding(SIMULATE(SCENARIO("", WRITER, HOT_ROW), "fsync=on", MAIN "transactions=500"),
                   NULL);
    expect_finding(SIMULATE(SCENARIO("", "{sql: 'SELECT 1'}", HOT_ROW), SCANNED, MAIN "clients=90",
                            MAIN "transactions=20"),
                   NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whatever_holds_the_horizon),
        cmocka_unit_test(sequential_scans),
        cmocka_unit_test(bitmap_scans),
        cmocka_unit_test(new_index_entries_and_their_check_of_uniqueness),
        cmocka_unit_test(a_queue_and_a_stack),
        cmocka_unit_test(the_old_transaction_reads_too),
        cmocka_unit_test(the_old_transaction_ends),
        cmocka_unit_test(an_overflowed_snapshot_still_reads_pg_subtrans),
        cmocka_unit_test(many_clients_agree),
        cmocka_unit_test(pages_a_transaction_grow_as_on_a_real_server),
        cmocka_unit_test(the_diagnosis_names_the_holder_and_ending_it_helps),
        cmocka_unit_test(the_diagnosis_sees_dead_versions_behind_a_row_s_queue),
        cmocka_unit_test(the_diagnosis_spares_a_transaction_that_slows_nobody),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
