/* INSERT, UPDATE and DELETE. */
#include "tools/input/sql/statements/statements.h"

#include "tools/input/description.h"
#include "tools/input/sql/routines/routines.h"
#include "tools/input/sql/setup/create.h"
#include "tools/input/sql/setup/load.h"
#include "tools/input/sql/setup/source.h"
#include "tools/input/sql/setup/toast_tables.h"
#include "tools/input/sql/tree.h"

#include <string.h>

static const Expr *column_default(const Scope *scope, const void *part, int column)
{
    const SqlText *text = scope->text;
    const Table *table = scope->relation.table;
    const ColumnDetail *detail = &table->details.items[column];
    column_set_add(&table_family(scope->relation.table)->defaulted, column);
    if (!detail->sequence)
        return detail->default_value ? detail->default_value : typed_null(text, part).expr;

    const Expr *name = template_expr(text, part, detail->sequence->definition.name);
    if (scope->relation.name.expr && !table->definition->temporary &&
        !template_find_hole(table->template)) {
        /* Each table that the name can mean has a sequence of its own. */
        const char *suffix = detail->sequence->definition.name + strlen(table->template);
        name = expr_binary(text->arena, text_place(text, part), SQL_CONCAT,
                           scope->relation.name.expr, template_expr(text, part, suffix));
    }
    return scalar_server(scope, part, SERVER_NEXTVAL, TYPE_INT, name).expr;
}

/* Checks what can be checked now, and records which columns the value is made from. */
static const Expr *assign(Scope *scope, const void *part, int column, const Expr *value)
{
    const SqlText *text = scope->text;
    Table *table = scope->relation.table;
    const Column *target = &table->definition->columns.items[column];
    if (scope->runs && target->not_null && expr_is_null(value))
        text_refuse(text, part, "column %s is NOT NULL; give it a value", target->name);

    Value shape = value->constant;
    if (value->op != EXPR_CONSTANT && (target->bytes || target->pad_to) &&
        !expr_mentions_null(value))
        shape = column_value(target, 0);
    table_note_shape(table, column, shape);
    table_note_width(table, column, value);

    /* What comes from any other row is always computed (needs.c). */
    InputSet own = scope->query ? (InputSet)3 << scope->query->result : 0;
    if (value->inputs && !(value->inputs & ~own)) {
        ColumnFlow *flow = &VECTOR_ADD(text->arena, scope->catalog->flows);
        *flow = (ColumnFlow){table, .target = column};
        expr_add_columns(value, &flow->sources);
    }

    /* The set-up's values are ranked when their formulas are written. */
    Expr *ranked = target->kind == COLUMN_TEXT && scope->runs
                       ? expr_rank(text->arena, &text->reporter->order, value)
                       : NULL;
    if (!ranked)
        return value;
    VECTOR_ADD(text->arena, scope->catalog->ranks) = (RankUse){ranked, table, column};
    return ranked;
}

static const Expr *store(const Scope *scope, int column, Typed value, bool overriding)
{
    const Table *table = scope->relation.table;
    if (table->details.items[column].always && !overriding)
        text_refuse(scope->text, value.part, "column %s is GENERATED ALWAYS; leave it out",
                    table->definition->columns.items[column].name);
    const DeclaredType *type = &table->details.items[column].type;
    if (type->length && value.literal && !template_find_hole(value.literal)) {
        g_autofree char *trimmed = g_strchomp(g_strdup(value.literal));
        if (g_utf8_strlen(trimmed, -1) > type->length)
            text_refuse(scope->text, value.part, "column %s takes %d characters; shorten this",
                        table->definition->columns.items[column].name, type->length);
    }
    return typed_store(scope->text, value, type).expr;
}

void insert_add_row(Scope *scope, const void *part, const Expr **row)
{
    Table *table = scope->relation.table;
    for (int i = 0; i < table->definition->columns.count; i++)
        row[i] = assign(scope, part, i, row[i] ? row[i] : column_default(scope, part, i));
    VECTOR_ADD(scope->text->arena, scope->query->rows) = row;
    if (scope->runs && !scope->text->reporter->failed)
        load_preview_row(scope->text, table, row);
}

int columns_read_list(const Scope *scope, Node *const *names, size_t count, int *columns)
{
    const Table *table = scope->relation.table;
    if (count == 0) {
        for (int i = 0; i < table->definition->columns.count; i++)
            columns[i] = i;
        return table->definition->columns.count;
    }

    ColumnSet seen = {0};
    for (size_t i = 0; i < count; i++) {
        bool is_target = NODE_IS(names[i], RES_TARGET);
        if (is_target && !tree_check(scope->text, names[i]->res_target, "name val"))
            return -1;
        const char *name = is_target ? names[i]->res_target->name : names[i]->string->sval;
        int column = table_need_column(table, scope->text, names[i], name);
        if (column >= 0 && column_set_has(&seen, column))
            text_refuse(scope->text, names[i], "column %s is named twice; leave one out", name);
        if (scope->text->reporter->failed)
            return -1;
        column_set_add(&seen, column);
        columns[i] = column;
    }
    return (int)count;
}

/* Where an INSERT's values go. */
typedef struct Destination {
    int columns[MAX_COLUMNS];
    int count;
    bool listed, overriding;
} Destination;

/* A value without an expression stands for DEFAULT. */
static void add_values(Scope *scope, const Destination *to, const Targets *values)
{
    const void *part = values->count ? values->items[0].value.part : NULL;
    if (values->count > to->count || (to->listed && values->count < to->count)) {
        text_refuse(scope->text, part, "there are %d values for %d columns; make them match",
                    values->count, to->count);
        return;
    }
    const Expr **row = ARENA_ARRAY(scope->text->arena, const Expr *,
                                   scope->relation.table->definition->columns.count + 1);
    for (int i = 0; i < values->count; i++)
        if (values->items[i].value.expr)
            row[to->columns[i]] =
                store(scope, to->columns[i], values->items[i].value, to->overriding);
    insert_add_row(scope, part, row);
}

/* INSERT ... SELECT. A simple query is pulled up, so its targets are the row's own expressions. */
static void compile_selected(Scope *scope, const Destination *to, const Node *source)
{
    Query *query = scope->query;

    if (!scope->runs) {
        LoadedRows rows;
        Targets values = source_compile(scope, source->select_stmt, &rows);
        query->series = load_series_bounds(scope->text, &rows);
        if (!scope->text->reporter->failed)
            add_values(scope, to, &values);
        return;
    }
    QueryDraft *draft = subquery_compile(scope, source, false);
    Targets values = draft->targets;
    if (query_is_simple(&draft->query)) {
        from_pull_up(scope, &draft->query, &query->where);
    } else {
        for (int i = 0; i < smaller(values.count, to->count); i++)
            values.items[i].value =
                typed_store(scope->text, values.items[i].value,
                            &scope->relation.table->details.items[to->columns[i]].type);
        values = from_add_queries(scope, "*SELECT*", &draft, 1);
    }
    add_values(scope, to, &values);
}

static void compile_source(Scope *scope, const Destination *to, const Node *node)
{
    const SqlText *text = scope->text;
    const PgQuery__SelectStmt *source = node->select_stmt;
    if (source->n_values_lists == 0) {
        compile_selected(scope, to, node);
        return;
    }

    Scope inner = *scope;
    inner.names.count = 0;
    tree_check(text, source, "values_lists");
    inner.allows_series = source->n_values_lists == 1;
    Targets values = {0};
    for (size_t i = 0; i < source->n_values_lists && !text->reporter->failed; i++) {
        const PgQuery__List *list = source->values_lists[i]->list;
        values.count = 0;
        for (size_t k = 0; k < list->n_items; k++) {
            const Node *item = list->items[k];
            VECTOR_ADD(text->arena, values).value = NODE_IS(item, SET_TO_DEFAULT)
                                                        ? (Typed){.part = item}
                                                        : scalar_compile(&inner, item);
        }
        add_values(scope, to, &values);
    }
}

/* The value of one column in SET (a, b) = (x, y), or the node itself. */
static const Node *assigned_node(const SqlText *text, const Node *node)
{
    if (!NODE_IS(node, MULTI_ASSIGN_REF))
        return node;
    const PgQuery__MultiAssignRef *several = node->multi_assign_ref;
    if (!NODE_IS(several->source, ROW_EXPR))
        return several->source;
    if (several->source->row_expr->n_args == (size_t)several->ncolumns)
        return several->source->row_expr->args[several->colno - 1];
    text_refuse(text, node, "the columns and the values differ in number; make them match");
    return several->source;
}

static void compile_assignments(Scope *scope, Node *const *items, size_t count)
{
    int columns[MAX_COLUMNS];
    int found = columns_read_list(scope, items, count, columns);
    Table *table = scope->relation.table;
    const Typed *selected = NULL; /* the rest of (a, b) = (SELECT ...) */
    table->has_wide_update |= found > 1;
    for (int i = 0; i < found; i++) {
        ColumnDetail *detail = &table->details.items[columns[i]];
        int stand_ins = scope->catalog->stand_ins;
        const Node *node = assigned_node(scope->text, items[i]->res_target->val);
        const Node *written = items[i]->res_target->val;
        if (!NODE_IS(written, MULTI_ASSIGN_REF) || written->multi_assign_ref->source != node ||
            !NODE_IS(node, SUB_LINK))
            selected = NULL;
        else if (written->multi_assign_ref->colno == 1)
            selected =
                sublink_compile_row(scope, node->sub_link, written->multi_assign_ref->ncolumns);
        const Expr *value =
            NODE_IS(node, SET_TO_DEFAULT)
                ? column_default(scope, node, columns[i])
                : store(scope, columns[i], selected ? *selected++ : scalar_compile(scope, node),
                        false);
        bool merges = detail->type.is_document && value->op == SQL_CONCAT &&
                      expr_contains(value, EXPR_COLUMN);
        detail->updated = true;
        VECTOR_ADD(scope->text->arena, scope->query->assignments) = (Assignment){
            columns[i], assign(scope, node, columns[i], value),
            merges || (scope->catalog->stand_ins > stand_ins &&
                       (value->op == EXPR_CONSTANT || expr_contains(value, EXPR_COLUMN)))};
    }
}

static void compile_conflict(Scope *scope, const PgQuery__OnConflictClause *clause)
{
    Query *query = scope->query;
    query->on_conflict = CONFLICT_DO_NOTHING;
    if (clause->infer)
        query->conflict_index =
            table_infer_arbiter(scope->catalog, scope->text, scope->relation.table, clause->infer);
    if (clause->action == PG_QUERY__ON_CONFLICT_ACTION__ONCONFLICT_NOTHING)
        return;

    if (!clause->infer)
        text_refuse(scope->text, clause, "DO UPDATE needs a key; write ON CONFLICT (columns)");
    query->on_conflict = CONFLICT_DO_UPDATE;
    triggers_reach(scope, scope->relation.table, EVENT_UPDATE);
    FromName excluded = {"excluded", scope->relation.table, .input = query->result + 1};
    memset(&excluded.merged, 0xff, sizeof excluded.merged);
    VECTOR_ADD(scope->text->arena, scope->names) = excluded;
    compile_assignments(scope, clause->target_list, clause->n_target_list);
    if (clause->where_clause)
        query->conflict_where = scalar_condition(scope, clause->where_clause);
    scope->names.count--;
}

static void compile_returning(Scope *scope, Node *const *items, size_t count)
{
    scope->use = VALUE_DISCARDED;
    scope->query->returns_rows = count > 0;
    query_draft(scope->query)->targets = targets_compile(scope, items, count);
}

void insert_compile(Scope *scope, const PgQuery__InsertStmt *insert)
{
    scope_begin_query(scope, QUERY_INSERT);
    Destination to = {
        .listed = insert->n_cols > 0,
        .overriding = insert->override == PG_QUERY__OVERRIDING_KIND__OVERRIDING_SYSTEM_VALUE,
    };
    if (insert->override == PG_QUERY__OVERRIDING_KIND__OVERRIDING_USER_VALUE)
        text_refuse(scope->text, NULL, "OVERRIDING USER VALUE is not modelled; write DEFAULT");
    if (!tree_check(scope->text, insert,
                    "relation cols select_stmt on_conflict_clause returning_list override "
                    "with_clause") ||
        !scope_open_result(scope, insert->relation))
        return;
    with_compile(scope, insert->with_clause, insert);
    to.count = columns_read_list(scope, insert->cols, insert->n_cols, to.columns);
    if (to.count < 0)
        return;

    if (insert->select_stmt)
        compile_source(scope, &to, insert->select_stmt);
    else
        add_values(scope, &to, &(Targets){0});
    if (insert->on_conflict_clause)
        compile_conflict(scope, insert->on_conflict_clause);
    compile_returning(scope, insert->returning_list, insert->n_returning_list);
}

void update_compile(Scope *scope, const PgQuery__UpdateStmt *update)
{
    Query *query = scope_begin_query(scope, QUERY_UPDATE);
    if (!tree_check(scope->text, update,
                    "relation target_list from_clause where_clause returning_list with_clause") ||
        !scope_open_result(scope, update->relation))
        return;
    with_compile(scope, update->with_clause, update);
    from_compile(scope, update->from_clause, update->n_from_clause);
    compile_assignments(scope, update->target_list, update->n_target_list);
    conditions_compile(scope, update->where_clause, &query->where, query->from);
    compile_returning(scope, update->returning_list, update->n_returning_list);
}

void delete_compile(Scope *scope, const PgQuery__DeleteStmt *deletion)
{
    Query *query = scope_begin_query(scope, QUERY_DELETE);
    if (!tree_check(scope->text, deletion,
                    "relation using_clause where_clause returning_list with_clause") ||
        !scope_open_result(scope, deletion->relation))
        return;
    with_compile(scope, deletion->with_clause, deletion);
    from_compile(scope, deletion->using_clause, deletion->n_using_clause);
    conditions_compile(scope, deletion->where_clause, &query->where, query->from);
    compile_returning(scope, deletion->returning_list, deletion->n_returning_list);
}
