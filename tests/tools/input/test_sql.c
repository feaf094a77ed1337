/* The SQL reader, from text to statements and tables. */
#include "tests/support/scripts.h"
#include "tests/support/unit.h"
#include "tools/input/scenario/read.h"

#include <glib.h>
#include <string.h>

static const char shop[] =
    "CREATE TABLE stock (shop int, item int, amount int, note text, PRIMARY KEY (shop, item));\n"
    "CREATE INDEX ON stock (amount);\n"
    "SELECT format('CREATE TABLE t_%s (k int PRIMARY KEY)', g) FROM generate_series(0, 7) g "
    "\\gexec";

static Arena *arena;
static Error error;
static Sentences notes;

/* `sql` starts on line 2, and may use :k. */
static const Statement *compile(const char *setup, const char *sql)
{
    error = (Error){0};
    notes = (Sentences){0};
    const Program *program = test_script_compile(arena, arena_printf(arena, "\\set k 5\n%s", sql),
                                                 (ScriptOptions){.setup = setup}, &notes, &error);
    return program ? program->scripts.items[0].commands.items[1].statements.items[0] : NULL;
}

static const Statement *compile_well(const char *sql)
{
    const Statement *statement = compile(shop, sql);
    if (!statement)
        fail_msg("%s\ngave %s", sql, error.message);
    return statement;
}

static void assert_error(const char *input, const char *place, const char *words)
{
    if (error.kind != ERROR_INPUT || !g_str_has_prefix(error.message, place) ||
        !strstr(error.message, words) || !strstr(error.message, "; "))
        fail_msg("%s\ngave \"%s\", not %s %s", input, error.message, place, words);
}

TEST(what_has_no_effect_is_noted)
{
    static const char *const cases[][2] = {
        {"SET jit = off", "s:2: SET jit has no effect"},
        {"SELECT * FROM stock WHERE shop = 1.5", "s:2: index stock_pkey does not serve"},
        {"UPDATE stock SET note = to_char(now(), 'Month')", "to_char() is not computed"},
    };
    for (int i = 0; i < LENGTH_OF(cases); i++) {
        compile_well(cases[i][0]);
        assert_int_equal(notes.count, 1);
        assert_non_null(strstr(notes.items[0], cases[i][1]));
    }
    compile_well("SELECT version(), note LIKE 'a%', ctid FROM stock");
    assert_int_equal(notes.count, 0);
}

TEST(what_is_not_modelled_is_refused_with_the_way_to_describe_it)
{
    static const char *const cases[] = {
        "SELECT shop FROM stock GROUP BY\nROLLUP (shop)",
        "\nMERGE INTO t_0 USING t_1 ON true WHEN MATCHED THEN DELETE",
        "SELECT 1,\nrestock(:k)",
        "SELECT * FROM\nrestock(:k)",
        "SELECT 1 FROM stock WHERE\nnote = trim(:k::text)",
        "SELECT\nreplace(note, 'a', 'b') AS x FROM stock \\gset",
    };
    for (int i = 0; i < LENGTH_OF(cases); i++) {
        assert_null(compile(shop, cases[i]));
        assert_error(cases[i], "s:3: ", "/* pgsim:");
        compile_well(arena_printf(arena, "/* pgsim: {cpu: 1ms} */ %.*s",
                                  (int)strcspn(cases[i], "\\"), cases[i]));
    }
}

TEST(mistakes_are_refused_at_their_lines)
{
    static const char *const scripts[][2] = {
        {"SELECT *\nFROM stok", "table stok does not exist"},
        {"SELECT 1,\nprice FROM stock", "use one of: shop, item, amount, note"},
        {"SELECT 1 FROM stock\nWHERE AND", "syntax error"},
        {"INSERT INTO t_0 VALUES (1)\nON CONFLICT ((k + 1)) DO NOTHING", "no such unique key"},
        {"\nUPDATE stock SET amount = 1 \\gset", "add RETURNING"},
        {"\nBEGIN ISOLATION LEVEL SERIALIZABLE", "serializable is not modelled"},
        {"\nCOPY stock FROM 'other.csv'", "database.files"},
        {"/* pgsim: {cpu: 1ms, pages:\n{stock_pky: 1}} */ SELECT 1", "did you mean stock_pkey?"},
        {"/* pgsim: {cpu: 1ms, pages:\n{stock: {cout: 1}}} */ SELECT 1", "did you mean count?"},
        {"/* pgsim: {cpu: 1ms, pages: {stock:\n{count: 1, hot: {}}}} */ SELECT 1", "two shares"},
        {"/* pgsim:\n{cpu: 1} */ SELECT 1", "unit"},
        {"\n/* pgsim: {pages: {stock: 1}} */ SELECT 1", "add `cpu"},
        {"/* pgsim: {cpu: 1ms} */ SELECT\nf(:kk)", "kk is never set"},
        {"/* pgsim: {cpu: 1ms} */\nSELECT 1 AS x \\gset", "computes no values"},
        {"/* pgsim: {cpu: 1ms} */\nCOMMIT", "cannot be described"},
        {"SELECT 1;\n/* pgsim: {cpu: 1ms} */", "no statement follows"},
        {"SELECT 1 \\;\n/* pgsim: {cpu: 1ms} */;", "no statement follows"},
        {"\n-- pgsim: {cpu: 1ms}\nSELECT 1", "block comment"},
    };
    for (int i = 0; i < LENGTH_OF(scripts); i++) {
        compile(shop, scripts[i][0]);
        assert_error(scripts[i][0], "s:3: ", scripts[i][1]);
    }

    static const char *const setups[][2] = {
        {"INSERT INTO t VALUES (1), (1)", "repeat a key"},
        {"INSERT INTO t SELECT generate_series(1, 3000000000)", "out of range"},
        {"INSERT INTO t VALUES (NULL)", "NOT NULL"},
        {"\\i more.sql", "psql's \\i"},
    };
    for (int i = 0; i < LENGTH_OF(setups); i++) {
        compile(arena_printf(arena, "CREATE TABLE t (k int PRIMARY KEY);\n%s", setups[i][0]),
                "SELECT 1");
        assert_error(setups[i][0], "setup:2: ", setups[i][1]);
    }
}

TEST(expressions_that_would_exhaust_the_stack_or_the_time_are_refused)
{
    static const struct {
        const char *wrapper, *innermost;
        int times;
    } cases[] = {{"%s + :k", "1", 150}, {"date_trunc('hour', %s)", "now()", 45}};
    for (int i = 0; i < LENGTH_OF(cases); i++) {
        const char *sql = cases[i].innermost;
        for (int k = 0; k < cases[i].times; k++)
            sql = arena_printf(arena, cases[i].wrapper, sql);
        compile(NULL, arena_printf(arena, "SELECT %s", sql));
        assert_error(cases[i].wrapper, "s:2: ", "past the limit");
    }
}

TEST(a_comment_describes_a_statement_by_its_pages)
{
    const Statement *statement = compile_well("/*\n"
                                              " * pgsim:\n"
                                              " *   cpu: 250us\n"
                                              " *   pages:\n"
                                              " *     stock_amount_idx: 2.5\n"
                                              " *     t_:client_id: {count: 9, sequential: yes}\n"
                                              " *     stock:\n"
                                              " *       - {count: 1, zipfian: 1.5, dirtied: 50%}\n"
                                              " *       - count: 4\n"
                                              " *         hot: {pages: 5%, accesses: 0.9}\n"
                                              " */\n"
                                              "SELECT report(:k);");
    assert_int_equal(statement->kind, STATEMENT_DESCRIBED);
    assert_int_equal(statement->cpu_ns, 250 * MICROSECOND);
    assert_int_equal(statement->page_uses.count, 4);
    const PageUse *uses = statement->page_uses.items;
    assert_string_equal(uses[0].table.written, "stock");
    assert_true(uses[0].index == 1 && uses[0].pages == 2.5 && uses[0].skew == SKEW_UNIFORM);
    assert_true(uses[1].table.expr && uses[1].index == -1 && uses[1].sequential);
    assert_true(uses[2].skew == SKEW_ZIPFIAN && uses[2].zipfian_exponent == 1.5);
    assert_true(uses[2].dirtied == 0.5 && uses[3].dirtied == 0);
    assert_true(uses[3].skew == SKEW_HOT && uses[3].hot_share_of_accesses == 0.9);
}

/* pg_column_size of a row, from a real server. */
TEST(rows_are_as_wide_as_on_a_server)
{
    static const struct {
        const char *columns, *values;
        int bytes;
    } cases[] = {
        {"a int, b bigint, c bool", "1, 1, true", 41},
        {"a char(84), b int", "'', 1", 116},
        {"a text, b text", "repeat('x', 126), repeat('x', 127)", 283},
        {"a numeric(10, 2), b uuid, c timestamp", "12345.67, gen_random_uuid(), now()", 64},
        {"a int, b int, c text", "1, NULL, md5('a')", 61},
    };
    for (int i = 0; i < LENGTH_OF(cases); i++) {
        const Statement *statement =
            compile(arena_printf(arena, "CREATE TABLE t (%s); INSERT INTO t VALUES (%s)",
                                 cases[i].columns, cases[i].values),
                    "SELECT * FROM t");
        assert_non_null(statement);
        assert_int_equal(statement->inputs.items[0]->definition->loaded.items[0].row_bytes,
                         cases[i].bytes);
    }
}

/* The tables start on line 3. */
static const Point *declare(const char *tables)
{
    const char *yaml = arena_printf(arena,
                                    "workload: [{transactions: 1, scripts: [{sql: SELECT 1}]}]\n"
                                    "database: {tables: {\n%s}}",
                                    tables);
    error = (Error){0};
    Files *files = files_create();
    Point *point = point_read(arena, files, tree_parse(arena, yaml, "s", &error), &error);
    bool compiled = point && point_compile(point, 0, &error);
    files_destroy(files);
    return compiled ? point : NULL;
}

TEST(declared_tables_have_their_rows_widths_and_keys)
{
    const Point *point = declare("orders: {rows: 5e9, width: 100, foreign_keys: {buyer: Buyers},"
                                 "  columns: {day: {distinct: 1000, clustered: yes}},"
                                 "  indexes: [day, {columns: [day, id], name: i, unique: yes}]},"
                                 "Buyers: {rows: 8000, size: 8000kB, primary_key: code},"
                                 "log: {rows: 0, width: 500, primary_key: none, unlogged: yes}");
    assert_string_equal(error.message, "");
    const Schema *schema = &point->scenario.schema;
    const TableDefinition *orders = schema->tables.items[0], *buyers = schema->tables.items[1];
    const LoadedRows *rows = &orders->loaded.items[0];
    assert_true(rows->count == 5000000000 && rows->row_bytes == 24 + 100);
    assert_int_equal(rows->formulas[1].repeat, 5000000);
    assert_string_equal(orders->indexes.items[1].name, "orders_day_idx");
    assert_true(orders->indexes.items[2].unique && orders->indexes.items[2].entry_bytes == 24);
    assert_string_equal(orders->foreign_keys.items[0].parent.written, "Buyers");
    assert_int_equal(schema->sequences.items[0].next, 5000000001);

    /* Eight rows a page: from 904 to 1016 bytes once aligned. */
    assert_between(buyers->loaded.items[0].row_bytes, 897, 1016);
    assert_true(schema->tables.items[2]->unlogged && !schema->tables.items[2]->indexes.count);

    static const char *const mistakes[][2] = {
        {"t: {rows: 5}", "give `rows` and `width`"},
        {"t: {rows: 5, widht: 9}", "did you mean width?"},
        {"t: {rows: 5, width: 9, foreign_keys: {a: u}}", "u is not declared"},
        {"t: {rows: 5, width: 9, columns: {a: {distinct: 6}}, foreign_keys: {a: t}}", "6 rows"},
        {"t: {rows: 5, width: 9, indexes: [{unique: yes}]}", "no key"},
        {"'t\"; --': {rows: 5, width: 9}", "not a name"},
    };
    for (int i = 0; i < LENGTH_OF(mistakes); i++) {
        assert_null(declare(mistakes[i][0]));
        assert_error(mistakes[i][0], "s:3: ", mistakes[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_has_no_effect_is_noted),
        cmocka_unit_test(what_is_not_modelled_is_refused_with_the_way_to_describe_it),
        cmocka_unit_test(mistakes_are_refused_at_their_lines),
        cmocka_unit_test(expressions_that_would_exhaust_the_stack_or_the_time_are_refused),
        cmocka_unit_test(a_comment_describes_a_statement_by_its_pages),
        cmocka_unit_test(rows_are_as_wide_as_on_a_server),
        cmocka_unit_test(declared_tables_have_their_rows_widths_and_keys),
    };
    arena = arena_create();
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    arena_destroy(arena);
    return failures;
}
