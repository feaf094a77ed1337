#include "tools/study/refit.h"

#include "tools/study/published.h"

#include <glib.h>
#include <string.h>

/* An assumption is a guess, where a cost's start is an estimate. */
#define ASSUMPTION_PRIOR_FACTOR 10.0

static bool may_inform(const Cell *cell, const FitStage *stage)
{
    return cell->role == ROLE_FIT && cell_is_chosen(cell, stage->choice);
}

static const char *parameter_name(const StudyParameter *parameter)
{
    return parameter->cost     ? parameter->cost
           : parameter->factor ? parameter->factor
                               : parameter->assumption;
}

/* A later stage may adjust a parameter again. */
static int count_parameters(const Study *study)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);

    for (int s = 0; s < study->stages.count; s++)
        for (int j = 0; j < study->stages.items[s].parameters.count; j++)
            g_hash_table_add(names,
                             (char *)parameter_name(&study->stages.items[s].parameters.items[j]));
    return (int)g_hash_table_size(names);
}

static bool check_protocol(const Study *study, Error *error)
{
    int parameters = count_parameters(study), cells = 0;

    for (int i = 0; i < study->cells.count; i++) {
        bool used = false;
        for (int s = 0; s < study->stages.count; s++)
            used = used || may_inform(&study->cells.items[i], &study->stages.items[s]);
        cells += used;
    }
    if (parameters > 0 && parameters <= cells)
        return true;
    return error_input(error, (Place){study_path(study, "study.yaml"), 0},
                       "the fit has %d parameters for %d cells whose role is fit; give it at least "
                       "one, and no more than there are such cells",
                       parameters, cells);
}

/* The hardware's own sources, and for the other costs those of its base. */
static bool start_profile(Study *study, Refit *refit, Error *error)
{
    const Node *hardware =
        files_tree(study->files, study_path(study, "hardware.yaml"), (Place){0}, error);
    MachineProfile machine;
    Sentences notes = {0};

    if (!hardware || !machine_read(study->arena, study->files, hardware, &machine, &notes, error))
        return false;
    refit->profile = profile_create(study->arena, &machine);
    profile_keep_sources(refit->profile, hardware);

    const Node *description = node_get(hardware, "description"), *base = node_get(hardware, "base");
    const char *base_path = arena_printf(study->arena, BUILT_IN "scenarios/machines/%s.yaml",
                                         base ? base->text : "default");
    Error not_built_in;
    profile_keep_sources(refit->profile,
                         files_tree(study->files, base_path, (Place){0}, &not_built_in));
    for (const CostDefinition *cost = cost_definitions; cost->name; cost++)
        if (!refit->profile->sources[cost - cost_definitions])
            refit->profile->sources[cost - cost_definitions] = "the base profile's";
    refit->profile->description = description ? description->text : NULL;
    return true;
}

static void assume(Study *study, Refit *refit, const StudyParameter *parameter, double value)
{
    const char *text = quantity_text(study->arena, value, DIMENSION_NONE);
    Override made =
        override_make(study->arena, parameter->assumption,
                      node_text(study->arena, text, parameter->place), parameter->place);

    for (int i = 0; i < refit->assumptions.count; i++) {
        if (strcmp(refit->assumptions.items[i].path, made.path) == 0) {
            refit->assumptions.items[i] = made;
            return;
        }
    }
    VECTOR_ADD(study->arena, refit->assumptions) = made;
}

static bool add_parameter(Fit *fit, const MachineProfile *machine, const StudyParameter *parameter,
                          Error *error)
{
    const FitParameter *added;

    if (parameter->assumption) {
        added = fit_add_key(fit, parameter->assumption, DIMENSION_NONE,
                            (Unknown){parameter->start, parameter->from, parameter->to,
                                      ASSUMPTION_PRIOR_FACTOR, .whole = true});
    } else if (parameter->cost) {
        added = fit_add_cost(fit, machine, parameter->cost);
    } else {
        int count = parameter->costs->entries.count;
        const char **names = ARENA_ARRAY(fit->arena, const char *, count + 1);
        for (int i = 0; i < count; i++)
            names[i] = parameter->costs->entries.items[i].value->text;
        added = fit_add_cost_factor(fit, machine, parameter->factor, names);
    }
    return added || error_input(error, parameter->place,
                                "this names a cost that does not exist; see pgsim help costs");
}

static double read_simulated(const Outcome *outcome, const void *cell)
{
    double value = cell_value(cell, outcome);
    return value > 0 ? value : 0;
}

static bool add_cell(Fit *fit, Plan *plan, const Cell *cell, Error *error)
{
    int position = cell_position(fit->arena, cell, &plan->sweep, error);
    const Node *scenario = position >= 0 ? fit_scenario(fit->arena, plan, position, error) : NULL;

    VECTOR_ADD(fit->arena, fit->cells) = (FitCell){cell->name,
                                                   scenario,
                                                   cell->metric,
                                                   {.value = cell->published},
                                                   cell->in_table ? NULL : read_simulated,
                                                   cell};
    return scenario != NULL;
}

static bool add_cells(const Study *study, const Refit *refit, const FitStage *stage, Fit *fit,
                      Error *error)
{
    Arena *arena = study->arena;
    const Node *tree =
        node_with(arena, study->scenario, "machine", machine_tree(arena, &refit->profile->machine));
    Overrides overrides = {0};

    VECTOR_ADD_ALL(arena, overrides, refit->assumptions);
    foreach_entry (entry, stage->set) {
        VECTOR_ADD(arena, overrides) = override_make(arena, entry->key, entry->value, entry->place);
    }

    g_autoptr(Plan) plan = plan_from_tree(tree, &overrides, error);
    bool added = plan != NULL;
    for (int i = 0; added && i < study->cells.count; i++)
        if (may_inform(&study->cells.items[i], stage))
            added = add_cell(fit, plan, &study->cells.items[i], error);

    return added;
}

static bool fit_stage(Study *study, Refit *refit, const FitStage *stage, Error *error)
{
    Fit fit = {study->arena, .workers = refit->workers, .runner = refit->runner,
               .max_steps = stage->steps, .progress = refit->report};

    for (int j = 0; j < stage->parameters.count; j++)
        if (!add_parameter(&fit, &refit->profile->machine, &stage->parameters.items[j], error))
            return false;
    if (!add_cells(study, refit, stage, &fit, error) || !fit_run(&fit, error))
        return false;

    fit_print(&fit, refit->report);
    profile_take_fit(refit->profile, &fit,
                     arena_printf(study->arena, "%d cell%s of %s", fit.cells.count,
                                  fit.cells.count == 1 ? "" : "s", study->name));
    for (int j = 0; j < stage->parameters.count; j++)
        if (stage->parameters.items[j].assumption)
            assume(study, refit, &stage->parameters.items[j], fit.solution.estimates[j].value);
    return true;
}

static const char *profile_comment(const Study *study, const Refit *refit)
{
    const char *comment = arena_printf(study->arena, "Written by `pgsim fit %s`.", study->name);

    for (int i = 0; i < refit->assumptions.count; i++)
        comment =
            arena_printf(study->arena, "%s\nFitted with it: %s=%s", comment,
                         refit->assumptions.items[i].path, refit->assumptions.items[i].value->text);
    return comment;
}

bool study_refit(Study *study, Refit *refit, Error *error)
{
    if (!check_protocol(study, error) || !start_profile(study, refit, error))
        return false;
    for (int s = 0; s < study->stages.count; s++) {
        foreach (const StudyParameter, parameter, study->stages.items[s].parameters)
            if (parameter->assumption)
                assume(study, refit, parameter, parameter->start);
    }
    for (int s = 0; s < study->stages.count; s++) {
        fprintf(refit->report, "%sStage %d of %d\n", s ? "\n" : "", s + 1, study->stages.count);
        if (!fit_stage(study, refit, &study->stages.items[s], error))
            return false;
    }
    refit->profile->comment = profile_comment(study, refit);
    return true;
}

/* Only the line `KEY: VALUE # fitted` changes, so the file keeps its comments and layout. */
const char *refit_scenario_text(Study *study, const Refit *refit, Error *error)
{
    const char *path = study_path(study, "scenario.yaml");
    const char *text = files_text(study->files, path, (Place){0}, error);

    for (int i = 0; text && i < refit->assumptions.count; i++) {
        const Override *assumption = &refit->assumptions.items[i];
        const char *dot = strrchr(assumption->path, '.'), *key = dot ? dot + 1 : assumption->path;
        g_autofree char *pattern = g_strdup_printf("\\b\\Q%s\\E: \\K\\S+(?= # fitted)", key);
        g_autoptr(GRegex) line = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);

        if (!line || !g_regex_match(line, text, 0, NULL)) {
            error_input(error, (Place){path, 0},
                        "the fitted %s has no place; add a line \"%s: %s # fitted\"",
                        assumption->path, key, assumption->value->text);
            return NULL;
        }
        g_autofree char *changed =
            g_regex_replace_literal(line, text, -1, 0, assumption->value->text, 0, NULL);
        text = arena_copy_text(study->arena, changed);
    }
    return text;
}
