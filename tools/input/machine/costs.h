/* The table of costs, and maps of them as profiles and the hardware catalogue write them. */
#pragma once

#include "models/machine/costs.h"
#include "tools/input/keys.h"

typedef struct CostDefinition {
    const char *name;
    Range range;
    const char *help;
    size_t offset; /* of its double in Costs */
} CostDefinition;

enum { COST_COUNT = sizeof(Costs) / sizeof(double) };

/* MACHINE_COSTS as a table. Ends with a NULL name. */
extern const CostDefinition cost_definitions[];

#define foreach_cost(cost) \
    for (const CostDefinition *cost = cost_definitions; (cost)->name; (cost)++)

/* NULL if there is none of that name. */
const CostDefinition *cost_find(const char *name);
double *cost_field(const Costs *costs, const CostDefinition *cost);

/* With NAN, which stands for a cost that is not given, in every field. */
Costs costs_unknown(void);

/* Sets those that `map` gives, each as `NAME: VALUE` or `NAME: {value, source}`. */
bool costs_read(Arena *arena, const Node *map, Costs *costs, Error *error);

/* To whole bytes or else to four significant digits, and within its range. */
double cost_rounded(const CostDefinition *cost, double value);
double round_to_digits(double value, int digits);
