/* Reads machine profiles: a built-in's name, a file, or a map of changes to either. */
#pragma once

#include "models/machine/profile.h"
#include "models/observe/outcome.h"
#include "tools/input/files.h"
#include "tools/input/keys.h"

typedef struct CostDefinition {
    const char *name;
    Range range;
    const char *help;
    size_t offset; /* of its double in Costs */
} CostDefinition;

/* MACHINE_COSTS as a table. Ends with a NULL name. */
extern const CostDefinition cost_definitions[];
extern const Key machine_keys[];

/* NULL if there is none of that name. */
const CostDefinition *cost_find(const char *name);
double *cost_field(const Costs *costs, const CostDefinition *cost);

/* `node` is a scenario's `machine`; NULL stands for the default one. */
bool machine_read(Arena *arena, Files *files, const Node *node, MachineProfile *profile,
                  Sentences *notes, Error *error);

/* A map that machine_read reads as this profile, whatever the built-in ones hold. */
Node *machine_tree(Arena *arena, const MachineProfile *profile);

/* "default: 1 socket, 8 cores, 16 threads, 64GB" */
const char *machine_summary(Arena *arena, const MachineProfile *profile);

Sentences machine_built_in_names(Arena *arena);
