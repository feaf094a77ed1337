/* Which tables can have rows that need TOAST, and what their TOAST tables are loaded with. */
#pragma once

#include "tools/input/sql/catalog.h"

/* Records that the column is given the values of that expression. */
void table_note_width(Table *table, int column, const Expr *value);

/* Before the kept columns are numbered: picks those of a family that TOAST may act on. */
void toast_choose_columns(Table *head);

/* Once the table's loaded rows have their formulas: gives it a TOAST table, if it needs one. */
void toast_create_table(SqlCatalog *catalog, Table *table, Schema *schema);

/* Before the columns' nodes are final: makes those that use a value fetch it. */
void toast_attach_reads(SqlCatalog *catalog);
