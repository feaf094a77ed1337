/* Functions, triggers, temporary tables, advisory locks and NOTIFY, from their SQL to their
 * effects. */
#include "tests/support/command.h"
#include "tests/support/scenario.h"
#include "tests/support/unit.h"

#define INPUTS "tests/inputs/routines/"
#define SERVER                                                                     \
    "postgres: {version: 17, settings: {shared_buffers: 16MB, autovacuum: off}}\n" \
    "database: {setup_file: " INPUTS "setup.sql}\n"                                \
    "run: {start: cold}\n"                                                         \
    "workload:\n"

static Outcome *run_script(const char *keys, const char *sql, const char *override)
{
    g_autofree char *escaped = g_strescape(sql, NULL);
    g_autofree char *yaml =
        g_strdup_printf(SERVER "- {name: main, %s, scripts: [{sql: \"%s\"}]}\n", keys, escaped);
    return SIMULATE(yaml, override);
}

static double metric_of(Outcome *outcome, const char *name)
{
    double value = metrics_value(&outcome->metrics, "%s", name);
    outcome_destroy(outcome);
    return value;
}

TEST(plpgsql_computes_what_a_server_does)
{
    Outcome *outcome =
        SIMULATE(SERVER "- {name: main, transactions: 1, scripts: [{file: " INPUTS "checks.sql}]}");
    assert_int_equal(metric_of(outcome, "transactions"), 1);
}

TEST(each_exception_block_that_writes_takes_an_xid)
{
    const char *sql =
        "DO $$ BEGIN FOR i IN 1..70 LOOP\n"
        "BEGIN UPDATE items SET note = 'a' WHERE id = i; EXCEPTION WHEN OTHERS THEN END;\n"
        "BEGIN PERFORM val_of(i); EXCEPTION WHEN OTHERS THEN END;\n"
        "END LOOP; END $$;";
    assert_int_equal(metric_of(run_script("transactions: 3", sql, NULL), "xids"), 3 * 71);
}

TEST(a_caught_deadlock_fails_no_transaction)
{
    const char *sql = "DO $$ BEGIN\n"
                      "PERFORM pg_advisory_xact_lock(:client_id), pg_sleep(0.01);\n"
                      "PERFORM pg_advisory_xact_lock(1 - :client_id);\n"
                      "EXCEPTION WHEN deadlock_detected THEN END $$;";
    Outcome *outcome = run_script("clients: 2, transactions: 1", sql, NULL);
    assert_int_equal(metrics_value(&outcome->metrics, "deadlocks"), 1);
    assert_int_equal(metric_of(outcome, "transactions"), 2);
}

/* Four clients that each hold the lock for 10 ms. */
TEST(an_advisory_lock_of_the_session_outlasts_its_transaction)
{
    const char *exclusive = "SELECT pg_advisory_lock(hashtext('job'));\n\\sleep 10 ms\n"
                            "SELECT pg_advisory_unlock_all();";
    const char *shared = "SELECT pg_advisory_lock_shared(1, 2);\n\\sleep 10 ms\n"
                         "SELECT pg_advisory_unlock_shared(1, 2);";
    const char *keys = "clients: 4, transactions: 50";
    assert_between(metric_of(run_script(keys, exclusive, NULL), "tps"), 90, 100);
    assert_between(metric_of(run_script(keys, shared, NULL), "tps"), 360, 400);
}

TEST(commits_that_notify_share_no_flush)
{
    const char *keys = "clients: 8, transactions: 50";
    const char *sql = "BEGIN;\nINSERT INTO log (val) VALUES (1);\nSAVEPOINT s;\n"
                      "SELECT pg_notify('news', 'a');\n%s;\nCOMMIT;";
    g_autofree char *sent = g_strdup_printf(sql, "RELEASE s");
    g_autofree char *undone = g_strdup_printf(sql, "ROLLBACK TO s");
    assert_between(metric_of(run_script(keys, sent, NULL), "wal_sync"), 400, 420);
    assert_between(metric_of(run_script(keys, undone, NULL), "wal_sync"), 1, 300);
}

TEST(every_listener_reads_each_notification)
{
    Outcome *outcome = SIMULATE(SERVER "- {name: ears, clients: 5, transactions: 1, scripts: "
                                       "[{sql: \"LISTEN other;\\n\\\\sleep 1 s\"}]}\n"
                                       "- {name: main, transactions: 20, start_at: 100ms, scripts: "
                                       "[{sql: \"NOTIFY news;\\n\\\\sleep 5 ms\"}]}\n");
    assert_int_equal(metric_of(outcome, "slru.notify.blks_hit"), 20 * (1 + 5));
}

/* 68,000 rows of one integer fill 301 pages. */
TEST(a_temporary_table_lives_in_its_backends_own_buffers)
{
    const char *sql = "CREATE TEMP TABLE t (n int);\n"
                      "INSERT INTO t SELECT generate_series(1, 68000);\nSELECT count(*) FROM t;";
    Outcome *outcome = run_script("clients: 2, transactions: 1", sql, NULL);
    assert_between(metrics_value(&outcome->metrics, "buffers_alloc"), 0, 100);
    assert_between(metrics_value(&outcome->metrics, "wal_records"), 2, 10);
    assert_between(metric_of(outcome, "heap_blks_read"), 0, 10);
    outcome = run_script("clients: 2, transactions: 1", sql, "temp_buffers=100");
    assert_between(metric_of(outcome, "heap_blks_read"), 2 * 201, 2 * 310);
}

TEST(a_handler_catches_a_lock_that_is_not_available)
{
    const char *sql =
        "DO $$ BEGIN\n"
        "PERFORM FROM items WHERE id = 1 FOR UPDATE NOWAIT; PERFORM pg_sleep(0.1);\n"
        "EXCEPTION WHEN lock_not_available THEN INSERT INTO log DEFAULT VALUES; END $$;";
    assert_int_equal(metric_of(run_script("clients: 3, transactions: 1", sql, NULL), "n_tup_ins"),
                     2);
}

/* A value of 6,400 bytes is four chunks on one page, behind an index of one page and its metapage.
 */
TEST(a_value_that_is_out_of_line_is_fetched_only_where_it_is_used)
{
    static const struct {
        const char *sql;
        int fetches;
    } cases[] = {
        {"SELECT id, note IS NULL FROM items WHERE id = 1", 0},
        {"UPDATE items SET val = 3, note = note WHERE id = 1", 0},
        {"SELECT * FROM items WHERE id = 1", 1},
        {"SELECT id FROM items WHERE id = 1 AND note LIKE '%x%'", 1},
        {"SELECT sum(length(note)) FROM items", 1},
    };
    double stored = 0;
    for (int i = -1; i < LENGTH_OF(cases); i++) {
        g_autofree char *sql =
            g_strdup_printf("UPDATE items SET note = (SELECT string_agg(md5(random()::text), '') "
                            "FROM generate_series(1, 200)) WHERE id = 1;\n%s;",
                            i < 0 ? "SELECT 1" : cases[i].sql);
        double hits = metric_of(run_script("transactions: 1", sql, NULL), "tidx_blks_hit");
        if (i < 0)
            stored = hits;
        else
            assert_int_equal(hits - stored, cases[i].fetches);
    }
    assert_true(stored >= 3);
}

TEST(a_filter_fetches_the_values_of_loaded_rows)
{
    Outcome *outcome = SIMULATE(
        "run: {start: cold}\n"
        "database: {setup: \"CREATE TABLE d (id int, body text); ALTER TABLE d ALTER body SET "
        "STORAGE EXTERNAL;"
        " INSERT INTO d SELECT g, repeat('x', 4 * 1996) FROM generate_series(1, 100) g;\"}\n"
        "workload: [{name: main, transactions: 1, scripts: [{sql: \"SELECT id FROM d WHERE body "
        "LIKE '%y'\"}]}]");
    assert_int_equal(metric_of(outcome, "toast_blks_read"), 100);
}

TEST(a_loop_that_ends_early_reads_only_its_first_rows)
{
    const char *sql =
        "DO $$ DECLARE r record; BEGIN\n"
        "FOR r IN SELECT id FROM items FOR UPDATE LOOP EXIT WHEN r.id = 11; END LOOP; END $$;";
    /* A record for each of 10 + 50 row locks, and the commit's. */
    assert_int_equal(metric_of(run_script("transactions: 1", sql, NULL), "wal_records"), 61);
}

TEST(what_cannot_run_is_refused_by_name)
{
    static const char *const cases[][2] = {
        {"SELECT unused()", "cursors are not modelled"},
        {"SELECT forever(1)", "nest too deeply"},
        {"DO $$ BEGIN RAISE EXCEPTION 'no funds'; END $$", "no funds"},
        {"DO $$ BEGIN ASSERT 1 = 2; END $$", "assertion failed"},
        {"DO $$ BEGIN EXECUTE 'SELECT ' || md5(random()::text); END $$", "not known until it runs"},
        {"DO $$ BEGIN COMMIT; EXCEPTION WHEN OTHERS THEN END $$",
         "invalid transaction termination"},
        {"DO $$ BEGIN nobody := 1; END $$", "not a known variable"},
        {"DO LANGUAGE plperl 'return'", "written in plperl"},
        {"INSERT INTO late VALUES (999)", "violates its foreign key"},
    };
    g_autoptr(Sandbox) box = sandbox_create();
    for (int i = 0; i < LENGTH_OF(cases); i++) {
        sandbox_write(box, "s.sql", cases[i][0]);
        Result result =
            sandbox_pgsim(box, "bench --no-store -t 1 -f s.sql --setup $TREE/" INPUTS "setup.sql");
        assert_int_equal(result.status, 2);
        assert_contains(result.err, cases[i][1]);
    }
}

TEST(what_would_silently_change_a_routines_work_is_refused)
{
    static const char *const cases[][2] = {
        {"TRUNCATE t", "trigger audit fires on TRUNCATE"},
        {"SELECT scans()", "SET enable_indexscan"},
        {"SET session_replication_role = replica", "session_replication_role is not modelled"},
        {"SET io_method = sync", "give it in postgres.settings"},
        {"SET temp_buffers = 100", "give it in postgres.settings"},
        {"SELECT harmless()", NULL},
    };
    g_autoptr(Sandbox) box = sandbox_create();

    sandbox_write(
        box, "setup.sql",
        "CREATE TABLE t (id int);\n"
        "CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';\n"
        "CREATE TRIGGER audit AFTER TRUNCATE ON t EXECUTE FUNCTION note();\n"
        "CREATE FUNCTION scans() RETURNS int LANGUAGE plpgsql SET enable_indexscan = off\n"
        "  AS 'BEGIN RETURN 1; END';\n"
        "CREATE FUNCTION harmless() RETURNS int LANGUAGE plpgsql SET search_path = public\n"
        "  AS 'BEGIN RETURN 1; END';\n");
    for (int i = 0; i < LENGTH_OF(cases); i++) {
        sandbox_write(box, "s.sql", cases[i][0]);
        Result result = sandbox_pgsim(box, "bench --no-store -t 1 -f s.sql --setup setup.sql");
        assert_int_equal(result.status, cases[i][1] ? 2 : 0);
        if (cases[i][1])
            assert_contains(result.err, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plpgsql_computes_what_a_server_does),
        cmocka_unit_test(each_exception_block_that_writes_takes_an_xid),
        cmocka_unit_test(a_caught_deadlock_fails_no_transaction),
        cmocka_unit_test(an_advisory_lock_of_the_session_outlasts_its_transaction),
        cmocka_unit_test(commits_that_notify_share_no_flush),
        cmocka_unit_test(every_listener_reads_each_notification),
        cmocka_unit_test(a_temporary_table_lives_in_its_backends_own_buffers),
        cmocka_unit_test(a_handler_catches_a_lock_that_is_not_available),
        cmocka_unit_test(a_value_that_is_out_of_line_is_fetched_only_where_it_is_used),
        cmocka_unit_test(a_filter_fetches_the_values_of_loaded_rows),
        cmocka_unit_test(a_loop_that_ends_early_reads_only_its_first_rows),
        cmocka_unit_test(what_would_silently_change_a_routines_work_is_refused),
        cmocka_unit_test(what_cannot_run_is_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
