/* What a server does to a query's joins and conditions before it looks at any path. */
#include "results/record/idioms.h"
#include "tools/input/sql/statements/statements.h"

#include <string.h>

#define REMOVE(vector, i)                                   \
    memmove((vector).items + (i), (vector).items + (i) + 1, \
            (--(vector).count - (i)) * sizeof *(vector).items)

static InputSet inputs_of(const Expr *expr)
{
    return expr ? expr->inputs : 0;
}

InputSet query_inputs_read(const Statement *statement, const Query *query, const SpecialJoin *but)
{
    InputSet read = expr_list_inputs(&query->where) | expr_list_inputs(&query->group_by) |
                    expr_list_inputs(&query->distinct) | expr_list_inputs(&query->targets) |
                    inputs_of(query->having) | inputs_of(query->limit) | inputs_of(query->offset) |
                    query->locked;

    foreach (const SpecialJoin, join, query->joins)
        read |= join == but ? 0 : expr_list_inputs(&join->on);
    foreach (const SortKey, key, query->order)
        read |= key->expr->inputs;
    foreach (const Aggregate, aggregate, query->aggregates)
        read |= inputs_of(aggregate->argument);
    foreach (const WindowClause, window, query->windows) {
        foreach (const SortKey, key, window->order)
            read |= key->expr->inputs;
        foreach (const Aggregate, call, window->calls)
            read |= inputs_of(call->argument);
    }
    foreach (const Assignment, assignment, query->assignments)
        read |= assignment->value->inputs;
    for (int i = 0; i < query->rows.count; i++)
        for (int k = 0; k < statement->inputs.items[query->result]->definition->columns.count; k++)
            read |= query->rows.items[i][k]->inputs;
    for (InputSet from = query->from; from;)
        read |= statement->inputs.items[input_set_take(&from)]->lateral;
    return read;
}

/* The conjuncts that the rows of these inputs meet next; NULL within a full join. */
static ExprList *conditions_over(Query *query, InputSet inputs, int first_join)
{
    for (int i = first_join; i < query->joins.count; i++) {
        SpecialJoin *join = &query->joins.items[i];
        if (join->kind == JOIN_FULL && (inputs & (join->left | join->right)))
            return NULL;
        if (inputs & join->right)
            return &join->on;
    }
    return &query->where;
}

static bool is_equality_of(const Expr *condition, const Expr *value, const Expr **other)
{
    for (int side = 0; condition->op == SQL_EQUAL && side < 2; side++) {
        if (expr_same(condition->arguments[side], value)) {
            *other = condition->arguments[1 - side];
            return true;
        }
    }
    return false;
}

/* LEFT JOIN ... WHERE a column that the join compares IS NULL. */
static void find_anti_join(SpecialJoin *join, ExprList *over)
{
    for (int i = 0; i < over->count && join->kind == JOIN_LEFT; i++) {
        const Expr *test = over->items[i], *other;
        foreach_ptr (const Expr, condition, join->on)
            if (test->op == SQL_IS_NULL && test->inputs && !(test->inputs & ~join->right) &&
                is_equality_of(condition, test->arguments[0], &other))
                join->kind = JOIN_ANTI;
        if (join->kind == JOIN_ANTI)
            REMOVE(*over, i);
    }
}

/* reduce_outer_joins: there is no point in rows of nulls that a condition above will reject. */
static void reduce_outer_joins(Arena *arena, Query *query)
{
    for (int i = query->joins.count - 1; i >= 0; i--) {
        SpecialJoin *join = &query->joins.items[i];
        ExprList *over = conditions_over(query, join->right, i + 1);
        InputSet never_null = 0;

        if (!over)
            continue;
        foreach_ptr (const Expr, condition, *over)
            never_null |= expr_strict_inputs(condition, true);
        if (join->kind == JOIN_FULL && (never_null & join->left))
            join->kind = JOIN_LEFT;
        else if (join->kind == JOIN_FULL && (never_null & join->right))
            *join = (SpecialJoin){JOIN_LEFT, join->right, join->left, join->on};

        if (join->kind == JOIN_LEFT && (never_null & join->right)) {
            foreach_ptr (const Expr, condition, join->on)
                VECTOR_ADD(arena, *over) = condition;
            REMOVE(query->joins, i);
        } else {
            find_anti_join(join, over);
        }
    }
}

/* Whether the conditions give every column of a unique index of the table one value. */
static bool matches_once(const RangeEntry *entry, const ExprList *conditions)
{
    ColumnSet fixed = {0};

    foreach_ptr (const Expr, condition, *conditions) {
        for (int side = 0; condition->op == SQL_EQUAL && side < 2; side++) {
            const Expr *column = condition->arguments[side];
            if (column->op == EXPR_COLUMN && column->input == entry->input &&
                !(condition->arguments[1 - side]->inputs & column->inputs))
                column_set_add(&fixed, column->column);
        }
    }
    foreach (const IndexDefinition, index, entry->definition->indexes) {
        bool covered = index->unique;
        for (int k = 0; k < index->column_count; k++)
            covered &= column_set_has(&fixed, index->columns[k]);
        if (covered)
            return true;
    }
    return false;
}

/* remove_useless_joins: a left join that can neither repeat a row nor add to it. */
static void remove_useless_joins(const Statement *statement, Query *query)
{
    for (int i = query->joins.count - 1; i >= 0; i--) {
        const SpecialJoin *join = &query->joins.items[i];
        InputSet right = join->right;
        const RangeEntry *entry = statement->inputs.items[__builtin_ctzll(right)];

        if (join->kind != JOIN_LEFT || right != input_bit(entry->input) ||
            entry->kind != RANGE_TABLE || (query_inputs_read(statement, query, join) & right) ||
            !matches_once(entry, &join->on))
            continue;
        REMOVE(query->joins, i);
        query->from &= ~right;
        foreach (SpecialJoin, other, query->joins) {
            other->left &= ~right;
            other->right &= ~right;
        }
    }
}

/* A conjunct of HAVING that needs no aggregate is cheaper in WHERE. */
static void split_having(Arena *arena, Query *query, const Expr *condition, ExprList *kept)
{
    InputSet aggregates = query->aggregates.count ? input_bit(query->aggregates_input) : 0;

    if (condition->op == SQL_AND)
        for (int i = 0; i < condition->argument_count; i++)
            split_having(arena, query, condition->arguments[i], kept);
    else if (!query->group_by.count || (condition->inputs & aggregates) || condition->executes ||
             expr_varies(condition))
        VECTOR_ADD(arena, *kept) = condition;
    else
        VECTOR_ADD(arena, query->where) = condition;
}

/* Each level of subqueries can multiply the size of a condition that is pushed through it. */
enum { MOST_PUSHED_OPERANDS = 10000 };

typedef struct Pushdown {
    const RangeEntry *entry;
    const QueryDraft *arm;
    bool safe;
} Pushdown;

static const Expr *target_for_field(const Expr *node, void *data)
{
    Pushdown *push = data;
    if (node->op != EXPR_FIELD || node->input != push->entry->input)
        return NULL;

    const Expr *target = push->arm->targets.items[node->position].value.expr;
    bool is_key = push->arm->query.distinct.count == 0;
    foreach_ptr (const Expr, key, push->arm->query.distinct)
        is_key |= expr_same(key, target);
    foreach (const WindowClause, window, push->arm->query.windows) {
        bool partitions = false;
        for (int i = 0; i < window->partition_keys; i++)
            partitions |= expr_same(window->order.items[i].expr, target);
        is_key &= partitions;
    }
    push->safe &= is_key && !expr_varies(target);
    return target;
}

/* subquery_push_qual. Returns whether every arm of the subquery now tests the condition. */
static bool push_down(Arena *arena, RangeEntry *entry, const Expr *condition)
{
    g_autofree const Expr **pushed = g_new(const Expr *, entry->queries.count);

    for (int i = 0; i < entry->queries.count; i++) {
        Query *arm = entry->queries.items[i];
        Pushdown push = {entry, query_draft(arm), !arm->limit && !arm->offset};
        pushed[i] = expr_rewrite(arena, condition, target_for_field, &push);
        if (!push.safe || pushed[i]->depth > MAX_EXPR_DEPTH ||
            pushed[i]->descendants > MOST_PUSHED_OPERANDS ||
            (pushed[i]->inputs & input_bit(entry->input)))
            return false;
    }
    for (int i = 0; i < entry->queries.count; i++) {
        Query *arm = entry->queries.items[i];
        if (!arm->grouped)
            VECTOR_ADD(arena, arm->where) = pushed[i];
        else
            arm->having =
                arm->having ? expr_binary(arena, condition->place, SQL_AND, arm->having, pushed[i])
                            : pushed[i];
        arm->outer |= condition->inputs & ~input_bit(entry->input);
        entry->lateral |= arm->outer;
    }
    return true;
}

/* set_subquery_pathlist's restrictions: those written, and what x = y AND y = constant implies. */
static void restrict_subquery(Arena *arena, Query *query, RangeEntry *entry)
{
    InputSet own = input_bit(entry->input), others = query->from & ~own;
    ExprList *over = conditions_over(query, own, 0);

    for (int i = 0; over && i < over->count; i++) {
        const Expr *condition = over->items[i], *value;
        if (!(condition->inputs & own) || condition->executes || expr_varies(condition))
            continue;
        if (!(condition->inputs & others) && push_down(arena, entry, condition)) {
            REMOVE(*over, i);
            i--;
            continue;
        }
        for (int side = 0; condition->op == SQL_EQUAL && side < 2; side++)
            foreach_ptr (const Expr, known, query->where)
                if (condition->arguments[side]->inputs == own &&
                    is_equality_of(known, condition->arguments[1 - side], &value) &&
                    !(value->inputs & query->from) && !expr_varies(value))
                    push_down(arena, entry,
                              expr_binary(arena, condition->place, SQL_EQUAL,
                                          condition->arguments[side], value));
    }
}

void query_rewrite(const Scope *scope, Query *query)
{
    Arena *arena = scope->text->arena;
    ExprList having = {0}, recheck = {0};

    if (query->having)
        split_having(arena, query, query->having, &having);
    query->having = expr_all_of(arena, &having);
    reduce_outer_joins(arena, query);
    remove_useless_joins(scope->statement, query);
    for (InputSet from = query->from; from;) {
        RangeEntry *entry = scope->statement->inputs.items[input_set_take(&from)];
        if (entry->kind == RANGE_SUBQUERY)
            restrict_subquery(arena, query, entry);
    }

    foreach_ptr (const Expr, condition, query->where)
        VECTOR_ADD(arena, recheck) = condition;
    for (int i = 0; i < query->joins.count; i++) {
        const SpecialJoin *join = &query->joins.items[i];
        if (join->kind == JOIN_SEMI && conditions_over(query, join->right, i + 1) == &query->where)
            foreach_ptr (const Expr, condition, join->on)
                VECTOR_ADD(arena, recheck) = condition;
        if (query->locked & (join->right | (join->kind == JOIN_FULL ? join->left : 0)))
            text_refuse(scope->text, NULL,
                        "rows on the nullable side of an outer join cannot be locked; name the "
                        "other tables, as in FOR UPDATE OF t");
    }
    query->recheck = expr_all_of(arena, &recheck);
}
