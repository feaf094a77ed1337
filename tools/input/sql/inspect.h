/* Questions about compiled SQL expressions. NULL stands for no expression throughout. */
#pragma once

#include "models/language/expr_tree.h"

typedef struct ColumnSet {
    uint64_t words[MAX_COLUMNS / 64];
} ColumnSet;

static inline void column_set_add(ColumnSet *set, int column)
{
    set->words[column / 64] |= UINT64_C(1) << column % 64;
}

static inline bool column_set_has(const ColumnSet *set, int column)
{
    return set->words[column / 64] >> column % 64 & 1;
}

/* Returns whether `set` grew. */
bool column_set_merge(ColumnSet *set, const ColumnSet *more);

/* Adds the positions of the columns that it reads, in the row or in EXCLUDED. */
void expr_add_columns(const Expr *expr, ColumnSet *columns);

bool expr_same(const Expr *one, const Expr *other);
bool expr_is_null(const Expr *expr);

/* Whether it sleeps, or takes an XID or a sequence's value. */
bool expr_has_effect(const Expr *expr);

/* Whether it has one value for the whole of a statement, so that an index can be searched for it.
 */
bool expr_is_stable(const Expr *expr);

/* The tree with each node for which `replace` returns another replaced by that one. */
typedef const Expr *ExprReplacer(const Expr *node, void *data);
const Expr *expr_rewrite(Arena *arena, const Expr *expr, ExprReplacer *replace, void *data);
