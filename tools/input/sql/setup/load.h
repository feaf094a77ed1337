/* The rows that the set-up loads, as formulas, and how wide rows are. */
#pragma once

#include "models/language/query.h"
#include "tools/input/sql/catalog.h"

/* Adds the rows of an INSERT or COPY of the set-up to its table, and advances the sequences. */
void load_statement(SqlCatalog *catalog, const SqlText *text, Table *table,
                    const Statement *statement);

/* Learns the typical values of a table's columns from a row that a script inserts. */
void load_preview_row(const SqlText *text, Table *table, const Expr *const *row);

/* The mean width of an index's key in the loaded rows, each aligned as an entry is; 0 with none. */
int load_mean_key_bytes(const Table *table, const IndexDefinition *index);

/* The value of an expression of the series alone. A fault is left in the reporter. */
Value load_evaluate(Reporter *reporter, const Expr *expr, int64_t series);

/* The expression with the set-up's clock in it. Any other call of the server is refused. */
const Expr *load_settle(const SqlText *text, const Expr *expr);

/* The expression with its random draws fixed by the series, in a stream of their own. */
const Expr *load_fix_draws(SqlCatalog *catalog, const SqlText *text, const Expr *value);

/* Reads the constant ends of a series; without one there is a single row. */
bool load_read_series(const SqlText *text, const SeriesBounds *series, LoadedRows *rows);
SeriesBounds load_series_bounds(const SqlText *text, const LoadedRows *rows);

/* formula.c */
ColumnFormula load_write_formula(Reporter *reporter, const Column *column, const Expr *expr,
                                 const LoadedRows *rows);

/* Fills in table->definition->loaded, once the kept columns are known. */
void load_write_formulas(Reporter *reporter, Table *table);

/* ranks.c: builds the order of text, once the kept columns are known. */
void ranks_build_order(SqlCatalog *catalog);

/* Then, when the columns' nodes are final, ranks the constants and drops needless ranking. */
void ranks_simplify(SqlCatalog *catalog);
