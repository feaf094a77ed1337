#include "tools/input/machine/hardware.h"

#include "sim/random.h"
#include "tools/input/suggest.h"

#include <glib.h>
#include <gsl/gsl_cdf.h>
#include <math.h>
#include <string.h>

/* The work in costs.yaml is for a Skylake at this clock. */
#define REFERENCE_CLOCK 3.0
/* A line takes this much longer between sockets each time their number doubles beyond two. */
#define DETOUR_PER_DOUBLING 1.35
/* Of a core's cache, the share that others must load before a process has lost half of its own. */
#define SHARE_TO_LOSE_HALF 0.75

static const char *const part_files[] = {"processors", "storage", "costs", "parameters", "fitted"};

const Node *hardware_parts(Files *files, Part part)
{
    g_autofree char *path =
        g_strdup_printf(BUILT_IN "scenarios/hardware/%s.yaml", part_files[part]);
    Error error;
    const Node *parts = files_tree(files, path, (Place){0}, &error);

    if (!parts)
        g_error("%s", error.message);
    return parts;
}

const Entry *hardware_part(Files *files, Part part, const char *name)
{
    foreach_entry (entry, hardware_parts(files, part))
        if (strcmp(entry->key, name) == 0)
            return entry;
    return NULL;
}

bool hardware_refuse(Arena *arena, Files *files, Part part, const Node *name, Error *error)
{
    Suggestion suggestion = {.word = name->text};
    VECTOR(const char *) names = {0};

    foreach_entry (entry, hardware_parts(files, part))
        suggestion_offer(&suggestion, VECTOR_ADD(arena, names) = entry->key);

    const char *list =
        arena_printf(arena, "use %s", text_list(arena, names.items, names.count, "or"));
    return error_input(error, name->place, "there is no %s \"%.80s\"; %s",
                       part == PART_STORAGE ? "class of storage" : "parameter", name->text,
                       suggestion_text(&suggestion, list));
}

double hardware_number(const Node *map, const char *key)
{
    const Node *node = node_get(map, key);
    Quantity quantity;

    if (node && node->kind == NODE_MAP)
        node = node_get(node, "value");
    return node && quantity_parse(node->text, &quantity) ? quantity.value : NAN;
}

/* Sets the costs that a map of the catalogue gives to `scale` times that. */
static void take_costs(Costs *costs, const Node *map, double scale)
{
    foreach_entry (entry, map)
        *cost_field(costs, cost_find(entry->key)) = scale * hardware_number(map, entry->key);
}

ModelErrors hardware_errors(Files *files)
{
    const Node *errors = node_get(hardware_parts(files, PART_FITTED), "errors");

    return (ModelErrors){{hardware_number(errors, "cpu"), hardware_number(errors, "lock"),
                          hardware_number(errors, "storage")},
                         hardware_number(errors, "small_gain"),
                         hardware_number(errors, "share_of_gain")};
}

/* Multiplies the costs that a parameter is a factor of. */
static void scale_costs(Files *files, const Node *parameter, double factor, Costs *costs)
{
    const Node *names = node_get(parameter, "costs");

    if (names->kind == NODE_TEXT)
        names = node_get(hardware_parts(files, PART_COSTS), names->text);
    foreach_entry (entry, names)
        *cost_field(costs, cost_find(entry->key ? entry->key : entry->value->text)) *= factor;
}

/* What follows from the processor, the clock and the shape. */
static void derive_processor(const Node *shared, const Node *family, double clock,
                             const MachineProfile *profile, Costs *costs)
{
    take_costs(costs, node_get(shared, "work"),
               REFERENCE_CLOCK / (clock * hardware_number(family, "per_clock")));
    take_costs(costs, node_get(shared, "costs"), 1);
    take_costs(costs, node_get(family, "cycles"), 1 / clock);
    take_costs(costs, node_get(family, "costs"), 1);

    double sharing = profile->cores / (double)profile->sockets;
    if (costs->cache_cores > 0)
        sharing = costs->cache_cores;
    costs->cache_size = sharing * hardware_number(family, "cache_per_core");

    double detour = pow(DETOUR_PER_DOUBLING, fmax(log2(profile->sockets) - 1, 0));
    costs->line_transfer_remote *= detour;
    costs->memory_remote =
        (costs->memory_access + costs->memory_remote) * detour - costs->memory_access;

    const Node *refills = node_get(shared, "refills");
    costs->cache_refill = hardware_number(refills, "cache_refill") * costs->cache_access;
    costs->memory_refill = hardware_number(refills, "memory_refill") * costs->memory_access;
}

static bool is_on(const Entry *parameter, const Entry *family, const Entry *storage)
{
    const Node *on = node_get(parameter->value, "on");
    return !on || g_str_equal(on->text, family->key) || g_str_equal(on->text, storage->key);
}

/* Stated costs move too. An even draw is the one before it mirrored, so that a few are balanced. */
static void draw_costs(Files *files, const DataSheet *sheet, const Entry *family, Costs *costs)
{
    const Node *spreads = node_get(hardware_parts(files, PART_FITTED), "spreads");
    Random random = random_stream(0, 0, (sheet->draw + 1) / 2);

    foreach_entry (parameter, hardware_parts(files, PART_PARAMETER)) {
        double deviations = gsl_cdf_ugaussian_Pinv(0.025 + 0.95 * random_unit(&random));
        double spread = fmax(hardware_number(spreads, parameter->key), 1);

        if (is_on(parameter, family, sheet->storage))
            scale_costs(files, parameter->value,
                        pow(spread, sheet->draw % 2 ? deviations : -deviations), costs);
    }
    foreach_cost (cost)
        *cost_field(costs, cost) = cost_rounded(cost, *cost_field(costs, cost));
}

bool hardware_derive(Arena *arena, Files *files, const DataSheet *sheet, MachineProfile *profile,
                     Error *error)
{
    const Node *shared = hardware_parts(files, PART_COSTS);
    const Node *larger = node_get(sheet->processor->value, "with_many_sockets");
    const Entry *family = larger && profile->sockets > 2
                              ? hardware_part(files, PART_PROCESSOR, larger->text)
                              : sheet->processor;
    Costs costs = costs_unknown(), added = {0};

    derive_processor(shared, family->value,
                     sheet->clock ? sheet->clock : hardware_number(family->value, "clock"), profile,
                     &costs);
    take_costs(&costs, node_get(sheet->storage->value, "costs"), 1);
    if (sheet->hosting == HOSTING_BY_STORAGE ? node_get(sheet->storage->value, "virtual") != NULL
                                             : sheet->hosting == HOSTING_VIRTUAL)
        take_costs(&added, node_get(shared, "virtual"), 1);

    foreach_entry (entry, sheet->factors) {
        const Entry *parameter = hardware_part(files, PART_PARAMETER, entry->key);
        double factor;

        if (!parameter)
            return hardware_refuse(arena, files, PART_PARAMETER,
                                   node_text(arena, entry->key, entry->value->place), error);
        if (!node_quantity(arena, entry->value, entry->key,
                           (Range){DIMENSION_NONE, 0.01, 100, .bare_unit = 1}, &factor, error))
            return false;

        if (is_on(parameter, family, sheet->storage))
            scale_costs(files, parameter->value, factor, &costs);
        else if (g_str_equal(node_get(parameter->value, "on")->text, "virtual"))
            scale_costs(files, parameter->value, factor, &added);
    }
    costs.cache_processes = SHARE_TO_LOSE_HALF * costs.core_cache_size / costs.process_footprint;

    foreach_cost (cost)
        if (isnan(*cost_field(&profile->costs, cost)))
            *cost_field(&profile->costs, cost) =
                cost_rounded(cost, *cost_field(&costs, cost) + *cost_field(&added, cost));
    if (sheet->draw > 0)
        draw_costs(files, sheet, family, &profile->costs);
    return true;
}
