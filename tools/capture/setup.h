/* Writes the SQL that makes and fills a draft's tables. */
#pragma once

#include "tools/capture/keys.h"

typedef VECTOR(ObservedRelation *) ObservedTables;

/* Of all the tables, or only of `some` and those that they refer to. */
const char *setup_write(const Observed *observed, const ObservedTables *some);

const char *setup_column_list(Arena *arena, const ObservedColumns *columns);

/* Whether the column is mostly null, and nothing depends on it. */
bool setup_leaves_null(const ObservedColumn *column);
