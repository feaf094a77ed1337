/* What explains and installs pgsim: --help, the man page, completion and the install script. */
#include "tests/support/command.h"
#include "tests/support/unit.h"
#include "tools/cli/command.h"

#include <string.h>

/* Each of the command's examples must at least be a command line that pgsim can parse. */
static void check_examples(Arena *arena, const Subcommand *command)
{
    g_autoptr(GString) joined = g_string_new(command->example);
    g_string_replace(joined, "\\\n", "", 0);
    g_auto(GStrv) lines = g_strsplit(joined->str, "\n", -1);

    assert_non_null(lines[0]);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) words = NULL;
        Arguments arguments;
        Error error;
        int count;

        assert_true(g_shell_parse_argv(*line, &count, &words, NULL));
        if (count > 3 && g_str_equal(words[count - 2], ">"))
            count -= 2;
        const Subcommand *used = command_find(words[1], &error);
        if (!used || !arguments_parse(arena, used, count - 1, words + 1, &arguments, &error))
            fail_msg("%s: %s", *line, error.message);
    }
}

TEST(every_command_has_help_with_an_example_that_parses)
{
    g_autoptr(Sandbox) box = sandbox_create();
    Arena *arena = arena_create();
    const char *overview = sandbox_output(box, "--help");

    for (const Subcommand *const *command = commands; *command; command++) {
        const char *name = (*command)->name;
        assert_contains(overview, arena_printf(arena, "\n  %s ", name));
        assert_contains(sandbox_output(box, "%s --help", name), "\nExample:\n  pgsim ");
        check_examples(arena, *command);
    }
    assert_string_equal(sandbox_output(box, "--version"), "pgsim " PGSIM_VERSION "\n");
    arena_destroy(arena);
}

TEST(a_mistyped_word_gets_a_suggestion)
{
    static const char *const cases[][2] = {
        {"bnech", "did you mean bench?"},
        {"run a.yaml --wrokers 2", "did you mean --workers?"},
        {"help mechanism", "did you mean mechanisms?"},
        {"run a.yaml --tr 1", "could be --trace or --trace-start"},
        {"run a.yaml -x", "-x: pgsim run has no such option"},
        {"run a.yaml --db", "the value is missing; write --db FILE"},
        {"bench -Sc", "the value is missing; write -c NUM"},
        {"run a.yaml --no-store=1", "takes no value; leave out \"=1\""},
        {"run a.yaml --format xml", "use text, csv or json"},
        {"run -- --db", "cannot read \"--db\""},
        {"run", "write pgsim run SCENARIO.yaml"}};
    g_autoptr(Sandbox) box = sandbox_create();

    for (int i = 0; i < LENGTH_OF(cases); i++) {
        Result result = sandbox_pgsim(box, "%s", cases[i][0]);
        assert_int_equal(result.status, 2);
        assert_contains(result.err, cases[i][1]);
    }
}

static const char *completions(Sandbox *box, const char *words)
{
    sandbox_write(box, "complete.bash",
                  "source \"$TREE/tools/completion.bash\"\n"
                  "COMP_WORDS=(\"$PGSIM\" \"$@\") COMP_CWORD=$#\n"
                  "_pgsim \"$PGSIM\" \"${COMP_WORDS[-1]}\" \"${COMP_WORDS[-2]}\"\n"
                  "printf %s \"${COMPREPLY[*]}\"\n");
    return sandbox_shell(box, "bash complete.bash %s", words).out;
}

TEST(bash_completes_commands_options_and_values)
{
    g_autoptr(Sandbox) box = sandbox_create();

    assert_string_equal(completions(box, "be"), "bench");
    assert_string_equal(completions(box, "help mech"), "mechanisms");
    assert_string_equal(completions(box, "bench --lat"), "--latency-limit");
    assert_string_equal(completions(box, "bench -b sel"), "select-only");
    assert_string_equal(completions(box, "run --format = j"), "json");
    assert_string_equal(completions(box, "run --set shared_"), "shared_buffers=");
    assert_string_equal(completions(box, "run a"), "");
}

TEST(what_is_installed_works_and_uninstalls_cleanly)
{
    g_autoptr(Sandbox) box = sandbox_create();
    const char *root = sandbox_path(box, "a prefix");

    assert_int_equal(sandbox_shell(box, "cd $TREE && scripts/install '%s' $PGSIM", root).status, 0);
    assert_contains(sandbox_shell(box, "'a prefix/bin/pgsim' help machines").out, "default");
    assert_contains(sandbox_read(box, "a prefix/share/man/man1/pgsim.1"), "\\-\\-latency\\-limit");
    assert_true(sandbox_has(box, "a prefix/share/bash-completion/completions/pgsim"));
    assert_true(sandbox_has(box, "a prefix/share/doc/pgsim/docs/scenarios.md"));

    sandbox_write(box, "a prefix/bin/other", "");
    sandbox_shell(box, "cd $TREE && scripts/install '%s'", root);
    assert_string_equal(sandbox_shell(box, "find . -type f").out, "./a prefix/bin/other\n");
}

TEST(updating_the_docs_replaces_only_the_marked_tables)
{
    g_autoptr(Sandbox) box = sandbox_create();

    sandbox_write(box, "page.md", "a \\ b\n<!-- pgsim help commands -->\nold\n<!-- end -->\nc\n");
    sandbox_shell(box, "$TREE/scripts/update-docs $PGSIM page.md");
    g_autofree char *wanted =
        g_strdup_printf("a \\ b\n<!-- pgsim help commands -->\n\n%s\n<!-- end -->\nc\n",
                        sandbox_output(box, "help commands"));
    assert_string_equal(sandbox_read(box, "page.md"), wanted);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_command_has_help_with_an_example_that_parses),
        cmocka_unit_test(a_mistyped_word_gets_a_suggestion),
        cmocka_unit_test(bash_completes_commands_options_and_values),
        cmocka_unit_test(what_is_installed_works_and_uninstalls_cleanly),
        cmocka_unit_test(updating_the_docs_replaces_only_the_marked_tables),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
