/* Turns a scenario's SQL and pgbench scripts, as text, into its schema and its groups' programs. */
#pragma once

#include "tools/input/source.h"

/*
 * Fills in scenario->schema and each group's program from `groups`, which has one entry for each.
 * The rest of the scenario must be complete. What is accepted but not modelled goes into `notes`.
 */
bool compile_workload(Arena *arena, Scenario *scenario, const DatabaseSource *database,
                      const GroupSource *groups, Sentences *notes, Error *error);
