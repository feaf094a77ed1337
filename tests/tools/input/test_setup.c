/* Set-ups as pg_dump and people write them. tests/inputs/dumps/ has real dumps, less their
 * comments. */
#include "tests/support/scenario.h"
#include "tests/support/scripts.h"
#include "tests/support/unit.h"

#include <glib.h>
#include <string.h>

#define ROWS_FOR_THE_DUMP                                                   \
    "INSERT INTO public.users (name, mood) SELECT 'u' || g,"                \
    "  (ARRAY['sad', 'ok', 'happy'])[1 + floor(random() * 3)]::public.mood" \
    "  FROM generate_series(1, 100) g;"                                     \
    "INSERT INTO billing.invoices (user_id) SELECT id FROM public.users, generate_series(1, 3);"

static Arena *arena;
static Error error;

static bool compiles(const char *setup, const char *script)
{
    error = (Error){0};
    return test_script_compile(arena, script, (ScriptOptions){.setup = setup}, &(Sentences){0},
                               &error);
}

static const char *dump_of(int release)
{
    g_autofree char *text = NULL;
    assert_true(g_file_get_contents(arena_printf(arena, "tests/inputs/dumps/pg%d.sql", release),
                                    &text, NULL, NULL));
    return arena_printf(arena, "%s" ROWS_FOR_THE_DUMP, text);
}

static const char *indented(const char *text)
{
    g_autoptr(GString) lines = g_string_new(text);
    g_string_replace(lines, "\n", "\n          ", 0);
    return arena_printf(arena, "|\n          %s\n", lines->str);
}

/* Runs the script so many times. */
static double run(const char *setup, const char *script, int times, const char *metric)
{
    Outcome *outcome =
        SIMULATE(arena_printf(arena,
                              "run: {start: cold}\ndatabase:\n  setup: %sworkload:\n  - "
                              "transactions: %d\n    scripts:\n      - sql: %s",
                              indented(setup), times, indented(script)),
                 "autovacuum=off");
    double value = metrics_value(&outcome->metrics, "%s", metric);
    outcome_destroy(outcome);
    return value;
}

/* Each query gives one number. The script divides by zero if it is not the one expected. */
static void check_answers(const char *setup, const char *const (*cases)[2], int count)
{
    g_autoptr(GString) script = g_string_new("");
    for (int i = 0; i < count; i++)
        g_string_append_printf(
            script, "SELECT (%s) AS n \\gset\n\\set n 1 / CASE WHEN :n = %s THEN 1 ELSE 0 END\n",
            cases[i][0], cases[i][1]);
    assert_int_equal(run(setup, script->str, 1, "transactions"), 1);
}

TEST(a_dump_loads_as_it_is)
{
    static const char script[] =
        "INSERT INTO users (name, tags) VALUES ('n' || nextval('billing.numbers'), ARRAY['x']);\n"
        "INSERT INTO billing.invoices (user_id, state) VALUES (7, 'paid');\n"
        "INSERT INTO audit.invoices (what) SELECT name FROM active WHERE id <= 2;\n"
        "INSERT INTO events (user_id) VALUES (7);\n"
        "INSERT INTO h VALUES (nextval('billing.numbers')) RETURNING id \\gset\n"
        "INSERT INTO href VALUES (:id);\n"
        "INSERT INTO \"Order Items\" (\"user\") VALUES (1);\n"
        "SELECT title FROM docs WHERE updated_at IS NULL;\n";
    assert_int_equal(run(dump_of(13), script, 10, "n_tup_ins"), 80);
    assert_int_equal(run(dump_of(18), script, 10, "n_tup_ins"), 80);
}

TEST(every_fault_that_the_workload_meets_is_listed_at_once)
{
    static const char *const named[] = {
        "a gin index is not modelled (index docs_tsv), and the workload writes to docs",
        "index docs_brin",
        "index docs_hash",
        "index docs_key",
        "index docs_trgm",
        "rule nothing",
        "inheritance",
        "an exclusion constraint",
        "a temporal key (release 18) is newer than"};

    assert_false(compiles(
        dump_of(18), "UPDATE docs SET n = 1; DELETE FROM bookings; INSERT INTO ruled VALUES (1);"
                     "SELECT * FROM base, temporal"));
    for (int i = 0; i < LENGTH_OF(named); i++)
        if (!strstr(error.message, named[i]))
            fail_msg("no \"%s\" in\n%s", named[i], error.message);
    assert_null(strstr(error.message, "leave"));
    assert_null(strstr(error.message, "secrets"));

    assert_false(compiles(dump_of(18), "SELECT id FROM docs WHERE data ->> 'key' = 'a'"));
    assert_true(strstr(error.message, "docs_key") && !strstr(error.message, "docs_tsv"));
    assert_false(compiles(dump_of(18), "SELECT * FROM j"));
    assert_non_null(strstr(error.message, "IS JSON (release 16)"));
}

TEST(a_tablespace_is_passed_over_unless_it_has_options)
{
    assert_true(
        compiles("CREATE TABLESPACE s LOCATION '/s'; ALTER TABLESPACE s RESET (seq_page_cost);",
                 "SELECT 1"));
    assert_false(
        compiles("CREATE TABLESPACE s LOCATION '/s' WITH (random_page_cost = 1);", "SELECT 1"));
    assert_non_null(strstr(error.message, "give them in postgres.settings"));
    assert_false(
        compiles("ALTER TABLESPACE pg_default SET (effective_io_concurrency = 64);", "SELECT 1"));
    assert_non_null(strstr(error.message, "give them in postgres.settings"));
}

/* The answers are worked by hand. */
TEST(rows_are_loaded_from_series_tables_and_lists)
{
    static const char setup[] =
        "\\set parents 50\n"
        "CREATE SCHEMA shop; SET search_path = shop;\n"
        "CREATE TYPE size AS ENUM ('small', 'medium', 'large');\n"
        "CREATE TABLE parent (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), n serial, s size);\n"
        "INSERT INTO parent (s) SELECT (ARRAY['small', 'large'])[1 + g % 2]::size FROM "
        "generate_series(1, :parents) g;\n"
        "CREATE TABLE child (parent uuid, k int, twice int GENERATED ALWAYS AS (2 * k) STORED);\n"
        "INSERT INTO child SELECT p.id, k FROM parent p CROSS JOIN generate_series(1, 4) k WHERE "
        "p.n > 10 ORDER BY random();\n"
        "ALTER TABLE child ADD COLUMN c int DEFAULT 3;\n"
        "CREATE TABLE pair (id serial, a int, b text);\n"
        "INSERT INTO pair SELECT 10 * a + length(b), a, b FROM generate_series(1, 3) a, (VALUES "
        "('x'), ('yy')) v (b);\n"
        "SELECT setval(pg_get_serial_sequence('pair', 'id'), max(id)) FROM pair;\n"
        "COPY pair (id, a, b) FROM stdin;\n1\t\\N\tit's; here\n\\.\n";
    static const char *const cases[][2] = {
        {"SELECT count(*) FROM child JOIN parent ON parent.id = child.parent", "160"},
        {"SELECT sum(twice + c) FROM child", "1280"},
        {"SELECT count(*) FROM parent WHERE s > 'medium'", "25"},
        {"SELECT sum(id) FROM pair", "130"},
        {"SELECT id FROM pair WHERE a IS NULL AND b = 'it''s; here'", "1"},
        {"SELECT nextval('pair_id_seq')", "33"},
    };
    check_answers(setup, cases, LENGTH_OF(cases));
}

static const char partitioned[] =
    "CREATE TABLE r (a int, b int, PRIMARY KEY (a, b)) PARTITION BY RANGE (a, b);\n"
    "CREATE TABLE r1 PARTITION OF r FOR VALUES FROM (0, 0) TO (5, 5);\n"
    "CREATE TABLE r2 PARTITION OF r FOR VALUES FROM (5, 5) TO (8, MAXVALUE) PARTITION BY HASH "
    "(b);\n"
    "SELECT format('CREATE TABLE r2_%s PARTITION OF r2 FOR VALUES WITH (MODULUS 3, REMAINDER "
    "%1$s)', g) FROM generate_series(0, 2) g \\gexec\n"
    "CREATE TABLE r3 PARTITION OF r DEFAULT;\n"
    "INSERT INTO r SELECT g / 10, g % 10 FROM generate_series(-10, 99) g WHERE g < -9 OR g >= 0;\n"
    "CREATE TABLE l (k int, v int) PARTITION BY LIST ((k % 4));\n"
    "CREATE TABLE l0 PARTITION OF l FOR VALUES IN (0, NULL);\n"
    "CREATE TABLE l1 (v int, k int);\n"
    "ALTER TABLE l ATTACH PARTITION l1 FOR VALUES IN (1, 2, 3);\n"
    "CREATE INDEX ON l (k);\n"
    "INSERT INTO l SELECT g, -g FROM generate_series(1, 1001) g;\n"
    "INSERT INTO l VALUES (NULL, 5);\n";

/* Eight rows of 932 bytes fill a page. */
TEST(deleted_rows_leave_their_pages_until_a_vacuum_truncates_them)
{
    const char *setup = "CREATE TABLE t (pad char(900)) WITH (vacuum_truncate = off);"
                        "INSERT INTO t SELECT '' FROM generate_series(1, 80); DELETE FROM t;";

    assert_int_equal(run(setup,
                         "SELECT count(*) AS n FROM t \\gset\n\\set x 1 / (1 - least(:n, 1))", 1,
                         "heap_blocks"),
                     10);
    assert_int_equal(run(setup, "VACUUM (TRUNCATE) t;", 1, "heap_blocks"), 0);
    assert_false(
        compiles(arena_printf(arena, "%s CREATE INDEX ON t (pad);", setup), "SELECT * FROM t;"));
    assert_non_null(strstr(error.message, "TRUNCATE it instead"));
}

TEST(pruning_loses_no_row)
{
    static const char *const cases[][2] = {
        {"SELECT count(*) FROM r1", "55"},
        {"SELECT count(*) FROM r2", "35"},
        {"SELECT count(*) FROM r WHERE a = 5", "10"},
        {"SELECT count(*) FROM r WHERE a >= 5 AND b = 7", "5"},
        {"SELECT count(*) FROM r WHERE a < 1 OR a IN (8, 9)", "31"},
        {"SELECT count(*) FROM r WHERE a > 4.5 AND a < 5.4", "10"},
        {"SELECT count(*) FROM r x JOIN r y ON y.a = x.b AND y.b = x.a", "100"},
        {"SELECT count(*) FROM l0", "251"},
        {"SELECT sum(v) FROM l WHERE k % 4 IS NULL", "5"},
        {"SELECT v FROM l WHERE k = 998", "-998"},
        {"SELECT sum(k) FROM (SELECT k FROM l WHERE k > 0 ORDER BY k DESC LIMIT 3) s", "3000"},
        {"SELECT count(*) FROM r WHERE a = 1 AND a = 2", "0"},
    };
    check_answers(partitioned, cases, LENGTH_OF(cases));
}

TEST(monthly_partitions_follow_the_calendar)
{
    static const char setup[] =
        "CREATE TABLE m (at timestamptz) PARTITION BY RANGE (at);\n"
        "SELECT format('CREATE TABLE m_%s PARTITION OF m FOR VALUES FROM (%L) TO (%L)', to_char(d, "
        "'YYYY_MM'), d, d + interval '1 month')\n"
        "FROM generate_series(date '2024-01-01', date '2024-12-31', '1 month') d \\gexec\n"
        "INSERT INTO m SELECT generate_series(timestamp '2024-01-01', '2024-12-31', '1 day');\n";
    static const char *const cases[][2] = {
        {"SELECT count(*) FROM m_2024_02", "29"},
        {"SELECT count(*) FROM m_2024_12", "31"},
        {"SELECT count(*) FROM m WHERE at >= date '2025-01-01' - interval '2 months'", "61"},
        {"SELECT count(*) FROM m WHERE date_trunc('month', at) = '2024-04-01'", "30"},
        {"SELECT count(*) FROM m WHERE at + interval '1 month' = '2024-02-29'", "3"},
        {"SELECT sum(extract(month FROM at)) FROM m WHERE extract(year FROM at) = 2024 AND at < "
         "'2024-03-01'",
         "89"},
    };
    check_answers(setup, cases, LENGTH_OF(cases));
}

TEST(a_row_that_no_partition_takes_is_refused)
{
    assert_false(compiles("CREATE TABLE p (k int) PARTITION BY RANGE (k);\n"
                          "CREATE TABLE p1 PARTITION OF p FOR VALUES FROM (1) TO (10);\n"
                          "INSERT INTO p SELECT generate_series(1, 20);",
                          "SELECT 1"));
    assert_non_null(strstr(error.message, "setup:3: no partition of p takes row 10 "));
}

TEST(a_partition_that_could_not_be_made_is_a_fault_of_its_parent)
{
    static const char setup[] = "CREATE TABLE p (k int) PARTITION BY LIST (k);\n"
                                "CREATE FOREIGN TABLE p1 PARTITION OF p DEFAULT SERVER far;";
    assert_true(compiles(setup, "SELECT 1"));
    assert_false(compiles(setup, "SELECT * FROM p"));
    assert_non_null(strstr(error.message, "setup:2: a foreign table (p1)"));
}

/* A generic plan locks the table and its 40 partitions, and then one index. 16 are fast-path locks.
 */
TEST(a_generic_plan_locks_every_partition)
{
    static const char yaml[] =
        "postgres: {version: 15}\nrun: {start: cold}\n"
        "database: {scale: 1, partitions: 40, partition_method: hash}\n"
        "workload: [{transactions: 100, protocol: prepared, scripts: [builtin: select-only]}]\n";
    const char *const modes[] = {"plan_cache_mode=force_custom_plan",
                                 "plan_cache_mode=force_generic_plan"};
    double locks[2];

    for (int i = 0; i < 2; i++) {
        Outcome *outcome = SIMULATE(yaml, modes[i]);
        locks[i] = metrics_value(&outcome->metrics, "lwlock.LockManager.exclusive");
        outcome_destroy(outcome);
    }
    /* Each of the other 26 takes a partition of the lock table; they are released a partition at a
     * time. */
    assert_between(locks[0], 0, 10);
    assert_between(locks[1] / 100, 26 + 1, 26 + 16 + 1);
}

/* PostgreSQL 18 ended with 792 pages in this index. */
TEST(keys_from_uuidv7_rise_and_a_predicates_column_rules_out_hot)
{
    assert_between(run("CREATE TABLE e (id uuid PRIMARY KEY DEFAULT uuidv7(), kind int);"
                       "INSERT INTO e (kind) SELECT 1 FROM generate_series(1, 200000)",
                       "INSERT INTO e (kind) VALUES (2);", 5000, "idx_blocks"),
                   785, 800);
    assert_int_equal(run("CREATE TABLE o (id serial PRIMARY KEY, state int) WITH (fillfactor = 70);"
                         "INSERT INTO o (state) SELECT 1 FROM generate_series(1, 1000);"
                         "CREATE INDEX ON o (id) WHERE state = 0",
                         "\\set id random(1, 1000)\nUPDATE o SET state = state + 1 WHERE id = :id;",
                         50, "n_tup_hot_upd"),
                     0);
}

TEST(a_table_may_have_hundreds_of_indexes)
{
    assert_int_equal(run("CREATE TABLE t (a int); SELECT 'CREATE INDEX ON t (a)' FROM "
                         "generate_series(1, 200) \\gexec",
                         "INSERT INTO t VALUES (1);", 1, "idx_blocks"),
                     400);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_dump_loads_as_it_is),
        cmocka_unit_test(every_fault_that_the_workload_meets_is_listed_at_once),
        cmocka_unit_test(a_tablespace_is_passed_over_unless_it_has_options),
        cmocka_unit_test(rows_are_loaded_from_series_tables_and_lists),
        cmocka_unit_test(deleted_rows_leave_their_pages_until_a_vacuum_truncates_them),
        cmocka_unit_test(pruning_loses_no_row),
        cmocka_unit_test(a_partition_that_could_not_be_made_is_a_fault_of_its_parent),
        cmocka_unit_test(monthly_partitions_follow_the_calendar),
        cmocka_unit_test(a_row_that_no_partition_takes_is_refused),
        cmocka_unit_test(a_generic_plan_locks_every_partition),
        cmocka_unit_test(keys_from_uuidv7_rise_and_a_predicates_column_rules_out_hot),
        cmocka_unit_test(a_table_may_have_hundreds_of_indexes),
    };
    arena = arena_create();
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    arena_destroy(arena);
    return failed;
}
