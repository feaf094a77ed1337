/*
 * Building expressions, for the readers of scripts. The simulator needs only expr.h.
 *
 * Each node carries the function that evaluates it, chosen when it is built. A call whose arguments
 * are all constants becomes a constant, unless it draws a random number or faults: a fault is
 * raised only if the node is reached while running.
 */
#pragma once

#include "models/language/schema.h"
#include "models/language/text_order.h"

const Expr *expr_constant(Arena *arena, Value value);

/* A constant that keeps a copy of its characters. */
const Expr *expr_text(Arena *arena, const char *chars, size_t length);

/*
 * Text with its rank in that order, which need not be built yet. Returns NULL if the argument needs
 * no ranking: a null, a column, or text that is ranked already.
 */
Expr *expr_rank(Arena *arena, const TextOrder *order, const Expr *text);

/* A variable's value, with the hash in place of the rank if it is text, as a Name needs. */
const Expr *expr_unrank(Arena *arena, const TextOrder *order, const Expr *variable);

/* The characters of text that is made from no ranked text. Returns false for a null. */
bool expr_spell(const Expr *expr, ExprContext *context, Spelling *text);

/* Faults while the variable is unset. `name` must outlive the node. */
const Expr *expr_variable(Arena *arena, Place place, int slot, const char *name);

/* The node's `position` may be changed until the simulation starts, for no other node copies it. */
Expr *expr_column(Arena *arena, int input, ColumnKind kind, int column);

/* From now on the executor is told when the column is read, as its value may be out of line. */
void expr_fetch_when_read(Expr *column);

/* Text in a field is ranked already. */
const Expr *expr_field(Arena *arena, int input, ColumnKind kind, int position);
const Expr *expr_has_row(Arena *arena, int input);
const Expr *expr_series(Arena *arena);

/* EXPR_SUBLINK or EXPR_ROUTINE. The executor evaluates the arguments itself. */
Expr *expr_executed(Arena *arena, Place place, ExprOp op, const void *prepared, int argument_count,
                    const Expr *const *arguments);

/* `argument` may be NULL. If it is given and its value is null, so is the result. */
const Expr *expr_server(Arena *arena, Place place, ServerFunction function, const Expr *argument);

/* Whether `op`, which is EXPR_CASE or later, can be called with so many arguments. */
bool expr_accepts(ExprOp op, int argument_count);

/* expr_accepts must hold. The array is copied. */
const Expr *expr_call(Arena *arena, Place place, ExprOp op, int argument_count,
                      const Expr *const *arguments);

static inline const Expr *expr_unary(Arena *arena, Place place, ExprOp op, const Expr *argument)
{
    return expr_call(arena, place, op, 1, &argument);
}

static inline const Expr *expr_binary(Arena *arena, Place place, ExprOp op, const Expr *left,
                                      const Expr *right)
{
    return expr_call(arena, place, op, 2, (const Expr *[]){left, right});
}

/* Whether a comparison, from SQL_EQUAL to SQL_GREATER_EQUAL, holds for that value_compare. */
static inline bool expr_comparison_holds(ExprOp op, int order)
{
    static const bool holds[][3] = {
        [SQL_EQUAL] = {false, true, false},   [SQL_NOT_EQUAL] = {true, false, true},
        [SQL_LESS] = {true, false, false},    [SQL_LESS_EQUAL] = {true, true, false},
        [SQL_GREATER] = {false, false, true}, [SQL_GREATER_EQUAL] = {false, true, true},
    };
    return holds[op][order + 1];
}

/* The conjunction of the conditions, or NULL if there are none. */
const Expr *expr_all_of(Arena *arena, const ExprList *conditions);

/* Whether any node of the tree has this operator. */
bool expr_contains(const Expr *expr, ExprOp op);

/* Whether this very node draws a random number. */
bool expr_draws(const Expr *expr);

/* Whether it draws a random number or calls the server, so that two evaluations may differ. */
bool expr_is_volatile(const Expr *expr);
