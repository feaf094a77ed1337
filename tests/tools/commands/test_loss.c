/* Whatever stops a command or goes wrong in a part of it, finished runs and users' files are kept.
 */
#include "sim/base.h"
#include "tests/support/command.h"
#include "tests/support/unit.h"

#include <sqlite3.h>
#include <string.h>

/* The script sleeps for `n` ms, and divides by zero if `bad` equals `n`. */
static const char scenario[] = "postgres: {conf: server.conf}\n"
                               "machine: mine.yaml\n"
                               "run: {start: cold}\n"
                               "workload:\n"
                               "- transactions: 5\n"
                               "  variables: {n: 1, bad: 0}\n"
                               "  scripts: [{file: s.sql}]\n";

#define ENDLESS "--set workload.main.transactions=1e12 "
#define TUNE "tune s.yaml --workers 1 --format json "
#define DROPS "threshold --set pool=128MB --set pages=absent --set standby=idle --set relations=1 "

static Sandbox *with_scenario(void)
{
    Sandbox *box = sandbox_create();

    sandbox_write(box, "s.yaml", scenario);
    sandbox_write(box, "server.conf", "include 'more.conf'\n");
    sandbox_write(box, "more.conf", "shared_buffers = 1MB\n");
    sandbox_write(box, "mine.yaml", "base: default\n");
    sandbox_write(box, "s.sql", "\\set a 1 / (:n - :bad)\n\\sleep :n ms\nSELECT 1;\n");
    return box;
}

static Sandbox *with_study(void)
{
    Sandbox *box = with_scenario();

    sandbox_write(box, "study/hardware.yaml", "base: default\n");
    sandbox_write(box, "study/scenario.yaml",
                  "run: {start: cold}\n"
                  "database: {scale: 1}\n"
                  "workload: [{transactions: 1000, scripts: [builtin: select-only]}]\n"
                  "sweep: {size: {one: {}}}\n");
    sandbox_write(box, "study/published.csv", "cell,role,metric,published\none,fit,tps,9000\n");
    sandbox_write(box, "study/study.yaml",
                  "title: t\ncredit: c\nfit: [{parameters: [{cost: parse}]}]\n");
    return box;
}

static int ask(Sandbox *box, const char *sql)
{
    sqlite3 *database;
    sqlite3_stmt *query;

    sqlite3_open(sandbox_path(box, "pgsim.db"), &database);
    assert_int_equal(sqlite3_prepare_v2(database, sql, -1, &query, NULL), SQLITE_OK);
    int number = sqlite3_step(query) == SQLITE_ROW ? sqlite3_column_int(query, 0) : -1;
    sqlite3_finalize(query);
    sqlite3_close(database);
    return number;
}

TEST(a_stopped_search_keeps_its_runs_and_resumes_from_them)
{
    static const char *const signals[] = {"INT", "TERM", "KILL"};
    /* Its last value would take days. */
    const char *tune = TUNE "--vary workload.main.transactions=5,6,1e12 --maximize transactions";

    for (int i = 0; i < LENGTH_OF(signals); i++) {
        g_autoptr(Sandbox) box = with_scenario();
        Result stopped = sandbox_shell(box,
                                       "(for try in $(seq 600); do $PGSIM show :2 && break; "
                                       "sleep 0.05; done; kill -%s $$) > /dev/null 2>&1 & "
                                       "exec $PGSIM %s",
                                       signals[i], tune);
        assert_int_not_equal(stopped.status, 0);
        assert_int_equal(ask(box, "SELECT count(*) FROM runs"), 2);

        ask(box, "UPDATE metrics SET value = 987 WHERE name = 'transactions' AND value = 6");
        const char *json = sandbox_output(
            box, TUNE "--vary workload.main.transactions=5,6,7 --maximize transactions");
        assert_int_equal(json_number_at(box, json, "runs/1/metrics/transactions"), 987);
    }
}

TEST(a_finished_search_is_one_sweep_of_its_values)
{
    g_autoptr(Sandbox) box = with_scenario();

    sandbox_output(box, TUNE "--vary workload.main.transactions=5,6,7 --maximize transactions");
    assert_int_equal(ask(box, "SELECT sum(id) FROM sweeps"), 1);
    assert_int_equal(ask(box, "SELECT count(*) FROM runs"), 3);
    assert_int_equal(ask(box, "SELECT count(DISTINCT run_id) FROM metrics"), 3);
}

TEST(a_fit_stores_each_run_and_reuses_it)
{
    g_autoptr(Sandbox) box = with_study();
    const char *profile = sandbox_output(box, "fit study");
    int runs = ask(box, "SELECT count(*) FROM runs");

    assert_true(runs >= 3);
    assert_string_equal(sandbox_output(box, "fit study"), profile);
    assert_int_equal(ask(box, "SELECT count(*) FROM runs"), runs);
    ask(box, "UPDATE metrics SET value = 9000 WHERE name = 'tps'");
    assert_string_not_equal(sandbox_output(box, "fit study"), profile);
    assert_string_equal(sandbox_output(box, "fit study --no-store"), profile);
}

TEST(a_fit_updates_its_own_scenario_and_hardware_in_place)
{
    g_autoptr(Sandbox) box = with_study();

    /* One client that sleeps for 10 ms at a time makes 100 tps, so 400 tps take four. */
    sandbox_write(box, "study/scenario.yaml",
                  "run: {start: cold}\n"
                  "workload:\n"
                  "- clients: 2 # fitted\n"
                  "  transactions: 20\n"
                  "  scripts: [sql: '\\sleep 10 ms']\n"
                  "sweep: {size: {one: {}}}\n");
    sandbox_write(box, "study/published.csv", "cell,role,metric,published\none,fit,tps,400\n");
    sandbox_write(box, "study/study.yaml",
                  "title: t\ncredit: c\nfit: [{parameters: [{assumption: workload.main.clients, "
                  "start: 2, from: 1, to: 16}]}]\n");
    sandbox_shell(box, "ln study/scenario.yaml old.yaml");
    sandbox_output(box, "fit study --scenario ./study/scenario.yaml -o study/hardware.yaml");

    assert_contains(sandbox_read(box, "study/scenario.yaml"), "clients: 4 # fitted");
    assert_contains(sandbox_read(box, "study/hardware.yaml"), "Written by `pgsim fit study`");
    /* The new file took the old one's name, and was not written over it. */
    assert_contains(sandbox_read(box, "old.yaml"), "clients: 2 # fitted");
    assert_contains(sandbox_output(box, "fit study"), "workload.main.clients=4");
}

/* The runs are endless, so a command that started on them would pass its limit of CPU time. */
TEST(a_bad_output_or_metric_is_refused_before_the_work)
{
    static const char *const cases[][2] = {
        {"run s.yaml " ENDLESS "--db gone/a.db", "cannot write"},
        {"run s.yaml " ENDLESS "--trace study", "Is a directory"},
        {"run s.yaml " ENDLESS "--trace ''", "cannot write"},
        {"run s.yaml " ENDLESS "--trace s.yaml", "is an input"},
        {"run - " ENDLESS "--trace s.yaml < s.yaml", "is an input"},
        {"run s.yaml " ENDLESS "--trace soft.gp", "is an input"},
        {"run s.yaml " ENDLESS "--trace study/../more.conf", "is an input"},
        {"run s.yaml " ENDLESS "--trace mine.yaml", "is an input"},
        {"run s.yaml " ENDLESS "--trace ./pgsim.db", "is the database"},
        {"run s.yaml " ENDLESS "--trace dangling --no-store", "is the database"},
        {"run s.yaml " ENDLESS "--trace t.json > t.json", "standard output"},
        {"bench -T 99999 --conf empty --db empty", "is an input"},
        {"bench -T 99999 -l --log-prefix gone/log", "cannot write"},
        {"size s.yaml " ENDLESS "-o hard.gp", "is an input"},
        {TUNE ENDLESS "--vary fsync=on,off --maximize tps -o gone/a.png", "cannot write"},
        {TUNE ENDLESS "--vary fsync=on,off --maximize tps -o hard.gp", "is an input"},
        {TUNE ENDLESS "--vary fsync=on,off --maximize tsp", "no metric"},
        {TUNE ENDLESS "--vary fsync=on,off --until 'wait.LWLock:Typo<=1'", "no metric"},
        {"threshold -o s.yaml/a.svg", "Not a directory"},
        {"reproduce --plots s.yaml", "cannot make the folder"},
        {"fit study -o gone/a.yaml", "cannot write"},
        {"fit study -o study/scenario.yaml", "is an input"},
        {"fit study --scenario study/hardware.yaml", "is an input"},
        {"fit study --scenario study/published.csv", "is an input"},
        {"fit study -o a.yaml --scenario ./a.yaml", "--output writes"},
    };
    g_autoptr(Sandbox) box = with_study();

    sandbox_shell(box, "ln -s s.sql soft.gp; ln s.yaml hard.gp; ln -s pgsim.db dangling; : >empty");
    for (int i = 0; i < LENGTH_OF(cases); i++) {
        Result result = sandbox_shell(box, "ulimit -t 5; $PGSIM %s", cases[i][0]);
        assert_contains(result.err, cases[i][1]);
        assert_int_equal(result.status, 2);
        assert_false(sandbox_has(box, "pgsim.db"));
    }
    assert_string_equal(sandbox_read(box, "s.yaml"), scenario);
    assert_contains(
        sandbox_shell(box, "ulimit -t 5; PATH=/nowhere $PGSIM size s.yaml " ENDLESS "-o a.png").err,
        "gnuplot-nox");
}

TEST(a_file_is_replaced_only_by_a_whole_one_and_keeps_its_links_and_mode)
{
    g_autoptr(Sandbox) box = with_scenario();

    sandbox_shell(box, "echo old > kept; chmod 600 kept; ln -s kept link.json");
    sandbox_write(box, "late.sql", "SELECT 1;\n\\sleep 1 s\n\\set a 1 / 0\n");
    assert_int_equal(
        sandbox_pgsim(box, "bench -f late.sql --set run.start=cold --trace link.json").status, 2);
    Result full = sandbox_shell(box, "ulimit -f 1; $PGSIM run s.yaml --no-store --trace link.json");
    assert_int_equal(full.status, 1);
    assert_string_equal(sandbox_read(box, "kept"), "old\n");
    assert_null(strstr(sandbox_shell(box, "ls -A").out, ".pgsim"));

    sandbox_output(box, "run s.yaml --trace link.json");
    assert_contains(sandbox_read(box, "kept"), "traceEvents");
    assert_string_equal(sandbox_shell(box, "stat -c %%a kept").out, "600\n");
}

TEST(a_sweep_goes_on_after_a_point_that_fails)
{
    static const char *const commands[] = {"run --workers 1", "run --workers 3", "size"};

    for (int i = 0; i < LENGTH_OF(commands); i++) {
        g_autoptr(Sandbox) box = with_scenario();
        Result result = sandbox_pgsim(box,
                                      "%s s.yaml --format json --set run.repeats=2 "
                                      "--set 'sweep.workload.main.variables.n=[1, 0, 2]'",
                                      commands[i]);

        assert_int_equal(result.status, 2);
        assert_contains(result.err, "s.sql:1: ");
        assert_contains(result.err, "(at workload.main.variables.n=0)");
        assert_contains(json_text_at(box, result.out, "runs/1/point"), ":2}");
        assert_int_equal(ask(box, "SELECT count(*) FROM runs"), 2);
    }
}

TEST(a_search_goes_on_around_a_value_that_fails)
{
    /* An end, a value of the grid, and one that only the bisection tries. */
    static const int bad[] = {20, 40, 45};

    for (int i = 0; i < LENGTH_OF(bad); i++) {
        g_autoptr(Sandbox) box = with_scenario();
        Result result = sandbox_pgsim(box,
                                      TUNE "--vary workload.main.variables.n=20..60 --no-store "
                                           "--until 'latency_avg_ms>=46.9' "
                                           "--set workload.main.variables.bad=%d",
                                      bad[i]);

        assert_int_equal(result.status, 2);
        assert_contains(result.err, "s.sql:1: ");
        assert_int_equal(json_number_at(box, result.out, "answer"), 47);
    }
}

TEST(a_merge_goes_on_after_a_damaged_shard)
{
    static const char *const damages[] = {
        "echo junk > 2.db", "truncate -s 9000 2.db",
        "dd if=/dev/zero of=2.db bs=4096 seek=8 count=14 conv=notrunc"};

    for (int i = 0; i < LENGTH_OF(damages); i++) {
        g_autoptr(Sandbox) box = with_scenario();
        for (int shard = 1; shard <= 3; shard++)
            sandbox_output(box, "run s.yaml --set 'sweep.run.seed=[1,2,3]' --shard %d/3 --db %d.db",
                           shard, shard);
        Result result = sandbox_shell(box, "%s; $PGSIM merge 1.db 2.db 3.db", damages[i]);

        assert_int_equal(result.status, 1);
        assert_contains(result.err, "2.db: ");
        assert_contains(result.out, "lost shards: 2 (of 3)");
        assert_int_equal(ask(box, "SELECT count(*) FROM runs"), 2);
    }
}

TEST(slurm_options_reach_the_job_that_they_are_for)
{
    g_autoptr(Sandbox) box = with_scenario();
    const char *run = "chmod +x sbatch; rm -f calls; PATH=$PWD:$PATH $PGSIM run s.yaml --slurm "
                      "--set shared_buffers=512GB";

    sandbox_write(box, "sbatch", "#!/bin/sh\necho \"$@\" >> calls\necho 7\n");
    assert_contains(sandbox_shell(box, "%s; head -1 calls", run).out, " --mem=");
    assert_null(strstr(sandbox_shell(box, "export SBATCH_MEM_PER_CPU=2G; %s; cat calls", run).out,
                       "--mem"));

    sandbox_shell(box,
                  "%s --slurm-option=--mem-per-cpu=9G --slurm-option=-p --slurm-option=short "
                  "--slurm-option=-t --slurm-option=600 --slurm-merge-option=--time=5",
                  run);
    const char *shards = sandbox_shell(box, "head -1 calls").out;
    assert_contains(shards, "--cpus-per-task=1 --mem-per-cpu=9G -p short -t 600 /");
    assert_contains(sandbox_shell(box, "tail -1 calls").out, "afterany:7 -p short --time=5 /");
}

TEST(threshold_labels_its_rows_with_the_pool_that_it_simulated)
{
    g_autoptr(Sandbox) box = sandbox_create();
    const char *text = sandbox_output(box, DROPS "--set shared_buffers=32MB");

    assert_contains(text, "\n32MB ");
    assert_null(strstr(text, "128MB"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stopped_search_keeps_its_runs_and_resumes_from_them),
        cmocka_unit_test(a_finished_search_is_one_sweep_of_its_values),
        cmocka_unit_test(a_fit_stores_each_run_and_reuses_it),
        cmocka_unit_test(a_fit_updates_its_own_scenario_and_hardware_in_place),
        cmocka_unit_test(a_bad_output_or_metric_is_refused_before_the_work),
        cmocka_unit_test(a_file_is_replaced_only_by_a_whole_one_and_keeps_its_links_and_mode),
        cmocka_unit_test(a_sweep_goes_on_after_a_point_that_fails),
        cmocka_unit_test(a_search_goes_on_around_a_value_that_fails),
        cmocka_unit_test(a_merge_goes_on_after_a_damaged_shard),
        cmocka_unit_test(slurm_options_reach_the_job_that_they_are_for),
        cmocka_unit_test(threshold_labels_its_rows_with_the_pool_that_it_simulated),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
