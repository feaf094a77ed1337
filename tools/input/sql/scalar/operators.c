/* SQL's operators: arithmetic, comparisons, IN and BETWEEN. */
#include "tools/input/sql/scalar/scalar.h"

#include "tools/input/sql/tree.h"

#include <string.h>

#define KIND(name) PG_QUERY__A__EXPR__KIND__AEXPR_##name

static const struct {
    const char *symbol;
    ExprOp op;
} operators[] = {
    {"+", SQL_ADD},     {"-", SQL_SUBTRACT},       {"*", SQL_MULTIPLY},     {"/", SQL_DIVIDE},
    {"%", SQL_MODULO},  {"^", SQL_POWER},          {"&", SQL_BIT_AND},      {"|", SQL_BIT_OR},
    {"#", SQL_BIT_XOR}, {"<<", SQL_SHIFT_LEFT},    {">>", SQL_SHIFT_RIGHT}, {"||", SQL_CONCAT},
    {"=", SQL_EQUAL},   {"<>", SQL_NOT_EQUAL},     {"<", SQL_LESS},         {"<=", SQL_LESS_EQUAL},
    {">", SQL_GREATER}, {">=", SQL_GREATER_EQUAL},
};

Typed scalar_compare(const Scope *scope, ExprOp op, Typed left, Typed right)
{
    Typed sides[] = {left, right};
    scalar_unify(scope, sides, 2);
    return typed_binary(scope->text, op, TYPE_BOOL, sides[0], sides[1]);
}

static Typed negated_if(const Scope *scope, bool negated, Typed condition)
{
    return negated ? typed_unary(scope->text, SQL_NOT, TYPE_BOOL, condition) : condition;
}

/* At least one side is a date, a timestamp or an interval; `left` is, unless the order matters. */
static Typed time_arithmetic(const SqlText *text, ExprOp op, Typed left, Typed right)
{
    bool additive = op == SQL_ADD || op == SQL_SUBTRACT;
    if (left.type == TYPE_INTERVAL && (op == SQL_MULTIPLY || op == SQL_DIVIDE)) {
        right = typed_convert(text, right, TYPE_DOUBLE);
        return typed_unary(text, SQL_TO_INT, TYPE_INTERVAL,
                           typed_binary(text, op, TYPE_DOUBLE, left, right));
    }
    if (!additive || left.type < TYPE_DATE) {
        text_refuse(text, left.part, "this operator does not take a time; use extract(epoch ...)");
        return left;
    }
    if (op == SQL_SUBTRACT && (right.type == TYPE_DATE || right.type == TYPE_TIMESTAMP)) {
        Typed gap = typed_binary(text, op, TYPE_INTERVAL, left, right);
        bool in_days = left.type == TYPE_DATE && right.type == TYPE_DATE;
        return in_days ? typed_with(text, SQL_DIVIDE, TYPE_INT, gap, DAY_US) : gap;
    }
    if (left.type == TYPE_DATE && (right.type == TYPE_INT || right.type == TYPE_VARIABLE))
        return typed_binary(text, op, TYPE_DATE, left,
                            typed_with(text, SQL_MULTIPLY, TYPE_INT, right, DAY_US));
    right = typed_convert(text, right, TYPE_INTERVAL);
    if (left.type != TYPE_INTERVAL && interval_has_months(right.expr))
        return typed_binary(text, SQL_ADD_MONTHS, TYPE_TIMESTAMP, left,
                            op == SQL_ADD ? right
                                          : typed_unary(text, SQL_NEGATE, TYPE_INTERVAL, right));
    return typed_binary(text, op, left.type == TYPE_DATE ? TYPE_TIMESTAMP : left.type, left, right);
}

static Typed arithmetic(const SqlText *text, ExprOp op, Typed left, Typed right)
{
    if (left.type >= TYPE_DATE || right.type >= TYPE_DATE) {
        bool swap = (op == SQL_ADD || op == SQL_MULTIPLY) && right.type >= TYPE_DATE &&
                    (left.type < TYPE_DATE || left.type == TYPE_INTERVAL);
        return swap ? time_arithmetic(text, op, right, left)
                    : time_arithmetic(text, op, left, right);
    }
    SqlType type = op == SQL_POWER || left.type == TYPE_DOUBLE || right.type == TYPE_DOUBLE
                       ? TYPE_DOUBLE
                   : left.type == TYPE_INT && right.type == TYPE_INT ? TYPE_INT
                                                                     : TYPE_VARIABLE;
    SqlType operands = type == TYPE_DOUBLE ? TYPE_DOUBLE : TYPE_VARIABLE;
    return typed_binary(text, op, type, typed_convert(text, left, operands),
                        typed_convert(text, right, operands));
}

static Typed refuse_operator(const SqlText *text, const PgQuery__AExpr *written, const char *symbol)
{
    text_refuse(text, written,
                "operator %s is not modelled in this form; use arithmetic, comparisons, IN or "
                "= ANY(ARRAY[...])",
                symbol);
    return typed_null(text, written);
}

static Typed compile_prefix(Scope *scope, const PgQuery__AExpr *written, const char *symbol)
{
    if (!word_in(symbol, "+ - @"))
        return refuse_operator(scope->text, written, symbol);
    Typed value = scalar_compile(scope, written->rexpr);
    if (value.type != TYPE_INT && value.type != TYPE_DOUBLE && value.type != TYPE_INTERVAL)
        value = typed_convert(scope->text, value, TYPE_VARIABLE);
    if (*symbol == '+')
        return value;
    return typed_unary(scope->text, *symbol == '-' ? SQL_NEGATE : SQL_ABS, value.type, value);
}

static Typed compile_opaque(Scope *scope, const PgQuery__AExpr *written, const char *what,
                            SqlType type)
{
    Typed *operands = scalar_compile_list(scope, (Node *[]){written->lexpr, written->rexpr}, 2);
    return scalar_stand_in(scope, written, what, type, operands, 2);
}

/* The pattern without its last `%`, if that is its only wildcard; else NULL. */
static const Expr *fixed_prefix(Scope *scope, const Node *pattern, bool ends)
{
    const SqlText *text = scope->text;
    if (NODE_IS(pattern, TYPE_CAST) && ends)
        return fixed_prefix(scope, pattern->type_cast->arg, ends);
    if (NODE_IS(pattern, A_EXPR) && pattern->a_expr->lexpr &&
        g_str_equal(tree_builtin_name(pattern->a_expr->name, pattern->a_expr->n_name), "||")) {
        const Expr *head = fixed_prefix(scope, pattern->a_expr->lexpr, false);
        const Expr *tail = head ? fixed_prefix(scope, pattern->a_expr->rexpr, ends) : NULL;
        return tail ? expr_binary(text->arena, head->place, SQL_CONCAT, head, tail) : NULL;
    }
    Typed part = scalar_compile(scope, pattern);
    if (!part.literal)
        return !ends && !part.expr->inputs && (part.type == TYPE_INT || part.type == TYPE_VARIABLE)
                   ? typed_convert(text, part, TYPE_TEXT).expr
                   : NULL;
    size_t length = strcspn(part.literal, "%_\\");
    if (!g_str_equal(part.literal + length, ends ? "%" : ""))
        return NULL;
    return template_expr(text, pattern,
                         arena_printf(text->arena, "%.*s", (int)length, part.literal));
}

static bool is_indexed(const Scope *scope, const Expr *expr)
{
    const Table *table =
        expr->op == EXPR_COLUMN ? input_table(scope->statement, expr->input) : NULL;
    for (int i = 0; table && i < table->definition->indexes.count; i++)
        if (column_set_has(&table->definition->indexes.items[i].held, expr->column))
            return true;
    return false;
}

/* match_pattern_prefix: on an indexed column, `LIKE 'abc%'` is the range of texts that begin so. */
static Typed compile_like(Scope *scope, const PgQuery__AExpr *written)
{
    const SqlText *text = scope->text;
    const Node *subject = written->lexpr;
    if (NODE_IS(subject, TYPE_CAST))
        subject = subject->type_cast->arg;
    Typed column =
        NODE_IS(subject, COLUMN_REF) ? scalar_compile(scope, subject) : typed_null(text, written);
    const Expr *prefix = column.type == TYPE_TEXT && is_indexed(scope, column.expr)
                             ? fixed_prefix(scope, written->rexpr, true)
                             : NULL;
    if (!prefix)
        return compile_opaque(scope, written, MATCH_OF_TEXT, TYPE_BOOL);

    Typed first = {prefix, TYPE_TEXT, .part = written};
    Typed no_character = {template_expr(text, written, "\xff"), TYPE_TEXT, .part = written};
    Typed beyond = typed_binary(text, SQL_CONCAT, TYPE_TEXT, first, no_character);
    return typed_binary(text, SQL_AND, TYPE_BOOL,
                        scalar_compare(scope, SQL_GREATER_EQUAL, column, first),
                        scalar_compare(scope, SQL_LESS, column, beyond));
}

static Typed compile_infix(Scope *scope, const PgQuery__AExpr *written, const char *symbol)
{
    int found = 0;
    while (found < LENGTH_OF(operators) && !g_str_equal(operators[found].symbol, symbol))
        found++;
    if (word_in(symbol, "-> ->> #> #>>"))
        return compile_opaque(scope, written, "a part of a JSON value", TYPE_TEXT);
    if (word_in(symbol, "~ ~* ~~ ~~* ^@ @@"))
        return compile_opaque(scope, written, MATCH_OF_TEXT, TYPE_BOOL);
    if (word_in(symbol, "!~ !~* !~~ !~~*"))
        return negated_if(scope, true, compile_opaque(scope, written, MATCH_OF_TEXT, TYPE_BOOL));
    if (word_in(symbol, "@> <@ && ? ?| ?& @?"))
        return compile_opaque(scope, written, CONTAINMENT, TYPE_BOOL);
    if (found == LENGTH_OF(operators))
        return refuse_operator(scope->text, written, symbol);

    ExprOp op = operators[found].op;
    bool compares = op >= SQL_EQUAL && op <= SQL_GREATER_EQUAL;
    if (compares && NODE_IS(written->lexpr, ROW_EXPR) && NODE_IS(written->rexpr, ROW_EXPR))
        return scalar_compare_rows(scope, op, written);
    Typed left = scalar_compile(scope, written->lexpr);
    Typed right = scalar_compile(scope, written->rexpr);
    if (op == SQL_CONCAT)
        return typed_binary(scope->text, op, TYPE_TEXT, typed_convert(scope->text, left, TYPE_TEXT),
                            typed_convert(scope->text, right, TYPE_TEXT));
    if (compares)
        return scalar_compare(scope, op, left, right);
    return arithmetic(scope->text, op, left, right);
}

bool scalar_add_elements(Scope *scope, const Node *list, TypedList *values)
{
    const SqlText *text = scope->text;
    if (NODE_IS(list, TYPE_CAST) && list->type_cast->type_name->n_array_bounds == 1) {
        PgQuery__TypeName element = *list->type_cast->type_name;
        element.n_array_bounds = 0;
        DeclaredType declared;
        int first = values->count;
        if (!type_read(text, &element, &declared) ||
            !scalar_add_elements(scope, list->type_cast->arg, values))
            return false;
        for (int i = first; i < values->count; i++)
            values->items[i] = typed_convert(text, values->items[i], declared.type);
        return true;
    }
    if (NODE_IS(list, LIST) || NODE_IS(list, A_ARRAY_EXPR)) {
        bool plain = NODE_IS(list, LIST);
        Node **items = plain ? list->list->items : list->a_array_expr->elements;
        for (size_t i = 0; i < (plain ? list->list->n_items : list->a_array_expr->n_elements); i++)
            VECTOR_ADD(text->arena, *values) = scalar_compile(scope, items[i]);
        return true;
    }

    const char *literal = scalar_compile(scope, list).literal;
    if (!literal || *literal != '{' || !g_str_has_suffix(literal, "}") ||
        strpbrk(literal + 1, "{\"\\"))
        return text_refuse(text, list, "this array is not modelled; write ARRAY[a, b, c]");
    g_autofree char *inside = g_strndup(literal + 1, strlen(literal) - 2);
    g_auto(GStrv) words = g_strsplit(inside, ",", -1);
    for (char **word = words; *word; word++) {
        const char *item = arena_copy_text(text->arena, g_strstrip(*word));
        VECTOR_ADD(text->arena, *values) =
            (Typed){template_expr(text, list, item), TYPE_LITERAL, item, list};
    }
    return true;
}

static Typed compile_membership(Scope *scope, const PgQuery__AExpr *written, bool negated)
{
    const SqlText *text = scope->text;
    if (NODE_IS(written->lexpr, ROW_EXPR) && NODE_IS(written->rexpr, LIST))
        return negated_if(scope, negated, scalar_row_in_list(scope, written));

    /* = ANY (ARRAY(SELECT ...)) looks up the same rows as IN does. */
    if (NODE_IS(written->rexpr, SUB_LINK) &&
        written->rexpr->sub_link->sub_link_type == PG_QUERY__SUB_LINK_TYPE__ARRAY_SUBLINK) {
        PgQuery__SubLink in = *written->rexpr->sub_link;
        in.sub_link_type = PG_QUERY__SUB_LINK_TYPE__ANY_SUBLINK;
        in.testexpr = written->lexpr;
        Typed found = scalar_sublink(scope, &in);
        found.part = written;
        return negated_if(scope, negated, found);
    }
    if (NODE_IS(written->rexpr, COLUMN_REF) &&
        scalar_compile(scope, written->rexpr).expr->op == EXPR_COLUMN)
        return compile_opaque(scope, written, CONTAINMENT, TYPE_BOOL);
    TypedList values = {0};
    Typed sought = scalar_compile(scope, written->lexpr);
    VECTOR_ADD(text->arena, values) = sought;
    if (!scalar_add_elements(scope, written->rexpr, &values))
        return typed_null(text, written);
    if (values.count == 1)
        return (Typed){expr_constant(text->arena, value_bool(negated)), TYPE_BOOL, .part = written};

    scalar_unify(scope, values.items, values.count);
    ExprOp op = values.count == 2 ? SQL_EQUAL : SQL_IN;
    return negated_if(scope, negated,
                      scalar_call(scope, written, op, TYPE_BOOL, values.items, values.count));
}

static Typed compile_between(Scope *scope, const PgQuery__AExpr *written)
{
    const SqlText *text = scope->text;
    Typed value = scalar_compile(scope, written->lexpr);
    Typed *ends = scalar_compile_list(scope, written->rexpr->list->items, 2);
    if (written->kind == KIND(BETWEEN_SYM) || written->kind == KIND(NOT_BETWEEN_SYM)) {
        ends[2] = value;
        SqlType type = scalar_unify(scope, ends, 3);
        Typed lower = typed_binary(text, SQL_LEAST, type, ends[0], ends[1]);
        ends[1] = typed_binary(text, SQL_GREATEST, type, ends[0], ends[1]);
        ends[0] = lower;
    }
    Typed within = typed_binary(text, SQL_AND, TYPE_BOOL,
                                scalar_compare(scope, SQL_GREATER_EQUAL, value, ends[0]),
                                scalar_compare(scope, SQL_LESS_EQUAL, value, ends[1]));
    return negated_if(scope,
                      written->kind == KIND(NOT_BETWEEN) || written->kind == KIND(NOT_BETWEEN_SYM),
                      within);
}

Typed scalar_operator(Scope *scope, const PgQuery__AExpr *written)
{
    const SqlText *text = scope->text;
    const char *symbol = tree_builtin_name(written->name, written->n_name);
    switch (written->kind) {
    case KIND(OP):
        return written->lexpr ? compile_infix(scope, written, symbol)
                              : compile_prefix(scope, written, symbol);
    case KIND(IN):
        return compile_membership(scope, written, g_str_equal(symbol, "<>"));
    case KIND(OP_ANY):
    case KIND(OP_ALL):
        if (!g_str_equal(symbol, written->kind == KIND(OP_ANY) ? "=" : "<>"))
            return refuse_operator(text, written, symbol);
        return compile_membership(scope, written, written->kind == KIND(OP_ALL));
    case KIND(BETWEEN):
    case KIND(NOT_BETWEEN):
    case KIND(BETWEEN_SYM):
    case KIND(NOT_BETWEEN_SYM):
        return compile_between(scope, written);
    case KIND(DISTINCT):
    case KIND(NOT_DISTINCT):
    case KIND(NULLIF): {
        Typed *sides = scalar_compile_list(scope, (Node *[]){written->lexpr, written->rexpr}, 2);
        SqlType type = scalar_unify(scope, sides, 2);
        if (written->kind == KIND(NULLIF))
            return scalar_call(scope, written, SQL_NULLIF, type, sides, 2);
        return negated_if(scope, written->kind == KIND(NOT_DISTINCT),
                          scalar_call(scope, written, SQL_IS_DISTINCT, TYPE_BOOL, sides, 2));
    }
    default:
        if (g_str_equal(symbol, "~~"))
            return compile_like(scope, written);
        return negated_if(scope, *symbol == '!',
                          compile_opaque(scope, written, MATCH_OF_TEXT, TYPE_BOOL));
    }
}
