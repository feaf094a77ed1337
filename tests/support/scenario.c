#include "tests/support/scenario.h"

#include "tests/support/unit.h"
#include "tools/runner/runner.h"

#include <glib.h>

Plan *scenario_plan(Arena *arena, const char *const *words, Error *error)
{
    Overrides overrides = {0};

    for (const char *const *word = words + 1; *word; word++)
        if (!overrides_add(arena, &overrides, *word, error))
            return NULL;
    if (g_str_has_suffix(words[0], ".yaml"))
        return plan_from_file(words[0], &overrides, error);
    return plan_from_tree(tree_parse(arena, words[0], "test.yaml", error), &overrides, error);
}

static void collect(void *context, Run *run)
{
    Outcomes *outcomes = context;

    outcomes->items = g_renew(Outcome *, outcomes->items, outcomes->count + 1);
    outcomes->items[outcomes->count++] = g_steal_pointer(&run->outcome);
    run_destroy(run);
}

Outcomes scenario_simulate_sweep(const char *const *words)
{
    Arena *arena = arena_create();
    Error error = {0};
    Outcomes outcomes = {0};
    RunnerOptions options = {
        .workers = (int)g_get_num_processors(), .context = &outcomes, .deliver = collect};
    Plan *plan = scenario_plan(arena, words, &error);
    bool done = plan && runner_run(plan, &options, &error);

    plan_destroy(plan);
    arena_destroy(arena);
    if (!done)
        fail_msg("%s", error.message);
    return outcomes;
}

Outcome *scenario_simulate(const char *const *words)
{
    Outcomes outcomes = scenario_simulate_sweep(words);
    Outcome *outcome = outcomes.count == 1 ? g_steal_pointer(&outcomes.items[0]) : NULL;

    outcomes_destroy(outcomes);
    if (!outcome)
        fail_msg("the scenario has %d points; use SIMULATE_SWEEP", outcomes.count);
    return outcome;
}

void outcomes_destroy(Outcomes outcomes)
{
    for (int i = 0; i < outcomes.count; i++)
        outcome_destroy(outcomes.items[i]);
    g_free(outcomes.items);
}
