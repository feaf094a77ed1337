/* list, show, plot, compare and report, on what real simulations stored. */
#include "sim/base.h"
#include "tests/support/command.h"
#include "tests/support/unit.h"

#include <string.h>

/* Syntax to SQL, gnuplot, HTML, a spreadsheet and a shell. Its command would make the file `ran`.
 */
#define AWKWARD "=1,\"'; <b>&amp; `>ran` $(>ran) @x %s \\"

static const char awkward_sweep[] = "name: &text |-\n  " AWKWARD "\n"
                                    "description: *text\n"
                                    "run: {start: cold}\n"
                                    "workload:\n"
                                    "- {name: *text, transactions: 9, scripts: [{sql: SELECT 1}]}\n"
                                    "sweep: {*text : {plain: {}, *text : {fsync: off}}}\n";

static const char pools[] = "description: How large a pool?\n"
                            "database: {scale: 1}\n"
                            "run: {start: cold}\n"
                            "workload: [{transactions: 500, scripts: [{builtin: select-only}]}]\n"
                            "sweep: {workload.main.clients: [1, 4], shared_buffers: [1MB, 32MB]}\n";

static Sandbox *box;
static const char *first_output;

static int set_up(void **state)
{
    (void)state;
    box = sandbox_create();
    sandbox_write(box, "awkward.yaml", awkward_sweep);
    sandbox_write(box, "pools.yaml", pools);
    sandbox_output(box, "run awkward.yaml");
    first_output = sandbox_output(box, "run pools.yaml");
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    sandbox_destroy(box);
    return 0;
}

TEST(show_prints_what_run_printed)
{
    assert_string_equal(sandbox_output(box, "show pools"), first_output);
    assert_contains(sandbox_output(box, "show :clients=4,shared_buffers=1MB"),
                    "processed: 2000/2000\n");
    assert_int_equal(
        json_number_at(box, sandbox_output(box, "list --format json"), "sweeps/1/stored"), 4);
}

TEST(compare_names_what_differs)
{
    const char *text = sandbox_output(box, "compare :3 :4");

    assert_contains(text, "shared_buffers");
    assert_contains(text, "hit_ratio");
    assert_contains(sandbox_output(box, "compare :clients=1 :clients=4"), "32MB");
}

TEST(each_kind_of_plot_is_drawn_with_its_labels)
{
    static const char *const cases[][2] = {{"--x-axis shared_buffers", ">clients=4<"},
                                           {"--kind waits", ">CPU<"},
                                           {":4", ">transactions a second<"},
                                           {":4 --kind waits", ">CPU<"}};

    for (int i = 0; i < LENGTH_OF(cases); i++) {
        sandbox_output(box, "plot %s --output plot.svg", cases[i][0]);
        assert_contains(sandbox_read(box, "plot.svg"), cases[i][1]);
    }
    sandbox_output(box, "plot");
    assert_memory_equal(sandbox_read(box, "pgsim.png"), "\x89PNG", 4);
}

TEST(a_missing_gnuplot_is_named_with_its_package)
{
    Result result = sandbox_shell(box, "PATH=/nowhere $PGSIM plot");

    assert_int_equal(result.status, 1);
    assert_contains(result.err, "gnuplot-nox");
}

TEST(a_report_for_mail_keeps_within_72_columns)
{
    static const char *const runs[] = {"pools", "pools:4", "1"};

    for (int i = 0; i < LENGTH_OF(runs); i++) {
        const char *text = sandbox_output(box, "report %s", runs[i]);
        g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

        assert_contains(text, "\npgsim run ");
        for (char **line = lines; *line; line++)
            if (g_utf8_strlen(*line, -1) > 72)
                fail_msg("this is too wide: %s", *line);
    }
}

TEST(users_text_stays_text)
{
    const char *list = sandbox_output(box, "list --format json");

    assert_string_equal(json_text_at(box, list, "sweeps/0/name"), AWKWARD);
    assert_contains(sandbox_output(box, "show 1 --format csv"), "\n2,\"'=1,\"\"'; <b>");

    sandbox_output(box, "plot 1 --output '`>ran` |.svg'");
    assert_contains(sandbox_read(box, "`>ran` |.svg"), "`>ran` $(>ran) @x %s \\<");
    sandbox_output(box, "plot 1 --output script.gp");
    assert_int_equal(sandbox_shell(box, "gnuplot script.gp > script.png").status, 0);

    sandbox_output(box, "report 1 --output page.html");
    assert_contains(sandbox_read(box, "page.html"), "&lt;b&gt;&amp;amp;");
    assert_null(strstr(sandbox_read(box, "page.html"), "<b>"));
    assert_false(sandbox_has(box, "ran"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(show_prints_what_run_printed),
        cmocka_unit_test(compare_names_what_differs),
        cmocka_unit_test(each_kind_of_plot_is_drawn_with_its_labels),
        cmocka_unit_test(a_missing_gnuplot_is_named_with_its_package),
        cmocka_unit_test(a_report_for_mail_keeps_within_72_columns),
        cmocka_unit_test(users_text_stays_text),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
