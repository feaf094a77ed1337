#include "tools/cli/output.h"
#include "tools/cli/simulate.h"
#include "tools/input/opened.h"
#include "tools/study/refit.h"

#include <string.h>

static bool run_batch(const void *arguments, Plan *plan, RunnerOptions *options, Error *error)
{
    return simulate_with(&command_fit, arguments, plan, options, error);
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
    if (!output)
        fputs(text, stdout);
    else if (!output_write(arguments, output, text, strlen(text), error))
        return false;
    if (!scenario)
        return true;
    text = refit_scenario_text(study, &refit, error);
    return text && output_write(arguments, scenario, text, strlen(text), error);
}

const Subcommand command_fit = {
    .name = "fit",
    .summary = "fit a machine profile to a study's measured cells",
    .usage = "STUDY",
    .details =
        "STUDY is a built-in study's name or a study's folder. Only the cells whose role is\n"
        "\"fit\" are read, and there may be no more parameters than such cells. Each run\n"
        "is stored as it finishes, so the same command resumes a fit that was stopped.\n",
    .example = "pgsim fit drop-buffers --output xeon.yaml\n"
               "pgsim reproduce drop-buffers --set machine=xeon.yaml",
    .options =
        (const Option[]){
            {"output", 'o', "FILE", "where the profile goes (default: standard output)"},
            {"scenario", 0, "FILE", "also write the scenario, with the fitted assumptions"},
            {0},
        },
    .takes = TAKES_WORKERS | TAKES_DB | TAKES_NO_STORE,
    .min_operands = 1,
    .max_operands = 1,
    .run = fit_study,
};
