#include "tools/input/machine/costs.h"

#include "tools/input/suggest.h"

#include <glib.h>
#include <math.h>
#include <string.h>

enum { COST_DIGITS = 4 };

#define DIMENSION_OF(unit)                    \
    ((unit) == UNIT_TIME    ? DIMENSION_TIME  \
     : (unit) == UNIT_BYTES ? DIMENSION_BYTES \
     : (unit) == UNIT_RATE  ? DIMENSION_RATE  \
                            : DIMENSION_NONE)
#define X(name, unit, low, high, help) \
    {#name, {DIMENSION_OF(unit), low, high, 0, false}, help, offsetof(Costs, name)},
const CostDefinition cost_definitions[] = {MACHINE_COSTS(X){0}};
#undef X

typedef struct SourcedCost {
    const Node *value;
    const char *source;
} SourcedCost;

static const Key sourced_cost_keys[] = {
    {"value", KEY_SCALAR, offsetof(SourcedCost, value), .help = "the cost"},
    {"source", KEY_TEXT, offsetof(SourcedCost, source), .help = "where the value comes from"},
    {0},
};

const CostDefinition *cost_find(const char *name)
{
    for (const CostDefinition *cost = cost_definitions; cost->name; cost++)
        if (strcmp(cost->name, name) == 0)
            return cost;
    return NULL;
}

double *cost_field(const Costs *costs, const CostDefinition *cost)
{
    return (double *)((char *)costs + cost->offset);
}

Costs costs_unknown(void)
{
    Costs costs;

    foreach_cost (cost)
        *cost_field(&costs, cost) = NAN;
    return costs;
}

static bool read_cost(Arena *arena, const Entry *entry, Costs *costs, Error *error)
{
    const CostDefinition *cost = cost_find(entry->key);
    if (!cost) {
        Suggestion suggestion = {.word = entry->key};
        for (cost = cost_definitions; cost->name; cost++)
            suggestion_offer(&suggestion, cost->name);
        return error_input(error, entry->place, "there is no cost \"%.80s\"; %s", entry->key,
                           suggestion_text(&suggestion, "see pgsim help costs"));
    }
    if (node_spells_null(entry->value))
        return true;

    SourcedCost sourced = {.value = entry->value->kind == NODE_MAP ? NULL : entry->value};
    if (!sourced.value &&
        !keys_read(arena, entry->value, sourced_cost_keys, cost->name, &sourced, error))
        return false;
    if (!sourced.value)
        return error_input(error, entry->place, "%s has no value; add `value:`", cost->name);
    return node_quantity(arena, sourced.value, cost->name, cost->range, cost_field(costs, cost),
                         error);
}

bool costs_read(Arena *arena, const Node *map, Costs *costs, Error *error)
{
    if (!node_expect(map, NODE_MAP, "costs", error))
        return false;
    foreach_entry (entry, map)
        if (!read_cost(arena, entry, costs, error))
            return false;
    return true;
}

double round_to_digits(double value, int digits)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE], format[16];

    g_snprintf(format, sizeof format, "%%.%dg", digits);
    return g_ascii_strtod(g_ascii_formatd(text, sizeof text, format, value), NULL);
}

double cost_rounded(const CostDefinition *cost, double value)
{
    bool is_size =
        cost->range.dimension == DIMENSION_BYTES || cost->range.dimension == DIMENSION_RATE;

    return CLAMP(is_size ? round(value) : round_to_digits(value, COST_DIGITS), cost->range.low,
                 cost->range.high);
}
