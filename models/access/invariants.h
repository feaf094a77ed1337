/* What must hold of a table whatever the workload. For builds with checks. */
#pragma once

#include "models/access/table.h"

/*
 * Aborts if a changed page's free space does not add up, or if two live versions share a unique
 * key. Takes no simulated time, and allows for changes that are under way.
 */
void table_check(Table *table, const Transam *transam, const Process *self);
