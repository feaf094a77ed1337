/* The output of EXPLAIN (FORMAT JSON) in a statement's pgsim comment, which fixes its plan. */
#pragma once

#include "models/language/statement.h"
#include "tools/input/source.h"

/* Fills in statement->pasted_plan. The statement's inputs are known. */
bool pasted_plan_read(Arena *arena, Source json, Statement *statement, Error *error);
