/* pgsim run as a user sees it: the same bytes however a sweep was run, and no result ever lost. */
#include "sim/base.h"
#include "tests/support/command.h"
#include "tests/support/unit.h"

#include <sqlite3.h>
#include <string.h>

static const char small[] =
    "postgres: {conf: server.conf}\n"
    "database: {scale: 1}\n"
    "run: {start: cold, repeats: 2}\n"
    "workload: [{transactions: 20, scripts: [{file: read.sql}]}]\n"
    "sweep: {workload.main.clients: [1, 2, 3], postgres.version: [13, 17]}\n";

/* Its last point would take hours, so it is still running whenever a signal arrives. */
static const char endless[] = "database: {scale: 1}\n"
                              "run: {start: cold}\n"
                              "workload: [{scripts: [{builtin: select-only}]}]\n"
                              "sweep: {workload.main.transactions: [5, 6, 1e12]}\n";

static Sandbox *with_small_sweep(void)
{
    Sandbox *box = sandbox_create();

    sandbox_write(box, "s.yaml", small);
    sandbox_write(box, "server.conf", "shared_buffers = 1MB\n");
    sandbox_write(box, "read.sql",
                  "\\set a random(1, 100000)\nSELECT bid FROM pgbench_accounts WHERE aid = :a;\n");
    return box;
}

/* Runs the statements on pgsim.db, and returns the first number that the last one gives. */
static int ask(Sandbox *box, const char *sql)
{
    sqlite3 *database;
    sqlite3_stmt *query;
    int number = -1;

    sqlite3_open(sandbox_path(box, "pgsim.db"), &database);
    while (*sql) {
        assert_int_equal(sqlite3_prepare_v2(database, sql, -1, &query, &sql), SQLITE_OK);
        number = sqlite3_step(query) == SQLITE_ROW ? sqlite3_column_int(query, 0) : -1;
        sqlite3_finalize(query);
    }
    sqlite3_close(database);
    return number;
}

static int points_in_sound_database(Sandbox *box)
{
    assert_int_equal(ask(box, "SELECT integrity_check = 'ok' FROM pragma_integrity_check"), 1);
    return ask(box, "SELECT count(*) FROM runs");
}

/* No simulation gives this, so output that holds it came from the database. */
#define MARK "987654321"
#define MARK_STORED_POINTS "UPDATE metrics SET value = " MARK " WHERE name = 'transactions'"

TEST(a_seed_gives_the_same_bytes_with_any_number_of_workers)
{
    g_autoptr(Sandbox) box = with_small_sweep();
    const char *one = sandbox_output(box, "run s.yaml --format json --workers 1 --no-store");

    assert_false(sandbox_has(box, "pgsim.db"));
    assert_string_equal(sandbox_output(box, "run s.yaml --format json --workers 5"), one);
    assert_string_equal(sandbox_output(box, "show --format json"), one);
    assert_string_not_equal(sandbox_output(box, "run s.yaml --format json --seed 2"), one);
    assert_string_equal(json_text_at(box, one, "runs/3/point"),
                        "{\"workload.main.clients\":2,\"postgres.version\":17}");
    assert_int_equal(json_number_at(box, one, "runs/5/metrics/transactions"), 60);
    assert_int_equal(json_number_at(box, one, "runs/5/settings/shared_buffers"), 128);
}

TEST(a_stored_scenario_repeats_its_point_without_any_other_file)
{
    g_autoptr(Sandbox) box = with_small_sweep();
    const char *first = sandbox_output(box, "run s.yaml --format json");

    sandbox_shell(box, "$PGSIM show :4 --scenario > again.yaml; rm read.sql server.conf");
    const char *again = sandbox_output(box, "run again.yaml --format json --no-store");
    assert_string_equal(json_text_at(box, again, "runs/0/metrics"),
                        json_text_at(box, first, "runs/3/metrics"));
}

TEST(bad_input_exits_2_with_its_place_and_stores_nothing)
{
    static const char *const cases[][4] = {
        {"s.yaml", "name: a\nworklaod: []\n", "s.yaml:2: ", "; did you mean workload?"},
        {"server.conf", "\nshared_buffers = 1s\n", "server.conf:2: ", "; write a number with"},
        {"server.conf", "include 'gone'\n", "server.conf:1: ", "; check the path"},
        {"server.conf", "max_connections = 2\n", "s.yaml:5: ", "; raise it"},
        {"read.sql", "SELECT 1;\nSELECT * FROM nowhere;\n", "read.sql:2: ", "; "},
        {"read.sql", "\\set a 0\n\\set b 1 / :a\n", "read.sql:2: ", "; "},
    };

    for (int i = 0; i < LENGTH_OF(cases); i++) {
        g_autoptr(Sandbox) box = with_small_sweep();
        sandbox_write(box, cases[i][0], cases[i][1]);
        Result result = sandbox_pgsim(box, "run s.yaml --format json");

        assert_int_equal(result.status, 2);
        assert_string_equal(result.out, "");
        assert_contains(result.err, cases[i][2]);
        assert_contains(result.err, cases[i][3]);
        assert_false(sandbox_has(box, "pgsim.db"));
    }
}

TEST(a_point_is_reused_only_if_its_scenario_files_seed_and_build_are_the_same)
{
    g_autoptr(Sandbox) box = with_small_sweep();
    const char *run = "run s.yaml --format csv --set workload.main.clients=1 --set run.repeats=1";

    sandbox_output(box, "%s", run);
    ask(box, MARK_STORED_POINTS);
    assert_contains(sandbox_output(box, "%s --set name=other", run), MARK);
    assert_null(strstr(sandbox_output(box, "%s --seed 2", run), MARK));
    assert_null(strstr(sandbox_output(box, "%s --set fsync=off", run), MARK));
    assert_null(strstr(sandbox_output(box, "%s --no-store", run), MARK));

    /* Another build: the same program, but for the linker's hash of it. */
    assert_contains(sandbox_shell(box, "cp $PGSIM other && ./other %s", run).out, MARK);
    Result other = sandbox_shell(
        box,
        "objcopy --dump-section .note.gnu.build-id=id other && head -c 16 id > new && "
        "printf %%020d 0 >> new && objcopy --update-section .note.gnu.build-id=new other && "
        "./other %s",
        run);
    assert_int_equal(other.status, 0);
    assert_null(strstr(other.out, MARK));

    sandbox_shell(box, "echo 'SELECT 1;' >> read.sql");
    assert_null(strstr(sandbox_output(box, "%s", run), MARK));
}

/* With `exec`, pgsim is not a background job, for which a shell would ignore Ctrl-C. */
static Result signal_during_last_point(Sandbox *box, const char *signal)
{
    sandbox_write(box, "s.yaml", endless);
    return sandbox_shell(box,
                         "(for try in $(seq 600); do $PGSIM list | grep -q '2 of 3' && break; "
                         "sleep 0.1; done; kill -%s $$) > /dev/null 2>&1 & "
                         "exec $PGSIM run s.yaml --format json",
                         signal);
}

static void assert_resumes(Sandbox *box)
{
    assert_int_equal(points_in_sound_database(box), 2);
    ask(box, MARK_STORED_POINTS);

    const char *json = sandbox_output(
        box, "run s.yaml --format json --set 'sweep.workload.main.transactions=[5, 6, 7]'");
    assert_string_equal(json_text_at(box, json, "runs/1/metrics/transactions"), MARK);
    assert_string_equal(json_text_at(box, json, "runs/2/metrics/transactions"), "7");
}

TEST(ctrl_c_keeps_and_prints_the_finished_points)
{
    g_autoptr(Sandbox) box = sandbox_create();
    Result result = signal_during_last_point(box, "INT");

    assert_int_equal(result.status, 1);
    assert_contains(result.err, "the same command resumes");
    assert_int_equal(json_number_at(box, result.out, "runs/1/metrics/transactions"), 6);
    assert_resumes(box);
}

TEST(kill_9_keeps_the_finished_points)
{
    g_autoptr(Sandbox) box = sandbox_create();

    assert_int_equal(signal_during_last_point(box, "KILL").status, 128 + 9);
    assert_resumes(box);
}

TEST(after_a_full_disk_the_same_command_completes_the_sweep)
{
    g_autoptr(Sandbox) box = with_small_sweep();
    const char *whole = sandbox_output(box, "run s.yaml --format json --no-store");

    sandbox_output(box, "run s.yaml --shard 1/6");
    Result full = sandbox_shell(box, "ulimit -f $(($(wc -c < pgsim.db) / 512)); $PGSIM run s.yaml");
    assert_int_equal(full.status, 1);
    assert_contains(full.err, "make room on the disk");
    assert_between(points_in_sound_database(box), 1, 5);
    assert_string_equal(sandbox_output(box, "run s.yaml --format json"), whole);
    assert_int_equal(points_in_sound_database(box), 6);
}

TEST(two_processes_share_a_database)
{
    g_autoptr(Sandbox) box = with_small_sweep();
    Result both = sandbox_shell(box, "$PGSIM run s.yaml > a & $PGSIM run s.yaml > b && wait $!");

    assert_int_equal(both.status, 0);
    assert_string_equal(sandbox_read(box, "a"), sandbox_read(box, "b"));
    assert_int_equal(points_in_sound_database(box), 6);
}

TEST(a_foreign_or_newer_database_is_refused_untouched)
{
    static const char *const cases[][2] = {
        {"CREATE TABLE mine (a)", "another program's database"},
        {"PRAGMA application_id = 0x5047536d; PRAGMA user_version = 999", "a newer pgsim"}};

    for (int i = 0; i < LENGTH_OF(cases); i++) {
        g_autoptr(Sandbox) box = with_small_sweep();
        ask(box, cases[i][0]);
        Result result = sandbox_shell(box, "cp pgsim.db before && $PGSIM run s.yaml");

        assert_int_equal(result.status, 2);
        assert_contains(result.err, cases[i][1]);
        assert_int_equal(sandbox_shell(box, "cmp pgsim.db before").status, 0);
    }
}

TEST(merged_shards_equal_one_machine_and_a_lost_one_is_named)
{
    g_autoptr(Sandbox) box = with_small_sweep();
    const char *whole = sandbox_output(box, "run s.yaml --format json --no-store");

    sandbox_output(box, "run s.yaml --shard 3/3 --db 3.db");
    sandbox_output(box, "run s.yaml --shard 1/3 --db 1.db");
    Result partial = sandbox_pgsim(box, "merge 3.db 2.db 1.db");
    assert_int_equal(partial.status, 1);
    assert_contains(partial.out, "missing: 2, 5\n");
    assert_contains(partial.out, "lost shards: 2 (of 3)\n");
    assert_contains(partial.out, "again: pgsim run s.yaml --shard 2/3\n");

    sandbox_output(box, "run s.yaml --shard 2/3 --db 2.db");
    assert_contains(sandbox_output(box, "merge 1.db 2.db 3.db"), "6 of 6 points");
    assert_string_equal(sandbox_output(box, "show --format json"), whole);
}

TEST(slurm_names_its_package_if_it_is_missing)
{
    g_autoptr(Sandbox) box = with_small_sweep();
    Result result = sandbox_shell(box, "PATH=/nowhere $PGSIM run s.yaml --slurm");

    assert_int_equal(result.status, 1);
    assert_contains(result.err, "slurm-client");
    assert_int_equal(sandbox_pgsim(box, "run s.yaml --slurm-jobs 2").status, 2);
    assert_int_equal(sandbox_pgsim(box, "run s.yaml --shard 4/3").status, 2);
}

TEST(the_table_of_sizes_has_a_column_for_intervals_only_with_repeats)
{
    g_autoptr(Sandbox) box = sandbox_create();

    sandbox_write(box, "s.yaml",
                  "database: {scale: 1}\n"
                  "workload: [{transactions: 200, scripts: [builtin: select-only]}]\n");
    assert_true(g_regex_match_simple(
        "size +hit ratio +reads/s +reads\n[- ]+\n +1MB +[\\d.]+% +\\d+ +\\|#+\n",
        sandbox_output(box, "size s.yaml --sizes 1MB,8MB"), 0, 0));
    assert_true(g_regex_match_simple(
        "size +hit ratio +\\+/- +reads/s +reads\n",
        sandbox_output(box, "size s.yaml --sizes 1MB,8MB --set run.repeats=2"), 0, 0));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_seed_gives_the_same_bytes_with_any_number_of_workers),
        cmocka_unit_test(a_stored_scenario_repeats_its_point_without_any_other_file),
        cmocka_unit_test(bad_input_exits_2_with_its_place_and_stores_nothing),
        cmocka_unit_test(a_point_is_reused_only_if_its_scenario_files_seed_and_build_are_the_same),
        cmocka_unit_test(ctrl_c_keeps_and_prints_the_finished_points),
        cmocka_unit_test(kill_9_keeps_the_finished_points),
        cmocka_unit_test(after_a_full_disk_the_same_command_completes_the_sweep),
        cmocka_unit_test(two_processes_share_a_database),
        cmocka_unit_test(a_foreign_or_newer_database_is_refused_untouched),
        cmocka_unit_test(merged_shards_equal_one_machine_and_a_lost_one_is_named),
        cmocka_unit_test(slurm_names_its_package_if_it_is_missing),
        cmocka_unit_test(the_table_of_sizes_has_a_column_for_intervals_only_with_repeats),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
