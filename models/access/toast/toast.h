/*
 * A table's TOAST table (toast_internals.c, detoast.c). language/toast_layout.h decides which
 * values go there, and says how a row points to them.
 */
#pragma once

#include "models/access/table.h"

/*
 * heap_toast_insert_or_update. Shrinks a row of that length, and returns its new one. `old` is the
 * version that it replaces, whose values are deleted unless it keeps them; or NULL.
 */
int toast_row(Accessor *self, OpenTable *open, int64_t *values, int bytes, const int64_t *old);

/* heap_toast_delete */
void toast_delete_row(Accessor *self, OpenTable *open, const int64_t *old);

/* toast_fetch_datum, of a value that is out of line and has this word in its row. */
void toast_read_value(Accessor *self, OpenTable *open, int64_t word);
