#include "results/store/selection.h"
#include "tests/support/records.h"
#include "tests/support/unit.h"

#include <glib/gstdio.h>
#include <math.h>
#include <signal.h>
#include <sqlite3.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static Arena *arena;
static char *folder;
static const char *path; /* of the database, which does not exist yet */
static Sweep *sweep;

static int set_up(__attribute__((unused)) void **state)
{
    arena = arena_create();
    folder = g_dir_make_tmp("pgsim-store-XXXXXX", NULL);
    path = arena_printf(arena, "%s/results.db", folder);
    sweep = record_sweep(arena);
    return 0;
}

/* Fails if a test left a journal, or any other file, beside the database. */
static int tear_down(__attribute__((unused)) void **state)
{
    g_unlink(path);
    int status = g_rmdir(folder);
    g_free(folder);
    arena_destroy(arena);
    return status;
}

static int add_row(void *rows, int count, char **values, __attribute__((unused)) char **names)
{
    for (int i = 0; i < count; i++)
        g_string_append_printf(rows, "%s%c", values[i] ? values[i] : "",
                               i + 1 < count ? '|' : '\n');
    return 0;
}

/* As the sqlite3 shell would print it. */
static const char *query(const char *sql)
{
    sqlite3 *connection;
    g_autoptr(GString) rows = g_string_new("");
    sqlite3_open(path, &connection);
    if (sqlite3_exec(connection, sql, add_row, rows, NULL) != SQLITE_OK)
        fail_msg("%s", sqlite3_errmsg(connection));
    sqlite3_close(connection);
    return arena_copy_text(arena, rows->str);
}

static GBytes *contents(void)
{
    char *bytes;
    gsize size;
    assert_true(g_file_get_contents(path, &bytes, &size, NULL));
    return g_bytes_new_take(bytes, size);
}

static void assert_refused_untouched(const char *reason)
{
    g_autoptr(GBytes) before = contents();
    for (StoreMode mode = STORE_READ; mode <= STORE_WRITE; mode++) {
        Error error = {0};
        assert_null(store_open(path, mode, &error));
        assert_int_equal(error.kind, ERROR_INPUT);
        assert_holds(error.message, reason);
    }
    g_autoptr(GBytes) after = contents();
    assert_true(g_bytes_equal(before, after));
}

/* The numbers of the points that `text` selects, or the error. */
static const char *selected(const char *text)
{
    Error error;
    Selection selection;
    g_autoptr(Store) store = store_open(path, STORE_READ, &error);
    if (!store || !selection_find(arena, store, text, &selection, &error))
        return arena_copy_text(arena, error.message);
    return arena_printf(arena, "%s %s", selection.stored->sweep.name,
                        positions_label(arena, &selection.positions));
}

static void assert_stored_prints_as(const char *text, Run *original)
{
    Error error;
    Selection selection;
    g_autoptr(Store) store = store_open(path, STORE_READ, &error);
    assert_true(store && selection_find(arena, store, text, &selection, &error));
    g_autoptr(Run) stored = selection_read(&selection, 0, &error);
    assert_non_null(stored);
    for (Format format = FORMAT_TEXT; format <= FORMAT_JSON; format++) {
        g_autofree char *before = record_written(format, &original, 1, NULL);
        g_autofree char *after = record_written(format, &stored, 1, NULL);
        assert_string_equal(after, before);
    }
    assert_string_equal(stored->scenario, original->scenario);
    assert_string_equal(stored->machine, original->machine);
    assert_string_equal(stored->sweep->command, original->sweep->command);
    assert_int_equal(stored->seed, original->seed);
    assert_int_equal(stored->outcome->fingerprint, original->outcome->fingerprint);
}

TEST(a_run_read_back_prints_the_same_bytes)
{
    Sweep *lone = record_lone_sweep(arena);
    lone->name = "'); DROP TABLE runs; --";
    g_autoptr(Run) run = record_run(lone, 0);
    RunGroup *group = &run->groups.items[0];
    *group =
        (RunGroup){"main", 7, 3, "prepared", 11, 2.5, 0.5, true, false, .scripts = group->scripts};
    VECTOR_ADD(arena, group->scripts.items[0].commands) = "SELECT 'é';";
    VECTOR_ADD(run->arena, group->scripts) = (RunScript){.name = "b.sql", .weight = 9};
    VECTOR_ADD(run->arena, run->groups) =
        (RunGroup){.name = "pool", .clients = 5, .protocol = "simple", .idle = true};
    VECTOR_ADD(run->arena, run->settings) = (RunSetting){"digits", datum_text("16"), ""};
    VECTOR_ADD(run->arena, run->settings) = (RunSetting){"third", datum_number(1.0 / 3), ""};
    run->progress_seconds = 1;
    run->repeats = 3;
    record_set(run, "tiny", 5e-324);
    record_set(run, "undefined", NAN);

    Error error;
    g_autoptr(Store) store = store_open(path, STORE_WRITE, &error);
    assert_true(store_add(store, run, &error));
    assert_stored_prints_as(lone->name, run);
}

TEST(an_outcome_is_found_by_its_reuse_key)
{
    record_store(path, sweep, 0, 2);
    Error error;
    Outcome *outcome;
    g_autoptr(Store) store = store_open(path, STORE_WRITE, &error);
    assert_true(store_find_outcome(store, "pool-1", &outcome, &error));
    assert_null(outcome);
    assert_true(store_find_outcome(store, "pool-2", &outcome, &error));
    assert_within(metrics_value(&outcome->metrics, "tps"), 3000, 0);
    outcome_destroy(outcome);
}

TEST(running_a_sweep_again_fills_it_and_makes_it_the_latest)
{
    record_store(path, sweep, 0, 2);
    record_store(path, record_lone_sweep(arena), 0, 1);
    assert_string_equal(selected("latest"), "bench 1");
    record_store(path, sweep, 0, 1);
    assert_string_equal(selected("latest"), "pool 1-6");
    assert_string_equal(selected("previous"), "bench 1");
    assert_string_equal(query("SELECT count(*) FROM metrics WHERE name = 'tps'"), "7\n");
}

TEST(points_are_chosen_by_number_range_and_value)
{
    sweep->name = "pool: big";
    record_store(path, sweep, 0, 1);
    assert_string_equal(selected("1:2,4-5"), "pool: big 2, 4-5");
    assert_string_equal(selected("pool: big:build=patched"), "pool: big 2, 4, 6");
    assert_string_equal(selected(":shared_buffers=1GB,shared_buffers=8GB,build=master"),
                        "pool: big 3, 5");
    assert_holds(selected("2"), "there is no sweep \"2\"");
    assert_holds(selected(":7"), "give a number from 1 to 6");
    assert_holds(selected(":build=mine"), "it is master, patched");
    assert_holds(selected(":clients=4"), "it has shared_buffers, build");
    assert_holds(selected(":1,build=patched"), "no such point is stored");
}

TEST(the_views_give_points_waits_locks_and_timelines)
{
    record_store(path, sweep, 2, 6);
    assert_string_equal(query("SELECT point, axis, value FROM points ORDER BY axis"),
                        "3|build|master\n3|postgres.settings.shared_buffers|1GB\n");
    assert_string_equal(query("SELECT event, share FROM waits"), "LWLock:BufferMapping|0.25\n");
    assert_string_equal(query("SELECT lock, shared, exclusive, blocked, wait_seconds FROM locks"),
                        "BufferMapping|400.0|0.0|7.0|2.0\n");
    assert_string_equal(query("SELECT end_seconds, value FROM timeline WHERE name = 'tps'"),
                        "1.0|2400.0\n2.0|3600.0\n");
}

TEST(every_query_in_the_manual_runs)
{
    record_store(path, sweep, 0, 1);
    g_autofree char *manual = NULL;
    assert_true(g_file_get_contents("docs/results.md", &manual, NULL, NULL));
    g_auto(GStrv) parts = g_strsplit(manual, "```", -1);
    int queries = 0;
    for (char **part = parts; *part; part++) {
        if (g_str_has_prefix(*part, "sql\n")) {
            assert_string_not_equal(query(*part + 4), "");
            queries++;
        }
    }
    assert_true(queries >= 3);
}

TEST(a_version_2_database_opens_whole)
{
    const char *everything =
        "SELECT * FROM sweeps; SELECT * FROM axes; SELECT * FROM runs; SELECT * FROM points;"
        "SELECT * FROM settings ORDER BY ordinal; SELECT * FROM metrics ORDER BY ordinal;"
        "SELECT * FROM waits ORDER BY event; SELECT * FROM locks; SELECT * FROM notes;"
        "SELECT * FROM commands; SELECT * FROM timeline ORDER BY start_seconds, name";
    g_autofree char *dump = NULL;
    assert_true(g_file_get_contents("tests/results/version-2.sql", &dump, NULL, NULL));
    query(dump);
    const char *before = query(everything);
    const char *latency = query("SELECT printf('%!.20g', value) FROM stretch_metrics "
                                "WHERE stretch = 1 AND name = 'latency_stddev_ms'");

    Error error;
    Selection selection;
    g_autoptr(Store) store = store_open(path, STORE_READ, &error);
    assert_true(store && selection_find(arena, store, "bench", &selection, &error));
    assert_string_equal(query("PRAGMA user_version"), "3\n");
    assert_string_equal(query(everything), before);
    g_autoptr(Run) run = selection_read(&selection, 0, &error);
    assert_true(metrics_value(&run->outcome->timeline.items[1].metrics, "latency_stddev_ms") ==
                g_ascii_strtod(latency, NULL));

    record_store(path, sweep, 0, 1);
    assert_string_equal(selected("2"), "pool 1-6");
    query("PRAGMA foreign_keys = on; DELETE FROM sweeps");
    assert_string_equal(query("SELECT * FROM runs; SELECT * FROM metrics; SELECT * FROM settings;"
                              "SELECT * FROM series"),
                        "");
}

TEST(a_timeline_that_was_not_asked_for_keeps_its_counts_and_five_digits)
{
    static const double counts[] = {123456789, 0, 0}, latencies[] = {NAN, 2.0 / 3, 1.0 / 3};
    g_autoptr(Run) run = record_run(sweep, 0);
    Outcome *outcome = run->outcome;
    outcome->timeline.count = 0;
    for (int i = 0; i < LENGTH_OF(counts); i++) {
        TimelineEntry entry = {i, i + 1, {0}};
        metrics_add(outcome->arena, &entry.metrics, counts[i], "wal_bytes");
        metrics_add(outcome->arena, &entry.metrics, latencies[i], "latency_avg_ms");
        VECTOR_ADD(outcome->arena, outcome->timeline) = entry;
    }

    Error error;
    g_autoptr(Store) store = store_open(path, STORE_WRITE, &error);
    assert_true(store_add(store, run, &error));
    assert_string_equal(query("SELECT end_seconds, value FROM timeline ORDER BY name, 1"),
                        "2.0|0.66667\n3.0|0.33333\n1.0|123456789.0\n2.0|0.0\n3.0|0.0\n");
}

TEST(a_newer_database_is_refused_untouched)
{
    record_store(path, sweep, 0, 6);
    query("PRAGMA user_version = 1000");
    assert_refused_untouched("a newer pgsim");
}

TEST(another_programs_database_is_refused_untouched)
{
    query("PRAGMA journal_mode = wal; CREATE TABLE runs (mine)");
    assert_refused_untouched("another program's database");
}

TEST(a_file_that_is_no_database_is_refused_untouched)
{
    assert_true(g_file_set_contents(path, "name: a scenario\n", -1, NULL));
    assert_refused_untouched("not a database");
}

TEST(reading_creates_no_file)
{
    assert_holds(selected("latest"), "there is no such database");
    assert_false(g_file_test(path, G_FILE_TEST_EXISTS));
}

TEST(tables_that_do_not_fit_together_are_reported)
{
    record_store(path, sweep, 0, 6);
    query("DELETE FROM axis_values WHERE axis = 1");
    assert_holds(selected("latest"), "do not fit together");
}

TEST(a_full_disk_fails_the_point_and_leaves_the_others)
{
    record_store(path, sweep, 0, 6);
    g_autoptr(GBytes) before = contents();
    g_autoptr(Run) run = record_run(sweep, 1);
    for (int i = 0; i < 2000; i++)
        metrics_add(run->outcome->arena, &run->outcome->metrics, i, "filler.%d", i);
    Error error;
    g_autoptr(Store) store = store_open(path, STORE_WRITE, &error);

    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){g_bytes_get_size(before), usual.rlim_max});
    bool added = store_add(store, run, &error);
    setrlimit(RLIMIT_FSIZE, &usual);

    assert_false(added);
    assert_int_equal(error.kind, ERROR_FAILURE);
    assert_holds(error.message, "make room on the disk");
    assert_string_equal(query("PRAGMA integrity_check"), "ok\n");
    assert_string_equal(selected("latest"), "pool 1");
    assert_true(store_add(store, run, &error));
    assert_string_equal(selected("latest"), "pool 1-2");
}

static int status_of(pid_t child)
{
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    return status;
}

TEST(a_reader_rolls_back_what_a_killed_writer_left)
{
    record_store(path, sweep, 0, 1);
    pid_t child = fork();
    if (child == 0) {
        sqlite3 *connection;
        sqlite3_open(path, &connection);
        sqlite3_exec(connection, "BEGIN; DELETE FROM run_rows", NULL, NULL, NULL);
        sqlite3_db_cacheflush(connection);
        raise(SIGKILL);
    }
    assert_true(WIFSIGNALED(status_of(child)));
    assert_true(g_file_test(arena_printf(arena, "%s-journal", path), G_FILE_TEST_EXISTS));
    assert_string_equal(selected("latest"), "pool 1-6");
}

TEST(processes_create_and_fill_one_database_together)
{
    pid_t children[4];
    for (int i = 0; i < LENGTH_OF(children); i++) {
        children[i] = fork();
        if (children[i] != 0)
            continue;
        Error error = {0};
        Store *store = store_open(path, STORE_WRITE, &error);
        for (int position = i % 2; store && position < sweep_size(sweep); position += 2)
            store_add(store, record_run(sweep, position), &error);
        _exit((int)error.kind);
    }
    for (int i = 0; i < LENGTH_OF(children); i++)
        assert_int_equal(status_of(children[i]), 0);
    assert_string_equal(query("SELECT count(*) FROM sweeps; SELECT count(*) FROM runs"), "1\n6\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_run_read_back_prints_the_same_bytes, set_up, tear_down),
        cmocka_unit_test_setup_teardown(an_outcome_is_found_by_its_reuse_key, set_up, tear_down),
        cmocka_unit_test_setup_teardown(running_a_sweep_again_fills_it_and_makes_it_the_latest,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(points_are_chosen_by_number_range_and_value, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(the_views_give_points_waits_locks_and_timelines, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(every_query_in_the_manual_runs, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_version_2_database_opens_whole, set_up, tear_down),
        cmocka_unit_test_setup_teardown(
            a_timeline_that_was_not_asked_for_keeps_its_counts_and_five_digits, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_newer_database_is_refused_untouched, set_up, tear_down),
        cmocka_unit_test_setup_teardown(another_programs_database_is_refused_untouched, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_file_that_is_no_database_is_refused_untouched, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(reading_creates_no_file, set_up, tear_down),
        cmocka_unit_test_setup_teardown(tables_that_do_not_fit_together_are_reported, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_full_disk_fails_the_point_and_leaves_the_others, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_reader_rolls_back_what_a_killed_writer_left, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(processes_create_and_fill_one_database_together, set_up,
                                        tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
