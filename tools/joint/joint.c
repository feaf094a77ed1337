#include "tools/joint/joint.h"

#include <math.h>
#include <string.h>

/* Wide, so that the runs' noise does not swamp a slope. */
#define LEAST_DIFFERENCE 0.15
#define WIDEST_DIFFERENCE 0.5
/* A variant that changes a cell by less than this is taken to leave its slopes alone too. */
#define SAME_AS_BASELINE 0.05

enum { FACTOR_DIGITS = 3 };

static Prior prior_of(const Node *parameter)
{
    double width = log(hardware_number(parameter, "within"));
    double low = log(hardware_number(parameter, "from")),
           high = log(hardware_number(parameter, "to"));

    return (Prior){width, isnan(low) ? -2 * width : low, isnan(high) ? 2 * width : high};
}

/* Also rounds the levels to what the map says. */
static const Node *factors_at(const Joint *joint, double *levels)
{
    Arena *arena = joint->evidence.arena;
    Node *map = node_create(arena, NODE_MAP, (Place){0});

    for (int j = 0; j < joint->parameters->entries.count; j++) {
        double factor = round_to_digits(exp(levels[j]), FACTOR_DIGITS);
        levels[j] = log(factor);
        node_add(arena, map, joint->parameters->entries.items[j].key,
                 node_text(arena, quantity_text(arena, factor, DIMENSION_NONE), (Place){0}));
    }
    return map;
}

static bool simulate_all(Joint *joint, double *levels, Verdicts *verdicts, Error *error)
{
    Evidence *evidence = &joint->evidence;
    const Node *map = factors_at(joint, levels);
    const Node **factors = ARENA_ARRAY(evidence->arena, const Node *, evidence->witnesses.count);

    for (int i = 0; i < evidence->witnesses.count; i++)
        factors[i] = map;
    return evidence_simulate(evidence, factors, verdicts, error);
}

/* The witness whose slopes stand for this one's. */
static int stand_in_for(const Joint *joint, int at)
{
    const Witness *all = joint->evidence.witnesses.items;

    for (int hops = 0; all[at].baseline >= 0 && hops < joint->evidence.witnesses.count; hops++) {
        int base = all[at].baseline;
        double gain = joint->fitted.errors[at] - joint->fitted.errors[base] +
                      log(all[at].cell->published / all[base].cell->published);

        if (all[at].traits != all[base].traits || !(fabs(gain) < SAME_AS_BASELINE))
            break;
        at = base;
    }
    return at;
}

static bool measure_slopes(Joint *joint, int which, double *slopes, Error *error)
{
    Evidence *evidence = &joint->evidence;
    const Entry *parameter = &joint->parameters->entries.items[which];
    int n = joint->parameters->entries.count, count = evidence->witnesses.count, cells = 0;
    g_autofree double *levels = g_memdup2(joint->levels, n * sizeof *levels);
    g_autofree const Node **factors = g_new0(const Node *, count);
    Verdicts there;

    levels[which] += CLAMP(joint->priors[which].width, LEAST_DIFFERENCE, WIDEST_DIFFERENCE);
    const Node *map = factors_at(joint, levels);
    for (int i = 0; i < count; i++) {
        if (stand_in_for(joint, i) == i &&
            evidence_depends(evidence, &evidence->witnesses.items[i], parameter)) {
            factors[i] = map;
            cells++;
        }
    }
    fprintf(joint->progress, "slope %d of %d: %s, in %d cells\n", which + 1, n, parameter->key,
            cells);
    if (!evidence_simulate(evidence, factors, &there, error))
        return false;
    for (int i = 0; i < count; i++) {
        int from = stand_in_for(joint, i);
        double change = there.errors[from] - joint->fitted.errors[from];
        slopes[i * n + which] = isnan(change) ? 0 : change / (levels[which] - joint->levels[which]);
    }
    return true;
}

/* A step that the simulations do not bear out is halved. */
static bool take_steps(Joint *joint, Linear *linear, Error *error)
{
    int n = linear->parameters;
    double share = 1;

    for (int step = 1; step <= joint->steps; step++) {
        double *levels = ARENA_ARRAY(joint->evidence.arena, double, n);
        Linear tried = *linear;
        Verdicts verdicts;

        linear_solve(linear, NO_MACHINE, levels, NULL);
        for (int j = 0; j < n; j++)
            levels[j] = joint->levels[j] + share * (levels[j] - joint->levels[j]);
        if (!simulate_all(joint, levels, &verdicts, error))
            return false;
        tried.levels = levels;
        tried.errors = verdicts.errors;
        fprintf(joint->progress, "step %d of %d: the loss goes from %.1f to %.1f\n", step,
                joint->steps, linear_loss(linear), linear_loss(&tried));
        if (linear_loss(&tried) >= linear_loss(linear)) {
            share /= 2;
            continue;
        }
        *linear = tried;
        joint->levels = levels;
        joint->fitted = verdicts;
    }
    return true;
}

static bool cross_validate(Joint *joint, const Linear *linear, Error *error)
{
    Evidence *evidence = &joint->evidence;
    g_autofree double *levels = g_new(double, linear->parameters);
    g_autofree const Node **factors = g_new0(const Node *, evidence->witnesses.count);

    linear_solve(linear, NO_MACHINE, levels, joint->widths);
    for (int machine = 0; machine < evidence->machines.count; machine++) {
        linear_solve(linear, machine, levels, NULL);
        const Node *map = factors_at(joint, levels);
        for (int i = 0; i < evidence->witnesses.count; i++)
            if (evidence->witnesses.items[i].machine == machine)
                factors[i] = map;
    }
    fprintf(joint->progress, "leaving out each of %d machines\n", evidence->machines.count);
    return evidence_simulate(evidence, factors, &joint->left_out, error);
}

bool joint_run(Joint *joint, Error *error)
{
    Evidence *evidence = &joint->evidence;
    const Node *start = joint->start
                            ? joint->start
                            : node_get(hardware_parts(evidence->files, PART_FITTED), "factors");

    joint->parameters = hardware_parts(evidence->files, PART_PARAMETER);
    int n = joint->parameters->entries.count;
    double *slopes = ARENA_ARRAY(evidence->arena, double, evidence->witnesses.count *n);
    joint->priors = ARENA_ARRAY(evidence->arena, Prior, n);
    joint->levels = ARENA_ARRAY(evidence->arena, double, n);
    joint->widths = ARENA_ARRAY(evidence->arena, double, n);
    for (int j = 0; j < n; j++) {
        const Entry *parameter = &joint->parameters->entries.items[j];
        double factor = hardware_number(start, parameter->key);

        joint->priors[j] = prior_of(parameter->value);
        joint->levels[j] =
            CLAMP(factor > 0 ? log(factor) : 0, joint->priors[j].low, joint->priors[j].high);
    }

    fprintf(joint->progress, "%d cells from %d machines, for %d parameters\n",
            evidence->witnesses.count, evidence->machines.count, n);
    if (!simulate_all(joint, joint->levels, &joint->fitted, error))
        return false;
    for (int j = 0; j < n; j++)
        if (!measure_slopes(joint, j, slopes, error))
            return false;

    Linear linear = {evidence, n, joint->priors, slopes, joint->levels, joint->fitted.errors};
    return take_steps(joint, &linear, error) && cross_validate(joint, &linear, error);
}
