#include "tools/commands/simulate.h"

static bool run_scenario(const Arguments *arguments, Error *error)
{
    Overrides overrides = {0};
    if (!simulate_overrides(arguments, &overrides, error))
        return false;

    Plan *plan = plan_from_file(arguments->operands.items[0], &overrides, error);
    bool done =
        plan && simulate_and_print(&command_run, arguments, plan, &(SimulateExtras){0}, error);
    plan_destroy(plan);
    return done;
}

const Subcommand command_run = {
    .name = "run",
    .summary = "simulate every point of a scenario",
    .usage = "SCENARIO.yaml",
    .details =
        "Each point is stored as it finishes, and the same command resumes a sweep that was\n"
        "interrupted. `pgsim help scenario-keys` lists what a scenario may say.\n",
    .example = "pgsim run sweep.yaml --set workload.main.clients=64 --set shared_buffers=8GB\n"
               "pgsim run sweep.yaml --shard 2/8 --db shard2.db",
    .options = (const Option[]){SHARD_OPTION, {0}},
    .takes = TAKES_ALL,
    .min_operands = 1,
    .max_operands = 1,
    .run = run_scenario,
};
