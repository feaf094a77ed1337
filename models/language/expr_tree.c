/* Builds expression nodes, and evaluates what pgbench's language and SQL have in common. */
#include "models/language/expr_tree.h"

#include "models/language/expr_operator.h"

#include <assert.h>
#include <string.h>

/* Ranking text takes as much of the stack as this many plain nodes. */
enum { DEPTH_OF_A_RANK = 16 };

static Value evaluate_constant(const Expr *expr, ExprContext *context)
{
    (void)context;
    return expr->constant;
}

static Value evaluate_variable(const Expr *expr, ExprContext *context)
{
    Value value = context->variables[expr->position];
    if (likely(value.kind != VALUE_UNSET))
        return value;
    return expr_fault(expr, context,
                      "variable :%s is read before it is set; set it earlier, or give it a first "
                      "value with -D",
                      expr->name);
}

static Value evaluate_column(const Expr *expr, ExprContext *context)
{
    const int64_t *row = context->rows[expr->input];
    int64_t datum = likely(row) ? row[expr->position] : DATUM_NULL;
    if (likely(expr->column_kind == COLUMN_INT && datum != DATUM_NULL))
        return value_int(datum);
    if (datum == DATUM_NULL)
        return value_null();
    int width = expr->width_position >= 0 ? (int)row[expr->width_position] : expr->text_width;
    return column_value(&(Column){.kind = expr->column_kind, .pad_to = width}, datum);
}

static Value evaluate_series(const Expr *expr, ExprContext *context)
{
    (void)expr;
    return value_int(context->series);
}

static Value evaluate_field(const Expr *expr, ExprContext *context)
{
    const Value *fields = (const Value *)context->rows[expr->input];
    return fields ? fields[expr->position] : value_null();
}

static Value evaluate_has_row(const Expr *expr, ExprContext *context)
{
    return context->rows[expr->input] ? value_bool(true) : value_null();
}

static Value evaluate_executed(const Expr *expr, ExprContext *context)
{
    return context->error->kind ? value_null() : context->call_executor(expr, context);
}

static Value evaluate_server(const Expr *expr, ExprContext *context)
{
    Value argument = value_null();
    if (expr->argument_count) {
        argument = expr_argument(expr, 0, context);
        if (argument.kind == VALUE_NULL || context->error->kind)
            return value_null();
    }
    return context->call_server(context, expr->server_function, argument);
}

static Value evaluate_case(const Expr *expr, ExprContext *context)
{
    int last = expr->argument_count - 1;
    for (int i = 0; i < last; i += 2)
        if (value_is_true(expr_argument(expr, i, context)))
            return expr_argument(expr, i + 1, context);
    return expr_argument(expr, last, context);
}

static Value evaluate_and_apply(const Expr *expr, ExprContext *context)
{
    Value values[MAX_APPLIED_ARGUMENTS];
    bool any_null = false;
    for (int i = 0; i < expr->argument_count; i++) {
        values[i] = expr_argument(expr, i, context);
        any_null |= values[i].kind == VALUE_NULL;
    }
    return unlikely(any_null) ? value_null() : expr->apply(expr, context, values);
}

static Expr *node_create(Arena *arena, ExprOp op, ExprEvaluator *evaluate, int position)
{
    Expr *expr = ARENA_NEW(arena, Expr);
    *expr = (Expr){.evaluate = evaluate, .op = op, .position = position};
    return expr;
}

static void node_adopt(Arena *arena, Expr *expr, int count, const Expr *const *arguments)
{
    expr->argument_count = count;
    expr->arguments = ARENA_ARRAY(arena, const Expr *, count);
    for (int i = 0; i < count; i++) {
        expr->arguments[i] = arguments[i];
        expr->inputs |= arguments[i]->inputs;
        expr->executes |= arguments[i]->executes;
        expr->depth = (int)larger(expr->depth, arguments[i]->depth + 1);
        expr->descendants =
            (int)smaller((int64_t)expr->descendants + arguments[i]->descendants + 1, INT32_MAX);
    }
}

const Expr *expr_constant(Arena *arena, Value value)
{
    Expr *expr = node_create(arena, EXPR_CONSTANT, evaluate_constant, 0);
    expr->constant = value;
    return expr;
}

const Expr *expr_text(Arena *arena, const char *chars, size_t length)
{
    Expr *expr = node_create(arena, EXPR_CONSTANT, evaluate_constant, 0);
    expr->constant = value_text(chars, length);
    expr->spelling = memcpy(arena_alloc(arena, length + 1), chars, length);
    return expr;
}

static Expr *node_in_order(Arena *arena, ExprOp op, ExprEvaluator *evaluate, const TextOrder *order,
                           const Expr *argument)
{
    Expr *expr = node_create(arena, op, evaluate, 0);
    expr->prepared = order;
    node_adopt(arena, expr, 1, &argument);
    return expr;
}

Expr *expr_rank(Arena *arena, const TextOrder *order, const Expr *text)
{
    if (text->op == EXPR_COLUMN || text->op == EXPR_FIELD || text->op == SQL_RANK ||
        text->op == EXPR_SUBLINK || text->op == SQL_STAND_IN || text->op == SQL_UUID_V7 ||
        text->constant.kind == VALUE_NULL)
        return NULL;
    Expr *expr = node_in_order(arena, SQL_RANK, expr_evaluate_rank, order, text);
    expr->depth += DEPTH_OF_A_RANK;
    return expr;
}

const Expr *expr_unrank(Arena *arena, const TextOrder *order, const Expr *variable)
{
    return node_in_order(arena, SQL_UNRANK, expr_evaluate_unrank, order, variable);
}

const Expr *expr_variable(Arena *arena, Place place, int slot, const char *name)
{
    Expr *expr = node_create(arena, EXPR_VARIABLE, evaluate_variable, slot);
    expr->name = name;
    expr->place = place;
    return expr;
}

static Expr *node_of_input(Arena *arena, ExprOp op, ExprEvaluator *evaluate, int input,
                           ColumnKind kind, int position)
{
    Expr *expr = node_create(arena, op, evaluate, position);
    expr->input = input;
    expr->inputs = input_bit(input);
    expr->column = position;
    expr->column_kind = kind;
    expr->width_position = -1;
    return expr;
}

Expr *expr_column(Arena *arena, int input, ColumnKind kind, int column)
{
    return node_of_input(arena, EXPR_COLUMN, evaluate_column, input, kind, column);
}

const Expr *expr_field(Arena *arena, int input, ColumnKind kind, int position)
{
    return node_of_input(arena, EXPR_FIELD, evaluate_field, input, kind, position);
}

const Expr *expr_has_row(Arena *arena, int input)
{
    return node_of_input(arena, EXPR_HAS_ROW, evaluate_has_row, input, COLUMN_BOOL, 0);
}

const Expr *expr_series(Arena *arena)
{
    return node_create(arena, EXPR_SERIES, evaluate_series, 0);
}

static Value evaluate_toasted(const Expr *expr, ExprContext *context)
{
    if (context->call_executor && !context->error->kind)
        context->call_executor(expr, context);
    return evaluate_column(expr, context);
}

void expr_fetch_when_read(Expr *column)
{
    column->evaluate = evaluate_toasted;
    column->executes = true;
}

Expr *expr_executed(Arena *arena, Place place, ExprOp op, const void *prepared, int argument_count,
                    const Expr *const *arguments)
{
    Expr *expr = node_create(arena, op, evaluate_executed, 0);
    expr->prepared = prepared;
    expr->place = place;
    expr->executes = true;
    node_adopt(arena, expr, argument_count, arguments);
    return expr;
}

const Expr *expr_server(Arena *arena, Place place, ServerFunction function, const Expr *argument)
{
    Expr *expr = node_create(arena, EXPR_SERVER, evaluate_server, 0);
    expr->server_function = function;
    expr->place = place;
    if (argument)
        node_adopt(arena, expr, 1, &argument);
    return expr;
}

/* A leaf gets an empty row. */
static const ExprOperator *operator_of(ExprOp op)
{
    static const ExprOperator case_operator = {1, ANY_NUMBER, .evaluate = evaluate_case};
    if (op == EXPR_CASE)
        return &case_operator;
    if (op < SQL_ADD)
        return &expr_pgbench_operators[op];
    const ExprOperator *text = &expr_text_operators[op];
    return text->apply || text->evaluate ? text : &expr_sql_operators[op];
}

bool expr_accepts(ExprOp op, int argument_count)
{
    if ((op == EXPR_CASE && argument_count % 2 == 0) || (op == SQL_RANDOM && argument_count == 1))
        return false;
    const ExprOperator *row = operator_of(op);
    return argument_count >= row->fewest && argument_count <= row->most;
}

const Expr *expr_call(Arena *arena, Place place, ExprOp op, int argument_count,
                      const Expr *const *arguments)
{
    assert(op >= EXPR_CASE && expr_accepts(op, argument_count));
    const ExprOperator *row = operator_of(op);
    Expr *expr = node_create(arena, op, row->apply ? evaluate_and_apply : row->evaluate, 0);
    expr->apply = row->apply;
    expr->place = place;
    node_adopt(arena, expr, argument_count, arguments);

    if (row->specialise)
        row->specialise(arena, expr);

    /* As in eval_const_expressions, a call on constants becomes a constant, unless it faults. */
    if (row->draws || op == SQL_STAND_IN)
        return expr;
    for (int i = 0; i < expr->argument_count; i++)
        if (expr->arguments[i]->op != EXPR_CONSTANT)
            return expr;
    Error error = {0};
    ExprContext context = {.error = &error};
    Value value = expr->evaluate(expr, &context);
    if (error.kind || value.width > MAX_SPELT_BYTES)
        return expr;

    Spelling text;
    bool spelt = value.kind == VALUE_TEXT && expr_spell(expr, &context, &text);
    *expr = (Expr){.evaluate = evaluate_constant, .op = EXPR_CONSTANT, .constant = value};
    if (spelt)
        expr->spelling = expr_text(arena, text.chars, spelling_stored(&text))->spelling;
    return expr;
}

const Expr *expr_all_of(Arena *arena, const ExprList *conditions)
{
    if (conditions->count <= 1)
        return conditions->count ? conditions->items[0] : NULL;
    return expr_call(arena, conditions->items[0]->place, SQL_AND, conditions->count,
                     conditions->items);
}

bool expr_contains(const Expr *expr, ExprOp op)
{
    for (int i = 0; i < expr->argument_count; i++)
        if (expr_contains(expr->arguments[i], op))
            return true;
    return expr->op == op;
}

bool expr_draws(const Expr *expr)
{
    return operator_of(expr->op)->draws;
}

bool expr_is_volatile(const Expr *expr)
{
    for (int i = 0; i < expr->argument_count; i++)
        if (expr_is_volatile(expr->arguments[i]))
            return true;
    return expr->op == EXPR_SERVER || expr->executes || expr_draws(expr);
}
