#include "tools/cli/output.h"
#include "tools/cli/simulate.h"
#include "tools/study/refit.h"

#include <string.h>

static bool write_results(const Arguments *arguments, Study *study, const Refit *refit,
                          Error *error)
{
    const char *output = arguments_value(arguments, "output");
    const char *scenario = arguments_value(arguments, "scenario");
    const char *profile = profile_text(refit->profile);

    if (!output)
        fputs(profile, stdout);
    else if (!output_write(arguments, output, profile, strlen(profile), error))
        return false;
    if (!scenario)
        return true;

    const char *text = refit_scenario_text(study, refit, error);
    return text && output_write(arguments, scenario, text, strlen(text), error);
}

static bool run_batch(const void *arguments, Plan *plan, RunnerOptions *options, Error *error)
{
    return simulate_with(&command_fit, arguments, plan, options, error);
}

static bool fit_study(const Arguments *arguments, Error *error)
{
    setvbuf(stdout, NULL, _IOLBF, 0);

    Refit refit = {arguments->workers,
                   .report = arguments_find(arguments, "output") ? stdout : stderr,
                   .runner = {arguments, run_batch}};
    Study *study = study_open(arguments->operands.items[0], error);
    bool done = study && study_refit(study, &refit, error) &&
                write_results(arguments, study, &refit, error);

    study_close(study);
    return done;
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
