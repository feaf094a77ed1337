/* pgsim tune and pgsim threshold, as a user runs them. */
#include "sim/base.h"
#include "tests/support/command.h"
#include "tests/support/unit.h"

/* A client that sleeps for a millisecond does a little under 1,000 transactions a second. */
static const char SLEEPERS[] = "run: {duration: 100ms, start: cold}\n"
                               "workload:\n"
                               "  - {variables: {us: 1000}, scripts: [sql: '\\sleep :us us']}\n";

static double real_count(Sandbox *box, const char *json, const char *counter)
{
    g_autofree char *heap = g_strdup_printf("metrics/heap_blks_%s/mean", counter);
    g_autofree char *index = g_strdup_printf("metrics/idx_blks_%s/mean", counter);

    return json_number_at(box, json, heap) + json_number_at(box, json, index);
}

TEST(a_real_servers_hit_ratio_leads_back_to_its_shared_buffers)
{
    static const struct {
        const char *name;
        int buffers;
    } cases[] = {
        {"pool-uniform-small", 2048}, {"pool-gaussian", 6144}, {"pool-exponential-ranges", 4096}};
    g_autoptr(Sandbox) box = sandbox_create();

    for (int i = 0; i < LENGTH_OF(cases); i++) {
        const char *real =
            sandbox_shell(box, "cat $TREE/tests/reference/%s.json", cases[i].name).out;
        double hits = real_count(box, real, "hit");
        const char *json =
            sandbox_output(box,
                           "tune $TREE/tests/reference/%s.yaml --vary shared_buffers=5MB..300MB "
                           "--until 'hit_ratio>=%.6f' --format json --no-store",
                           cases[i].name, hits / (hits + real_count(box, real, "read")));
        assert_within(json_number_at(box, json, "answer"), cases[i].buffers, 0.05);
    }
}

TEST(each_goal_finds_what_arithmetic_says)
{
    static const char *const cases[][2] = {
        {"--vary workload.main.clients=1..50 --until 'tps>=4200'", "5"},
        {"--vary workload.main.clients=1..50 --until 'tps<=4200'", "4"},
        {"--vary workload.main.variables.us=500,200,900 --maximize tps", "200"},
        {"--vary workload.main.clients=3..20 --minimize tps", "3"},
        {"--vary transaction_buffers=32..1024 --until 'tps>=1'", "32"},
    };
    g_autoptr(Sandbox) box = sandbox_create();

    sandbox_write(box, "s.yaml", SLEEPERS);
    for (int i = 0; i < LENGTH_OF(cases); i++)
        assert_true(json_number_at(box,
                                   sandbox_output(box, "tune s.yaml --format json %s", cases[i][0]),
                                   "answer") == g_ascii_strtod(cases[i][1], NULL));

    const char *none = "tune s.yaml --vary workload.main.clients=1..3 --until 'tps>=4200'";
    assert_contains(sandbox_output(box, "%s --format json", none), "\"answer\": null,");
    assert_contains(sandbox_output(box, "%s", none), "No answer");
}

TEST(the_output_depends_on_neither_the_workers_nor_the_store)
{
    const char *command =
        "tune s.yaml --vary workload.main.clients=1..50 --until 'tps>=9000' --format json";
    g_autoptr(Sandbox) box = sandbox_create();

    sandbox_write(box, "s.yaml", SLEEPERS);
    const char *first = sandbox_output(box, "%s --workers 1", command);
    assert_string_equal(sandbox_output(box, "%s --workers 3 --no-store", command), first);
    assert_string_equal(sandbox_output(box, "%s", command), first);
    assert_string_equal(json_text_at(box, sandbox_output(box, "show --format json"), "runs"),
                        json_text_at(box, first, "runs"));
}

TEST(bad_requests_are_refused_with_a_remedy)
{
    static const char *const cases[][2] = {
        {"tune s.yaml --vary shared_buffers=1MB..2MB", "one goal"},
        {"tune s.yaml --vary shared_buffers=1MB --maximize tps", "KEY=LO..HI"},
        {"tune s.yaml --vary shared_buffers=2MB..1MB --maximize tps", "lower end first"},
        {"tune s.yaml --vary shared_bufers=1MB..2MB --maximize tps", "shared_buffers"},
        {"tune s.yaml --vary run.duration=1ms..1MB --maximize tps", "of one kind"},
        {"tune s.yaml --vary shared_buffers=1MB..2MB --until 'tps>5'", "METRIC>=X"},
        {"tune s.yaml --vary shared_buffers=1MB..2MB --maximize tsp", "is no metric \"tsp\""},
        {"tune s.yaml --vary shared_buffers=1MB..2MB --crossover build --metric tps", "no axis"},
        {"tune s.yaml --vary shared_buffers=1MB..2MB --maximize tps --set 'sweep.fsync=[on, off]'",
         "--set fsync=on"},
        {"size s.yaml --sizes 2MB,1MB", "the smallest first"},
        {"size s.yaml --set postgres.mechanisms.eviction=random", "only the clock sweep"},
        {"run s.yaml --set database.variables.rows=1", "never uses :rows"},
        {"threshold s.yaml", "[scan, lookup]"},
    };
    g_autoptr(Sandbox) box = sandbox_create();

    sandbox_write(box, "s.yaml", SLEEPERS);
    for (int i = 0; i < LENGTH_OF(cases); i++) {
        Result result = sandbox_pgsim(box, "%s", cases[i][0]);
        assert_int_equal(result.status, 2);
        assert_contains(result.err, cases[i][1]);
    }
    assert_false(sandbox_has(box, "pgsim.db"));
}

/* Which sizes the crossovers fall between must not depend on a fit. */
#define CHEAP_SCAN "--set machine.costs.buffer_header_check=0.7ns "

/* For absent pages a scan's time is fixed and the lookups' is proportional, so the loss is a ratio
 * of Ns. */
TEST(the_threshold_studys_lines_cross_where_full_runs_do)
{
    const char *one_case = CHEAP_SCAN
        "--set pool=2GB --set pages=absent --set standby=idle --set relations=20 --format json";
    g_autoptr(Sandbox) box = sandbox_create();
    const char *study = sandbox_output(box, "threshold %s --output study.svg", one_case);
    const char *search = sandbox_output(
        box,
        "tune $TREE/scenarios/examples/drop-threshold.yaml %s --vary database.variables.n=1..256 "
        "--crossover postgres.mechanisms.drop_buffers --metric drop_buffers_seconds",
        one_case);
    double divisor = json_number_at(box, study, "cases/0/buffers") /
                     json_number_at(box, study, "cases/0/crossover_pages");

    /* It is extrapolated, and a lookup gets a little cheaper as more of them share cache lines. */
    assert_between(divisor, 0.9 * json_number_at(box, search, "interval/0"),
                   1.35 * json_number_at(box, search, "interval/1"));
    assert_within(json_number_at(box, study, "divisors/0/worst_loss"), divisor, 0.01);
    assert_within(json_number_at(box, study, "divisors/5/worst_loss"), 32 / divisor, 0.02);
    assert_between(json_number_at(box, study, "recommended") / divisor, 0.7, 1.42);
    assert_between(json_number_at(box, study, "recommended"),
                   json_number_at(box, study, "model_interval/0"),
                   json_number_at(box, study, "model_interval/1"));
    assert_contains(sandbox_read(box, "study.svg"), "recommended");
}

/* Replay releases a dropped table's lock before it drops the buffers, but not a truncated one's. */
TEST(a_slower_drop_holds_up_replay_and_only_the_readers_of_a_truncated_table)
{
    g_autoptr(Sandbox) box = sandbox_create();
    const char *dropped =
        sandbox_output(box, "threshold --set pool=64GB --set pages=absent "
                            "--set standby=readers --set relations=1 --format json");
    const char *truncated = sandbox_output(
        box,
        "threshold $TREE/scenarios/examples/truncate-threshold.yaml --set pool=64GB --format json");
    double lag_ms = json_number_at(box, dropped, "divisors/8/added_lag_ms");

    assert_true(lag_ms > 5);
    assert_true(json_number_at(box, dropped, "divisors/8/added_latency_ms") < lag_ms / 20);
    assert_int_equal(json_number_at(box, truncated, "cases/0/buffers"), 8388608);
    lag_ms = json_number_at(box, truncated, "divisors/8/added_lag_ms");
    assert_true(lag_ms > 5);
    assert_within(json_number_at(box, truncated, "divisors/8/added_latency_ms"), lag_ms, 0.1);
}

/* The sizes are of 2,000 pages and more. */
TEST(a_crossover_below_the_sizes_simulated_is_marked)
{
    g_autoptr(Sandbox) box = sandbox_create();
    const char *text = sandbox_output(
        box, "threshold " CHEAP_SCAN "--set pool=128MB --set pages=absent --set standby=idle "
             "--set relations=1 --set 'sweep.database.variables.n=[8, 4]'");

    assert_true(g_regex_match_simple(" [0-9]+\\* ", text, 0, 0));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_real_servers_hit_ratio_leads_back_to_its_shared_buffers),
        cmocka_unit_test(each_goal_finds_what_arithmetic_says),
        cmocka_unit_test(the_output_depends_on_neither_the_workers_nor_the_store),
        cmocka_unit_test(bad_requests_are_refused_with_a_remedy),
        cmocka_unit_test(the_threshold_studys_lines_cross_where_full_runs_do),
        cmocka_unit_test(a_slower_drop_holds_up_replay_and_only_the_readers_of_a_truncated_table),
        cmocka_unit_test(a_crossover_below_the_sizes_simulated_is_marked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
