/* pgsim bench takes what pgbench takes. */
#include "sim/base.h"
#include "tests/support/command.h"
#include "tests/support/unit.h"

#include <string.h>

#define BENCH "bench --set run.start=cold --set shared_buffers=1MB "

/* The log's lines, each as its numbers. A word counts as -1. */
typedef struct Log {
    int lines, columns;
    double cells[200][16];
} Log;

static Log read_log(Sandbox *box, const char *pattern)
{
    g_auto(GStrv) lines = g_strsplit(sandbox_shell(box, "cat %s", pattern).out, "\n", -1);
    Log log = {0};

    for (; lines[log.lines] && *lines[log.lines]; log.lines++) {
        g_auto(GStrv) words = g_strsplit(lines[log.lines], " ", LENGTH_OF(log.cells[0]));
        assert_true(log.lines < LENGTH_OF(log.cells));
        for (log.columns = 0; words[log.columns]; log.columns++) {
            const char *word = words[log.columns];
            log.cells[log.lines][log.columns] =
                g_ascii_isdigit(*word) ? g_ascii_strtod(word, NULL) : -1;
        }
    }
    return log;
}

TEST(short_bundled_and_long_flags_mean_the_same)
{
    g_autoptr(Sandbox) box = sandbox_create();
    const char *text = sandbox_output(box, BENCH "--no-store -nrS -c4 -j 2 -t5 -Mprepared -s2");

    assert_contains(text, "transaction type: <builtin: select only>\n"
                          "scaling factor: 2\n"
                          "query mode: prepared\n"
                          "number of clients: 4\n"
                          "number of threads: 2\n");
    assert_contains(text, "number of transactions actually processed: 20/20\n");
    assert_contains(text, "statement latencies in milliseconds");
    assert_string_equal(sandbox_output(box, BENCH "--no-store --no-vacuum --report-per-command "
                                                  "--builtin=sel --client=4 --jobs 2 --trans=5 "
                                                  "--protocol prepared --scale=2"),
                        text);
}

TEST(connection_flags_get_one_note_and_are_not_stored)
{
    g_autoptr(Sandbox) box = sandbox_create();
    Result result = sandbox_pgsim(box, BENCH "-S -h db.invalid -p 5433 -U me password=secret");

    assert_int_equal(result.status, 0);
    assert_contains(result.err, "-h, -p, -U and the database name are ignored");
    assert_contains(result.out, "processed: 10/10\n");
    assert_int_equal(sandbox_shell(box, "grep -q -e secret -e db.invalid pgsim.db").status, 1);
}

TEST(weights_and_variables_reach_the_scripts)
{
    g_autoptr(Sandbox) box = sandbox_create();

    sandbox_write(box, "nap.sql", "\\sleep :length ms\n");
    const char *json =
        sandbox_output(box, BENCH "-f nap.sql@3 -b select-only -D length=7 -t 400 --format json");
    assert_between(json_number_at(box, json, "runs/0/metrics/group.main.script.0.transactions"),
                   265, 335);
    assert_between(json_number_at(box, json, "runs/0/metrics/group.main.script.0.latency_avg_ms"),
                   7, 7.5);
}

TEST(the_random_seed_is_the_runs_seed)
{
    g_autoptr(Sandbox) box = sandbox_create();
    const char *seven = sandbox_output(box, BENCH "-S --no-store --random-seed=7");

    assert_string_equal(sandbox_output(box, BENCH "-S --no-store --seed 7"), seven);
    assert_string_not_equal(sandbox_output(box, BENCH "-S --no-store"), seven);
    assert_contains(sandbox_pgsim(box, BENCH "-S --random-seed=rand").err, "the random seed is ");
}

TEST(a_log_has_a_line_for_each_transaction_and_a_file_for_each_thread)
{
    g_autoptr(Sandbox) box = sandbox_create();

    sandbox_write(box, "nap.sql", "\\sleep 3 ms\n");
    sandbox_output(box, BENCH "-f nap.sql -c 2 -j 2 -t 5 -l");
    Log all = read_log(box, "pgbench_log.*"), second = read_log(box, "pgbench_log.*.1");
    assert_int_equal(all.lines, 10);
    assert_int_equal(second.lines, 5);
    assert_int_equal(second.columns, 6);
    for (int i = 0; i < second.lines; i++) {
        assert_int_equal(second.cells[i][0], 1);
        assert_int_equal(second.cells[i][1], i + 1);
        assert_between(second.cells[i][2], 3000, 3500);
    }
}

TEST(an_aggregated_log_adds_up_to_the_run)
{
    g_autoptr(Sandbox) box = sandbox_create();
    const char *json = sandbox_output(
        box, BENCH "-S -R 50 -T 4 -l --log-prefix=sums --aggregate-interval=2 --format json");
    Log log = read_log(box, "sums.*");
    double total = 0;

    assert_between(log.lines, 2, 3);
    assert_int_equal(log.columns, 15);
    assert_int_equal(log.cells[1][0] - log.cells[0][0], 2);
    for (int i = 0; i < log.lines; i++)
        total += log.cells[i][1];
    assert_int_equal(total, json_number_at(box, json, "runs/0/metrics/transactions"));
}

/* One client serves 100 a second of the 400 that are due, so three in four are skipped. */
TEST(under_a_rate_a_latency_limit_skips_what_is_already_late)
{
    g_autoptr(Sandbox) box = sandbox_create();

    sandbox_write(box, "nap.sql", "\\sleep 10 ms\n");
    const char *json = sandbox_output(box, BENCH "-f nap.sql -R 400 -L 30 -T 5 --format json");
    assert_within(json_number_at(box, json, "runs/0/metrics/transactions"), 500, 0.05);
    assert_within(json_number_at(box, json, "runs/0/metrics/group.main.skipped"), 1500, 0.1);
}

TEST(a_bad_flag_exits_2_and_is_named)
{
    static const char *const cases[][2] = {
        {"-c 0", "-c: clients is 0"},
        {"-c 101", "-c: 101 clients connect at once"},
        {"-t 1 -T 1", "-t: a run lasts for"},
        {"-M fast", "simple, extended or prepared"},
        {"-b s", "-b: "},
        {"-f absent.sql", "-f: cannot read \"absent.sql\""},
        {"-S@1", "no such option"},
        {"-D x", "write NAME=VALUE"},
        {"-i", "-i: there is nothing to initialize"},
        {"--partitions=-1", "--partitions: "},
        {"--aggregate-interval=1", "without --log"},
        {"-T 3 -l --aggregate-interval=2", "multiple"},
        {"--pg 8", "--pg: "},
        {"--set clients=4", "workload.main.clients"},
    };
    g_autoptr(Sandbox) box = sandbox_create();

    for (int i = 0; i < LENGTH_OF(cases); i++) {
        Result result = sandbox_pgsim(box, "bench %s", cases[i][0]);
        assert_int_equal(result.status, 2);
        assert_contains(result.err, cases[i][1]);
    }
    assert_string_equal(sandbox_shell(box, "ls").out, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(short_bundled_and_long_flags_mean_the_same),
        cmocka_unit_test(connection_flags_get_one_note_and_are_not_stored),
        cmocka_unit_test(weights_and_variables_reach_the_scripts),
        cmocka_unit_test(the_random_seed_is_the_runs_seed),
        cmocka_unit_test(a_log_has_a_line_for_each_transaction_and_a_file_for_each_thread),
        cmocka_unit_test(an_aggregated_log_adds_up_to_the_run),
        cmocka_unit_test(under_a_rate_a_latency_limit_skips_what_is_already_late),
        cmocka_unit_test(a_bad_flag_exits_2_and_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
