/* The script reader, from text to the commands that a client runs. */
#include "tests/support/scripts.h"
#include "tests/support/unit.h"
#include "tools/input/script/split.h"
#include "tools/input/variables.h"

#include <glib.h>
#include <string.h>

#define SAMPLES "tests/inputs/scripts"

static Arena *arena;
static Error error;
static Sentences notes;

static const Program *compile(const char *text, ScriptOptions options)
{
    error = (Error){0};
    notes = (Sentences){0};
    return test_script_compile(arena, text, options, &notes, &error);
}

static ScriptTrace run(const Program *program)
{
    return program ? test_script_run(arena, program, &error) : (ScriptTrace){0};
}

static ScriptTrace run_well(const char *text, ScriptOptions options)
{
    ScriptTrace trace = run(compile(text, options));
    if (error.kind)
        fail_msg("%s", error.message);
    return trace;
}

static void assert_refused(const char *text, ScriptOptions options, int line, const char *words)
{
    run(compile(text, options));
    const char *place = arena_printf(arena, "s:%d: ", line);
    if (error.kind != ERROR_INPUT || !g_str_has_prefix(error.message, place) ||
        !strstr(error.message, words) || !strstr(error.message, "; "))
        fail_msg("%.200s\ngave \"%s\", not %s%s", text, error.message, place, words);
}

static const char *read_file(const char *path)
{
    g_autofree char *text = NULL;
    assert_true(g_file_get_contents(path, &text, NULL, NULL));
    return arena_copy_text(arena, text);
}

/* As pgbench's debug() prints it. */
static const char *describe(Value value)
{
    if (error.kind)
        return "error";
    if (value.kind == VALUE_BOOL)
        return value.integer ? "boolean true" : "boolean false";
    if (value.kind == VALUE_INT)
        return arena_printf(arena, "int %lld", (long long)value.integer);
    if (value.kind != VALUE_DOUBLE)
        return "null";
    if (__builtin_isinf(value.real))
        return value.real > 0 ? "double Infinity" : "double -Infinity";
    return arena_printf(arena, "double %.15g", value.real);
}

TEST(expressions_give_what_pgbench_gives)
{
    enum { EXPRESSION_COLUMN = 31 };
    ScriptOptions options = {.defines =
                                 "i=7 d=0.25 yes=Y off=of nothing=NULL word=abc default_seed=42"};
    g_auto(GStrv) lines = g_strsplit(read_file("tests/inputs/pgbench-expressions.txt"), "\n", 0);
    assert_true(g_strv_length(lines) > 150);

    for (char **line = lines; *line; line++) {
        if (!**line || **line == '#')
            continue;
        const char *expression = *line + EXPRESSION_COLUMN;
        const char *expected = g_strchomp(arena_printf(arena, "%.*s", EXPRESSION_COLUMN, *line));
        ScriptTrace trace = run(compile(arena_printf(arena, "\\set v %s", expression), options));
        if (strcmp(describe(trace.last_set), expected) != 0)
            fail_msg("%s gives %s, not %s %s", expression, describe(trace.last_set), expected,
                     error.message);
    }
}

TEST(sample_scripts_compile_or_are_refused_at_their_lines)
{
    g_autoptr(GDir) folder = g_dir_open(SAMPLES, 0, NULL);
    int accepted = 0;
    for (const char *name; (name = g_dir_read_name(folder));) {
        if (g_str_has_prefix(name, "ok-"))
            accepted +=
                run_well(read_file(arena_printf(arena, SAMPLES "/%s", name)), (ScriptOptions){0})
                    .round_trips > 0;
    }
    assert_int_equal(accepted, 12);

    assert_refused(read_file(SAMPLES "/bad-setrandom.sql"), (ScriptOptions){0}, 3,
                   "\\set k random(1, :rows)");
    assert_refused(read_file(SAMPLES "/bad-undefined-variable.sql"), (ScriptOptions){0}, 5,
                   "acount");
}

TEST(commands_end_where_pgbench_ends_them)
{
    static const struct {
        const char *text;
        int line;
    } commands[] = {
        {"SELECT 'a;''\\', \"b;\"\"\", e'\\';' -- ; \\set\n;", 2},
        {"SELECT /* ; /* ; */ ; */ $$;\n$$, $t$ $$; $t$, a$b$c, $1;", 4},
        {"SELECT (1; 2) \\; SELECT 3;", 6},
        {"\\SET x 1 + \\\r\n 2", 7},
        {"/* only this */", 9},
        {"\\sleep 1", 10},
        {"SELECT 4", 11},
    };
    const char *script = "-- first\n";
    for (int i = 0; i < LENGTH_OF(commands); i++)
        script = arena_printf(arena, "%s %s\r\n", script, commands[i].text);

    ScriptItems items = {0};
    assert_true(script_split(arena, (Source){script, {"s", 1}}, &items, &error));
    assert_int_equal(items.count, LENGTH_OF(commands));
    for (int i = 0; i < items.count; i++) {
        assert_string_equal(items.items[i].text, commands[i].text);
        assert_int_equal(items.items[i].place.line, commands[i].line);
        assert_int_equal(items.items[i].empty, *commands[i].text == '/');
    }
}

TEST(each_branch_of_nested_conditions_is_taken_alone)
{
    const char *script = "\\if :x = 1\n \\sleep 1\n"
                         "\\elif :x < 4\n \\if :x = 2\n \\sleep 2\n \\else\n \\sleep 3\n \\endif\n"
                         "\\elif :x = 4\n \\sleep 4\n"
                         "\\else\n \\sleep 5\n\\endif\n"
                         "\\if null\n \\sleep 50\n\\endif\n\\sleep 100";
    for (int x = 1; x <= 5; x++) {
        ScriptOptions options = {.defines = arena_printf(arena, "x=%d", x)};
        assert_int_equal(run_well(script, options).slept, (100 + x) * SECOND);
    }
}

TEST(sleep_takes_units_and_variables)
{
    const char *script = "\\set t 2.9\n\\sleep :t MS\n\\sleep 30us\n\\sleep 1\n\\sleep -4 s";
    assert_int_equal(run_well(script, (ScriptOptions){0}).slept,
                     SECOND + 2 * MILLISECOND + 30 * MICROSECOND);
}

TEST(automatic_variables_are_set_and_yield_to_definitions)
{
    const char *script = "\\set v :scale * 100 + :client_id * 10 + :random_seed";
    assert_int_equal(run_well(script, (ScriptOptions){.seed = 7}).last_set.integer, 357);
    assert_int_equal(
        run_well(script, (ScriptOptions){.defines = "scale=8 client_id=2"}).last_set.integer, 820);

    int64_t hashed = run_well("\\set v hash(1)", (ScriptOptions){.seed = 1}).last_set.integer;
    assert_true(run_well("\\set v hash(1)", (ScriptOptions){.seed = 1}).last_set.integer == hashed);
    assert_true(run_well("\\set v hash(1)", (ScriptOptions){.seed = 2}).last_set.integer != hashed);
}

static ExprOp first_operator(const char *script, const char *other_script)
{
    const Program *program =
        compile(script, (ScriptOptions){.defines = "n=4", .other_script = other_script});
    assert_non_null(program);
    return program->scripts.items[0].commands.items[0].expr->op;
}

TEST(only_variables_that_no_script_assigns_are_folded)
{
    assert_int_equal(first_operator("\\set v :n * :scale", NULL), EXPR_CONSTANT);
    assert_int_equal(first_operator("\\set v :client_id", NULL), EXPR_VARIABLE);
    assert_int_equal(first_operator("\\set v :n", "\\set n 5"), EXPR_VARIABLE);
    assert_int_equal(first_operator("\\set v :n", "SELECT 1 AS n;\n\\gset"), EXPR_VARIABLE);
    assert_int_equal(first_operator("\\set v :p_n", "SELECT 1 AS n \\aset p_"), EXPR_VARIABLE);
}

TEST(builtins_are_found_by_prefix)
{
    assert_int_equal(run_well("tpcb-like", (ScriptOptions){.builtin = true}).round_trips, 7);
    assert_int_equal(run_well("si", (ScriptOptions){.builtin = true}).round_trips, 5);
    ScriptTrace reading = run_well("se", (ScriptOptions){.builtin = true});
    assert_int_equal(reading.round_trips, 1);
    assert_in_range(reading.last_set.integer, 1, 300000);
    assert_refused("s", (ScriptOptions){.builtin = true}, 1, "more than one");
    assert_refused("tpcc", (ScriptOptions){.builtin = true}, 1, "choose tpcb-like");
}

TEST(pipelines_are_checked_on_every_path_that_can_be_taken)
{
    ScriptOptions extended = {.protocol = PROTOCOL_EXTENDED};
    const char *optional = "\\if :p\n\\startpipeline\n\\endif\nSELECT 1;\nSELECT 2;\n"
                           "\\if :p\n\\syncpipeline\n\\endpipeline\n\\endif";
    run_well(optional, (ScriptOptions){.defines = "p=1", .protocol = PROTOCOL_PREPARED});
    run_well(optional, (ScriptOptions){.defines = "p=0"});
    assert_refused(optional, (ScriptOptions){.defines = "p=1"}, 2, "simple protocol");

    assert_refused("\\startpipeline\n\\startpipeline", extended, 2, "already");
    assert_refused("SELECT 1;\n\\endpipeline", extended, 2, "no open pipeline");
    assert_refused("\\startpipeline\nSELECT 1 AS a \\gset\n\\endpipeline", extended, 2, "\\gset");
    assert_refused("\\startpipeline\n\\if :client_id\n\\endpipeline\n\\endif", extended, 1,
                   "add \\endpipeline");
}

TEST(mistakes_are_refused_with_line_and_remedy)
{
    static const struct {
        const char *script;
        int line;
        const char *words;
    } mistakes[] = {
        {"-- nothing\n", 1, "no commands"},
        {"SELECT 1;\n\\shell true", 2, "never runs"},
        {"\\SetShell x echo 1", 1, "never runs"},
        {"\\setrandom k 1 9 gaussian 2.5", 1, "\\set k random_gaussian(1, 9, 2.5)"},
        {"\\slep 1", 1, "did you mean \\sleep"},
        {"SELECT\n'a;\n;", 2, "never ends"},
        {"SELECT 1 /* /* */;", 1, "comment"},
        {"\\set x", 1, "NAME EXPRESSION"},
        {"\\set 1x 1", 1, "not a variable name"},
        {"\\set x 1;", 1, "without a semicolon"},
        {"\\set x 1 -- one", 1, "cannot end in a comment"},
        {"\\set x scale", 1, "colon"},
        {"\\set x randon(1, 2)", 1, "did you mean random"},
        {"\\set x 1 + \\\n :scal", 2, "did you mean scale"},
        {"\\set x :y\n\\set y 1", 1, ":y is read before it is set"},
        {"\\set x 0\n\\set y 1 / :x", 2, "division by zero"},
        {"\\sleep 1.5", 1, "whole number"},
        {"\\sleep 1 min", 1, "us, ms or s"},
        {"\\sleep 1 ms more", 1, "too much"},
        {"\\set t true\n\\sleep :t", 2, "time to sleep"},
        {"\\set x 1\n\\gset", 2, "does not follow"},
        {"SELECT 1 AS a \\gset\n\\aset", 2, "does not follow"},
        {"\\if true\n\\if true\n\\endif", 1, "never closed"},
        {"\\if true\n\\else\n\\elif true\n\\endif", 3, "after \\else"},
        {"SELECT 1;\n\\endif", 2, "has no \\if"},
    };
    for (int i = 0; i < LENGTH_OF(mistakes); i++)
        assert_refused(mistakes[i].script, (ScriptOptions){0}, mistakes[i].line, mistakes[i].words);
}

static const char *repeated(const char *start, const char *piece, int times)
{
    g_autoptr(GString) text = g_string_new(start);
    for (int i = 0; i < times; i++)
        g_string_append(text, piece);
    return arena_copy_text(arena, text->str);
}

TEST(nesting_is_limited)
{
    const char *sum = repeated("\\set x 0", " + :client_id", MAX_EXPR_DEPTH);
    assert_int_equal(run_well(sum, (ScriptOptions){0}).last_set.integer, 5 * MAX_EXPR_DEPTH);
    assert_refused(repeated(sum, " + 1", 1), (ScriptOptions){0}, 1, "limit of 100");
    assert_refused(repeated("\\set x ", "(", 100000), (ScriptOptions){0}, 1, "limit of 100");
    assert_refused(repeated("\\set x ", "not ", 100000), (ScriptOptions){0}, 1, "limit of 100");
    assert_refused(repeated("", "\\if true\n", 200), (ScriptOptions){0}, 101, "limit of 100");
}

TEST(silent_debug_is_noted_once)
{
    run_well("\\set x debug(debug(1))", (ScriptOptions){0});
    assert_int_equal(notes.count, 1);
    assert_non_null(strstr(notes.items[0], "debug()"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(expressions_give_what_pgbench_gives),
        cmocka_unit_test(sample_scripts_compile_or_are_refused_at_their_lines),
        cmocka_unit_test(commands_end_where_pgbench_ends_them),
        cmocka_unit_test(each_branch_of_nested_conditions_is_taken_alone),
        cmocka_unit_test(sleep_takes_units_and_variables),
        cmocka_unit_test(automatic_variables_are_set_and_yield_to_definitions),
        cmocka_unit_test(only_variables_that_no_script_assigns_are_folded),
        cmocka_unit_test(builtins_are_found_by_prefix),
        cmocka_unit_test(pipelines_are_checked_on_every_path_that_can_be_taken),
        cmocka_unit_test(mistakes_are_refused_with_line_and_remedy),
        cmocka_unit_test(nesting_is_limited),
        cmocka_unit_test(silent_debug_is_noted_once),
    };
    arena = arena_create();
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    arena_destroy(arena);
    return failures;
}
