#include "sim/base.h"
#include "tests/support/command.h"
#include "tests/support/unit.h"

#include <math.h>
#include <string.h>

/*
 * One client that sleeps for 10 ms is a queue with Poisson arrivals and a fixed service time S. At
 * a load r, its mean latency is S + S r / 2 (1 - r). That is 20 ms at r = 2/3, or 66.7 a second.
 */
static const char queue[] = "run: {duration: 250s, start: cold}\n"
                            "workload:\n"
                            "  - rate: 50\n"
                            "    variables: {ms: 10}\n"
                            "    scripts: [{sql: '\\sleep :ms ms'}]\n";

#define SEARCH                                                              \
    "capacity q.yaml --until 'latency_avg_ms<=20' --no-usual-cures --cure " \
    "workload.main.variables.ms=5 --cure work_mem=8MB"

TEST(the_capacity_of_a_queue_is_that_of_its_formula_and_cures_are_ranked)
{
    g_autoptr(Sandbox) box = sandbox_create();

    sandbox_write(box, "q.yaml", queue);
    const char *json = sandbox_output(box, SEARCH " --format json");
    assert_between(json_number_at(box, json, "answer"), 62, 69);
    assert_between(66.7, json_number_at(box, json, "range/0") - 2,
                   json_number_at(box, json, "range/1") + 2);
    assert_contains(json_text_at(box, json, "gives_way/1"), "no more than 9");

    /* With S = 5 ms, r = 6/7, or 171 a second. */
    assert_string_equal(json_text_at(box, json, "cures/0/cure"),
                        "your own: workload.main.variables.ms=5");
    assert_within(json_number_at(box, json, "cures/0/load"), 171, 0.06);
    assert_between(json_number_at(box, json, "cures/1/gain"), -0.02, 0.02);

    /* The stored runs give the same answer, to the search and to its report. */
    assert_string_equal(sandbox_output(box, SEARCH " --format json --workers 1"), json);
    const char *report = sandbox_output(box, "report");
    assert_true(strstr(report, "holds up to") < strstr(report, "What gives way first"));
    assert_contains(report, "latency_avg_ms <= 20 holds up to 6");
}

/* The job makes more transactions than the queue at first, and fewer near the queue's limit. */
TEST(a_job_beside_the_traffic_does_not_change_the_unit_of_load)
{
    g_autoptr(Sandbox) box = sandbox_create();

    sandbox_write(box, "q.yaml",
                  "run: {duration: 100s, start: cold}\nworkload:\n"
                  "  - {name: app, rate: 50, scripts: [{sql: '\\sleep 10 ms'}]}\n"
                  "  - {name: job, scripts: [{sql: '\\sleep 16 ms'}]}\n");
    const char *json = sandbox_output(box, "capacity q.yaml --until 'group.app.latency_avg_ms<=20' "
                                           "--no-usual-cures --no-store --format json");
    assert_string_equal(json_text_at(box, json, "unit"), "tps");
    assert_between(json_number_at(box, json, "answer"), 60, 71);
    assert_between(json_number_at(box, json, "range/0"), 30, 71);
}

TEST(the_answer_says_if_transactions_fail)
{
    g_autoptr(Sandbox) box = sandbox_create();

    sandbox_write(
        box, "clash.sql",
        "BEGIN ISOLATION LEVEL REPEATABLE READ;\nUPDATE pgbench_branches SET bbalance = 1;\n"
        "\\sleep 10 ms\nEND;\n");
    sandbox_write(box, "q.yaml",
                  "database: {scale: 1}\nrun: {duration: 5s, start: cold}\n"
                  "workload: [{clients: 4, rate: 50, scripts: [{file: clash.sql}]}]\n");
    assert_contains(sandbox_output(box, "capacity q.yaml --until 'latency_avg_ms<=20' "
                                        "--no-usual-cures --no-store --format json"),
                    "% of the transactions then fail");
}

TEST(the_report_holds_a_scenario_that_repeats_its_runs)
{
    g_autoptr(Sandbox) box = sandbox_create();

    sandbox_write(box, "one.sql", "SELECT abalance FROM pgbench_accounts WHERE aid = 1;\n");
    sandbox_write(box, "my.conf", "work_mem = 8MB\n");
    sandbox_write(
        box, "s.yaml",
        "postgres: {conf: my.conf}\ndatabase: {scale: 1}\nrun: {duration: 5ms, start: cold}\n"
        "workload: [{clients: 2, scripts: [{file: one.sql}]}]\n"
        "sweep: {traffic: [1, 2], build: {old: {postgres.version: 13, fsync: off}, new: {}}}\n");
    const char *first = sandbox_output(box, "run s.yaml --format json");
    sandbox_output(box, "report --output r.html");
    sandbox_shell(box, "rm one.sql my.conf; grep -o 'base64,[^\"]*' r.html | cut -c8- | base64 -d "
                       "> scenario.yaml");

    const char *again = sandbox_output(box, "run scenario.yaml --no-store --format json");
    for (int i = 0; i < 4; i++) {
        g_autofree char *metrics = g_strdup_printf("runs/%d/metrics", i);
        assert_string_equal(json_text_at(box, again, metrics), json_text_at(box, first, metrics));
    }
}

/* The last cure takes hours, so the search is stopped within it. */
TEST(a_search_that_is_stopped_tells_what_it_knows)
{
    g_autoptr(Sandbox) box = sandbox_create();

    sandbox_write(box, "q.yaml", queue);
    Result result =
        sandbox_shell(box, "$PGSIM " SEARCH " --cure 'run={duration: 36h, repeats: 1000}' 2> err & "
                           "until grep -q 'your own' err; do sleep 0.02; done; kill $!; wait $!");
    assert_int_equal(result.status, 1);
    assert_contains(result.out, "The search is not finished");
    assert_contains(result.out, "holds up to 6");
    assert_contains(sandbox_read(box, "err"), "the same command resumes");
}

TEST(without_a_rate_the_clients_multiply_as_far_as_max_connections)
{
    g_autoptr(Sandbox) box = sandbox_create();

    sandbox_write(box, "q.yaml", queue);
    const char *json = sandbox_output(
        box,
        "capacity q.yaml --until 'latency_p99_ms<=20' --no-usual-cures --no-store --format json "
        "--set workload.main.rate=null --set run.duration=2s --set max_connections=30");
    assert_string_equal(json_text_at(box, json, "unit"), "clients");
    assert_int_equal(json_number_at(box, json, "answer"), 30);
    assert_contains(json_text_at(box, json, "summary"), "max_connections");
}

TEST(bad_goals_and_cures_are_refused_before_any_run)
{
    static const char *const cases[][2] = {
        {"", "there is no goal"},
        {"--until 'p99<=5'", "there is no metric"},
        {"--until 'tps>=5'", "no limit for more traffic"},
        {"--until 'latency_p99_ms<=5ms'", "is not a goal"},
        {"--until 'latency_p99_ms<=5' --cure work_mme=1MB", "did you mean work_mem"},
        {"--until 'latency_p99_ms<=5' --set 'sweep.traffic=[1, 2]'", "choose one"},
        {"--until 'latency_p99_ms<=5' --cure traffic=2", "chooses `traffic` itself"},
        {"--until 'latency_p99_ms<=5' --output a.pdf", "names no format"},
    };
    g_autoptr(Sandbox) box = sandbox_create();

    sandbox_write(box, "q.yaml", queue);
    for (int i = 0; i < LENGTH_OF(cases); i++) {
        Result result = sandbox_pgsim(box, "capacity q.yaml %s", cases[i][0]);
        assert_int_equal(result.status, 2);
        assert_contains(result.err, cases[i][1]);
    }
    assert_false(sandbox_has(box, "pgsim.db"));
}

TEST(a_transaction_that_sleeps_draws_no_spike)
{
    g_autoptr(Sandbox) box = sandbox_create();

    sandbox_write(box, "s.yaml",
                  "run: {duration: 10s, progress: 1s}\nworkload:\n"
                  "  - {name: quick, scripts: [{sql: '\\sleep 20 ms'}]}\n"
                  "  - {name: long, transactions: 1, scripts: [{sql: '\\sleep 5500 ms'}]}\n");
    const char *json = sandbox_output(box, "run s.yaml --format json");
    assert_within(json_number_at(box, json, "runs/0/timeline/5/metrics/latency_p99_ms"), 5500,
                  0.02);
    assert_within(json_number_at(box, json, "runs/0/timeline/5/metrics/group.quick.latency_p99_ms"),
                  20, 0.02);

    sandbox_output(box, "plot --metric latency_p99_ms --output p.gp");
    const char *top = strstr(sandbox_read(box, "p.gp"), "\ny_max = ");
    assert_within(g_ascii_strtod(top + strlen("\ny_max = "), NULL), 20, 0.02);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_capacity_of_a_queue_is_that_of_its_formula_and_cures_are_ranked),
        cmocka_unit_test(a_job_beside_the_traffic_does_not_change_the_unit_of_load),
        cmocka_unit_test(the_answer_says_if_transactions_fail),
        cmocka_unit_test(the_report_holds_a_scenario_that_repeats_its_runs),
        cmocka_unit_test(a_search_that_is_stopped_tells_what_it_knows),
        cmocka_unit_test(without_a_rate_the_clients_multiply_as_far_as_max_connections),
        cmocka_unit_test(bad_goals_and_cures_are_refused_before_any_run),
        cmocka_unit_test(a_transaction_that_sleeps_draws_no_spike),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
