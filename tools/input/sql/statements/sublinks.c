/* Subqueries in expressions, and those of them that become joins (subselect.c). */
#include "results/record/idioms.h"
#include "tools/input/sql/statements/statements.h"

#include "tools/input/sql/tree.h"

#define KIND(name) PG_QUERY__SUB_LINK_TYPE__##name##_SUBLINK

static Typed make_sublink(const Scope *scope, const void *part, SubLink link, SqlType type,
                          const ExprList *sought)
{
    const SqlText *text = scope->text;
    SubLink *kept = ARENA_NEW(text->arena, SubLink);

    *kept = link;
    Expr *node = expr_executed(text->arena, text_place(text, part), EXPR_SUBLINK, kept,
                               sought->count, sought->items);
    node->inputs |= link.query->outer;
    node->column_kind = type_is_text(type) ? COLUMN_TEXT : COLUMN_INT;
    return (Typed){node, type, .part = part};
}

/* x op ALL (...) is NOT x op' ANY (...), where op' is the opposite of op. */
static Typed compile_any(Scope *scope, const PgQuery__SubLink *written, QueryDraft *draft)
{
    static const struct {
        const char *symbol;
        ExprOp op, opposite;
    } comparisons[] = {
        {"=", SQL_EQUAL, SQL_NOT_EQUAL},    {"<>", SQL_NOT_EQUAL, SQL_EQUAL},
        {"<", SQL_LESS, SQL_GREATER_EQUAL}, {"<=", SQL_LESS_EQUAL, SQL_GREATER},
        {">", SQL_GREATER, SQL_LESS_EQUAL}, {">=", SQL_GREATER_EQUAL, SQL_LESS},
    };
    const SqlText *text = scope->text;
    const char *symbol =
        written->n_oper_name ? tree_builtin_name(written->oper_name, written->n_oper_name) : "=";
    bool all = written->sub_link_type == KIND(ALL);
    SubLink link = {SUBLINK_ANY, .query = &draft->query};

    for (int i = 0; i < LENGTH_OF(comparisons); i++)
        if (g_str_equal(symbol, comparisons[i].symbol))
            link.comparison = all ? comparisons[i].opposite : comparisons[i].op;
    bool is_row = NODE_IS(written->testexpr, ROW_EXPR);
    Node *const *items = is_row ? written->testexpr->row_expr->args : &written->testexpr;
    int count = is_row ? (int)written->testexpr->row_expr->n_args : 1;
    if (!link.comparison || (count > 1 && link.comparison != SQL_EQUAL))
        text_refuse(text, written, "operator %s is not modelled with this subquery; write EXISTS",
                    symbol);
    if (count != draft->targets.count)
        text_refuse(text, written, "the subquery has %d columns for %d values; make them match",
                    draft->targets.count, count);

    ExprList sought = {0};
    for (int i = 0; i < count && !text->reporter->failed; i++) {
        Typed sides[] = {scalar_compile(scope, items[i]), draft->targets.items[i].value};
        scalar_unify(scope, sides, 2);
        VECTOR_ADD(text->arena, sought) = sides[0].expr;
        draft->targets.items[i].value = sides[1];
    }
    Typed any = make_sublink(scope, written, link, TYPE_BOOL, &sought);
    return all ? typed_unary(text, SQL_NOT, TYPE_BOOL, any) : any;
}

Typed *sublink_compile_row(Scope *scope, const PgQuery__SubLink *written, int count)
{
    QueryDraft *draft = subquery_compile(scope, written->subselect, true);
    Typed *values = ARENA_ARRAY(scope->text->arena, Typed, count);
    SubLink link = {written->sub_link_type == KIND(ARRAY) ? SUBLINK_ARRAY : SUBLINK_SCALAR,
                    .query = &draft->query};

    if (draft->targets.count != count)
        text_refuse(scope->text, written, "this subquery has %d columns; select %d",
                    draft->targets.count, count);
    for (; link.column < count; link.column++) {
        values[link.column] = typed_null(scope->text, written);
        if (draft->targets.count != count)
            continue;
        Typed *target = &draft->targets.items[link.column].value;
        *target = scalar_ranked(scope, *target);
        values[link.column] = make_sublink(scope, written, link, target->type, &(ExprList){0});
    }
    return values;
}

Typed scalar_sublink(Scope *scope, const PgQuery__SubLink *written)
{
    const SqlText *text = scope->text;

    if (!scope->runs || !scope->query) {
        text_refuse(text, written, "a subquery is not modelled here; compute the value without it");
        return typed_null(text, written);
    }
    if (written->sub_link_type == KIND(EXPR))
        return *sublink_compile_row(scope, written, 1);
    if (written->sub_link_type == KIND(ARRAY))
        return scalar_stand_in(scope, written, "an array", TYPE_TEXT,
                               sublink_compile_row(scope, written, 1), 1);

    QueryDraft *draft = subquery_compile(scope, written->subselect, true);
    Query *query = &draft->query;
    if (written->sub_link_type != KIND(EXISTS))
        return compile_any(scope, written, draft);

    /* simplify_EXISTS_query */
    const Expr *limit = query->limit;
    query->first_row_only = true;
    if (!query->aggregates.count && !query->having && !query->offset && !query->locked &&
        !query->windows.count &&
        (!limit || (limit->op == EXPR_CONSTANT && limit->constant.integer > 0))) {
        query->group_by.count = query->distinct.count = query->order.count = 0;
        query->grouped = false;
        query->limit = NULL;
    }
    return make_sublink(scope, written, (SubLink){SUBLINK_EXISTS, .query = query}, TYPE_BOOL,
                        &(ExprList){0});
}

/* convert_EXISTS_sublink_to_join: only its WHERE may read the query around it. */
static bool exists_can_join(const Scope *scope, const Query *query)
{
    Query rest = *query;

    rest.where.count = rest.targets.count = 0;
    foreach_ptr (const Expr, condition, query->where)
        if (expr_varies(condition))
            return false;
    return query_is_simple(query) && query->from &&
           !(query_inputs_read(scope->statement, &rest, NULL) & scope->query->from);
}

/* pull_up_sublinks. Returns whether the condition has become a join. */
static bool join_sublink(Scope *scope, const Expr *condition, InputSet joinable)
{
    Arena *arena = scope->text->arena;
    Query *query = scope->query;
    bool negated = condition->op == SQL_NOT;
    const Expr *node = negated ? condition->arguments[0] : condition;
    const SubLink *link = node->op == EXPR_SUBLINK ? node->prepared : NULL;
    InputSet before = query->from;
    SpecialJoin join = {negated ? JOIN_ANTI : JOIN_SEMI, .left = joinable};

    if (!link || !(node->inputs & joinable) || (node->inputs & before & ~joinable) ||
        query_draft(link->query)->joined)
        return false;
    if (link->kind == SUBLINK_EXISTS && exists_can_join(scope, link->query)) {
        from_pull_up(scope, link->query, &join.on);
    } else if (link->kind == SUBLINK_ANY && !negated && !(link->query->outer & before) &&
               !expr_varies(node)) {
        ExprList *where = &query->where;
        int count = where->count;
        Targets columns = from_add_subquery(scope, "ANY_subquery", query_draft(link->query), where);
        for (int i = count; i < where->count; i++)
            VECTOR_ADD(arena, join.on) = where->items[i];
        where->count = count;
        for (int i = 0; i < columns.count; i++)
            VECTOR_ADD(arena, join.on) =
                expr_binary(arena, node->place, link->comparison, node->arguments[i],
                            columns.items[i].value.expr);
    } else {
        return false;
    }
    query_draft(link->query)->joined = true;
    join.right = query->from & ~before;
    VECTOR_ADD(arena, query->joins) = join;
    return true;
}

static void add_conjuncts(Scope *scope, const Expr *condition, ExprList *conditions,
                          InputSet joinable)
{
    if (condition->op == SQL_AND)
        for (int i = 0; i < condition->argument_count; i++)
            add_conjuncts(scope, condition->arguments[i], conditions, joinable);
    else if (!(condition->op == EXPR_CONSTANT && value_is_true(condition->constant)) &&
             !join_sublink(scope, condition, joinable))
        VECTOR_ADD(scope->text->arena, *conditions) = condition;
}

void conditions_compile(Scope *scope, const Node *condition, ExprList *conditions,
                        InputSet joinable)
{
    const Expr *compiled = condition ? scalar_condition(scope, condition) : NULL;
    if (compiled && !scope->text->reporter->failed)
        add_conjuncts(scope, compiled, conditions, joinable);
}
