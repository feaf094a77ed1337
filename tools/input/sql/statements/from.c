/* WITH and FROM (parse_cte.c, parse_clause.c), with the pulling up of simple subqueries. */
#include "results/record/idioms.h"
#include "tools/input/sql/statements/statements.h"

#include "tools/input/description.h"
#include "tools/input/sql/routines/routines.h"
#include "tools/input/sql/tree.h"

#include <string.h>

/* ---- Inputs ---- */

static RangeEntry *add_to_from(Scope *scope, RangeKind kind, const char *alias, Table *table)
{
    RangeEntry *entry = scope_add_input(scope, kind, alias, table);
    scope->query->from |= input_bit(entry->input);
    return entry;
}

static RangeEntry *add_table(Scope *scope, const PgQuery__RangeVar *written, Relation *relation)
{
    if (!catalog_resolve(scope->catalog, scope->text, written, relation))
        return NULL;
    RangeEntry *entry = add_to_from(scope, RANGE_TABLE, relation->alias, relation->table);
    entry->table = relation->name;
    VECTOR_ADD(scope->text->arena, scope->names) = (FromName){
        relation->alias, relation->table, entry->input, .lockable = input_bit(entry->input)};
    return entry;
}

bool scope_open_result(Scope *scope, const PgQuery__RangeVar *written)
{
    Query *query = scope->query;
    RangeEntry *entry = add_table(scope, written, &scope->relation);

    if (!entry)
        return false;
    entry->is_result = entry->needs_values = scope->statement->writes = true;
    query->result = entry->input;
    Table *family = table_family(scope->relation.table);
    *(query->kind == QUERY_DELETE ? &family->deleted : &family->written) = true;
    triggers_reach(scope, scope->relation.table,
                   query->kind == QUERY_UPDATE   ? EVENT_UPDATE
                   : query->kind == QUERY_DELETE ? EVENT_DELETE
                                                 : EVENT_INSERT);
    if (query->kind == QUERY_INSERT || query->kind == QUERY_COPY) {
        query->from = 0;
        scope_add_input(scope, RANGE_UNSCANNED, "excluded", scope->relation.table);
    }
    return !scope->text->reporter->failed;
}

/* Gives the rows' columns their common types, and returns the entry's fields for them. */
static Targets fields_of(Scope *scope, RangeEntry *entry, const Targets *rows, int count)
{
    g_autofree Typed *column = g_new(Typed, count);
    Targets fields = {0};

    for (int i = 0; i < count; i++)
        if (rows[i].count != rows->count)
            text_refuse(scope->text, rows[i].count ? rows[i].items->value.part : NULL,
                        "this has %d columns, and the first has %d; make them match", rows[i].count,
                        rows->count);
    for (int k = 0; k < rows->count && !scope->text->reporter->failed; k++) {
        const Expr *unknown = NULL;
        for (int i = 0; i < count; i++) {
            column[i] = rows[i].items[k].value;
            unknown = column[i].expr->op == SQL_STAND_IN ? column[i].expr : unknown;
        }
        SqlType type = scalar_unify(scope, column, count);
        for (int i = 0; i < count; i++)
            rows[i].items[k].value = column[i];
        column->type = type;

        Scope quiet = *scope;
        quiet.use = VALUE_DISCARDED;
        Typed field = scalar_field(scope, *column, entry->input, k);
        if (unknown)
            field = scalar_stand_in(&quiet, field.part, unknown->name, field.type, &field, 1);
        VECTOR_ADD(scope->text->arena, fields) = (Target){field, rows->items[k].name};
    }
    entry->field_count = fields.count;
    return fields;
}

Targets from_add_queries(Scope *scope, const char *alias, QueryDraft *const *arms, int count)
{
    RangeEntry *entry = add_to_from(scope, RANGE_SUBQUERY, alias, NULL);
    g_autofree Targets *rows = g_new(Targets, count);

    for (int i = 0; i < count; i++) {
        VECTOR_ADD(scope->text->arena, entry->queries) = &arms[i]->query;
        entry->lateral |= arms[i]->query.outer;
        rows[i] = arms[i]->targets;
    }
    return fields_of(scope, entry, rows, count);
}

Targets from_add_values(Scope *scope, const char *alias, const Targets *rows, int count)
{
    Arena *arena = scope->text->arena;
    RangeEntry *entry = add_to_from(scope, RANGE_VALUES, alias, NULL);
    Targets fields = fields_of(scope, entry, rows, count);

    for (int i = 0; i < count && fields.count > 0; i++) {
        const Expr **row = ARENA_ARRAY(arena, const Expr *, fields.count);
        for (int k = 0; k < fields.count; k++) {
            row[k] = rows[i].items[k].value.expr;
            entry->lateral |= row[k]->inputs;
        }
        VECTOR_ADD(arena, entry->rows) = row;
    }
    return fields;
}

/* ---- Subqueries ---- */

bool query_is_simple(const Query *query)
{
    return query->kind == QUERY_SELECT && !query->grouped && !query->distinct.count &&
           !query->order.count && !query->limit && !query->offset && !query->locked &&
           !query->windows.count;
}

void from_pull_up(Scope *scope, const Query *query, ExprList *conditions)
{
    scope->query->from |= query->from;
    foreach (const SpecialJoin, join, query->joins)
        VECTOR_ADD(scope->text->arena, scope->query->joins) = *join;
    foreach_ptr (const Expr, condition, query->where)
        VECTOR_ADD(scope->text->arena, *conditions) = condition;
}

Targets from_add_subquery(Scope *scope, const char *alias, QueryDraft *draft, ExprList *conditions)
{
    Arena *arena = scope->text->arena;
    const Query *query = &draft->query;
    InputSet never_null = query->from;
    bool pulls_up = conditions && query_is_simple(query);

    foreach (const SpecialJoin, join, query->joins)
        never_null &= ~(join->right | (join->kind == JOIN_FULL ? join->left : 0));
    foreach (const Target, target, draft->targets)
        pulls_up &= !expr_varies(target->value.expr);
    if (!pulls_up || !never_null)
        return from_add_queries(scope, alias, &draft, 1);

    /* PlaceHolderVar: under an outer join, a column must be null when the subquery has no row. */
    from_pull_up(scope, query, conditions);
    foreach (Target, target, draft->targets) {
        Typed *value = &target->value;
        if (conditions == &scope->query->where ||
            (expr_strict_inputs(value->expr, false) & query->from))
            continue;
        Typed arms[] = {{.expr = expr_has_row(arena, __builtin_ctzll(never_null))},
                        *value,
                        typed_null(scope->text, value->part)};
        *value = scalar_call(scope, value->part, EXPR_CASE,
                             value->type == TYPE_LITERAL ? TYPE_TEXT : value->type, arms, 3);
    }
    return draft->targets;
}

/* ---- WITH ---- */

struct CommonTable {
    const PgQuery__CommonTableExpr *written;
    Scope *scope;      /* as it was where the table is defined */
    QueryDraft *draft; /* NULL if it is inlined */
    CommonTable *earlier;
    InputSet round; /* while its recursive step is read: the input that stands for the round */
};

typedef struct Mentions {
    const char *name;
    int count;
    bool has_effects;
} Mentions;

static void count_mentions(const Node *node, void *data)
{
    Mentions *mentions = data;

    mentions->count += NODE_IS(node, RANGE_VAR) && !*node->range_var->schemaname &&
                       g_str_equal(node->range_var->relname, mentions->name);
    mentions->has_effects |=
        NODE_IS(node, LOCKING_CLAUSE) ||
        (NODE_IS(node, FUNC_CALL) &&
         word_in(tree_last_name(node->func_call->funcname, node->func_call->n_funcname),
                 "random nextval clock_timestamp pg_sleep gen_random_uuid uuidv4 uuidv7"));
}

static QueryDraft *materialise(const Scope *scope, const CommonTable *table, QueryDraft *draft)
{
    if (draft->query.outer & ~table->round)
        text_refuse(
            scope->text, table->written,
            "a materialised CTE that reads an outer query is not modelled; " DESCRIBE_BY_PAGES);
    draft->query.number = scope->statement->subqueries.count;
    VECTOR_ADD(scope->text->arena, scope->statement->subqueries) = &draft->query;
    return draft;
}

static void compile_recursive(const Scope *scope, CommonTable *table, int mentions)
{
    const SqlText *text = scope->text;
    const Node *node = table->written->ctequery;
    const PgQuery__SelectStmt *both = NODE_IS(node, SELECT_STMT) ? node->select_stmt : NULL;

    if (!both || both->op != PG_QUERY__SET_OPERATION__SETOP_UNION || mentions > 1) {
        text_refuse(text, table->written,
                    "a recursive CTE is a UNION whose second part names it once; write it so");
        return;
    }
    tree_check(text, both, "op all larg rarg");
    table->draft = materialise(scope, table, subquery_compile_arm(table->scope, both->larg));
    table->round = input_bit(scope_add_input(scope, RANGE_UNSCANNED, NULL, NULL)->input);
    table->scope->common_tables = table;
    QueryDraft *step = materialise(scope, table, subquery_compile_arm(table->scope, both->rarg));
    table->round = 0;

    if (step->targets.count != table->draft->targets.count)
        text_refuse(text, both->rarg, "the two parts differ in their columns; make them match");
    for (int i = 0; i < step->targets.count && !text->reporter->failed; i++) {
        Typed *value = &step->targets.items[i].value;
        *value = scalar_ranked(
            scope, typed_convert(text, *value, table->draft->targets.items[i].value.type));
    }
    table->draft->query.step = &step->query;
    table->draft->query.step_is_distinct = !both->all;
}

/* SS_process_ctes: one that is used once, and has no effects, is a subquery in that place. */
void with_compile(Scope *scope, const PgQuery__WithClause *with, const void *statement)
{
    const SqlText *text = scope->text;

    if (with && !scope->runs)
        tree_check(text, statement, "");
    for (size_t i = 0; with && i < with->n_ctes && !text->reporter->failed; i++) {
        const PgQuery__CommonTableExpr *written = with->ctes[i]->common_table_expr;
        Mentions all = {.name = written->ctename}, own = all;
        bool writes = !NODE_IS(written->ctequery, SELECT_STMT);

        tree_walk(statement, count_mentions, &all);
        tree_walk(written->ctequery, count_mentions, &own);
        if (writes && scope->outer)
            text_refuse(text, written, "a WITH that writes must be at the top; move it there");
        tree_check(text, written, "ctename aliascolnames ctematerialized ctequery");

        CommonTable *table = ARENA_NEW(text->arena, CommonTable);
        *table =
            (CommonTable){written, ARENA_NEW(text->arena, Scope), NULL, scope->common_tables, 0};
        *table->scope = *scope;
        table->scope->use = VALUE_DISCARDED;
        if (with->recursive && own.count > 0)
            compile_recursive(scope, table, own.count);
        else if (writes || own.has_effects ||
                 written->ctematerialized == PG_QUERY__CTEMATERIALIZE__CTEMaterializeAlways ||
                 ((all.count - own.count > 1 || !scope->catalog->inlines_ctes) &&
                  written->ctematerialized != PG_QUERY__CTEMATERIALIZE__CTEMaterializeNever))
            table->draft =
                materialise(scope, table, subquery_compile(table->scope, written->ctequery, false));
        scope->common_tables = table;
    }
}

/* ---- FROM ---- */

static Targets renamed(const Scope *scope, Targets columns, Node *const *names, size_t count)
{
    Targets copy = {0};

    if ((int)count > columns.count || columns.count > MAX_COLUMNS)
        text_refuse(scope->text, count ? names[0] : NULL,
                    "there are %zu names for %d columns, of at most %d; give fewer", count,
                    columns.count, MAX_COLUMNS);
    for (int i = 0; i < smaller(columns.count, MAX_COLUMNS); i++)
        VECTOR_ADD(scope->text->arena, copy) =
            (Target){columns.items[i].value,
                     i < (int)count ? names[i]->string->sval : columns.items[i].name};
    return copy;
}

static void add_name(Scope *scope, const char *name, const PgQuery__Alias *alias, Targets columns,
                     InputSet lockable)
{
    columns =
        renamed(scope, columns, alias ? alias->colnames : NULL, alias ? alias->n_colnames : 0);
    VECTOR_ADD(scope->text->arena, scope->names) =
        (FromName){alias ? alias->aliasname : name, .columns = columns, .lockable = lockable};
}

/* ApplyRetrieveRule: a view is a subquery. Returns false if the name is not a view's. */
static bool add_view(Scope *scope, const PgQuery__RangeVar *written, ExprList *conditions)
{
    const char *name = tree_relation_name(scope->text, written);
    const View *view = name ? g_hash_table_lookup(scope->catalog->views, name) : NULL;
    if (!view)
        return false;

    Scope apart = *scope;
    InputSet before = scope->query->from;
    apart.text = view->text;
    apart.common_tables = NULL;
    apart.use = VALUE_DISCARDED;
    Targets columns =
        from_add_subquery(scope, written->relname,
                          subquery_compile(&apart, view->statement->query, false), conditions);
    columns = renamed(scope, columns, view->statement->aliases, view->statement->n_aliases);
    add_name(scope, written->relname, written->alias, columns, scope->query->from & ~before);
    return true;
}

static void add_named(Scope *scope, const PgQuery__RangeVar *written, ExprList *conditions)
{
    const char *alias = written->alias ? written->alias->aliasname : written->relname;
    const CommonTable *table = *written->schemaname ? NULL : scope->common_tables;

    while (table && !g_str_equal(table->written->ctename, written->relname))
        table = table->earlier;
    if (!table) {
        if (!add_view(scope, written, conditions))
            add_table(scope, written, &(Relation){0});
        return;
    }

    Targets columns;
    if (table->draft) {
        columns = from_add_queries(scope, alias, &table->draft, 1);
        RangeEntry *entry = scope->statement->inputs.items[scope->statement->inputs.count - 1];
        entry->kind = RANGE_CTE;
        entry->lateral = table->round;
        entry->is_work_table = table->round != 0;
    } else {
        QueryDraft *draft = subquery_compile(table->scope, table->written->ctequery, false);
        columns = from_add_subquery(scope, alias, draft, conditions);
    }
    add_name(
        scope, alias, written->alias,
        renamed(scope, columns, table->written->aliascolnames, table->written->n_aliascolnames), 0);
}

Targets from_add_unnest(Scope *scope, const PgQuery__FuncCall *call, const char *alias,
                        bool numbered)
{
    Arena *arena = scope->text->arena;
    VECTOR(Targets) rows = {0};

    for (size_t k = 0; k < call->n_args; k++) {
        TypedList elements = {0};
        scalar_add_elements(scope, call->args[k], &elements);
        for (int i = 0; i < elements.count; i++) {
            if (i == rows.count)
                VECTOR_ADD(arena, rows) = (Targets){0};
            VECTOR_ADD(arena, rows.items[i]) = (Target){elements.items[i], alias};
        }
    }
    for (int i = 0; numbered && i < rows.count; i++)
        VECTOR_ADD(arena, rows.items[i]) =
            (Target){typed_integer(scope->text, call, i + 1), "ordinality"};
    if (rows.count > 0)
        return from_add_values(scope, alias, rows.items, rows.count);
    text_refuse(scope->text, call, "unnest() has no elements here; give it some");
    return (Targets){0};
}

static void add_function(Scope *scope, const PgQuery__RangeFunction *item)
{
    const SqlText *text = scope->text;
    const Node *node = item->functions[0]->list->items[0];
    const PgQuery__FuncCall *call = NODE_IS(node, FUNC_CALL) ? node->func_call : NULL;
    const char *name = call ? tree_builtin_name(call->funcname, call->n_funcname) : "";
    const char *alias = item->alias ? item->alias->aliasname : name;
    Targets columns = {0};

    tree_check(text, item,
               g_str_equal(name, "unnest") ? "functions alias lateral ordinality"
                                           : "functions alias lateral");
    if (g_str_equal(name, "generate_series")) {
        Typed value = scalar_series(scope, call);
        VECTOR_ADD(text->arena, columns) = (Target){value, alias};
        if (scope->runs)
            scope->query->series = (SeriesBounds){0};
    } else if (g_str_equal(name, "unnest") && scope->runs) {
        columns = from_add_unnest(scope, call, alias, item->ordinality);
    } else if (routine_call_in_from(scope, call, &columns)) {
        name = tree_last_name(call->funcname, call->n_funcname);
        if (columns.count == 1 && !*columns.items->name)
            columns.items->name = item->alias ? alias : name;
    } else {
        text_refuse(text, node, "this function is not modelled in FROM; " DESCRIBE_BY_PAGES);
    }
    add_name(scope, name, item->alias, columns, 0);
}

/* Finds a column of USING among some FROM items, and leaves it to qualified names. */
static Typed take_merged(Scope *scope, const void *part, const char *column, int first, int end)
{
    for (FromName *name = scope->names.items + first; first++ < end; name++) {
        for (int i = 0; i < from_name_width(name); i++) {
            if (!g_strcmp0(from_name_column(name, i), column) &&
                !column_set_has(&name->merged, i)) {
                column_set_add(&name->merged, i);
                return from_name_value(scope, part, name, i);
            }
        }
    }
    text_refuse(scope->text, part, "a side of the join has no column %s; correct USING", column);
    return typed_null(scope->text, part);
}

static void add_item(Scope *scope, const Node *item, ExprList *conditions);

/*
 * An inner join leaves no trace but its conditions. Those from within a side that an outer join
 * fills with nulls become that join's own. A full join's sides have no place for any.
 */
static void add_join(Scope *scope, const Node *item, ExprList *conditions)
{
    const PgQuery__JoinExpr *written = item->join_expr;
    Query *query = scope->query;
    Arena *arena = scope->text->arena;
    bool is_inner = written->jointype == PG_QUERY__JOIN_TYPE__JOIN_INNER;
    bool is_right = written->jointype == PG_QUERY__JOIN_TYPE__JOIN_RIGHT;
    bool is_full = written->jointype == PG_QUERY__JOIN_TYPE__JOIN_FULL;
    SpecialJoin join = {.kind = is_full ? JOIN_FULL : JOIN_LEFT};
    ExprList *on = is_inner ? conditions : &join.on;

    tree_check(scope->text, written, "jointype larg rarg using_clause quals");
    if (!on) {
        text_refuse(scope->text, item,
                    "an inner join within a full join is not modelled; put it in a subquery");
        return;
    }
    InputSet before = query->from;
    int first = scope->names.count;
    add_item(scope, written->larg, is_full ? NULL : is_right ? on : conditions);
    InputSet left = query->from & ~before;
    int middle = scope->names.count;
    add_item(scope, written->rarg, is_full ? NULL : is_right ? conditions : on);
    InputSet right = query->from & ~before & ~left;

    FromName merged = {0};
    for (size_t i = 0; i < written->n_using_clause; i++) {
        const char *column = written->using_clause[i]->string->sval;
        Typed sides[] = {take_merged(scope, item, column, first, middle),
                         take_merged(scope, item, column, middle, scope->names.count)};
        VECTOR_ADD(arena, *on) = scalar_compare(scope, SQL_EQUAL, sides[0], sides[1]).expr;
        VECTOR_ADD(arena, merged.columns) =
            (Target){is_full ? scalar_call(scope, item, SQL_COALESCE, sides->type, sides, 2)
                             : sides[is_right],
                     column};
    }
    if (merged.columns.count > 0) { /* they come first in a select list's star */
        VECTOR_ADD(arena, scope->names) = merged;
        FromName *names = scope->names.items + first;
        memmove(names + 1, names, (scope->names.count - 1 - first) * sizeof *names);
        *names = merged;
    }
    conditions_compile(scope, written->quals, on, is_inner ? left | right : 0);

    join.left = is_right ? right : left;
    join.right = is_right ? left : right;
    if (!is_inner)
        VECTOR_ADD(arena, query->joins) = join;
}

static void add_item(Scope *scope, const Node *item, ExprList *conditions)
{
    if (NODE_IS(item, RANGE_FUNCTION)) {
        add_function(scope, item->range_function);
    } else if (NODE_IS(item, RANGE_VAR)) {
        add_named(scope, item->range_var, conditions);
    } else if (NODE_IS(item, JOIN_EXPR)) {
        add_join(scope, item, conditions);
    } else if (NODE_IS(item, RANGE_SUBSELECT)) {
        const PgQuery__RangeSubselect *written = item->range_subselect;
        const char *alias = written->alias ? written->alias->aliasname : "unnamed_subquery";
        InputSet before = scope->query->from;
        QueryDraft *draft = subquery_compile(scope, written->subquery, written->lateral);
        Targets columns = from_add_subquery(scope, alias, draft, conditions);
        add_name(scope, alias, written->alias, columns, scope->query->from & ~before);
    } else {
        tree_refuse(scope->text, item);
    }
}

void from_compile(Scope *scope, Node *const *items, size_t count)
{
    for (size_t i = 0; i < count && !scope->text->reporter->failed; i++)
        add_item(scope, items[i], &scope->query->where);
}
