/* `run.age` on workloads that leave rows, bloat and multixacts behind. */
#include "models/run/simulation.h"
#include "tests/support/aged.h"
#include "tests/support/command.h"
#include "tests/support/unit.h"

#define CASE(name) ("tests/inputs/aged/" name ".yaml")

TEST(a_queue_has_the_dead_entries_of_the_time_since_its_last_vacuum)
{
    EXPECT_AGED_LIKE_FULL(36, 4, CASE("queue"), "autovacuum_naptime=10s");
}

TEST(the_index_of_a_short_queue_stays_small)
{
    EXPECT_AGED_LIKE_FULL(36, 4, CASE("states"));
}

TEST(versions_pile_up_behind_a_transaction_that_sleeps)
{
    EXPECT_AGED_LIKE_FULL(36, 4, CASE("open"));
}

TEST(random_keys_and_multixacts_pile_up)
{
    EXPECT_AGED_LIKE_FULL(36, 4, CASE("uuid"), "shared_buffers=2MB");
    EXPECT_AGED_LIKE_FULL(36, 4, CASE("keys"));
}

TEST(updates_write_values_that_toast_compresses)
{
    EXPECT_AGED_LIKE_FULL(
        18, 2, CASE("inserts"), "workload.main.rate=200",
        ("database.setup=CREATE TABLE t (id int PRIMARY KEY, body text); "
         "INSERT INTO t SELECT g, '' FROM generate_series(1, 500) g"),
        ("workload.main.scripts=[{sql: \"\\\\set id random(1, 500)\\n"
         "UPDATE t SET body = repeat(md5(random()::text), 300) WHERE id = :id;\"}]"));
}

/* 1000 rows a second for 100 s. The script divides by zero unless keys and times follow on. */
TEST(inserted_rows_are_there_with_their_keys_and_times)
{
    outcome_destroy(SIMULATE(
        CASE("inserts"), "run.age=100s", "run.duration=10ms",
        ("workload=[{clients: 4, rate: 1000, scripts: [{sql: 'INSERT INTO events DEFAULT "
         "VALUES;'}]},"
         " {transactions: 1, scripts: [{sql: \""
         "SELECT count(*) AS n, max(id) AS last FROM events \\\\gset\\n"
         "SELECT count(*) AS recent FROM events WHERE at > now() - interval '10 s' \\\\gset\\n"
         "\\\\if abs(:n - 100000) > 2000 or :last - :n > 4 or abs(:recent - 10000) > 500\\n"
         "\\\\set wrong :n / 0\\n\\\\endif\"}]}]")));
}

/* The script divides by zero unless the first partition has just its own 9,999 rows. */
TEST(inserted_rows_go_on_into_the_next_partition)
{
    outcome_destroy(SIMULATE(
        CASE("inserts"), "run.age=60s", "run.duration=10ms",
        ("database.setup=CREATE TABLE t (id bigserial PRIMARY KEY) PARTITION BY RANGE (id); "
         "CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (10000); "
         "CREATE TABLE high PARTITION OF t DEFAULT"),
        ("workload=[{rate: 500, scripts: [{sql: 'INSERT INTO t DEFAULT VALUES;'}]},"
         " {transactions: 1, scripts: [{sql: \""
         "SELECT count(*) AS n FROM low \\\\gset\\n"
         "SELECT count(*) AS m FROM t WHERE id BETWEEN 10000 AND 19999 \\\\gset\\n"
         "\\\\if :n != 9999 or :m != 10000\\n"
         "\\\\set wrong :n / 0\\n\\\\endif\"}]}]")));
}

/* Each update passes all 12,000 / 5 versions of its row, of which a page holds 226. */
TEST(a_single_transaction_that_sleeps_has_been_open_for_the_whole_age)
{
    Outcome *outcome = SIMULATE(CASE("open"), "run.age=60s", "run.duration=200ms",
                                "workload.report.transactions=1",
                                ("workload.report.scripts=[{sql: \"BEGIN;\\nSELECT "
                                 "txid_current();\\n\\\\sleep 200 ms\\nEND;\"}]"));

    assert_true(metrics_value(&outcome->metrics, "heap_blks_hit") >
                12000.0 / 5 / 226 * metrics_value(&outcome->metrics, "transactions"));
    assert_true(metrics_value(&outcome->metrics, "group.report.transactions") == 1);
    outcome_destroy(outcome);
}

/* Fifty hours are more than the engine's clock can count. */
TEST(the_rest_of_a_steady_age_is_left_out)
{
    const char *const settings[] = {"checkpoint_timeout=30s", "autovacuum_naptime=10s"};
    Outcome *young = SIMULATE(CASE("queue"), settings[0], settings[1], "workload.main.rate=100",
                              "run.age=65s", "run.duration=4s");
    Outcome *old = SIMULATE(CASE("queue"), settings[0], settings[1], "workload.main.rate=100",
                            "run.age=180005s", "run.duration=4s");

    assert_within(metrics_value(&old->metrics, "idx_blks_hit") /
                      metrics_value(&old->metrics, "transactions"),
                  metrics_value(&young->metrics, "idx_blks_hit") /
                      metrics_value(&young->metrics, "transactions"),
                  0.1);
    outcome_destroy(old);
    outcome_destroy(young);
}

static void expect_refusal(const char *message, const char *const *words)
{
    Arena *arena = arena_create();
    Error error = {0};
    Plan *plan = scenario_plan(arena, words, &error);
    Point *point = plan ? plan_point(plan, 0, 0, &error) : NULL;

    assert_non_null(point);
    assert_null(
        simulation_run(&point->scenario, &(SimulationHooks){.memory_limit = 1 << 30}, &error));
    assert_int_equal(error.kind, ERROR_INPUT);
    assert_contains(error.message, message);
    point_destroy(point);
    plan_destroy(plan);
    arena_destroy(arena);
}

#define EXPECT_REFUSAL(message, ...) \
    expect_refusal(message,          \
                   OVERRIDES(CASE("inserts"), "run.age=1min", "run.duration=1s", __VA_ARGS__))

TEST(what_cannot_be_advanced_is_refused_by_name)
{
    EXPECT_REFUSAL("its rows would need", "run.age=10h");
    EXPECT_REFUSAL("a variable that counts", "workload.main.variables={n: 0}",
                   ("workload.main.scripts=[{sql: \"\\\\set n :n + 1\\n"
                    "INSERT INTO events VALUES (:n * 4 + :client_id);\"}]"));
    EXPECT_REFUSAL("seldom runs",
                   ("workload.main.scripts=[{sql: 'INSERT INTO events DEFAULT VALUES;', weight: "
                    "100000}, {sql: 'DELETE FROM events;'}]"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_queue_has_the_dead_entries_of_the_time_since_its_last_vacuum),
        cmocka_unit_test(the_index_of_a_short_queue_stays_small),
        cmocka_unit_test(versions_pile_up_behind_a_transaction_that_sleeps),
        cmocka_unit_test(random_keys_and_multixacts_pile_up),
        cmocka_unit_test(updates_write_values_that_toast_compresses),
        cmocka_unit_test(inserted_rows_are_there_with_their_keys_and_times),
        cmocka_unit_test(inserted_rows_go_on_into_the_next_partition),
        cmocka_unit_test(a_single_transaction_that_sleeps_has_been_open_for_the_whole_age),
        cmocka_unit_test(the_rest_of_a_steady_age_is_left_out),
        cmocka_unit_test(what_cannot_be_advanced_is_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
