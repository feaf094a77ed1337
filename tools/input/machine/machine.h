/* Reads machine profiles: a built-in's name, a file, or a map of changes to either. */
#pragma once

#include "models/observe/outcome.h"
#include "tools/input/machine/hardware.h"

extern const Key machine_keys[];

/* `node` is a scenario's `machine`; NULL stands for the default one. */
bool machine_read(Arena *arena, Files *files, const Node *node, MachineProfile *profile,
                  Sentences *notes, Error *error);

/* The factors in a file that `pgsim fit --joint` wrote. */
const Node *machine_factors_in(Files *files, const char *path, Place named_at, Error *error);

/* A map that machine_read reads as this profile, whatever the built-in ones hold. */
Node *machine_tree(Arena *arena, const MachineProfile *profile);

/* "default: 1 socket, 8 cores, 16 threads, 64GB" */
const char *machine_summary(Arena *arena, const MachineProfile *profile);

Sentences machine_built_in_names(Arena *arena);
