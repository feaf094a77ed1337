/* The built-in studies: their predictions owe nothing to the figures that they predict. */
#include "tests/support/command.h"
#include "tests/support/unit.h"

#include <string.h>

/* A copy of a study in which every `predict` figure, in tables and progress lines, is another. */
static void scramble(Sandbox *box, const char *study)
{
    Result result = sandbox_shell(
        box,
        "cp -r \"$TREE/scenarios/studies/%s\" . && for file in %s/*.csv; do "
        "awk -F, -v OFS=, 'NR == 1 { for (i = 1; i <= NF; i++) figure[i] = $i ~ "
        "/^(published|tps)$/ } "
        "$NF == \"predict\" { for (i in figure) if (figure[i]) $i = 1 + NR * 7919 %% 1000 } 1' "
        "$file > new && ! cmp -s new $file && mv new $file || exit 1; done",
        study, study);

    assert_int_equal(result.status, 0);
}

static const char *simulated(Sandbox *box, const char *study, const char *options)
{
    Result result = sandbox_shell(
        box, "\"$PGSIM\" reproduce %s %s --no-store --format csv > cells && cut -d, -f1-3,5- cells",
        study, options);

    assert_int_equal(result.status, 0);
    assert_contains(result.out, ",predict,");
    return result.out;
}

TEST(scrambled_figures_change_no_simulated_value)
{
    /* Short windows and few points, which the published figures must not affect either. */
    static const char *const studies[][2] = {
        {"copy-eviction", "--set run.duration=10s"},
        {"drop-buffers", "--set build=lookup"},
        {"multixact-banks", "--set run.duration=200ms --set script=create --set cache=large"},
        {"multixact-for-update", "--set run.duration=500ms"},
        {"snapshot-scalability", "--set run.duration=50ms --set run.age=0 --set build=pgxact"},
    };
    g_autoptr(Sandbox) box = sandbox_create();

    for (int i = 0; i < (int)G_N_ELEMENTS(studies); i++) {
        g_autofree char *copy = g_strconcat("./", studies[i][0], NULL);

        scramble(box, studies[i][0]);
        assert_string_equal(simulated(box, copy, studies[i][1]),
                            simulated(box, studies[i][0], studies[i][1]));
    }
}

TEST(scrambled_figures_change_no_fitted_profile)
{
    g_autoptr(Sandbox) box = sandbox_create();

    scramble(box, "drop-buffers");
    assert_string_equal(sandbox_output(box, "fit ./drop-buffers"),
                        sandbox_output(box, "fit drop-buffers"));
}

TEST(the_demo_study_meets_its_aims_and_is_drawn)
{
    g_autoptr(Sandbox) box = sandbox_create();
    const char *text = sandbox_output(box, "reproduce drop-buffers --plots pictures");
    const char *median = g_strrstr(text, "72 predicted cells: median error ");

    assert_non_null(median);
    /* docs/studies.md aims at a median of 15%, with 80% of the cells within 30%. */
    char *rest;
    assert_between(g_ascii_strtod(strstr(median, "error ") + strlen("error "), &rest), 0, 15);
    assert_between(g_ascii_strtod(rest + strlen("%, "), NULL), 80, 100);
    assert_contains(text, "Regression, (lookup - scan) / lookup");
    assert_contains(sandbox_read(box, "pictures/drop-buffers.png"), "PNG");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scrambled_figures_change_no_simulated_value),
        cmocka_unit_test(scrambled_figures_change_no_fitted_profile),
        cmocka_unit_test(the_demo_study_meets_its_aims_and_is_drawn),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
