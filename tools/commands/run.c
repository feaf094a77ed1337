#include "tools/cli/simulate.h"
#include "tools/cli/slurm.h"
#include "tools/cli/trace_file.h"

static bool check_slurm_options(const Arguments *arguments, Error *error)
{
    bool slurm = arguments_find(arguments, "slurm") != NULL;

    foreach (const GivenOption, given, arguments->given) {
        if (slurm && g_str_has_prefix(given->option->name, "trace"))
            return error_input(error, given->place,
                               "a trace is of one run on this host; leave out --slurm");
        if (!slurm && g_str_has_prefix(given->option->name, "slurm-"))
            return error_input(error, given->place, "this does nothing without --slurm; add that");
    }
    return true;
}

static bool run_scenario(const Arguments *arguments, Error *error)
{
    Overrides overrides = {0};
    if (!check_slurm_options(arguments, error) || !simulate_overrides(arguments, &overrides, error))
        return false;

    g_autoptr(Plan) plan = plan_from_file(arguments->operands.items[0], &overrides, error);
    return plan &&
           (arguments_find(arguments, "slurm")
                ? slurm_submit(arguments, plan, error)
                : simulate_and_print(&command_run, arguments, plan, &(SimulateExtras){0}, error));
}

const Subcommand command_run = {
    .name = "run",
    .summary = "simulate every point of a scenario",
    .usage = "SCENARIO.yaml",
    .details =
        "Each point is stored as it finishes, and the same command resumes a sweep that was\n"
        "interrupted. `pgsim help scenario-keys` lists what a scenario may say.\n",
    .example = "pgsim run sweep.yaml --set workload.main.clients=64 --set shared_buffers=8GB\n"
               "pgsim run sweep.yaml --shard 2/8 --db shard2.db\n"
               "pgsim run sweep.yaml --slurm --slurm-option=--time=30",
    .options =
        (const Option[]){
            {"trace", 0, "FILE", TRACE_HELP},
            {"trace-start", 0, "TIME", TRACE_START_HELP},
            {"trace-length", 0, "TIME", TRACE_LENGTH_HELP},
            SHARD_OPTION,
            {"slurm", 0, NULL, "submit a job array of shards, and a job that merges them"},
            {"slurm-jobs", 0, "N", "shards in the array (default: one a point, up to 100)"},
            {"slurm-option", 0, "OPTION",
             "one more argument for the shards' sbatch; may be repeated"},
            {"slurm-merge-option", 0, "OPTION", "the same for the job that merges them"},
            {0},
        },
    .takes = TAKES_ALL,
    .min_operands = 1,
    .max_operands = 1,
    .run = run_scenario,
};
