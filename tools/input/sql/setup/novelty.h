/* How much of a column differs from row to row, which is what wal_compression cannot remove. */
#pragma once

#include "tools/input/sql/catalog.h"

/* Takes in one more kind of row: an expression for each column, and what they gave once. */
void table_note_novelty(Table *table, const Expr *const *row, const Value *values);
