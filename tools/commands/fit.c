#include "tools/cli/output.h"
#include "tools/cli/simulate.h"
#include "tools/cli/stored.h"
#include "tools/input/opened.h"
#include "tools/joint/scores.h"
#include "tools/study/refit.h"

#include <string.h>

enum { JOINT_STEPS = 4 };

static bool run_batch(const void *arguments, Plan *plan, RunnerOptions *options, Error *error)
{
    return simulate_with(&command_fit, arguments, plan, options, error);
}

static bool write_result(const Arguments *arguments, const char *text, Error *error)
{
    const char *output = arguments_value(arguments, "output");

    if (!output)
        fputs(text, stdout);
    return !output || output_write(arguments, output, text, strlen(text), error);
}

static bool report_joint(const Arguments *arguments, const Joint *joint, Error *error)
{
    const char *picture = arguments_value(arguments, "plot");
    g_autofree char *report = joint_report(joint), *yaml = joint_yaml(joint);
    Chart chart = joint_chart(joint);

    fputs(report, arguments_find(arguments, "output") ? stdout : stderr);
    return write_result(arguments, yaml, error) &&
           (!picture || stored_write_chart(arguments, &chart, picture, error));
}

static bool read_start(const Arguments *arguments, Joint *joint, Error *error)
{
    const GivenOption *start = arguments_find(arguments, "start");
    const GivenOption *plot = arguments_find(arguments, "plot");

    if (plot &&
        !(chart_check_gnuplot(error) && output_check(arguments, plot->value, plot->place, error)))
        return false;
    if (!start)
        return true;
    opened_allow_update(start->value, arguments_value(arguments, "output"));
    joint->start = machine_factors_in(joint->evidence.files, start->value, start->place, error);
    return joint->start != NULL;
}

static bool fit_jointly(const Arguments *arguments, Error *error)
{
    Joint joint = {
        {arguments->arena, files_create(), arguments->workers, .runner = {arguments, run_batch}},
        .progress = stderr};
    Sentences names = {0};
    int64_t steps = JOINT_STEPS;
    bool done = arguments_integer(arguments, "steps", 0, 100, &steps, error) &&
                read_start(arguments, &joint, error);

    if (!arguments_find(arguments, "only"))
        names = study_built_in_names(arguments->arena);
    VECTOR_ADD_ALL(arguments->arena, names, arguments->operands);
    for (int i = 0; done && i < names.count; i++)
        done = evidence_add(&joint.evidence, names.items[i], error);
    if (done && joint.evidence.witnesses.count == 0)
        done = error_input(error, (Place){"pgsim fit", 0},
                           "there is no cell to fit; name a table, or leave out --only");
    joint.steps = (int)steps;
    done = done && joint_run(&joint, error) && report_joint(arguments, &joint, error);
    evidence_close(&joint.evidence);
    files_destroy(joint.evidence.files);
    return done;
}

static bool fit_study(const Arguments *arguments, Error *error)
{
    const char *output = arguments_value(arguments, "output");
    const char *scenario = arguments_value(arguments, "scenario");
    Refit refit = {arguments->workers, .report = output ? stdout : stderr,
                   .runner = {arguments, run_batch}};

    setvbuf(stdout, NULL, _IOLBF, 0);
    g_autoptr(Study) study = study_open(arguments->operands.items[0], error);
    if (!study)
        return false;

    /* Each result may take the place of the file that it is a new version of. */
    opened_allow_update(study_path(study, "hardware.yaml"), output);
    opened_allow_update(study_path(study, "scenario.yaml"), scenario);
    if (!study_refit(study, &refit, error))
        return false;

    const char *text = profile_text(refit.profile);
    if (!write_result(arguments, text, error))
        return false;
    if (!scenario)
        return true;
    text = refit_scenario_text(study, &refit, error);
    return text && output_write(arguments, scenario, text, strlen(text), error);
}

static bool fit(const Arguments *arguments, Error *error)
{
    bool joint = arguments_find(arguments, "joint") != NULL;

    foreach (const GivenOption, given, arguments->given)
        if (choices_find(joint ? "scenario" : "only|start|steps|plot", given->option->name) >= 0)
            return error_input(error, given->place, "this option is %s --joint; remove it",
                               joint ? "not for" : "only for");
    if (!joint && arguments->operands.count != 1)
        return error_input(error, (Place){"pgsim fit", 0}, "give one STUDY, or --joint");
    return joint ? fit_jointly(arguments, error) : fit_study(arguments, error);
}

const Subcommand command_fit = {
    .name = "fit",
    .summary = "fit the shared costs, or one machine's, to measured cells",
    .usage = "STUDY | --joint [TABLE...]",
    .details =
        "STUDY is a built-in study's name or a study's folder. Only the cells whose role is\n"
        "\"fit\" are read, and there may be no more parameters than such cells.\n"
        "--joint fits the costs that all machines share, to the built-in tables and studies and\n"
        "to any folders that you add. It then predicts each machine from a fit without it.\n"
        "Each run is stored as it finishes, so the same command resumes a fit that was stopped.\n",
    .example = "pgsim fit drop-buffers --output xeon.yaml\n"
               "pgsim reproduce drop-buffers --set machine=xeon.yaml\n"
               "pgsim fit --joint --output factors.yaml --plot errors.png",
    .options =
        (const Option[]){
            {"output", 'o', "FILE", "where the result goes (default: standard output)"},
            {"scenario", 0, "FILE", "also write the scenario, with the fitted assumptions"},
            {"joint", 0, NULL, "fit the shared costs"},
            {"only", 0, NULL, "to the named tables alone"},
            {"start", 0, "FILE", "from an earlier result (default: the built-in one)"},
            {"steps", 0, "N", "how often an answer is simulated and improved (default 4)"},
            {"plot", 0, "FILE", "draw the cross-validated against the published figures"},
            {0},
        },
    .takes = TAKES_WORKERS | TAKES_DB | TAKES_NO_STORE,
    .max_operands = ANY_NUMBER,
    .run = fit,
};
