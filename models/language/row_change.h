/*
 * What an UPDATE does to a row's bytes, worked out from the kept words of its two versions. For
 * that a table keeps each column that is assigned to, and the width of each whose width varies.
 *
 * Left out: which bytes of a numeric differ, beyond its last digit; and the changes inside a value
 * that is not computed, such as a JSON document, all of which is taken to differ.
 */
#pragma once

#include "models/language/schema.h"

typedef struct RowChange {
    int old_bytes, new_bytes; /* as table_row_bytes gives them */
    int prefix, suffix;       /* the bytes of data that the two begin with, and end with, alike */
} RowChange;

/* The columns in `unknown` differ throughout, whatever their words say. */
RowChange row_change(const TableDefinition *table, const int64_t *before, const int64_t *after,
                     const ColumnSet *unknown);

/* ExtractReplicaIdentity: the length of a tuple that has only the columns of that index. */
int row_key_bytes(const TableDefinition *table, const IndexDefinition *index, const int64_t *row);
