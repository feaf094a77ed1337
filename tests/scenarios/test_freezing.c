/* Autovacuum and freezing. The expected figures are those of PostgreSQL 17 and 18. */
#include "tests/support/scenario.h"
#include "tests/support/unit.h"

#include <glib.h>

/* The table has 20,000 rows on 308 pages. */
static Outcome *simulate(const char *postgres, const char *options, const char *setup,
                         const char *workload)
{
    g_autofree char *yaml =
        g_strdup_printf("postgres: {%s}\n"
                        "database:\n"
                        "  setup: |\n"
                        "    CREATE TABLE t (id int PRIMARY KEY, n int, pad char(80)) %s;\n"
                        "    INSERT INTO t SELECT g, 0, '' FROM generate_series(1, 20000) g; %s\n"
                        "run: {start: cold}\n"
                        "workload:\n%s",
                        postgres, options, setup, workload);
    return SIMULATE(yaml, "autovacuum_naptime=1s", "fsync=off");
}

#define VALUE(name) metrics_value(&outcome->metrics, name)

static int vacuums_after_inserts(const char *postgres, const char *setup)
{
    Outcome *outcome = simulate(postgres, "", setup,
                                "  - {transactions: 1, scripts: [{sql: \"INSERT INTO t SELECT g, "
                                "0, '' FROM generate_series(20001, 22500) g;\\n\\\\sleep 3 s\"}]}");
    int vacuums = (int)VALUE("vacuums");

    assert_int_equal(VALUE("analyzes"), 1);
    outcome_destroy(outcome);
    return vacuums;
}

TEST(from_18_frozen_pages_do_not_raise_the_insert_threshold)
{
    assert_int_equal(vacuums_after_inserts("version: 17", "VACUUM FREEZE t;"), 0);
    assert_int_equal(vacuums_after_inserts("version: 18", "VACUUM FREEZE t;"), 1);
    assert_int_equal(vacuums_after_inserts("version: 18", ""), 0);
}

/* On the servers the lock took 5.4 and 6.2 s. An ordinary vacuum gives way after one. */
TEST(a_vacuum_against_wraparound_of_multixacts_does_not_give_way)
{
    Outcome *outcome = simulate(
        "version: 17",
        "WITH (autovacuum_enabled = off, autovacuum_multixact_freeze_max_age = 10000, "
        "autovacuum_multixact_freeze_table_age = 0, autovacuum_freeze_min_age = 0, "
        "autovacuum_vacuum_cost_delay = 100, autovacuum_vacuum_cost_limit = 100)",
        "",
        "  - {transactions: 10100, scripts: [{sql: \"BEGIN; SELECT n FROM t WHERE id = 1 FOR KEY "
        "SHARE\\\\; SAVEPOINT s\\\\; SELECT n FROM t WHERE id = 1 FOR UPDATE\\\\; COMMIT;\"}]}\n"
        "  - {name: locker, transactions: 1, start_at: 3500ms, scripts: [{sql: \"BEGIN; LOCK TABLE "
        "t; COMMIT;\"}]}");

    assert_int_equal(VALUE("wraparound_vacuums"), 1);
    assert_int_equal(VALUE("aggressive_vacuums"), 1);
    assert_int_equal(VALUE("frozen_tuples"), 20000);
    assert_between(VALUE("group.locker.latency_avg_ms"), 3000, 7000);
    outcome_destroy(outcome);
}

/* The lock keeps autovacuum out until the table is 110,000 XIDs old. Throttled, it needs 10 min. */
TEST(the_failsafe_only_freezes_and_does_not_rest)
{
    Outcome *outcome = simulate(
        "version: 17, settings: {autovacuum_freeze_max_age: 100000, vacuum_failsafe_age: 0}",
        "WITH (autovacuum_enabled = off, autovacuum_vacuum_cost_delay = 100, "
        "autovacuum_vacuum_cost_limit = 1)",
        "",
        "  - {transactions: 1, scripts: [{sql: \"DELETE FROM t WHERE id > 10000; BEGIN; LOCK TABLE "
        "t IN EXCLUSIVE MODE;\\n\\\\sleep 10 s\\nEND;\\n\\\\sleep 2 s\"}]}\n"
        "  - {transactions: 110000, protocol: prepared, start_at: 100ms, scripts: [{sql: \"SELECT "
        "txid_current();\"}]}");

    assert_int_equal(VALUE("vacuums"), 1);
    assert_int_equal(VALUE("frozen_tuples"), 10000);
    assert_int_equal(VALUE("heap_blocks"), 308);
    outcome_destroy(outcome);
}

static double frozen_by_vacuum_freeze(const char *release)
{
    Outcome *outcome = SIMULATE("{database: {scale: 1}, run: {start: cold}, workload: "
                                "[{transactions: 1, scripts: [{sql: VACUUM FREEZE}]}]}",
                                release);
    double frozen = VALUE("frozen_tuples");

    outcome_destroy(outcome);
    return frozen;
}

TEST(from_15_pgbench_loads_its_accounts_frozen)
{
    assert_int_equal(frozen_by_vacuum_freeze("postgres.version=13"), 100011);
    assert_int_equal(frozen_by_vacuum_freeze("postgres.version=15"), 11);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(from_18_frozen_pages_do_not_raise_the_insert_threshold),
        cmocka_unit_test(a_vacuum_against_wraparound_of_multixacts_does_not_give_way),
        cmocka_unit_test(the_failsafe_only_freezes_and_does_not_rest),
        cmocka_unit_test(from_15_pgbench_loads_its_accounts_frozen),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
