/* The order of keys, the size of indexes, and the bytes of updates, beside PostgreSQL 17's. */
#include "tests/support/scenario.h"
#include "tests/support/unit.h"

#include <glib.h>
#include <math.h>

/* One client runs the script so many times. It can count them in `i`. */
static Outcome *run(const char *setup, const char *script, int transactions, const char *wal_level)
{
    g_autofree char *escaped_setup = g_strescape(setup, NULL);
    g_autofree char *escaped = g_strescape(script, NULL);
    g_autofree char *yaml = g_strdup_printf(
        "postgres: {version: 17, settings: {autovacuum: off, fsync: off, wal_level: %s}}\n"
        "database: {setup: \"%s\"}\n"
        "run: {start: cold}\n"
        "workload: [{transactions: %d, variables: {i: 0, last: k-7},\n"
        "  scripts: [{sql: \"\\\\set i :i + 1\\n%s\"}]}]\n",
        wal_level, escaped_setup, transactions, escaped);
    return SIMULATE(yaml);
}

/* Returns 1 for a miss. */
static int check(const Outcome *outcome, const char *metric, double real, double tolerance,
                 const char *what)
{
    double found = metrics_value(&outcome->metrics, "%s", metric);
    if (fabs(found - real) <= tolerance * real)
        return 0;
    print_error("%s: %s is %g, not %g\n", what, metric, found, real);
    return 1;
}

#define LOAD(values, rows) "INSERT INTO t SELECT " values " FROM generate_series(1, " #rows ") g;"
#define GROWN(columns, key, values) \
    "CREATE TABLE t (" columns "); CREATE INDEX ON t (" key ");" LOAD(values, 100000)

TEST(an_index_has_the_pages_that_its_history_gives)
{
    static const struct {
        const char *setup;
        double pages, tolerance; /* random keys vary by 5% from one server to the next */
    } cases[] = {
        {GROWN("a uuid", "a", "gen_random_uuid()"), 539, 0.08},
        {GROWN("a text", "a", "md5(g::text)"), 954, 0.05},
        {GROWN("a uuid", "a", "gen_random_uuid()") "VACUUM FULL t;", 388, 0.02},
        {"CREATE TABLE t (a float8);" LOAD("random()",
                                           50000) "CREATE INDEX ON t (a);" LOAD("random()", 10000),
         275, 0.08},
        {GROWN("a int", "a", "-g"), 494, 0.02},
        {GROWN("a int", "a", "1"), 81, 0.02},
        {GROWN("a int", "a", "g % 100"), 102, 0.02},
        {GROWN("a int", "a", "g / 10"), 117, 0.02},
        {GROWN("a int, b int", "a, b", "g % 10, g"), 282, 0.02},
        {GROWN("a int, b int", "a, b", "g % 1000, g"), 325, 0.02},
        {GROWN("a text", "a", "'user' || g || '@example.com'"), 866, 0.02},
        {GROWN("a uuid", "a", "lpad(g::text, 32, '0')::uuid"), 388, 0.02},
        {"CREATE TABLE t (a text);" LOAD("'key' || g", 20000) "CREATE UNIQUE INDEX ON t (a);", 68,
         0.03},
    };
    int misses = 0;
    for (int i = 0; i < LENGTH_OF(cases); i++) {
        Outcome *outcome = run(cases[i].setup, "SELECT 1;", 1, "replica");
        misses += check(outcome, "idx_blocks", cases[i].pages, cases[i].tolerance, cases[i].setup);
        outcome_destroy(outcome);
    }
    assert_int_equal(misses, 0);
}

/* A server fills 1,208 pages with 1.5 million of these. */
TEST(a_billion_repeating_keys_stay_a_formula)
{
    Outcome *outcome =
        run("CREATE TABLE t (id serial PRIMARY KEY, a int); CREATE INDEX ON t (a);"
            "INSERT INTO t (a) SELECT g % 100 FROM generate_series(1, 1000000000) g;",
            "SELECT id FROM t WHERE a = 7 LIMIT 1 \\gset\n\\set held 1 / case when :id = 7 then 1 "
            "else 0 end",
            1, "replica");
    /* The primary key of pgbench's 100,000 accounts has 274 leaves. */
    assert_int_equal(check(outcome, "idx_blocks", 1e9 * (1208 / 1.5e6 + 274 / 1e5), 0.02, "both"),
                     0);
    outcome_destroy(outcome);
}

/* Each query returns n, which is worked out by hand. */
TEST(text_is_ordered_and_found_as_its_characters_say)
{
    static const char setup[] =
        "CREATE TABLE t (id int, code text UNIQUE, name text UNIQUE, u uuid UNIQUE, digest text "
        "UNIQUE,"
        "  at text, UNIQUE (at, id));" LOAD("g, 'INV-' || to_char(g, 'FM00000000'), 'k-' || g, "
                                            "lpad(g::text, 32, '0')::uuid, md5(g::text),"
                                            "(date '2024-12-01' + g / 100)::text",
                                            5000);
    static const struct {
        const char *sql;
        int n;
    } cases[] = {
        {"SELECT count(*) AS n FROM t WHERE code BETWEEN 'INV-00000100' AND 'INV-00000199'", 100},
        {"SELECT count(*) AS n FROM t WHERE code >= 'INV-00001' AND code < 'INV-00002'", 1000},
        {"SELECT count(*) AS n FROM t WHERE code > 'H' AND code < 'J'", 5000},
        {"SELECT count(*) AS n FROM t WHERE name >= 'k-12' AND name < 'k-13'", 111},
        {"SELECT id AS n FROM t ORDER BY name DESC LIMIT 1", 999},
        {"SELECT id AS n FROM t WHERE id < 30 ORDER BY 'x' || id DESC LIMIT 1", 9},
        {"SELECT id AS n FROM t WHERE u = '00000000-0000-0000-0000-000000000042'", 42},
        {"SELECT count(*) AS n FROM t WHERE u > '{00000000000000000000000000004990}'", 10},
        {"SELECT min(id) AS n FROM t WHERE at = to_char(now(), 'yyyy-mm-dd')", 3100},
        {"SELECT count(*) AS n FROM t WHERE at < '2024-12-03'", 199},
        {"SELECT count(*) AS n FROM t WHERE left(code, 11) = upper('inv-0000001')", 10},
        {"SELECT max(name) AS top FROM t WHERE id < 90 \\gset\nSELECT id AS n FROM t WHERE name = "
         "':top' || 5",
         95},
        {"SELECT digest FROM t WHERE id = 77 \\gset\nSELECT id AS n FROM t WHERE digest = "
         "':digest'",
         77},
        {"SELECT id AS n FROM t WHERE digest = md5(:i || '23')", 123},
        {"SELECT id AS n, name AS last FROM t WHERE name > ':last' ORDER BY name LIMIT 1", 70},
    };
    g_autoptr(GString) script = g_string_new(NULL);
    for (int i = 0; i < LENGTH_OF(cases); i++)
        g_string_append_printf(script,
                               "%s \\gset\n\\set held 1 / case when :n = %d then 1 else 0 end\n",
                               cases[i].sql, cases[i].n);
    Outcome *outcome = run(setup, script->str, 1, "replica");
    assert_int_equal(metrics_value(&outcome->metrics, "transactions"), 1);
    outcome_destroy(outcome);
}

TEST(new_keys_touch_the_leaves_that_their_order_gives)
{
    static const struct {
        const char *setup, *script;
        double images;
    } cases[] = {
        {"CREATE TABLE t (a text PRIMARY KEY);" LOAD(
             "to_char(timestamp '2024-06-01' + g * interval '1 s', 'YYYYMMDDHH24MISS') || "
             "md5(g::text)",
             30000),
         "INSERT INTO t VALUES (to_char(now(), 'YYYYMMDDHH24MISS') || md5(random()::text));", 3},
        {"CREATE TABLE t (a text PRIMARY KEY);" LOAD(
             "(timestamptz '2024-06-01' + g * interval '1 s') || '/' || g", 30000),
         "INSERT INTO t VALUES (clock_timestamp() || '/' || :i);", 3},
        {"CREATE TABLE t (a text PRIMARY KEY);" LOAD("'order-' || g", 30000),
         "INSERT INTO t VALUES ('order-' || 30000 + :i);", 5},
        {"CREATE TABLE t (a text PRIMARY KEY);" LOAD(
             "'t' || g % 20 || '-' || lpad(g::text, 9, '0')", 30000),
         "INSERT INTO t VALUES ('t' || :i % 20 || '-' || lpad((30000 + :i)::text, 9, '0'));", 21},
        {"CREATE TABLE t (a text PRIMARY KEY);" LOAD("'session:' || md5(g::text)", 30000),
         "INSERT INTO t VALUES ('session:' || md5(random()::text));", 315},
        {"CREATE TABLE t (a uuid PRIMARY KEY);" LOAD(
             "('018f0000' || lpad(g::text, 8, '0') || left(md5(g::text), 16))::uuid", 30000),
         "INSERT INTO t VALUES (('018f0000' || lpad((30000 + :i)::text, 8, '0') || "
         "left(md5(:i::text), 16))::uuid);",
         3},
    };
    int misses = 0;
    for (int i = 0; i < LENGTH_OF(cases); i++) {
        Outcome *outcome = run(cases[i].setup, cases[i].script, 1000, "replica");
        misses +=
            check(outcome, "wal_fpi", cases[i].images, 0.05 + 3 / cases[i].images, cases[i].script);
        outcome_destroy(outcome);
    }
    assert_int_equal(misses, 0);
}

#define ROWS(columns, values, fillfactor)                                              \
    "CREATE TABLE t (id int PRIMARY KEY, " columns ") WITH (fillfactor = " #fillfactor \
    ");" LOAD("g, " values, 2000)
#define WIDE ROWS("a int, b text, c int", "0, repeat('x', 300), 0", 70)
#define SET(assignments) "UPDATE t SET " assignments " WHERE id = :id;"

TEST(a_change_logs_and_stores_the_bytes_that_it_does_on_a_server)
{
    static const struct {
        const char *wal_level, *setup, *sql;
        double wal_bytes, pages, hot;
    } cases[] = {
        {"replica", WIDE, SET("a = a + 1, c = c + 1"), 2593705, 125, 4000},
        {"replica", WIDE, SET("b = repeat('x', 300), c = c + 1"), 1405420, 125, 4000},
        {"replica", WIDE, SET("b = 'short'"), 1162672, 125, 4000},
        {"replica", WIDE, SET("b = NULL"), 1124625, 125, 4000},
        {"replica", WIDE, SET("b = b || 'yy'"), 2583625, 125, 4000},
        {"replica", WIDE, SET("b = repeat('x', 290) || lpad(:i::text, 10)"), 1410983, 125, 4000},
        {"replica", WIDE, SET("b = md5(:i::text) || repeat('x', 268)"), 1513865, 125, 4000},
        {"replica", ROWS("b char(200)", "md5(g::text)", 70), SET("b = md5(random()::text)"),
         1268093, 84, 4000},
        {"replica", ROWS("b text", "NULL", 100), SET("b = repeat('y', 200)"), 1402120, 62, 2208},
        {"replica", ROWS("b text", "repeat('y', 500)", 100), SET("b = repeat('y', 20)"), 1529224,
         134, 4000},
        {"replica", ROWS("b text UNIQUE, c text", "'k' || g, repeat('p', 200)", 90),
         "INSERT INTO t VALUES (:id, 'k:id', repeat('p', 200)) ON CONFLICT (id) DO UPDATE SET b = "
         "excluded.b, c = excluded.c;",
         1347763, 67, 4000},
        {"logical", WIDE, SET("a = a + 1"), 2693040, 125, 4000},
        {"logical", WIDE, SET("id = id + 2000"), 1880407, 125, 0},
        {"logical", WIDE, "DELETE FROM t WHERE id = :id;", 919625, 125, 0},
        {"logical", WIDE "ALTER TABLE t REPLICA IDENTITY FULL;", "DELETE FROM t WHERE id = :id;",
         1556158, 125, 0},
        {"logical", WIDE "ALTER TABLE t REPLICA IDENTITY FULL;", SET("a = a + 1"), 4000877, 125,
         4000},
        {"logical", WIDE "ALTER TABLE t REPLICA IDENTITY NOTHING;", "DELETE FROM t WHERE id = :id;",
         899625, 125, 0},
    };
    int misses = 0;
    for (int i = 0; i < LENGTH_OF(cases); i++) {
        g_autofree char *script =
            g_strconcat("\\set id :i * 7919 % 2000 + 1\n", cases[i].sql, NULL);
        Outcome *outcome = run(cases[i].setup, script, 4000, cases[i].wal_level);
        misses += check(outcome, "wal_bytes", cases[i].wal_bytes, 0.015, cases[i].sql) +
                  check(outcome, "heap_blocks", cases[i].pages, 0.03, cases[i].sql) +
                  check(outcome, "n_tup_hot_upd", cases[i].hot, 0.02, cases[i].sql);
        outcome_destroy(outcome);
    }
    assert_int_equal(misses, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_index_has_the_pages_that_its_history_gives),
        cmocka_unit_test(a_billion_repeating_keys_stay_a_formula),
        cmocka_unit_test(text_is_ordered_and_found_as_its_characters_say),
        cmocka_unit_test(new_keys_touch_the_leaves_that_their_order_gives),
        cmocka_unit_test(a_change_logs_and_stores_the_bytes_that_it_does_on_a_server),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
