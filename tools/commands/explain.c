#include "models/executor/explain.h"
#include "models/run/simulation.h"
#include "tools/cli/simulate.h"

static bool explain(const Arguments *arguments, Error *error)
{
    Overrides overrides = {0};
    if (!simulate_overrides(arguments, &overrides, error))
        return false;
    g_autoptr(Plan) plan = plan_from_file(arguments->operands.items[0], &overrides, error);
    if (plan && sweep_size(&plan->sweep) > 1)
        return error_input(error, (Place){arguments->operands.items[0], 0},
                           "this scenario is a sweep; choose one point with --set");
    Point *point = plan ? plan_point(plan, 0, 0, error) : NULL;
    if (!point)
        return false;

    ExplainLog log = {.arena = point->arena};
    Outcome *outcome = simulation_run(&point->scenario, &(SimulationHooks){.explain = &log}, error);
    foreach_ptr (const char, note, point->notes)
        fprintf(stderr, "note: %s\n", note);
    explain_print(&log, stdout);
    if (outcome)
        outcome_destroy(outcome);
    arena_destroy(point->arena);
    return outcome != NULL;
}

const Subcommand command_explain = {
    .name = "explain",
    .summary = "show each statement's plans, as EXPLAIN (ANALYZE, BUFFERS) would",
    .usage = "SCENARIO.yaml",
    .details =
        "The scenario is simulated, and nothing is stored. Loops and buffers are the means for "
        "one\n"
        "execution, over the whole run with its warm-up, and rows are the mean for one loop.\n",
    .example = "pgsim explain shop.yaml --set work_mem=64kB",
    .takes = TAKES_SET | TAKES_SEED,
    .min_operands = 1,
    .max_operands = 1,
    .run = explain,
};
