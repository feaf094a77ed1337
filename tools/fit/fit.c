#include "tools/fit/fit.h"

#include "results/record/text.h"
#include "tools/fit/batch.h"
#include "tools/input/metric.h"

#include <glib.h>
#include <math.h>
#include <string.h>

#define FIT_PLACE ((Place){"the fit", 0})
#define WIDEST_FACTOR 20.0

enum { SHOWN_DIGITS = 3 };

static FitParameter *add_parameter(Fit *fit, const char *name, Dimension dimension, Unknown unknown)
{
    FitParameter *parameter = &VECTOR_ADD(fit->arena, fit->parameters);

    *parameter = (FitParameter){.name = name, .unknown = unknown, .dimension = dimension};
    return parameter;
}

static void add_cost_target(Fit *fit, FitParameter *parameter, const CostDefinition *cost,
                            double factor)
{
    const char *key = arena_printf(fit->arena, "machine.costs.%s", cost->name);

    VECTOR_ADD(fit->arena, parameter->targets) =
        (FitTarget){key, cost->range.dimension, factor, cost};
}

FitParameter *fit_add_cost(Fit *fit, const MachineProfile *machine, const char *name)
{
    const CostDefinition *cost = cost_find(name);
    if (!cost)
        return NULL;

    Unknown unknown = {*cost_field(&machine->costs, cost), cost->range.low,
                       .high = cost->range.high};
    FitParameter *parameter = add_parameter(fit, cost->name, cost->range.dimension, unknown);
    add_cost_target(fit, parameter, cost, 1);
    return parameter;
}

static bool sets_cost(const Fit *fit, const CostDefinition *cost)
{
    for (int j = 0; j < fit->parameters.count; j++)
        for (int k = 0; k < fit->parameters.items[j].targets.count; k++)
            if (fit->parameters.items[j].targets.items[k].cost == cost)
                return true;
    return false;
}

FitParameter *fit_add_cost_factor(Fit *fit, const MachineProfile *machine, const char *name,
                                  const char *const *names)
{
    FitParameter *parameter = add_parameter(fit, name, DIMENSION_NONE,
                                            (Unknown){1, 1 / WIDEST_FACTOR, .high = WIDEST_FACTOR});

    for (; *names; names++) {
        const CostDefinition *cost = cost_find(*names);
        if (!cost) {
            fit->parameters.count--;
            return NULL;
        }
        add_cost_target(fit, parameter, cost,
                        sets_cost(fit, cost) ? 1 : *cost_field(&machine->costs, cost));
    }
    return parameter;
}

FitParameter *fit_add_key(Fit *fit, const char *key, Dimension dimension, Unknown unknown)
{
    FitParameter *parameter = add_parameter(fit, key, dimension, unknown);

    VECTOR_ADD(fit->arena, parameter->targets) = (FitTarget){key, dimension, 1, NULL};
    return parameter;
}

const Node *fit_scenario(Arena *arena, Plan *plan, int position, Error *error)
{
    Point *point = plan_point(plan, position, 0, error);
    if (!point)
        return NULL;

    const char *text = tree_write(arena, point_resolved_tree(point->arena, point));
    point_destroy(point);
    return tree_parse(arena, text, arena_copy_text(arena, plan->sweep.name), error);
}

static double cost_at(const Fit *fit, const double *values, const CostDefinition *cost)
{
    double product = 1;

    for (int j = 0; j < fit->parameters.count; j++) {
        const FitParameter *parameter = &fit->parameters.items[j];
        for (int k = 0; k < parameter->targets.count; k++)
            if (parameter->targets.items[k].cost == cost)
                product *= values[j] * parameter->targets.items[k].factor;
    }
    return cost_rounded(cost, product);
}

static Overrides overrides_at(const Fit *fit, Arena *arena, const double *values)
{
    Overrides overrides = {0};

    for (int j = 0; j < fit->parameters.count; j++) {
        const FitParameter *parameter = &fit->parameters.items[j];

        foreach (const FitTarget, target, parameter->targets) {
            double value =
                target->cost ? cost_at(fit, values, target->cost) : values[j] * target->factor;
            overrides_add_text(arena, &overrides, target->key,
                               quantity_text(arena, value, target->dimension), FIT_PLACE);
        }
    }
    return overrides;
}

static Prediction read_cell(const FitCell *cell, const Outcome *outcome)
{
    if (!outcome)
        return (Prediction){NAN, 0};
    if (cell->read)
        return (Prediction){fmax(cell->read(outcome, cell->context), 0), 0};

    const Metric *metric = metrics_find(&outcome->metrics, "%s", cell->metric);
    if (!metric)
        return (Prediction){0};
    return (Prediction){metric->value, isnan(metric->half_width) ? 0 : metric->half_width};
}

/* Sets slots[i] to where the batch will have the outcome of cell i, if that is wanted. */
static bool add_trial(const Fit *fit, Batch *batch, const Trial *trial, int *slots, Error *error)
{
    for (int i = 0; i < fit->cells.count; i++) {
        const FitCell *cell = &fit->cells.items[i];
        if (!trial->wanted[i])
            continue;

        Overrides overrides = overrides_at(fit, batch->arena, trial->values);
        const Node *tree = overrides_apply(batch->arena, cell->scenario, &overrides, error);
        if (!tree)
            return false;
        slots[i] = batch_add(batch, cell->name, tree);
    }
    return true;
}

static bool simulate_trials(void *context, const Trial *trials, int count, Error *error)
{
    const Fit *fit = context;
    Batch *batch = batch_create();
    int cells = fit->cells.count, *slots = ARENA_ARRAY(batch->arena, int, count *cells);
    bool done = true;

    for (int t = 0; done && t < count; t++)
        done = add_trial(fit, batch, &trials[t], &slots[t * cells], error);
    done = done && batch_run(batch, fit->workers, fit->runner, error);
    for (int t = 0; done && t < count; t++) {
        for (int i = 0; done && i < cells; i++) {
            const FitCell *cell = &fit->cells.items[i];
            if (!trials[t].wanted[i])
                continue;
            const Outcome *outcome = batch->outcomes.items[slots[t * cells + i]];
            done = !outcome || cell->read ||
                   metric_check_in(&outcome->metrics, cell->metric, (Place){cell->name, 0}, error);
            trials[t].predictions[i] = read_cell(cell, outcome);
        }
    }
    batch_destroy(batch);
    return done;
}

static void report_step(void *context, int step, double misfit)
{
    const Fit *fit = context;

    if (fit->progress)
        fprintf(fit->progress, "  step %d: the cells are off by %.1f%% (root mean square)\n", step,
                100 * misfit);
}

static bool check_fit(const Fit *fit, Error *error)
{
    if (fit->parameters.count == 0 || fit->cells.count == 0)
        return error_input(error, FIT_PLACE,
                           "there is nothing to fit; give a parameter and a cell");
    foreach (const FitParameter, parameter, fit->parameters)
        if (!(parameter->unknown.low < parameter->unknown.high))
            return error_input(error, FIT_PLACE,
                               "%s has no room to vary; put its lower bound below its upper one",
                               parameter->name);
    for (int i = 0; i < fit->cells.count; i++)
        if (!(fit->cells.items[i].measured.value > 0))
            return error_input(
                error, FIT_PLACE,
                "cell %s is not above 0, and cells are compared by ratio; leave it out",
                fit->cells.items[i].name);
    return true;
}

bool fit_run(Fit *fit, Error *error)
{
    if (!check_fit(fit, error))
        return false;

    Unknown *unknowns = ARENA_ARRAY(fit->arena, Unknown, fit->parameters.count);
    Observation *observations = ARENA_ARRAY(fit->arena, Observation, fit->cells.count);
    for (int j = 0; j < fit->parameters.count; j++)
        unknowns[j] = fit->parameters.items[j].unknown;
    for (int i = 0; i < fit->cells.count; i++)
        observations[i] = fit->cells.items[i].measured;

    LeastSquares problem = {unknowns,         fit->parameters.count, observations,
                            fit->cells.count, fit->max_steps,        fit,
                            simulate_trials,  report_step,           fit->seconds_for_slopes};
    return least_squares_solve(fit->arena, &problem, &fit->solution, error);
}

static const double *fitted_values(const Fit *fit)
{
    double *values = ARENA_ARRAY(fit->arena, double, fit->parameters.count);

    for (int j = 0; j < fit->parameters.count; j++)
        values[j] = fit->solution.estimates[j].value;
    return values;
}

double fit_cost(const Fit *fit, const CostDefinition *cost)
{
    return sets_cost(fit, cost) ? cost_at(fit, fitted_values(fit), cost) : NAN;
}

static const char *shown(const Fit *fit, int parameter, double value)
{
    return quantity_text(fit->arena, round_to_digits(value, SHOWN_DIGITS),
                         fit->parameters.items[parameter].dimension);
}

const char *fit_verdict(const Fit *fit, int parameter)
{
    const Estimate *estimate = &fit->solution.estimates[parameter];

    if (estimate->at_bound)
        return "at the end of its range";
    if (!estimate->determined)
        return "not determined by the cells";
    return arena_printf(fit->arena, "95%% interval %s to %s", shown(fit, parameter, estimate->low),
                        shown(fit, parameter, estimate->high));
}

void fit_print(const Fit *fit, FILE *out)
{
    const Solution *solution = &fit->solution;
    int width = (int)strlen("parameter");

    for (int j = 0; j < fit->parameters.count; j++)
        width = MAX(width, (int)strlen(fit->parameters.items[j].name));
    for (int i = 0; i < fit->cells.count; i++)
        width = MAX(width, (int)strlen(fit->cells.items[i].name));

    fprintf(out, "%-*s %10s %10s\n", width, "parameter", "start", "fitted");
    for (int j = 0; j < fit->parameters.count; j++)
        fprintf(out, "%-*s %10s %10s  %s\n", width, fit->parameters.items[j].name,
                shown(fit, j, fit->parameters.items[j].unknown.start),
                shown(fit, j, solution->estimates[j].value), fit_verdict(fit, j));

    fprintf(out, "\n%-*s %10s %10s %7s\n", width, "cell", "measured", "simulated", "error");
    for (int i = 0; i < fit->cells.count; i++) {
        double measured = fit->cells.items[i].measured.value;
        double simulated = solution->predictions[i].value;

        fprintf(out, "%-*s %10s %10s %+6.1f%%\n", width, fit->cells.items[i].name,
                number_rounded(measured).text, number_rounded(simulated).text,
                100 * (simulated / measured - 1));
    }
    if (!solution->converged)
        fprintf(out, "\nThe fit was still improving when it stopped after %d steps.\n",
                solution->steps);
}
