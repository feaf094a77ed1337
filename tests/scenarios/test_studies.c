/* pgsim reproduce and pgsim fit, on a study that is small enough to work by hand. */
#include "tests/support/command.h"
#include "tests/support/unit.h"
#include "tools/study/published.h"

#include <math.h>

/* Each transaction sleeps, so the rate is 1000 / ms for each client, less a fraction of a percent.
 */
static Sandbox *create_study(void)
{
    Sandbox *box = sandbox_create();

    sandbox_write(box, "naps/hardware.yaml", "{name: napper, base: estimates}\n");
    sandbox_write(
        box, "naps/scenario.yaml",
        "run: {duration: 20s}\n"
        "workload:\n"
        "  - clients: 5 # fitted\n"
        "    scripts: [{sql: \"\\\\sleep :ms ms\\nSELECT 1;\"}]\n"
        "sweep:\n"
        "  nap: {short: {workload.main.variables.ms: 10}, long: {workload.main.variables.ms: 20},\n"
        "        longest: {workload.main.variables.ms: 40}}\n");
    sandbox_write(box, "naps/published.csv",
                  "cell,metric,published,role\n"
                  "short,tps,800,fit\nlong,tps,500,predict\nlongest,tps,100,predict\n");
    sandbox_write(
        box, "naps/study.yaml",
        "assumptions: [Nobody snores.]\n"
        "findings:\n"
        "  - {says: Halved., cells: long, against: {long: short}, from: 0.49, to: 0.51}\n"
        "  - {says: Flat., cells: '*', for: smallest, from: 400}\n"
        "fit:\n"
        "  - parameters: [{assumption: workload.main.clients, start: 5, from: 1, to: 50}]\n");
    return box;
}

TEST(cells_errors_and_findings_are_as_worked_by_hand)
{
    g_autoptr(Sandbox) box = create_study();
    const char *json = sandbox_output(box, "reproduce naps --format json");
    const char *text = sandbox_output(box, "reproduce naps");

    assert_string_equal(json_text_at(box, json, "cells/1/cell"), "long");
    assert_string_equal(json_text_at(box, json, "cells/0/role"), "fit");
    assert_within(json_number_at(box, json, "cells/1/simulated"), 250, 0.01);
    assert_within(json_number_at(box, json, "cells/2/metrics/tps"), 125, 0.01);
    assert_contains(text, "Nobody snores.");
    assert_contains(text, "*800");
    assert_contains(text, "Halved. Borne out");
    assert_contains(text, "Flat. NOT borne out");
    /* They are off by 50% and 25%. */
    assert_contains(text, "2 predicted cells: median error 37.");
}

TEST(every_machine_that_a_point_ran_on_is_named)
{
    g_autoptr(Sandbox) box = create_study();

    sandbox_shell(box, "sed -i 's/ms: 10}/ms: 10, machine: {sockets: 1, cores: 1, threads: 1}}/' "
                       "naps/scenario.yaml");
    assert_true(g_regex_match_simple(" 1 core.*\\(1\\spoint\\)\\sand.*\\(2\\spoints\\)",
                                     sandbox_output(box, "reproduce naps"), G_REGEX_DOTALL, 0));
}

TEST(the_fit_finds_an_assumption_from_fit_cells_alone)
{
    g_autoptr(Sandbox) box = create_study();
    const char *profile = sandbox_output(box, "fit naps --scenario fitted.yaml");

    assert_contains(sandbox_read(box, "fitted.yaml"), "clients: 8 # fitted");
    sandbox_shell(box, "sed -i 's/,[0-9]*,predict/,77777,predict/' naps/published.csv");
    assert_string_equal(sandbox_output(box, "fit naps"), profile);
}

TEST(faulty_studies_are_refused_with_their_place)
{
    static const char *const cases[][4] = {
        {"published.csv", "s/500/many/", "reproduce", "published.csv:3: published is \"many\""},
        {"published.csv", "s/100,predict/100,guess/", "reproduce", "published.csv:4: the role"},
        {"published.csv", "s/^longest/lost/", "reproduce", "published.csv:4: the scenario has no"},
        {"published.csv", "s/800/20,100/", "reproduce", "published.csv:2: this line has 5 fields"},
        {"published.csv", "s/800/\"20,100\"/", "reproduce", ":2: published is \"20,100\""},
        {"published.csv", "s/,/;/g; s/800/20.100/", "reproduce", ":2: published is \"20.100\""},
        {"published.csv", "s/500,//", "reproduce", "published.csv:3: this line has 3 fields"},
        {"published.csv", "s/500/0/", "reproduce", "published.csv:3: published is \"0\""},
        {"published.csv", "s/500/\"500/", "reproduce", "published.csv:3: a quote"},
        {"published.csv", "s/role/role,Role/", "reproduce", "published.csv:1: more than one"},
        {"published.csv", "s/metric/what/", "reproduce", "published.csv:1: no column"},
        {"published.csv", "s/^long,tps/long,tsp/", "fit", "published.csv:3: there is no metric"},
        {"published.csv", "s/^long,tps/long,group.mian.tps/", "reproduce",
         "published.csv:3: no run"},
        {"published.csv", "s/^longest/short/", "reproduce", ":4: the cell \"short\" is repeated"},
        {"published.csv", "s|^longest|long/tps|", "reproduce", "is repeated from line 3"},
        {"published.csv", "s/^longest/lost/", "reproduce --set nap=long",
         ":4: the scenario has no"},
        {"study.yaml", "s/cells: long,/cells: lung,/", "reproduce", "study.yaml:3: no cell has"},
        {"study.yaml", "s/{assum/{cost: parse}, &/", "fit", "2 parameters for 1 cells"},
        {"study.yaml", "s/{assum.*}/{cost: prase}/", "fit", "study.yaml:6: this names a cost"},
    };

    for (int i = 0; i < LENGTH_OF(cases); i++) {
        g_autoptr(Sandbox) box = create_study();
        sandbox_shell(box, "sed -i '%s' naps/%s", cases[i][1], cases[i][0]);

        Result result = sandbox_pgsim(box, "%s naps", cases[i][2]);
        assert_int_equal(result.status, 2);
        assert_contains(result.err, cases[i][3]);
    }
}

static double published(const Study *study, const char *name)
{
    for (int i = 0; i < study->cells.count; i++)
        if (g_str_equal(study->cells.items[i].name, name))
            return study->cells.items[i].published;
    return NAN;
}

TEST(figures_read_alike_however_they_were_saved)
{
    static const char *const files[] = {
        /* R's write.csv and write.csv2. */
        "\"\",\"cell\",\"metric\",\"published\",\"role\"\n\"1\",\"short\",\"tps\",1e+05,\"fit\"\n"
        "\"2\",\"long\",\"tps\",500.25,\"predict\"\n",
        "\"cell\";\"metric\";\"published\";\"role\"\n\"short\";\"tps\";100000;\"fit\"\n"
        "\"long\";\"tps\";500,25;\"predict\"\n",
        /* A spreadsheet with a title, a column of remarks and empty cells around. */
        "\xef\xbb\xbfOur runs,,,,,\r\n,,,,,\r\nRole,Cell,Remark,Metric,Published,\r\n"
        "fit,short,\"warm, "
        "\"\"mostly\"\"\r\nso\",tps,100000,\r\n,,,,,\r\npredict,long,,tps,500.25,",
        "cell\tmetric\tpublished\trole\nshort \ttps\t 100000\tFit\nlong\ttps\t500.25\tpredict\n",
    };
    g_autoptr(Sandbox) box = create_study();

    for (int i = 0; i < LENGTH_OF(files); i++) {
        Error error = {0};
        sandbox_write(box, "naps/published.csv", files[i]);

        Study *study = study_open(sandbox_path(box, "naps"), &error);
        assert_string_equal(error.message, "");
        assert_int_equal(study->cells.count, 2);
        assert_true(published(study, "short") == 100000 && published(study, "long") == 500.25);
        study_close(study);
    }
}

TEST(a_progress_line_may_be_at_a_standstill_but_not_repeated)
{
    g_autoptr(Sandbox) box = create_study();
    Error error = {0};

    sandbox_write(box, "naps/progress.csv",
                  "point,time_s,tps,latency_avg_ms,latency_stddev_ms,role\n"
                  "long,1,250,20,1,predict\nlong,2,0.0,0.000,0.000,predict\n");
    Study *study = study_open(sandbox_path(box, "naps"), &error);
    assert_string_equal(error.message, "");
    assert_true(published(study, "long/slowest_tps") == 0);
    study_close(study);

    sandbox_shell(box, "sed -i 3p naps/progress.csv");
    assert_null(study_open(sandbox_path(box, "naps"), &error));
    assert_contains(error.message, "progress.csv:4: time_s does not advance");
}

/* Its lines fall under 60% of 333 tps at 35.2 s, 75.2 s and 86 s. */
TEST(progress_lines_are_summed_up_as_a_reader_would)
{
    Error error;
    Study *study = study_open("copy-eviction", &error);

    assert_non_null(study);
    assert_within(published(study, "rows5000/1GB/unstalled_tps"), 332, 0.005);
    assert_within(published(study, "rows5000/1GB/first_stall_s"), 32.6, 1e-9);
    assert_within(published(study, "rows5000/1GB/slowest_tps"), 2.4, 1e-9);
    assert_int_equal(published(study, "rows5000/1GB/stalls"), 3);
    study_close(study);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cells_errors_and_findings_are_as_worked_by_hand),
        cmocka_unit_test(every_machine_that_a_point_ran_on_is_named),
        cmocka_unit_test(the_fit_finds_an_assumption_from_fit_cells_alone),
        cmocka_unit_test(faulty_studies_are_refused_with_their_place),
        cmocka_unit_test(figures_read_alike_however_they_were_saved),
        cmocka_unit_test(a_progress_line_may_be_at_a_standstill_but_not_repeated),
        cmocka_unit_test(progress_lines_are_summed_up_as_a_reader_would),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
