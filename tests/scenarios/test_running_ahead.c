/* Letting processes run ahead of each other must give what exact order gives. */
#include "tests/support/scenario.h"
#include "tests/support/unit.h"

#include <glib.h>

#define LARGE "machine: {base: default, sockets: 2, cores: 32, threads: 64}, "

static void check_waits(const Metrics *some, const Metrics *others)
{
    for (const Metric *wait = some->items; wait < some->items + some->count; wait++)
        if (g_str_has_prefix(wait->name, "wait."))
            assert_between(metrics_value(others, "%s", wait->name), wait->value - 0.03,
                           wait->value + 0.03);
}

static void check(const char *scenario)
{
    Outcome *exact = SIMULATE(scenario, "run.exact=on");
    Outcome *fast = SIMULATE(scenario);

    assert_within(metrics_value(&fast->metrics, "tps"), metrics_value(&exact->metrics, "tps"),
                  0.02);
    check_waits(&exact->metrics, &fast->metrics);
    check_waits(&fast->metrics, &exact->metrics);
    outcome_destroy(exact);
    outcome_destroy(fast);
}

TEST(uncontended_reads_agree)
{
    check("{database: {scale: 10}, run: {duration: 100ms}, workload: [{clients: 8, threads: 4, "
          "scripts: [{builtin: select-only}]}]}");
}

TEST(convoy_at_one_lock_agrees)
{
    check("{postgres: {version: 9.4, settings: {shared_buffers: 64MB}}, " LARGE
          "database: {scale: 100}, run: {duration: 200ms}, workload: [{clients: 64, threads: 16, "
          "protocol: prepared, scripts: [{builtin: select-only}]}]}");
}

/* Few processes run at a time here, so most cache lines stay where they are. */
TEST(convoy_at_an_index_s_last_page_agrees)
{
    check("{postgres: {settings: {synchronous_commit: off}}, " LARGE
          "database: {setup: 'CREATE TABLE t (id serial PRIMARY KEY, v int)'}, run: {duration: "
          "300ms}, "
          "workload: [{clients: 48, threads: 16, protocol: prepared, "
          "scripts: [{sql: 'INSERT INTO t (v) SELECT g FROM generate_series(1, 20) g'}]}]}");
}

TEST(writers_with_more_processes_than_cpus_agree)
{
    check("{machine: {base: default, cores: 2, threads: 4}, database: {scale: 50}, run: {duration: "
          "1s}, "
          "workload: [{clients: 32, threads: 4, scripts: [{builtin: tpcb-like}]}]}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(uncontended_reads_agree),
        cmocka_unit_test(convoy_at_one_lock_agrees),
        cmocka_unit_test(convoy_at_an_index_s_last_page_agrees),
        cmocka_unit_test(writers_with_more_processes_than_cpus_agree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
