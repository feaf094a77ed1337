#include "tools/input/sql/scalar/scalar.h"

#include "tools/input/sql/routines/routines.h"
#include "tools/input/sql/tree.h"

#include <string.h>

/* Some constructs use an operand twice, so that nesting them doubles the work at each level. */
enum { MAX_OPERANDS = 1000000 };

Typed *scalar_compile_list(Scope *scope, Node *const *nodes, size_t count)
{
    Typed *values = ARENA_ARRAY(scope->text->arena, Typed, count + 1);
    for (size_t i = 0; i < count; i++)
        values[i] = scalar_compile(scope, nodes[i]);
    return values;
}

Typed scalar_call(const Scope *scope, const void *part, ExprOp op, SqlType type,
                  const Typed *arguments, int count)
{
    const SqlText *text = scope->text;
    g_autofree const Expr **exprs = g_new(const Expr *, count + 1);
    for (int i = 0; i < count; i++)
        exprs[i] = arguments[i].expr;
    if (count == 1 && (op == SQL_AND || op == SQL_OR || !expr_accepts(op, 1)))
        return arguments[0];
    return (Typed){expr_call(text->arena, text_place(text, part), op, count, exprs), type,
                   .part = part};
}

static Typed quoted_literal(const SqlText *text, const void *part, const char *template)
{
    return (Typed){template_expr(text, part, template), TYPE_LITERAL, template, part};
}

static Typed compile_constant(const SqlText *text, const Node *node)
{
    const PgQuery__AConst *constant = node->a_const;
    int64_t integer;
    switch (constant->val_case) {
    case PG_QUERY__A__CONST__VAL_IVAL:
        return typed_integer(text, node, constant->ival->ival);
    case PG_QUERY__A__CONST__VAL_FVAL: /* also integers beyond 32 bits */
        if (word_to_integer(constant->fval->fval, &integer))
            return typed_integer(text, node, integer);
        return typed_convert(text, quoted_literal(text, node, constant->fval->fval), TYPE_DOUBLE);
    case PG_QUERY__A__CONST__VAL_BOOLVAL:
        return (Typed){expr_constant(text->arena, value_bool(constant->boolval->boolval)),
                       TYPE_BOOL, .part = node};
    case PG_QUERY__A__CONST__VAL_SVAL:
        return quoted_literal(text, node, constant->sval->sval);
    case PG_QUERY__A__CONST__VAL_BSVAL:
        return quoted_literal(text, node, constant->bsval->bsval + 1);
    default:
        return typed_null(text, node);
    }
}

static Typed compile_parameter(const Scope *scope, const Node *node)
{
    const SqlText *text = scope->text;
    int number = node->param_ref->number;
    const Expr *value = text_parameter(text, node, number);
    if (text->reporter->failed)
        return typed_null(text, node);
    scope->statement->has_parameters = true;

    /* The server reads a bound value as it reads a literal. */
    if (value->op == EXPR_CONSTANT && value->constant.kind == VALUE_TEXT)
        return quoted_literal(text, node,
                              variables_fixed_text(text->command->variables,
                                                   text->variable_names->pdata[number - 1]));
    return (Typed){value, TYPE_VARIABLE, .part = node};
}

/* The unit in the idiom (n || ' seconds')::interval; 0 for any other expression. */
static int64_t appended_unit_us(const SqlText *text, const Node *node)
{
    const PgQuery__AExpr *infix = NODE_IS(node, A_EXPR) ? node->a_expr : NULL;
    if (!infix || !infix->lexpr || infix->kind != PG_QUERY__A__EXPR__KIND__AEXPR_OP ||
        !g_str_equal(tree_builtin_name(infix->name, infix->n_name), "||"))
        return 0;
    const char *unit = tree_word(text, infix->rexpr);
    return unit ? time_unit_us(unit + strspn(unit, " ")) : 0;
}

static Typed compile_cast(Scope *scope, const PgQuery__TypeCast *cast)
{
    const SqlText *text = scope->text;
    DeclaredType declared;
    if (!type_read(text, cast->type_name, &declared))
        return typed_null(text, cast);
    int64_t unit_us = declared.type == TYPE_INTERVAL ? appended_unit_us(text, cast->arg) : 0;
    if (unit_us) {
        Typed amount =
            typed_convert(text, scalar_compile(scope, cast->arg->a_expr->lexpr), TYPE_DOUBLE);
        return typed_unary(text, SQL_TO_INT, TYPE_INTERVAL,
                           typed_with(text, SQL_MULTIPLY, TYPE_DOUBLE, amount, unit_us));
    }
    Typed value = scalar_compile(scope, cast->arg);

    if (value.expr->op == SQL_STAND_IN && type_is_text(value.type) && !type_is_text(declared.type))
        return scalar_stand_in(scope, cast, value.expr->name, declared.type, &value, 1);

    /* Text is never read as a number, so look through a cast such as xid::text::bigint. */
    if (value.expr->op == SQL_TO_TEXT && !type_is_text(declared.type))
        value = (Typed){value.expr->arguments[0], TYPE_VARIABLE, .part = value.part};

    value = declared.element_bytes ? value : typed_convert(text, value, declared.type);
    value = typed_store(text, value, &declared);
    return declared.length ? typed_with(text, SQL_LEFT, TYPE_TEXT, value, declared.length) : value;
}

static Typed compile_logic(Scope *scope, const PgQuery__BoolExpr *logic)
{
    Typed *operands = scalar_compile_list(scope, logic->args, logic->n_args);
    for (size_t i = 0; i < logic->n_args; i++)
        operands[i] = typed_convert(scope->text, operands[i], TYPE_BOOL);
    ExprOp op = logic->boolop == PG_QUERY__BOOL_EXPR_TYPE__AND_EXPR  ? SQL_AND
                : logic->boolop == PG_QUERY__BOOL_EXPR_TYPE__OR_EXPR ? SQL_OR
                                                                     : SQL_NOT;
    return scalar_call(scope, logic, op, TYPE_BOOL, operands, (int)logic->n_args);
}

static Typed compile_null_test(Scope *scope, const PgQuery__NullTest *test)
{
    Typed is = typed_unary(scope->text, SQL_IS_NULL, TYPE_BOOL, scalar_compile(scope, test->arg));
    bool negated = test->nulltesttype == PG_QUERY__NULL_TEST_TYPE__IS_NOT_NULL;
    return negated ? typed_unary(scope->text, SQL_NOT, TYPE_BOOL, is) : is;
}

static Typed compile_truth_test(Scope *scope, const PgQuery__BooleanTest *test)
{
    /* The kinds come in pairs, IS and then IS NOT, for true, false and unknown. */
    int kind = (int)test->booltesttype - PG_QUERY__BOOL_TEST_TYPE__IS_TRUE;
    const Value wanted[] = {value_bool(true), value_bool(false), value_null()};
    const SqlText *text = scope->text;
    Typed differs = typed_binary(text, SQL_IS_DISTINCT, TYPE_BOOL,
                                 typed_convert(text, scalar_compile(scope, test->arg), TYPE_BOOL),
                                 (Typed){.expr = expr_constant(text->arena, wanted[kind / 2])});
    return kind % 2 ? differs : typed_unary(text, SQL_NOT, TYPE_BOOL, differs);
}

static Typed compile_case(Scope *scope, const PgQuery__CaseExpr *written)
{
    const SqlText *text = scope->text;
    int count = (int)written->n_args;
    g_autofree Typed *results = g_new(Typed, count + 1);
    g_autofree Typed *arguments = g_new(Typed, 2 * count + 1);

    /* Comparing the operand afresh in each arm is right only if it cannot change. */
    Typed operand = written->arg ? scalar_compile(scope, written->arg) : typed_null(text, written);
    if (count > 1 && (expr_contains(operand.expr, SQL_RANDOM) || expr_has_effect(operand.expr)))
        text_refuse(text, written, "CASE on a volatile value is not modelled; \\set it first");

    for (int i = 0; i < count; i++) {
        const PgQuery__CaseWhen *arm = written->args[i]->case_when;
        Typed condition = scalar_compile(scope, arm->expr);
        arguments[2 * i] = written->arg ? scalar_compare(scope, SQL_EQUAL, operand, condition)
                                        : typed_convert(text, condition, TYPE_BOOL);
        results[i] = scalar_compile(scope, arm->result);
    }
    results[count] =
        written->defresult ? scalar_compile(scope, written->defresult) : typed_null(text, written);
    SqlType type = typed_unify(text, results, count + 1);
    for (int i = 0; i < count; i++)
        arguments[2 * i + 1] = results[i];
    arguments[2 * count] = results[count];
    return scalar_call(scope, written, EXPR_CASE, type, arguments, 2 * count + 1);
}

/* COALESCE, LEAST and GREATEST. */
static Typed compile_choice(Scope *scope, const Node *node, ExprOp op, Node *const *nodes,
                            size_t count)
{
    Typed *values = scalar_compile_list(scope, nodes, count);
    SqlType type = op == SQL_COALESCE ? typed_unify(scope->text, values, (int)count)
                                      : scalar_unify(scope, values, (int)count);
    return scalar_call(scope, node, op, type, values, (int)count);
}

static Typed compile_current(const Scope *scope, const Node *node)
{
    Typed now = scalar_server(scope, node, SERVER_TRANSACTION_START, TYPE_TIMESTAMP, NULL);
    switch (node->sqlvalue_function->op) {
    case PG_QUERY__SQLVALUE_FUNCTION_OP__SVFOP_CURRENT_DATE:
        return typed_convert(scope->text, now, TYPE_DATE);
    case PG_QUERY__SQLVALUE_FUNCTION_OP__SVFOP_CURRENT_TIMESTAMP:
    case PG_QUERY__SQLVALUE_FUNCTION_OP__SVFOP_CURRENT_TIMESTAMP_N:
    case PG_QUERY__SQLVALUE_FUNCTION_OP__SVFOP_LOCALTIMESTAMP:
    case PG_QUERY__SQLVALUE_FUNCTION_OP__SVFOP_LOCALTIMESTAMP_N:
        return now;
    default:
        return scalar_stand_in(scope, node, "this key word",
                               node->sqlvalue_function->op <
                                       PG_QUERY__SQLVALUE_FUNCTION_OP__SVFOP_CURRENT_ROLE
                                   ? TYPE_INTERVAL
                                   : TYPE_TEXT,
                               NULL, 0);
    }
}

/* ARRAY[...] is known by its width. One that is written out can also have a subscript. */
static Typed compile_array(Scope *scope, const Node *node)
{
    const PgQuery__AIndirection *subscripted =
        NODE_IS(node, A_INDIRECTION) ? node->a_indirection : NULL;
    const Node *array = subscripted ? subscripted->arg : node;
    const Node *index = subscripted && subscripted->n_indirection == 1 &&
                                NODE_IS(subscripted->indirection[0], A_INDICES)
                            ? subscripted->indirection[0]
                            : NULL;
    TypedList values = {0};

    if (subscripted && (!index || index->a_indices->is_slice || NODE_IS(array, COLUMN_REF))) {
        Typed whole = scalar_compile(scope, array);
        return scalar_stand_in(scope, node, "a part of an array or a row", TYPE_TEXT, &whole, 1);
    }
    Typed number =
        index ? scalar_compile(scope, index->a_indices->uidx) : typed_null(scope->text, node);
    VECTOR_ADD(scope->text->arena, values) = typed_convert(scope->text, number, TYPE_INT);
    scalar_add_elements(scope, array, &values);
    SqlType type = typed_unify(scope->text, values.items + 1, values.count - 1);
    if (!index || values.count == 1)
        return typed_array(scope->text, node, values.items + 1, values.count - 1, 0);
    return scalar_call(scope, node, SQL_ELEMENT, type, values.items, values.count);
}

/* An expression that an index or a partition key has is a column of its own (see schema.h). */
static Typed as_derived_column(const Scope *scope, Typed value)
{
    InputSet inputs = value.expr->inputs;
    if (!scope->query || value.expr->op < EXPR_CASE || __builtin_popcountll(inputs) != 1)
        return value;

    /* Under an outer join a column is null, which the expression might not be. */
    int input = __builtin_ctzll(inputs);
    Table *table = input_table(scope->statement, input);
    bool is_safe = scope->query->joins.count == 0 || expr_strict_inputs(value.expr, false);
    int column = table && is_safe ? table_find_derived(table, value.expr) : -1;
    return column < 0 ? value : scalar_column(scope, value.part, table, input, column);
}

static Typed compile_node(Scope *scope, const Node *node)
{
    switch (node->node_case) {
    case PG_QUERY__NODE__NODE_A_CONST:
        return compile_constant(scope->text, node);
    case PG_QUERY__NODE__NODE_PARAM_REF:
        return scope->text->routine ? routine_parameter(scope, node)
                                    : compile_parameter(scope, node);
    case PG_QUERY__NODE__NODE_COLUMN_REF:
        return scalar_column_reference(scope, node->column_ref);
    case PG_QUERY__NODE__NODE_SUB_LINK: {
        Typed joined = scalar_joined_series(scope, node->sub_link);
        return joined.expr ? joined : scalar_sublink(scope, node->sub_link);
    }
    case PG_QUERY__NODE__NODE_TYPE_CAST:
        return compile_cast(scope, node->type_cast);
    case PG_QUERY__NODE__NODE_A_EXPR:
        return scalar_operator(scope, node->a_expr);
    case PG_QUERY__NODE__NODE_FUNC_CALL:
        return scalar_function(scope, node->func_call);
    case PG_QUERY__NODE__NODE_BOOL_EXPR:
        return compile_logic(scope, node->bool_expr);
    case PG_QUERY__NODE__NODE_NULL_TEST:
        return compile_null_test(scope, node->null_test);
    case PG_QUERY__NODE__NODE_BOOLEAN_TEST:
        return compile_truth_test(scope, node->boolean_test);
    case PG_QUERY__NODE__NODE_CASE_EXPR:
        return compile_case(scope, node->case_expr);
    case PG_QUERY__NODE__NODE_COALESCE_EXPR:
        return compile_choice(scope, node, SQL_COALESCE, node->coalesce_expr->args,
                              node->coalesce_expr->n_args);
    case PG_QUERY__NODE__NODE_MIN_MAX_EXPR: {
        const PgQuery__MinMaxExpr *choice = node->min_max_expr;
        ExprOp op = choice->op == PG_QUERY__MIN_MAX_OP__IS_LEAST ? SQL_LEAST : SQL_GREATEST;
        return compile_choice(scope, node, op, choice->args, choice->n_args);
    }
    case PG_QUERY__NODE__NODE_A_ARRAY_EXPR:
    case PG_QUERY__NODE__NODE_A_INDIRECTION:
        return compile_array(scope, node);
    case PG_QUERY__NODE__NODE_COLLATE_CLAUSE: /* all text is in the order of its bytes */
        return scalar_compile(scope, node->collate_clause->arg);
    case PG_QUERY__NODE__NODE_SQLVALUE_FUNCTION:
        return compile_current(scope, node);
    default:
        tree_refuse(scope->text, node);
        return typed_null(scope->text, node);
    }
}

Typed scalar_compile(Scope *scope, const Node *node)
{
    Typed value = compile_node(scope, node);
    if (value.expr->depth <= MAX_EXPR_DEPTH && value.expr->descendants <= MAX_OPERANDS)
        return as_derived_column(scope, value);
    text_refuse(scope->text, node,
                "this expression is past the limit of %d levels or %d operands; simplify it",
                MAX_EXPR_DEPTH, MAX_OPERANDS);
    return typed_null(scope->text, node);
}

const Expr *scalar_compile_as(Scope *scope, const Node *node, SqlType type)
{
    return typed_convert(scope->text, scalar_compile(scope, node), type).expr;
}

Typed scalar_compile_on(SqlCatalog *catalog, const SqlText *text, Table *table, const Node *node,
                        ValueUse use)
{
    Scope scope = {catalog,
                   text,
                   &(Statement){0},
                   {table, .alias = table ? table->template : NULL},
                   .use = use};
    int uses = catalog->uses.count;
    Typed value = scalar_compile(&scope, node);
    catalog->uses.count = uses;
    return value;
}
