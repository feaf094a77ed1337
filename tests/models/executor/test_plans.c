/* The planner's choices, estimates and buffers, against those of real servers. */
#include "tests/support/command.h"
#include "tests/support/scenario.h"
#include "tests/support/unit.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define INPUTS "tests/inputs/plans/"

/* What `pgsim explain` prints for a script of one client. */
static const char *explain(Sandbox *box, const char *script, const char *options)
{
    sandbox_write(box, "s.sql", script);
    sandbox_write(
        box, "s.yaml",
        "postgres: {version: 17, settings: {autovacuum: off}}\n"
        "database: {setup_file: setup.sql}\n"
        "run: {start: cold}\n"
        "workload: [{name: main, protocol: extended, transactions: 1, scripts: [file: s.sql]}]\n");
    sandbox_shell(box, "cp $TREE/" INPUTS "setup.sql .");
    return sandbox_output(box, "explain s.yaml %s", options);
}

/* The scans, joins, sorts and the like, from the top down, with their tables or indexes. */
static char *chosen_nodes(const char *plan)
{
    g_autoptr(GRegex) node =
        g_regex_new("^(?: *->  )?(?:Parallel )?(Index (?:Only )?Scan (?:Backward )?using "
                    "\\w+|(?:Seq|Bitmap \\w+) Scan on \\w+|Bitmap(?:And|Or)|"
                    "Nested Loop(?: \\w+ Join)?|(?:Hash|Merge) [\\w "
                    "]*Join|(?:Incremental )?Sort|(?:Hash|Group)Aggregate|"
                    "Memoize|Materialize|Gather|Unique)\\b[^:\n]*\\(cost",
                    G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    GString *nodes = g_string_new("");

    for (g_regex_match(node, plan, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        g_string_append_printf(nodes, "%s%s", nodes->len ? ", " : "", name);
    }
    return g_string_free(nodes, FALSE);
}

/* The first such number in the text, if it is on the same line as `line`. */
static double number_after(const char *plan, const char *line, const char *label)
{
    const char *start = strstr(plan, line), *found = start ? strstr(start, label) : NULL;
    return found && found < strchr(start, '\n') ? strtod(found + strlen(label), NULL) : 0;
}

static double buffers_of(const char *plan)
{
    return number_after(plan, "Buffers", "hit=") + number_after(plan, "Buffers", "read=");
}

static bool is_near(const char *sql, const char *what, double found, const char *real, double share)
{
    double expected = strtod(real, NULL);
    if (*real == '-' || fabs(found - expected) <= share * expected + 1)
        return true;
    print_error("%s\n%s: %g, and %s on a server\n", sql, what, found, real);
    return false;
}

/* Estimates rest on a sample of the rows, so a server's own vary by up to a fifth. */
static bool agrees(const char *plan, char *const *lines)
{
    g_auto(GStrv) figures = g_strsplit(lines[0], " ", -1);
    g_autofree char *nodes = chosen_nodes(plan);

    if (strcmp(nodes, lines[2]) != 0) {
        print_error("%s\nran as %s\nand not %s\n", lines[1], nodes, lines[2]);
        return false;
    }
    return is_near(lines[1], "cost", number_after(plan, "(cost", ".."), figures[1], 0.2) &&
           is_near(lines[1], "rows", number_after(plan, "(cost", "rows="), figures[2], 0.2) &&
           is_near(lines[1], "buffers", buffers_of(plan), figures[3], 0.02);
}

static void compare_with_release(const char *release)
{
    g_autoptr(Sandbox) box = sandbox_create();
    g_autofree char *text = NULL;
    assert_true(g_file_get_contents(INPUTS "cases.txt", &text, NULL, NULL));
    g_autofree char *mark = g_strdup_printf("\n== %s", release);
    g_auto(GStrv) cases = g_strsplit(text, mark, -1);
    g_autoptr(GString) script = g_string_new("\\set k 1\n");

    for (int i = 1; cases[i]; i++) {
        g_auto(GStrv) lines = g_strsplit(cases[i], "\n", 3);
        g_string_append_printf(script, "BEGIN;\n%s;\nROLLBACK;\n", lines[1]);
    }
    g_autofree char *options = g_strdup_printf(
        "--set postgres.version=%s --set plan_cache_mode=force_generic_plan", release);
    g_auto(GStrv) plans = g_strsplit(explain(box, script->str, options), " executions\n", -1);
    assert_int_equal(g_strv_length(plans), g_strv_length(cases));
    int wrong = 0;
    for (int i = 1; cases[i]; i++) {
        g_auto(GStrv) lines = g_strsplit(cases[i], "\n", 4);
        wrong += !agrees(plans[i], lines);
    }
    assert_int_equal(wrong, 0);
}

TEST(plans_are_those_of_real_servers)
{
    compare_with_release("17");
    compare_with_release("13");
    compare_with_release("18");
}

#define PREPARED "--set workload.main.protocol=prepared --set workload.main.transactions=20"

/* On 17, pg_prepared_statements counts 15 generic plans for the first, and none for the second. */
TEST(a_generic_plan_takes_over_only_if_it_looks_as_cheap)
{
    g_autoptr(Sandbox) box = sandbox_create();
    const char *plans =
        explain(box,
                "\\set k 1\nSELECT * FROM customers WHERE id > :k ORDER BY region LIMIT 1;\n"
                "\\set k 0\nSELECT * FROM jobs WHERE state = :k ORDER BY due LIMIT 1;\n",
                PREPARED);

    assert_contains(plans, "s.sql:2: 5 of 20 executions\nLimit");
    assert_contains(plans, "s.sql:2: 15 of 20 executions\nLimit");
    assert_true(strstr(plans, "Seq Scan") > strstr(plans, ": 5 of 20"));
    assert_contains(plans, "s.sql:4: 20 of 20 executions\nLimit");
    assert_contains(plans, "using jobs_ready");
}

TEST(each_value_gets_the_plan_that_suits_it)
{
    g_autoptr(Sandbox) box = sandbox_create();
    const char *plans =
        explain(box, "\\set k 1 - :k\nSELECT * FROM orders WHERE id > :k * 59000;\n",
                "--set workload.main.transactions=6 --set 'workload.main.variables={k: 0}'");

    assert_contains(plans, "3 of 6 executions\nSeq Scan");
    assert_contains(plans, "3 of 6 executions\nIndex Scan using orders_pkey");
}

/* The table has one page when the statement is prepared, and grows by 50 in each round. */
TEST(a_prepared_plan_is_kept_until_analyze)
{
    g_autoptr(Sandbox) box = sandbox_create();
    const char *plans = explain(
        box,
        "SELECT * FROM regions WHERE id = 7;\n"
        "INSERT INTO regions SELECT :n * 10000 + g FROM generate_series(1, 7000) g;\n"
        "\\set n :n + 1\n\\if :n = 4\nANALYZE regions;\n\\endif\n",
        PREPARED " --set workload.main.transactions=5 --set 'workload.main.variables={n: 1}'");

    assert_contains(plans, "3 of 5 executions\nSeq Scan on regions");
    assert_contains(plans, "2 of 5 executions\nIndex Scan using regions_pkey");
}

TEST(a_pasted_plan_is_followed_or_refused)
{
    g_autoptr(Sandbox) box = sandbox_create();
    const char *plans =
        explain(box,
                "/* pgsim: [{\"Plan\": {\"Node Type\": \"Hash Join\", \"Join Type\": \"Inner\", "
                "\"Plans\": [\n"
                "{\"Node Type\": \"Seq Scan\", \"Parent Relationship\": \"Outer\", \"Relation "
                "Name\": \"regions\", \"Alias\": \"r\"},\n"
                "{\"Node Type\": \"Hash\", \"Parent Relationship\": \"Inner\", \"Plans\": [\n"
                "{\"Node Type\": \"Seq Scan\", \"Relation Name\": \"customers\", \"Alias\": "
                "\"c\"}]}]}}] */\n"
                "SELECT * FROM customers c JOIN regions r ON r.id = c.region WHERE c.id < 5;\n",
                "");
    g_autofree char *nodes = chosen_nodes(plans);

    assert_string_equal(nodes, "Hash Join, Seq Scan on regions, Seq Scan on customers");
    sandbox_shell(box, "sed -i 's/r.id = c.region/r.id < c.region/' s.sql");
    Result refused = sandbox_pgsim(box, "explain s.yaml");
    assert_int_equal(refused.status, 2);
    assert_contains(refused.err, "the pasted plan is not one that pgsim can make");
}

TEST(analyze_reads_a_sample_of_the_pages)
{
    Outcome *outcome =
        SIMULATE("postgres: {version: 17, settings: {default_statistics_target: 10}}\n"
                 "database: {scale: 10000}\nrun: {start: cold}\n"
                 "workload: [{transactions: 1, scripts: [sql: ANALYZE pgbench_accounts]}]\n");

    assert_int_equal(metrics_value(&outcome->metrics, "heap_blks_read"), 300 * 10);
    assert_int_equal(metrics_value(&outcome->metrics, "analyzes"), 1);
    outcome_destroy(outcome);
}

/* 16,394 pages, which three processes share unless one of them has to scan them all. */
TEST(parallel_workers_share_the_pages_of_a_scan)
{
    Outcomes runs = SIMULATE_SWEEP(
        "postgres: {version: 17}\nmachine: {base: default, cores: 8, threads: 8}\n"
        "database: {scale: 10}\nrun: {start: cold}\n"
        "workload: [{transactions: 1, scripts: [sql: \"SELECT sum(bid) AS s FROM pgbench_accounts "
        "WHERE abalance = 0 \\\\gset\\n\\\\set checked 1 / int(:s / 5500000) + 1 / int(5500000 / "
        ":s)\"]}]\n"
        "sweep: {max_parallel_workers: [0, 8]}\n");
    const Metrics *alone = &runs.items[0]->metrics, *helped = &runs.items[1]->metrics;

    assert_int_equal(metrics_value(alone, "heap_blks_read"), 16394);
    assert_int_equal(metrics_value(helped, "heap_blks_read"), 16394);
    assert_between(metrics_value(helped, "tps") / metrics_value(alone, "tps"), 2, 3);
    outcomes_destroy(runs);
}

TEST(many_joins_and_deep_subqueries_are_planned)
{
    g_autoptr(Sandbox) box = sandbox_create();
    g_autoptr(GString) sql = g_string_new("SELECT 1 FROM products p0");

    for (int i = 1; i < 20; i++)
        g_string_append_printf(sql, " JOIN products p%d ON p%d.id = p%d.price", i, i, i - 1);
    g_string_append(sql, " WHERE p0.id = 5;\nSELECT * FROM ");
    for (int i = 0; i < 20; i++)
        g_string_append(sql, "(SELECT * FROM ");
    g_string_append(sql, "products WHERE id = 5");
    for (int i = 0; i < 20; i++)
        g_string_append(sql, " LIMIT 1) s");
    const char *plans = explain(box, sql->str, "");

    /* Each lookup reads the index's two levels, and one page of the table. */
    assert_int_equal(buffers_of(plans), 20 * 3);
    assert_int_equal(buffers_of(strstr(plans, "s.sql:2:")), 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plans_are_those_of_real_servers),
        cmocka_unit_test(a_generic_plan_takes_over_only_if_it_looks_as_cheap),
        cmocka_unit_test(each_value_gets_the_plan_that_suits_it),
        cmocka_unit_test(a_prepared_plan_is_kept_until_analyze),
        cmocka_unit_test(a_pasted_plan_is_followed_or_refused),
        cmocka_unit_test(analyze_reads_a_sample_of_the_pages),
        cmocka_unit_test(parallel_workers_share_the_pages_of_a_scan),
        cmocka_unit_test(many_joins_and_deep_subqueries_are_planned),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
