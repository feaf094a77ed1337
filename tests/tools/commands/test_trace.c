#include "sim/base.h"
#include "tests/support/command.h"
#include "tests/support/unit.h"

#include <sqlite3.h>

/* Four clients on two CPUs fight over one row, so that every kind of span occurs. */
#define BENCH                                                                            \
    "bench -c 4 -t 20 --no-store --format json --set run.start=cold --set run.exact=on " \
    "--set machine.cores=2 --set machine.threads=2 --set shared_buffers=1MB "

/* SQLite reads the JSON into a table of spans, with times in nanoseconds. */
static sqlite3 *load_spans(const char *json)
{
    sqlite3 *db;
    char *sql = sqlite3_mprintf(
        "CREATE TABLE events AS SELECT value ->> 'ph' AS phase, value ->> 'pid' AS pid,"
        " value ->> 'tid' AS tid, value ->> 'name' AS name, value ->> '$.args.name' AS label,"
        " value ->> '$.args.cpu' AS cpu, round(1000 * (value ->> 'ts')) AS start,"
        " round(1000 * (value ->> 'dur')) AS length FROM json_each(%Q, '$.traceEvents');"
        "CREATE VIEW spans AS SELECT *, start + length AS stop FROM events WHERE phase = 'X'",
        json);
    assert_int_equal(sqlite3_open(":memory:", &db), SQLITE_OK);
    assert_int_equal(sqlite3_exec(db, sql, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_free(sql);
    return db;
}

static double ask(sqlite3 *db, const char *sql)
{
    sqlite3_stmt *query;
    assert_int_equal(sqlite3_prepare_v2(db, sql, -1, &query, NULL), SQLITE_OK);
    assert_int_equal(sqlite3_step(query), SQLITE_ROW);
    double answer = sqlite3_column_double(query, 0);
    sqlite3_finalize(query);
    return answer;
}

#define OVERLAPS(partition, condition)                                            \
    "SELECT count(*) FROM (SELECT start, lag(stop) OVER (PARTITION BY " partition \
    " ORDER BY start) "                                                           \
    "AS previous FROM spans WHERE " condition ") WHERE previous > start"

TEST(trace_of_a_whole_run_agrees_with_its_metrics_and_changes_none)
{
    g_autoptr(Sandbox) box = sandbox_create();
    const char *json = sandbox_output(box, BENCH "--trace t.json --trace-length 10s");
    assert_string_equal(json, sandbox_output(box, BENCH));

    sqlite3 *db = load_spans(sandbox_read(box, "t.json"));
    double active = ask(db, "SELECT sum(length) FROM spans WHERE name = 'active'");
    assert_within(ask(db, "SELECT sum(length) FROM spans WHERE name = 'Lock:transactionid'") /
                      active,
                  json_number_at(box, json, "runs/0/metrics/wait.Lock:transactionid"), 0.001);
    assert_within(ask(db, "SELECT count(*) FROM spans WHERE name = 'LWLock:XidGen exclusive'"),
                  json_number_at(box, json, "runs/0/metrics/lwlock.XidGen.exclusive"), 0);
    assert_int_equal(
        ask(db, "SELECT count(*) FROM spans WHERE name = 'Lock:transactionid ExclusiveLock'"), 80);
    assert_int_equal(ask(db, "SELECT count(*) FROM events WHERE label = 'backend'"), 4);
    assert_true(ask(db, "SELECT count(*) FROM spans WHERE name = 'in the run queue'") > 0);

    assert_int_equal(ask(db, OVERLAPS("pid, tid", "true")), 0);
    assert_int_equal(ask(db, OVERLAPS("cpu", "name = 'running'")), 0);
    assert_int_equal(ask(db, OVERLAPS("name", "name = 'LWLock:WALWrite exclusive'")), 0);
    sqlite3_close(db);
}

TEST(spans_are_cut_to_the_window_and_a_stored_run_is_simulated_again)
{
    g_autoptr(Sandbox) box = sandbox_create();
    sandbox_write(
        box, "s.yaml",
        "{database: {scale: 1}, run: {start: cold}, workload: [{transactions: 1, scripts: "
        "[{sql: \"BEGIN;\\nLOCK TABLE pgbench_tellers;\\nSELECT pg_sleep(1);\\nEND;\"}]}]}");
    sandbox_output(box, "run s.yaml");
    sandbox_output(box, "run s.yaml --trace t.json --trace-start 500ms");

    sqlite3 *db = load_spans(sandbox_read(box, "t.json"));
    assert_int_equal(
        ask(db, "SELECT count(*) FROM spans WHERE start = 500e6 AND stop = 510e6 AND name IN "
                "('active', 'Timeout:PgSleep', 'Lock:relation AccessExclusiveLock')"),
        3);
    assert_int_equal(ask(db, "SELECT count(*) FROM spans WHERE start < 500e6 OR stop > 510e6"), 0);
    sqlite3_close(db);
}

TEST(trace_that_cannot_be_made_is_refused_and_leaves_no_file)
{
    static const char *const cases[][2] = {
        {"--trace-length 1ms", "without --trace"},
        {"--trace t.json --trace-length 5", "--trace-length"},
        {"--trace missing/t.json", "cannot write"},
        {"--trace t.json --set 'sweep.fsync=[on, off]'", "a trace is of one run"},
        {"--trace t.json --trace-start 1h", "nothing to trace"},
    };
    g_autoptr(Sandbox) box = sandbox_create();

    for (int i = 0; i < LENGTH_OF(cases); i++) {
        Result result = sandbox_pgsim(box, BENCH "%s", cases[i][0]);
        assert_int_equal(result.status, 2);
        assert_contains(result.err, cases[i][1]);
        assert_false(sandbox_has(box, "t.json"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(trace_of_a_whole_run_agrees_with_its_metrics_and_changes_none),
        cmocka_unit_test(spans_are_cut_to_the_window_and_a_stored_run_is_simulated_again),
        cmocka_unit_test(trace_that_cannot_be_made_is_refused_and_leaves_no_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
