/* The fitter, on cells that pgsim itself made with costs that the fit is not told. */
#include "tests/support/scenario.h"
#include "tests/support/unit.h"
#include "tools/fit/profile.h"

#include <glib.h>

#define CELLS(round_trip)                                                                  \
    "postgres: {settings: {shared_buffers: 32MB}}\n"                                       \
    "database: {scale: 1}\n"                                                               \
    "run: {duration: 40ms}\n"                                                              \
    "workload:\n"                                                                          \
    "  - {name: main, scripts: [{builtin: select-only}]}\n"                                \
    "  - {name: far, idle: true, remote: {round_trip: " round_trip "}}\n"                  \
    "sweep:\n"                                                                             \
    "  case:\n"                                                                            \
    "    prepared: {workload.main.protocol: prepared}\n"                                   \
    "    simple: {}\n"                                                                     \
    "    crowded: {workload.main: {clients: 8, threads: 2}}\n"                             \
    "    misses: {shared_buffers: 1MB, workload.main.protocol: prepared}\n"                \
    "    remote: {workload.main.rate: 1, workload.far: {idle: false, scripts: [{builtin: " \
    "select-only}]}}\n"

#define ROUND_TRIP "workload.far.remote.round_trip"

static Fit fit_to_hidden_costs(Arena *arena, MachineProfile *machine, int workers)
{
    Error error = {0};
    Outcomes truth =
        SIMULATE_SWEEP(CELLS("170us"), "run.seed=2", "machine.costs.message=14us",
                       "machine.costs.plan=45us", "machine.costs.page_read_cached=25us");
    Plan *plan = scenario_plan(arena, OVERRIDES(CELLS("50us")), &error);
    Fit fit = {.arena = arena, .workers = workers};

    assert_true(machine_read(arena, plan->files, NULL, machine, &(Sentences){0}, &error));
    machine->name = "fitted";
    for (int i = 0; i < truth.count; i++)
        VECTOR_ADD(arena, fit.cells) =
            (FitCell){arena_copy_text(arena, sweep_value(&plan->sweep, i, 0)->datum.text),
                      fit_scenario(arena, plan, i, &error), "tps",
                      .measured = {metrics_value(&truth.items[i]->metrics, "tps"), 0.02}};
    fit_add_cost(&fit, machine, "message");
    fit_add_cost(&fit, machine, "plan");
    fit_add_cost(&fit, machine, "page_read_cached");
    fit_add_key(&fit, ROUND_TRIP, DIMENSION_TIME, (Unknown){50e3, 10e3, .high = 1e6});
    fit_add_cost_factor(&fit, machine, "copying", (const char *[]){"row_copy", "utility", NULL});
    if (!fit_run(&fit, &error))
        fail_msg("%s", error.message);
    outcomes_destroy(truth);
    plan_destroy(plan);
    return fit;
}

TEST(known_costs_are_recovered_and_written_with_their_sources)
{
    static const double hidden[] = {14e3, 45e3, 25e3, 170e3};
    Arena *arena = arena_create();
    MachineProfile machine, read_back;
    Fit fit = fit_to_hidden_costs(arena, &machine, 2);
    Fit alone = fit_to_hidden_costs(arena, &machine, 1);

    for (int j = 0; j < LENGTH_OF(hidden); j++) {
        const Estimate *estimate = &fit.solution.estimates[j];

        assert_within(estimate->value, hidden[j], 0.06);
        assert_between(hidden[j], estimate->low, estimate->high);
        assert_true(estimate->determined);
        assert_true(estimate->value == alone.solution.estimates[j].value);
    }
    assert_string_equal(fit_verdict(&fit, 4), "not determined by the cells");

    Profile *profile = profile_create(arena, &machine);
    Files *files = files_create();
    Error error = {0};
    profile_take_fit(profile, &fit, "five cells");
    profile_set(profile, "system_call", 1, "measured: %s", "a \"fast\" call");

    const Node *yaml = tree_parse(arena, profile_text(profile), "fitted.yaml", &error);
    const Node *costs = node_get(yaml, "costs");
    assert_true(yaml && machine_read(arena, files, yaml, &read_back, &(Sentences){0}, &error));
    assert_true(read_back.costs.plan == fit.solution.estimates[1].value);
    assert_within(read_back.costs.row_copy, machine.costs.row_copy, 0.01);
    assert_true(g_str_has_prefix(node_get(node_get(costs, "plan"), "source")->text,
                                 "fitted to five cells; 95% interval"));
    assert_string_equal(node_get(node_get(costs, "system_call"), "source")->text,
                        "measured: a \"fast\" call; held at the end of its range");
    assert_null(node_get(costs, "parse"));
    files_destroy(files);
    arena_destroy(arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_costs_are_recovered_and_written_with_their_sources),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
