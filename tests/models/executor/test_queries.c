/* Joins, subqueries, groups and spills, against the answers and counters of PostgreSQL 17. */
#include "tests/support/command.h"
#include "tests/support/scenario.h"
#include "tests/support/unit.h"

#define ANSWERS "tests/inputs/queries/answers.yaml"

static double metric(const Outcome *outcome, const char *name)
{
    return metrics_value(&outcome->metrics, "%s", name);
}

/* One transaction on a table of 50,000 rows, with `work_mem` at 256 kB. */
static char *scenario_of(const char *sql)
{
    return g_strdup_printf(
        "postgres: {version: 17, settings: {shared_buffers: 8MB, work_mem: 256kB,\n"
        "  enable_mergejoin: off, max_parallel_workers_per_gather: 0}}\n"
        "database:\n"
        "  setup: |\n"
        "    CREATE TABLE big (id int PRIMARY KEY, k int NOT NULL, pad char(40) NOT NULL);\n"
        "    INSERT INTO big SELECT g, g * 7919 %% 20000, '' FROM generate_series(1, 50000) g;\n"
        "run: {start: cold}\n"
        "workload:\n"
        "  - transactions: 1\n"
        "    scripts:\n"
        "      - sql: |\n"
        "          %s\n",
        sql);
}

TEST(every_method_of_joining_and_grouping_gives_a_servers_answers)
{
    static const char *const methods[][3] = {
        {"enable_hashjoin=on", "enable_mergejoin=on", "postgres.version=18"},
        {"enable_hashjoin=off", "enable_mergejoin=off", "enable_sort=off"},
        {"enable_hashjoin=off", "enable_nestloop=off", "enable_hashagg=off"},
        {"enable_mergejoin=off", "enable_nestloop=off", "work_mem=64kB"},
        {"enable_hashjoin=off", "enable_seqscan=off", "workload.main.protocol=prepared"},
    };
    for (int i = 0; i < LENGTH_OF(methods); i++) {
        Outcome *outcome = SIMULATE(ANSWERS, methods[i][0], methods[i][1], methods[i][2]);
        assert_int_equal(metric(outcome, "transactions"), 1);
        outcome_destroy(outcome);
    }
}

/* The sizes are the "Disk" of EXPLAIN ANALYZE, or its pages written. */
TEST(what_outgrows_work_mem_fills_as_large_a_file_as_on_a_server)
{
    static const struct {
        const char *sql;
        double kilobytes;
    } cases[] = {
        {"SELECT * FROM big ORDER BY k", 2928},
        {"SELECT * FROM big ORDER BY k LIMIT 100", 0},
        {"SELECT id FROM big ORDER BY k OFFSET 30000 LIMIT 1", 896},
        {"SELECT a.pad, b.pad FROM big a JOIN big b ON a.k + 0 = b.id + 0", 792 * 8},
        {"WITH c AS (SELECT * FROM big) SELECT 1 FROM c UNION ALL SELECT 1 FROM c", 361 * 8},
        {"SELECT *, count(*) OVER () FROM big", 362 * 8},
        {"SELECT count(DISTINCT k) FROM big", 624},
    };
    for (int i = 0; i < LENGTH_OF(cases); i++) {
        g_autofree char *scenario = scenario_of(cases[i].sql);
        Outcome *outcome = SIMULATE(scenario);
        assert_within(metric(outcome, "temp_bytes") / 1024, cases[i].kilobytes, 0.1);
        outcome_destroy(outcome);
    }
}

/* 0.5% of 50,000 rows is 250, with a standard deviation of 16. */
TEST(a_filter_that_is_not_computed_passes_the_same_few_rows_again)
{
    g_autofree char *scenario =
        scenario_of("UPDATE big SET k = 0, pad = 'x' WHERE pad ILIKE '%a%';\n"
                    "          DELETE FROM big WHERE pad ILIKE '%a%' AND k = 0;");
    Outcome *outcome = SIMULATE(scenario);

    assert_between(metric(outcome, "n_tup_upd"), 200, 300);
    assert_int_equal(metric(outcome, "n_tup_del"), metric(outcome, "n_tup_upd"));
    outcome_destroy(outcome);
}

/* A job that two workers claimed would break the archive's key, or be deleted only once. */
TEST(workers_of_a_queue_each_claim_their_own_jobs)
{
    Outcome *outcome = SIMULATE("tests/reference/query-jobs.yaml", "workload.main.clients=16",
                                "workload.main.transactions=40");

    assert_int_equal(metric(outcome, "n_tup_del"), 16 * 40);
    assert_int_equal(metric(outcome, "n_tup_upd"), 2 * 16 * 40);
    outcome_destroy(outcome);
}

/* All want the first free row. Those who waited for it must find that it no longer joins. */
TEST(an_update_that_waited_tests_its_join_again)
{
    g_autofree char *scenario = scenario_of(
        "BEGIN;\n"
        "          UPDATE big SET k = -1 FROM (SELECT k FROM big WHERE id = 1 LIMIT 1) s"
        " WHERE big.id = 1 AND big.k = s.k AND s.k > 0;\n"
        "          SELECT pg_sleep(0.1);\n"
        "          COMMIT;");
    Outcome *outcome = SIMULATE(scenario, "workload.main.clients=4");

    assert_true(metric(outcome, "wait.Lock:transactionid") > 0);
    assert_int_equal(metric(outcome, "n_tup_upd"), 1);
    outcome_destroy(outcome);
}

/* The figures are those of `pgsim measure` with the same settings. */
TEST(the_order_entry_example_touches_as_many_pages_as_on_a_server)
{
    Outcome *outcome = SIMULATE(
        "scenarios/examples/order-entry.yaml", "postgres.version=17", "fsync=off",
        "shared_buffers=16MB", "database.variables.items=20000", "database.variables.customers=600",
        "workload.terminals.variables.items=20000", "workload.terminals.variables.customers=600",
        "workload.terminals.transactions=2500");

    assert_within(metric(outcome, "heap_blks_hit"), 269036, 0.05);
    assert_within(metric(outcome, "heap_blks_read"), 21381, 0.05);
    assert_within(metric(outcome, "idx_blks_hit"), 316632, 0.05);
    assert_within(metric(outcome, "idx_blks_read"), 2088, 0.05);
    assert_within(metric(outcome, "wal_bytes"), 40204545, 0.05);
    assert_within(metric(outcome, "wal_records"), 169183, 0.05);
    outcome_destroy(outcome);
}

static Result explain(Sandbox *box, const char *sql)
{
    g_autofree char *scenario = scenario_of(sql);
    sandbox_write(box, "s.yaml", scenario);
    return sandbox_pgsim(box, "explain s.yaml");
}

TEST(explain_prints_the_plan_that_ran_and_a_pasted_one_replaces_it)
{
    g_autoptr(Sandbox) box = sandbox_create();

    assert_contains(explain(box, "SELECT * FROM big b WHERE id = 7").out,
                    "s.yaml:12: 1 of 1 executions\n"
                    "Index Scan using big_pkey on big b  (cost=0.29..8.31 rows=1 width=49) "
                    "(actual rows=1 loops=1)\n"
                    "  Index Cond: (b.id = 7)\n");
    Result pasted =
        explain(box, "/* pgsim: [{\"Plan\": {\"Node Type\": \"Seq Scan\", \"Relation Name\": "
                     "\"big\", \"Alias\": \"b\"}}] */ SELECT * FROM big b WHERE id = 7");
    assert_contains(pasted.out, "Seq Scan on big b");
    assert_contains(pasted.out, "Buffers: shared read=516\n");

    Result refused =
        explain(box, "/* pgsim: [{\"Plan\": {\"Node Type\": \"Gather Merge\"}}] */ SELECT 1");
    assert_int_equal(refused.status, 2);
    assert_contains(refused.err, "s.yaml:12: the plan's node \"Gather Merge\" is not modelled");
}

static Outcome *run_on_jobs(const char *sql, const char *release)
{
    g_autofree char *scenario = g_strdup_printf(
        "postgres: {version: 17}\n"
        "database:\n"
        "  setup: |\n"
        "    CREATE TABLE jobs (id bigint PRIMARY KEY, tenant int, name text, pad char(30));\n"
        "    INSERT INTO jobs SELECT g, g %% 5, 'user' || g, '' FROM generate_series(1, 30000) g;\n"
        "    CREATE INDEX ON jobs (tenant, id);\n"
        "    CREATE INDEX ON jobs (name);\n"
        "run: {start: cold}\n"
        "workload:\n"
        "  - transactions: 1\n"
        "    scripts:\n"
        "      - sql: |\n"
        "          \\set u 12002\n"
        "          %s \\gset\n"
        "          \\set check 1 / case when :right then 1 else 0 end\n",
        sql);
    return SIMULATE(scenario, release);
}

/* A server reads one or two pages of the table for a key or a page of keys, and four for 111 names.
 */
TEST(an_index_serves_row_comparisons_prefixes_and_optional_filters)
{
    static const struct {
        const char *sql;
        int most_pages;
    } cases[] = {
        {"SELECT id = 12007 AS right, pad FROM jobs WHERE (tenant, id) > (2, :u) "
         "ORDER BY tenant, id LIMIT 1",
         1},
        {"SELECT id = :u AS right, pad FROM jobs WHERE (tenant, id) >= (2, :u) "
         "ORDER BY tenant, id LIMIT 1",
         1},
        {"SELECT id = 11997 AS right, pad FROM jobs WHERE (tenant, id) < (2, :u) "
         "ORDER BY tenant DESC, id DESC LIMIT 1",
         1},
        {"SELECT id = 3 AS right, pad FROM jobs WHERE (tenant, id) > (2, 30000) "
         "ORDER BY tenant, id LIMIT 1",
         1},
        {"SELECT count(pad) = 111 AS right FROM jobs WHERE name LIKE 'user123%'", 5},
        {"SELECT count(pad) = 1 AS right FROM jobs WHERE name LIKE 'user' || :u || '%'", 1},
        {"SELECT count(pad) = 1 AS right FROM jobs WHERE :u IS NULL OR id = :u", 1},
        {"SELECT count(pad) = 2 AS right FROM jobs WHERE id IN (SELECT unnest(ARRAY[:u, 5]))", 2},
    };
    for (int i = 0; i < LENGTH_OF(cases); i++) {
        Outcome *outcome = run_on_jobs(cases[i].sql, "postgres.version=17");
        assert_int_equal(metric(outcome, "transactions"), 1);
        assert_in_range(metric(outcome, "heap_blks_hit") + metric(outcome, "heap_blks_read"), 1,
                        cases[i].most_pages);
        outcome_destroy(outcome);
    }
}

TEST(a_cte_hides_its_tables_indexes_before_12)
{
    const char *sql = "WITH c AS (TABLE jobs) SELECT count(pad) = 1 AS right FROM c WHERE id = :u";
    Outcome *before = run_on_jobs(sql, "postgres.version=11");
    Outcome *after = run_on_jobs(sql, "postgres.version=12");

    assert_true(metric(before, "heap_blks_read") > 300);
    assert_int_equal(metric(after, "heap_blks_read"), 1);
    outcome_destroy(before);
    outcome_destroy(after);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_method_of_joining_and_grouping_gives_a_servers_answers),
        cmocka_unit_test(what_outgrows_work_mem_fills_as_large_a_file_as_on_a_server),
        cmocka_unit_test(a_filter_that_is_not_computed_passes_the_same_few_rows_again),
        cmocka_unit_test(workers_of_a_queue_each_claim_their_own_jobs),
        cmocka_unit_test(an_update_that_waited_tests_its_join_again),
        cmocka_unit_test(the_order_entry_example_touches_as_many_pages_as_on_a_server),
        cmocka_unit_test(explain_prints_the_plan_that_ran_and_a_pasted_one_replaces_it),
        cmocka_unit_test(an_index_serves_row_comparisons_prefixes_and_optional_filters),
        cmocka_unit_test(a_cte_hides_its_tables_indexes_before_12),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
