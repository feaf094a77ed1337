/* When autovacuum comes. Each count of vacuums is what PostgreSQL 17.10 gave for the same work. */
#include "tests/support/scenario.h"
#include "tests/support/unit.h"

#include <glib.h>

#define MORE_ROWS(last) "INSERT INTO t SELECT g, 0, '' FROM generate_series(3001, " #last ") g;"

/* The table has 2,000 rows, so it needs 451 dead ones or 1,401 new ones. The run lasts 4.5 s. */
static int vacuums_after(const char *table_options, const char *sql, const char *bystander)
{
    g_autofree char *yaml = g_strdup_printf(
        "postgres: {version: 17, settings: {autovacuum_naptime: 1s, max_prepared_transactions: "
        "1}}\n"
        "database:\n"
        "  setup: |\n"
        "    CREATE TABLE t (id int PRIMARY KEY, n int, pad char(80)) %s;\n"
        "    INSERT INTO t SELECT g, 0, '' FROM generate_series(1, 2000) g;\n"
        "run: {start: cold}\n"
        "workload:\n"
        "  - {transactions: 1, scripts: [{sql: \"BEGIN; %s;\\n\\\\sleep 4500 ms\\nEND;\"}]}\n"
        "  - {transactions: 1, start_at: 100ms, scripts: [{sql: \"%s\"}]}\n",
        table_options, bystander, sql);
    Outcome *outcome = SIMULATE(yaml);
    int vacuums = (int)metrics_value(&outcome->metrics, "vacuums");

    outcome_destroy(outcome);
    return vacuums;
}

static int vacuums(const char *sql)
{
    return vacuums_after("", sql, "SELECT 1");
}

TEST(a_rollback_leaves_only_its_new_versions_dead)
{
    assert_int_equal(vacuums("BEGIN; " MORE_ROWS(3600) " ROLLBACK;"), 1);
    assert_int_equal(vacuums("BEGIN; UPDATE t SET n = 1 WHERE id <= 1000; ROLLBACK;"), 1);
    assert_int_equal(vacuums("BEGIN; DELETE FROM t WHERE id <= 1000; ROLLBACK;"), 0);
    assert_int_equal(vacuums("BEGIN; SAVEPOINT s; DELETE FROM t WHERE id <= 1000; ROLLBACK TO s; "
                             "DELETE FROM t WHERE id = 1; COMMIT;"),
                     0);
    assert_int_equal(vacuums("BEGIN; DELETE FROM t WHERE id <= 1000; PREPARE TRANSACTION 'x'; "
                             "ROLLBACK PREPARED 'x';"),
                     0);
}

TEST(a_tables_own_thresholds_override_the_settings)
{
    const char *eager =
        "WITH (autovacuum_vacuum_threshold = 5, autovacuum_vacuum_scale_factor = 0)";
    const char *deaf = "WITH (autovacuum_vacuum_insert_threshold = -1)";

    assert_int_equal(vacuums_after(eager, "DELETE FROM t WHERE id <= 10;", "SELECT 1"), 1);
    assert_int_equal(vacuums(MORE_ROWS(6000)), 1);
    assert_int_equal(vacuums_after(deaf, MORE_ROWS(6000), "SELECT 1"), 0);
}

TEST(rows_that_an_open_transaction_keeps_bring_it_back_every_naptime)
{
    assert_int_equal(vacuums_after("", "DELETE FROM t WHERE id <= 1000;", "SELECT txid_current()"),
                     4);
}

/* Each first update of a row leaves a redirect, which is no dead row. */
TEST(pruning_keeps_hot_updates_from_calling_it)
{
    Outcome *outcome = SIMULATE(
        "postgres: {version: 17, settings: {autovacuum_naptime: 1s, fsync: off}}\n"
        "database:\n"
        "  setup: |\n"
        "    CREATE TABLE t (id int PRIMARY KEY, n int, pad char(80)) WITH (fillfactor = 90);\n"
        "    INSERT INTO t SELECT g, 0, '' FROM generate_series(1, 50000) g;\n"
        "run: {start: cold}\n"
        "workload:\n"
        "  - {transactions: 30000, rate: 3000, scripts: [{sql: \"\\\\set id random(1, 50000)\\n"
        "UPDATE t SET n = n + 1 WHERE id = :id;\"}]}\n");

    assert_int_equal(metrics_value(&outcome->metrics, "vacuums"), 0);
    outcome_destroy(outcome);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rollback_leaves_only_its_new_versions_dead),
        cmocka_unit_test(a_tables_own_thresholds_override_the_settings),
        cmocka_unit_test(rows_that_an_open_transaction_keeps_bring_it_back_every_naptime),
        cmocka_unit_test(pruning_keeps_hot_updates_from_calling_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
