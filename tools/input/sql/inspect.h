/* Questions about compiled SQL expressions. NULL stands for no expression throughout. */
#pragma once

#include "models/language/expr_tree.h"

/* Returns whether `set` grew. */
bool column_set_merge(ColumnSet *set, const ColumnSet *more);

/* Adds the positions of the columns that it reads, of whichever input. */
void expr_add_columns(const Expr *expr, ColumnSet *columns);

bool expr_same(const Expr *one, const Expr *other);
bool expr_is_null(const Expr *expr);

/* Whether a null is written anywhere in it, or NULLIF. */
bool expr_mentions_null(const Expr *expr);

/* Whether it sleeps, or takes an XID or a sequence's value. */
bool expr_has_effect(const Expr *expr);

/* contain_volatile_functions */
bool expr_varies(const Expr *expr);

InputSet expr_list_inputs(const ExprList *list);

/* The inputs without whose rows it is null, or `at_top` of a condition, null or false. */
InputSet expr_strict_inputs(const Expr *expr, bool at_top);

/* The tree with each node for which `replace` returns another replaced by that one. */
typedef const Expr *ExprReplacer(const Expr *node, void *data);
const Expr *expr_rewrite(Arena *arena, const Expr *expr, ExprReplacer *replace, void *data);
