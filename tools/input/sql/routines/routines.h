/* Where the readers of SQL meet functions, procedures, DO blocks and triggers. */
#pragma once

#include "models/language/routine.h"
#include "tools/input/sql/scalar/scalar.h"

/* ---- Definitions ---- */

/* CREATE and DROP of a function, procedure or trigger; DO and CALL. False for any other. */
bool routines_setup_statement(SqlCatalog *catalog, const SqlText *text, const Node *node);

/* ALTER TABLE ... ENABLE or DISABLE TRIGGER. An empty name stands for all. */
void triggers_refuse_truncate(const SqlCatalog *catalog, const SqlText *text, const Table *table);
void triggers_enable(SqlCatalog *catalog, const Table *table, const char *name, bool enabled);

/* ---- Calls ---- */

/* Each returns false if the function is not a user's, or one that acts on the session. */
bool routine_call(Scope *scope, const PgQuery__FuncCall *call, Typed *result);
bool routine_call_in_from(Scope *scope, const PgQuery__FuncCall *call, Targets *columns);

/* CALL, DO, NOTIFY, LISTEN and UNLISTEN. False for any other statement. */
bool routine_statement(Scope *scope, const Node *node);

/* ---- Within a routine, whose compiler the text has ---- */

/* The variable that a ColumnRef or ParamRef names. The expression is NULL if there is none. */
Typed routine_variable(Scope *scope, const PgQuery__ColumnRef *reference);
Typed routine_parameter(Scope *scope, const Node *node);
const Expr *routine_hole(const SqlText *text, int position);

/* In the set-up: the series of the loop or the load that the statement is run for, if any. */
const SeriesBounds *routine_series(const SqlText *text);

/* ---- Triggers ---- */

/* Compiles the triggers, and the foreign keys' actions, that a query which writes can set off. */
void triggers_reach(const Scope *scope, Table *table, TriggerEvent event);

/* Once the workload is read: compiles the CHECK constraints, if any handler can catch them. */
void triggers_add_checks(SqlCatalog *catalog);

/* Runs the row triggers for rows that the set-up loads. Those before may change the values. Returns
 * whether there were any. */
bool triggers_on_load(SqlCatalog *catalog, Table *table, Load *load, bool before);
