/* SELECT, VALUES and set operations (analyze.c, parse_clause.c). */
#include "results/record/idioms.h"
#include "tools/input/sql/statements/statements.h"

#include "tools/input/description.h"
#include "tools/input/sql/tree.h"

/* Sublinks and scans of subqueries nest on a coroutine's small stack. */
enum { MAX_QUERY_DEPTH = 24 };

Query *scope_begin_query(Scope *scope, QueryKind kind)
{
    static const StatementKind kinds[] = {
        [QUERY_SELECT] = STATEMENT_SELECT, [QUERY_INSERT] = STATEMENT_INSERT,
        [QUERY_COPY] = STATEMENT_COPY,     [QUERY_UPDATE] = STATEMENT_UPDATE,
        [QUERY_DELETE] = STATEMENT_DELETE,
    };
    Statement *statement = scope->statement;
    QueryDraft *draft = ARENA_NEW(scope->text->arena, QueryDraft);

    draft->query = (Query){kind, .number = -1, .result = -1, .conflict_index = -1};
    draft->first_input = statement->inputs.count;
    if (!statement->query) {
        statement->query = &draft->query;
        statement->kind = kinds[kind];
    }
    return scope->query = &draft->query;
}

/*
 * An item of ORDER BY, GROUP BY or DISTINCT ON, which may be a target's number or name. In GROUP BY
 * a column of that name comes first.
 */
static const Expr *compile_key(Scope *scope, const Node *node, bool groups)
{
    const Targets *targets = &query_draft(scope->query)->targets;

    if (NODE_IS(node, A_CONST) && node->a_const->val_case == PG_QUERY__A__CONST__VAL_IVAL) {
        int number = node->a_const->ival->ival;
        if (number >= 1 && number <= targets->count)
            return scalar_ranked(scope, targets->items[number - 1].value).expr;
        text_refuse(scope->text, node, "the select list has no column %d; correct it", number);
    }
    const char *name = NODE_IS(node, COLUMN_REF) && node->column_ref->n_fields == 1
                           ? tree_last_name(node->column_ref->fields, 1)
                           : NULL;
    foreach (const FromName, item, scope->names)
        for (int i = 0; groups && i < from_name_width(item); i++)
            name = g_strcmp0(from_name_column(item, i), name) ? name : NULL;
    foreach (const Target, target, *targets)
        if (name && !g_strcmp0(target->name, name))
            return scalar_ranked(scope, target->value).expr;
    return scalar_ranked(scope, scalar_compile(scope, node)).expr;
}

static SortKey sort_key(const Scope *scope, const PgQuery__SortBy *item, const Expr *expr)
{
    bool descending = item->sortby_dir == PG_QUERY__SORT_BY_DIR__SORTBY_DESC;

    tree_check(scope->text, item, "node sortby_dir sortby_nulls");
    return (SortKey){expr, descending,
                     item->sortby_nulls == PG_QUERY__SORT_BY_NULLS__SORTBY_NULLS_DEFAULT
                         ? descending
                         : item->sortby_nulls == PG_QUERY__SORT_BY_NULLS__SORTBY_NULLS_FIRST};
}

/* transformWindowDefinitions. A window may start from one that the WINDOW clause names. */
static void add_window_keys(Scope *scope, const PgQuery__SelectStmt *select, size_t defined,
                            const PgQuery__WindowDef *written, const char *base,
                            WindowClause *window, bool *plain_frame)
{
    enum { FRAME_IS_WRITTEN = 1 };
    Arena *arena = scope->text->arena;

    while (*base && defined > 0 &&
           !g_str_equal(select->window_clause[defined - 1]->window_def->name, base))
        defined--;
    if (*base && defined == 0) {
        text_refuse(scope->text, written, "there is no window %s; define it with WINDOW", base);
    } else if (*base) {
        const PgQuery__WindowDef *named = select->window_clause[defined - 1]->window_def;
        add_window_keys(scope, select, defined - 1, named, named->refname, window, plain_frame);
    }
    for (size_t i = 0; i < written->n_partition_clause; i++, window->partition_keys++)
        VECTOR_ADD(arena, window->order) = (SortKey){
            .expr = scalar_ranked(scope, scalar_compile(scope, written->partition_clause[i])).expr};
    for (size_t i = 0; i < written->n_order_clause; i++) {
        const PgQuery__SortBy *item = written->order_clause[i]->sort_by;
        VECTOR_ADD(arena, window->order) =
            sort_key(scope, item, scalar_ranked(scope, scalar_compile(scope, item->node)).expr);
    }
    *plain_frame &= !(written->frame_options & FRAME_IS_WRITTEN);
}

WindowClause *scope_window(Scope *scope, const PgQuery__WindowDef *written, bool *plain_frame)
{
    const PgQuery__SelectStmt *select = scope->windows_of;
    Query *query = scope->query;
    WindowClause window = {0};

    scope->windows_of = NULL;
    add_window_keys(scope, select, select->n_window_clause, written,
                    *written->name ? written->name : written->refname, &window, plain_frame);
    foreach (WindowClause, old, query->windows) {
        bool same =
            old->order.count == window.order.count && old->partition_keys == window.partition_keys;
        for (int i = 0; same && i < window.order.count; i++) {
            const SortKey *a = &old->order.items[i], *b = &window.order.items[i];
            same = expr_same(a->expr, b->expr) && a->descending == b->descending &&
                   a->nulls_first == b->nulls_first;
        }
        if (same)
            return old;
    }
    WindowClause *added = &VECTOR_ADD(scope->text->arena, query->windows);
    *added = window;
    return added;
}

static void compile_keys(Scope *scope, const PgQuery__SelectStmt *select)
{
    Query *query = scope->query;
    Arena *arena = scope->text->arena;

    for (size_t i = 0; i < select->n_sort_clause; i++) {
        const PgQuery__SortBy *item = select->sort_clause[i]->sort_by;
        VECTOR_ADD(arena, query->order) =
            sort_key(scope, item, compile_key(scope, item->node, false));
    }
    for (size_t i = 0; i < select->n_group_clause; i++)
        VECTOR_ADD(arena, query->group_by) = compile_key(scope, select->group_clause[i], true);
    for (size_t i = 0; i < select->n_distinct_clause; i++) {
        if (select->distinct_clause[i]->node_case != PG_QUERY__NODE__NODE__NOT_SET) {
            VECTOR_ADD(arena, query->distinct) =
                compile_key(scope, select->distinct_clause[i], false);
            continue;
        }
        foreach (const Target, target, query_draft(query)->targets)
            VECTOR_ADD(arena, query->distinct) = scalar_ranked(scope, target->value).expr;
    }
    scope->windows_of = NULL;
    if (select->having_clause)
        query->having = scalar_condition(scope, select->having_clause);
}

static const Expr *compile_count(const Scope *scope, const Node *node)
{
    Scope outside = *scope;
    outside.names.count = 0;
    outside.use = VALUE_DECIDES;
    const Expr *count = node ? scalar_compile_as(&outside, node, TYPE_INT) : NULL;
    if (count && count->op == EXPR_CONSTANT && count->constant.integer < 0)
        text_refuse(scope->text, node, "LIMIT and OFFSET must not be negative; correct it");
    return expr_is_null(count) ? NULL : count;
}

/* transformLockingClause: it reaches into subqueries in FROM, but not into sublinks. */
static void lock_inputs(Scope *scope, Query *query, InputSet inputs,
                        const PgQuery__LockingClause *clause)
{
    if (query->grouped || query->distinct.count || query->windows.count)
        text_refuse(scope->text, NULL,
                    "grouped, distinct or windowed rows cannot be locked; lock them in a subquery");
    foreach (const SpecialJoin, join, query->joins)
        inputs &= join->kind == JOIN_SEMI || join->kind == JOIN_ANTI ? ~join->right : inputs;
    while (inputs) {
        RangeEntry *entry = scope->statement->inputs.items[input_set_take(&inputs)];
        if (entry->kind == RANGE_SUBQUERY)
            foreach_ptr (Query, arm, entry->queries)
                lock_inputs(scope, arm, arm->from, clause);
        if (entry->kind != RANGE_TABLE)
            continue;
        /* Both pairs of enumerations run from the weakest to the strongest. */
        entry->row_lock = (RowLockMode)larger(
            entry->row_lock, clause->strength - PG_QUERY__LOCK_CLAUSE_STRENGTH__LCS_NONE);
        entry->wait_policy = (LockWaitPolicy)larger(
            entry->wait_policy, clause->wait_policy - PG_QUERY__LOCK_WAIT_POLICY__LockWaitBlock);
        query->locked |= input_bit(entry->input);
        scope->statement->writes = true;
    }
}

static void compile_locking(Scope *scope, const PgQuery__LockingClause *clause)
{
    InputSet inputs = 0;

    foreach (const FromName, name, scope->names)
        inputs |= clause->n_locked_rels == 0 ? name->lockable : 0;
    for (size_t i = 0; i < clause->n_locked_rels; i++) {
        const FromName *name =
            scope_find_name(scope, clause, clause->locked_rels[i]->range_var->relname);
        inputs |= name ? name->lockable : 0;
    }
    lock_inputs(scope, scope->query, inputs & scope->query->from, clause);
}

typedef VECTOR(QueryDraft *) Arms;

QueryDraft *subquery_compile_arm(Scope *scope, PgQuery__SelectStmt *select)
{
    Node node = {PROTOBUF_C_MESSAGE_INIT(&pg_query__node__descriptor),
                 PG_QUERY__NODE__NODE_SELECT_STMT, .select_stmt = select};
    return subquery_compile(scope, &node, false);
}

/* A UNION within one that removes at least as many duplicates gives it its own arms. */
static void add_arms(Scope *scope, PgQuery__SelectStmt *select, bool all, Arms *arms)
{
    if (select->op == PG_QUERY__SET_OPERATION__SETOP_UNION && (select->all || !all) &&
        !select->n_sort_clause && !select->limit_count && !select->limit_offset &&
        !select->with_clause) {
        add_arms(scope, select->larg, all, arms);
        add_arms(scope, select->rarg, all, arms);
    } else {
        VECTOR_ADD(scope->text->arena, *arms) = subquery_compile_arm(scope, select);
    }
}

/* INTERSECT and EXCEPT read the same rows as a semi- or anti-join of the two whole sides. */
static Targets compile_set_operation(Scope *scope, const PgQuery__SelectStmt *select)
{
    Query *query = scope->query;
    Arena *arena = scope->text->arena;
    Targets columns;

    if (select->op == PG_QUERY__SET_OPERATION__SETOP_UNION) {
        Arms arms = {0};
        add_arms(scope, select->larg, select->all, &arms);
        add_arms(scope, select->rarg, select->all, &arms);
        columns = from_add_queries(scope, "*SELECT*", arms.items, arms.count);
    } else {
        QueryDraft *sides[] = {subquery_compile_arm(scope, select->larg),
                               subquery_compile_arm(scope, select->rarg)};
        columns = from_add_queries(scope, "*SELECT* 1", &sides[0], 1);
        SpecialJoin join = {select->op == PG_QUERY__SET_OPERATION__SETOP_EXCEPT ? JOIN_ANTI
                                                                                : JOIN_SEMI,
                            .left = query->from};
        Targets others = from_add_queries(scope, "*SELECT* 2", &sides[1], 1);
        if (select->all || others.count != columns.count)
            text_refuse(scope->text, select->rarg,
                        "INTERSECT and EXCEPT are modelled without ALL, for sides with as many "
                        "columns; correct that, or " DESCRIBE_BY_PAGES);
        for (int i = 0; i < smaller(columns.count, others.count); i++)
            VECTOR_ADD(arena, join.on) =
                scalar_compare(scope, SQL_EQUAL, columns.items[i].value, others.items[i].value)
                    .expr;
        join.right = query->from & ~join.left;
        VECTOR_ADD(arena, query->joins) = join;
    }
    for (int i = 0; !select->all && i < columns.count; i++)
        VECTOR_ADD(arena, query->distinct) = columns.items[i].value.expr;
    return columns;
}

static Targets compile_values(Scope *scope, const PgQuery__SelectStmt *select)
{
    Arena *arena = scope->text->arena;
    Targets *rows = ARENA_ARRAY(arena, Targets, select->n_values_lists);

    for (size_t i = 0; i < select->n_values_lists; i++) {
        const PgQuery__List *list = select->values_lists[i]->list;
        for (size_t k = 0; k < list->n_items; k++)
            VECTOR_ADD(arena, rows[i]) =
                (Target){scalar_compile(scope, list->items[k]),
                         i == 0 ? arena_printf(arena, "column%zu", k + 1) : NULL};
    }
    return from_add_values(scope, "*VALUES*", rows, (int)select->n_values_lists);
}

/* `SELECT unnest(a), unnest(b)` has the rows of `FROM unnest(a, b)`. Returns false for another
 * list. */
static bool compile_unnested(Scope *scope, const PgQuery__SelectStmt *select, Targets *targets)
{
    PgQuery__FuncCall all = {0};
    Node **arrays = ARENA_ARRAY(scope->text->arena, Node *, select->n_target_list + 1);

    if (!scope->runs || select->n_from_clause > 0 || select->n_target_list == 0)
        return false;
    for (size_t i = 0; i < select->n_target_list; i++) {
        const Node *value = select->target_list[i]->res_target->val;
        if (!NODE_IS(value, FUNC_CALL))
            return false;
        all = *value->func_call;
        if (all.n_args != 1 ||
            !g_str_equal(tree_builtin_name(all.funcname, all.n_funcname), "unnest"))
            return false;
        arrays[i] = all.args[0];
    }
    all.args = arrays;
    all.n_args = select->n_target_list;
    *targets = from_add_unnest(scope, &all, "unnest", false);
    for (int i = 0; i < targets->count; i++)
        if (*select->target_list[i]->res_target->name)
            targets->items[i].name = select->target_list[i]->res_target->name;
    return true;
}

static void select_compile(Scope *scope, const PgQuery__SelectStmt *select)
{
    const SqlText *text = scope->text;
    Query *query = scope_begin_query(scope, QUERY_SELECT);
    Targets *targets = &query_draft(query)->targets;

    if (!tree_check(text, select,
                    "distinct_clause target_list from_clause where_clause group_clause "
                    "having_clause sort_clause limit_offset limit_count limit_option "
                    "locking_clause window_clause with_clause values_lists op all larg rarg"))
        return;
    if (select->limit_option == PG_QUERY__LIMIT_OPTION__LIMIT_OPTION_WITH_TIES)
        text_refuse(text, select->limit_count, "WITH TIES is not modelled; " DESCRIBE_BY_PAGES);
    query->returns_rows = true;
    with_compile(scope, select->with_clause, select);
    from_compile(scope, select->from_clause, select->n_from_clause);

    if (select->larg || select->n_values_lists) {
        *targets =
            select->larg ? compile_set_operation(scope, select) : compile_values(scope, select);
        VECTOR_ADD(text->arena, scope->names) = (FromName){.columns = *targets};
    } else if (!compile_unnested(scope, select, targets)) {
        scope->allows_aggregates = scope->runs;
        scope->windows_of = scope->runs ? select : NULL;
        scope->allows_series = select->n_from_clause == 0;
        *targets = targets_compile(scope, select->target_list, select->n_target_list);
        scope->allows_series = false;
    }
    scope->use = VALUE_DISCARDED;
    compile_keys(scope, select);
    scope->allows_aggregates = false;
    query->grouped = query->group_by.count || query->aggregates.count || query->having;
    foreach (const Target, target, *targets)
        if (query->grouped && !query->group_by.count && (target->value.expr->inputs & query->from))
            text_refuse(text, target->value.part,
                        "this column stands beside an aggregate; add GROUP BY, or aggregate it");

    conditions_compile(scope, select->where_clause, &query->where, query->from);
    query->limit = compile_count(scope, select->limit_count);
    query->offset = compile_count(scope, select->limit_offset);
    for (size_t i = 0; i < select->n_locking_clause; i++)
        compile_locking(scope, select->locking_clause[i]->locking_clause);
}

void query_compile(Scope *scope, const Node *node)
{
    if (NODE_IS(node, SELECT_STMT)) {
        scope->use = scope->outer ? scope->use : VALUE_DISCARDED;
        select_compile(scope, node->select_stmt);
    } else if (NODE_IS(node, INSERT_STMT)) {
        insert_compile(scope, node->insert_stmt);
    } else if (NODE_IS(node, UPDATE_STMT)) {
        update_compile(scope, node->update_stmt);
    } else if (NODE_IS(node, DELETE_STMT)) {
        delete_compile(scope, node->delete_stmt);
    } else if (NODE_IS(node, COPY_STMT)) {
        copy_compile(scope, node->copy_stmt);
    } else {
        scope_begin_query(scope, QUERY_SELECT);
        tree_refuse(scope->text, node);
    }

    QueryDraft *draft = query_draft(scope->query);
    foreach (const Target, target, draft->targets)
        VECTOR_ADD(scope->text->arena, draft->query.targets) = target->value.expr;
    draft->needs = ARENA_ARRAY(scope->text->arena, Need, draft->targets.count + 1);
    draft->query.outer = query_inputs_read(scope->statement, &draft->query, NULL) &
                         (input_bit(draft->first_input % MAX_INPUTS) - 1);
}

QueryDraft *subquery_compile(Scope *scope, const Node *node, bool lateral)
{
    Scope outer = *scope;
    Scope inner = {scope->catalog,      scope->text,     scope->statement,
                   .runs = scope->runs, .outer = &outer, .common_tables = scope->common_tables};
    int depth = 0;

    /* The targets of a query that feeds an INSERT are stored too. */
    bool stored = !NODE_IS(node, SELECT_STMT) ||
                  (!lateral && scope->query->kind == QUERY_INSERT && scope->use == VALUE_STORED);
    inner.use = stored ? VALUE_STORED : VALUE_DISCARDED;
    outer.names.count = lateral ? outer.names.count : 0;
    for (const Scope *level = scope; level; level = level->outer)
        depth++;
    if (depth > MAX_QUERY_DEPTH)
        text_refuse(scope->text, node, "the limit is %d queries within each other; nest fewer",
                    MAX_QUERY_DEPTH);
    if (scope->text->reporter->failed)
        scope_begin_query(&inner, QUERY_SELECT);
    else
        query_compile(&inner, node);
    return query_draft(inner.query);
}
