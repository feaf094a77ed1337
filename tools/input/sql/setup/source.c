#include "tools/input/sql/setup/source.h"

#include "results/record/idioms.h"
#include "tools/input/sql/setup/derived.h"
#include "tools/input/sql/setup/load.h"
#include "tools/input/sql/statements/statements.h"
#include "tools/input/sql/tree.h"

#include <stdlib.h>

enum {
    MOST_LISTED_ROWS = 50000000, /* that WHERE or ORDER BY looks at */
    MOST_SORT_KEYS = 8,
};

/* ---- Numbering rows ---- */

static const Expr *replace_series(const Expr *node, void *series)
{
    return node->op == EXPR_SERIES ? series : NULL;
}

/* Makes expressions of the rows' series into expressions of `number`, which counts them from 0. */
static void renumber(const SqlText *text, Targets *columns, const LoadedRows *rows, Typed number)
{
    Typed series = typed_with(text, SQL_MULTIPLY, TYPE_INT, number, rows->series_step);
    series = typed_with(text, SQL_ADD, TYPE_INT, series, rows->series_first);
    foreach (Target, column, *columns)
        column->value.expr =
            expr_rewrite(text->arena, column->value.expr, replace_series, (void *)series.expr);
}

static Typed row_number(const SqlText *text)
{
    return (Typed){expr_series(text->arena), .type = TYPE_INT};
}

static LoadedRows numbered(int64_t count)
{
    return (LoadedRows){count, .series_step = 1};
}

/* The number of each row that is left, among those that there were. */
static Typed listed_number(const SqlText *text, const int64_t *numbers)
{
    Expr *list = (Expr *)expr_constant(text->arena, value_int(0));
    list->prepared = numbers;
    return typed_binary(text, SQL_LISTED, TYPE_INT, row_number(text), (Typed){.expr = list});
}

static bool check_listed(const SqlText *text, int64_t count)
{
    return count <= MOST_LISTED_ROWS || text_refuse(text, NULL,
                                                    "the limit is %d rows for a set-up to test or "
                                                    "sort; compute the rows from one series",
                                                    MOST_LISTED_ROWS);
}

/* ---- FROM ---- */

typedef struct Item {
    FromName name;
    LoadedRows rows;
} Item;

typedef struct From {
    Scope *scope;
    VECTOR(Item) items;
    VECTOR(const Node *) conditions;
} From;

/* Rows that come one lot after another: a table's loads, or the rows of VALUES. */
static Targets concatenate(const SqlText *text, Targets *lots, const LoadedRows *rows, int count,
                           LoadedRows *all)
{
    Targets columns = {0};
    g_autofree const Expr **arms = g_new(const Expr *, 2 * count + 1);

    *all = numbered(0);
    for (int i = 0; i < count; i++) {
        renumber(text, &lots[i], &rows[i],
                 typed_with(text, SQL_SUBTRACT, TYPE_INT, row_number(text), all->count));
        all->count += rows[i].count;
        arms[2 * i] = typed_with(text, SQL_LESS, TYPE_BOOL, row_number(text), all->count).expr;
    }
    for (int k = 0; k < lots->count; k++) {
        for (int i = 0; i < count; i++)
            arms[2 * i + (i + 1 < count)] = lots[i].items[k].value.expr;
        Target column = lots->items[k];
        column.value.literal = NULL;
        if (count > 1)
            column.value.expr =
                expr_call(text->arena, text_place(text, NULL), EXPR_CASE, 2 * count - 1, arms);
        VECTOR_ADD(text->arena, columns) = column;
    }
    return columns;
}

static Targets read_table(const Scope *scope, const PgQuery__RangeVar *written, LoadedRows *all)
{
    const SqlText *text = scope->text;
    Relation relation;
    if (!catalog_resolve(scope->catalog, text, written, &relation))
        return (Targets){0};
    const Table *table = relation.table;
    if (table->parent || table->faults.count > 0)
        text_refuse(text, written,
                    "reading %s in the set-up is not modelled; compute the rows from a series",
                    table->definition->name);

    int count = (int)larger(table->loads.count, 1);
    g_autofree Targets *lots = g_new0(Targets, count);
    g_autofree LoadedRows *rows = g_new0(LoadedRows, count);
    for (int i = 0; i < count; i++) {
        const Load *load = table->loads.count ? &table->loads.items[i] : NULL;
        rows[i] = load ? load->rows : numbered(0);
        for (int k = 0; k < table->details.count; k++)
            VECTOR_ADD(text->arena, lots[i]) =
                (Target){{load ? load->values[k] : typed_null(text, NULL).expr,
                          .type = table->details.items[k].type.type},
                         table->definition->columns.items[k].name};
    }
    return concatenate(text, lots, rows, count, all);
}

/* The lots are each one row, whose columns get their common types. */
static Targets read_rows(const SqlText *text, Targets *lots, int count, LoadedRows *all)
{
    g_autofree LoadedRows *rows = g_new(LoadedRows, count + 1);
    g_autofree Typed *column = g_new(Typed, count + 1);

    for (int i = 0; i < count; i++) {
        rows[i] = numbered(1);
        if (lots[i].count != lots->count)
            text_refuse(text, NULL, "these rows differ in length; make them match");
    }
    if (count == 0)
        text_refuse(text, NULL, "there are no rows here; give some");
    for (int k = 0; !text->reporter->failed && k < lots->count; k++) {
        for (int i = 0; i < count; i++)
            column[i] = lots[i].items[k].value;
        SqlType type = typed_unify(text, column, count);
        for (int i = 0; i < count; i++)
            lots[i].items[k].value = (Typed){column[i].expr, .type = type};
    }
    return text->reporter->failed ? (Targets){0} : concatenate(text, lots, rows, count, all);
}

/* A call of generate_series leaves its bounds in the scope's query. */
static LoadedRows take_series(Scope *scope)
{
    LoadedRows rows;
    load_read_series(scope->text, &scope->query->series, &rows);
    scope->query->series = (SeriesBounds){0};
    return rows;
}

static Targets read_function(Scope *scope, const PgQuery__RangeFunction *item, const char *alias,
                             LoadedRows *rows)
{
    const SqlText *text = scope->text;
    const Node *node = item->functions[0]->list->items[0];
    const PgQuery__FuncCall *call = NODE_IS(node, FUNC_CALL) ? node->func_call : NULL;
    const char *name = call ? tree_builtin_name(call->funcname, call->n_funcname) : "";
    Targets columns = {0};

    tree_check(text, item, "functions alias");
    if (g_str_equal(name, "generate_series")) {
        Typed value = scalar_series(scope, call);
        VECTOR_ADD(text->arena, columns) = (Target){value, alias ? alias : name};
        *rows = take_series(scope);
        return columns;
    }
    TypedList elements = {0};
    if (!g_str_equal(name, "unnest") || call->n_args != 1)
        text_refuse(text, node,
                    "this function is not modelled in the set-up's FROM; use generate_series");
    else
        scalar_add_elements(scope, call->args[0], &elements);
    g_autofree Targets *lots = g_new0(Targets, elements.count + 1);
    for (int i = 0; i < elements.count; i++)
        VECTOR_ADD(text->arena, lots[i]) = (Target){elements.items[i], alias ? alias : name};
    return read_rows(text, lots, elements.count, rows);
}

static void add_item(From *from, const Node *node)
{
    Scope *scope = from->scope;
    const SqlText *text = scope->text;
    const PgQuery__Alias *alias = NULL;
    Item item = {.rows = numbered(0)};

    if (NODE_IS(node, JOIN_EXPR)) {
        tree_check(text, node->join_expr, "larg rarg quals");
        add_item(from, node->join_expr->larg);
        add_item(from, node->join_expr->rarg);
        VECTOR_ADD(text->arena, from->conditions) = node->join_expr->quals;
        return;
    }
    if (NODE_IS(node, RANGE_FUNCTION)) {
        alias = node->range_function->alias;
        item.name.columns =
            read_function(scope, node->range_function, alias ? alias->aliasname : NULL, &item.rows);
    } else if (NODE_IS(node, RANGE_VAR)) {
        alias = node->range_var->alias;
        item.name.alias = node->range_var->relname;
        item.name.columns = read_table(scope, node->range_var, &item.rows);
    } else if (NODE_IS(node, RANGE_SUBSELECT) &&
               tree_check(text, node->range_subselect, "subquery alias")) {
        alias = node->range_subselect->alias;
        item.name.columns =
            source_compile(scope, node->range_subselect->subquery->select_stmt, &item.rows);
    } else {
        tree_refuse(text, node);
    }
    item.name.alias = alias ? alias->aliasname : item.name.alias;
    for (int i = 0; alias && i < smaller((int64_t)alias->n_colnames, item.name.columns.count); i++)
        item.name.columns.items[i].name = alias->colnames[i]->string->sval;
    VECTOR_ADD(text->arena, from->items) = item;
}

/* Nested loops. A server's plan has the largest item outermost, and the rest as they are written.
 */
static LoadedRows cross_join(const From *from, bool as_written)
{
    const SqlText *text = from->scope->text;
    int outermost = 0, count = from->items.count;
    int64_t inner = 1;

    if (count == 1)
        return from->items.items[0].rows;
    for (int i = 0; i < count && !as_written; i++)
        if (from->items.items[i].rows.count > from->items.items[outermost].rows.count)
            outermost = i;
    for (int place = count - 1; place >= 0; place--) {
        Item *item = &from->items.items[place == 0 ? outermost : place - (place <= outermost)];
        Typed number = typed_with(text, SQL_DIVIDE, TYPE_INT, row_number(text), larger(inner, 1));
        if (place > 0)
            number = typed_with(text, SQL_MODULO, TYPE_INT, number, larger(item->rows.count, 1));
        renumber(text, &item->name.columns, &item->rows, number);
        if (__builtin_mul_overflow(inner, item->rows.count, &inner))
            inner = INT64_MAX;
    }
    return numbered(inner);
}

static void apply_condition(Scope *scope, const Node *node, LoadedRows *rows)
{
    const SqlText *text = scope->text;
    Scope deciding = *scope;
    VECTOR(int64_t) passed = {0};

    deciding.use = VALUE_DECIDES;
    const Expr *condition = load_settle(text, scalar_compile_as(&deciding, node, TYPE_BOOL));
    for (int64_t i = 0;
         i < rows->count && check_listed(text, rows->count) && !text->reporter->failed; i++)
        if (value_is_true(load_evaluate(text->reporter, condition,
                                        rows->series_first + i * rows->series_step)))
            VECTOR_ADD(text->arena, passed) = i;
    foreach (FromName, name, scope->names)
        renumber(text, &name->columns, rows, listed_number(text, passed.items));
    *rows = numbered(passed.count);
}

static LoadedRows open_from(Scope *scope, const PgQuery__SelectStmt *select)
{
    From from = {.scope = scope};

    scope->query = NULL;
    scope_begin_query(scope, QUERY_SELECT);
    for (size_t i = 0; i < select->n_from_clause; i++)
        add_item(&from, select->from_clause[i]);
    LoadedRows rows = cross_join(&from, select->n_sort_clause > 0);
    foreach (const Item, item, from.items)
        VECTOR_ADD(scope->text->arena, scope->names) = item->name;

    VECTOR_ADD(scope->text->arena, from.conditions) = select->where_clause;
    foreach_ptr (const Node, condition, from.conditions)
        if (condition && !scope->text->reporter->failed)
            apply_condition(scope, condition, &rows);
    return scope->text->reporter->failed ? numbered(0) : rows;
}

LoadedRows source_open(Scope *scope, const PgQuery__SelectStmt *select)
{
    tree_check(scope->text, select, "target_list from_clause where_clause");
    return open_from(scope, select);
}

/* ---- ORDER BY ---- */

/* A position in the select list, a name in it, or an expression. */
static Typed compile_key(Scope *scope, const Targets *targets, const Node *node)
{
    int64_t position;
    if (NODE_IS(node, A_CONST) && word_to_integer(tree_word(scope->text, node), &position) &&
        position >= 1 && position <= targets->count)
        return targets->items[position - 1].value;
    foreach (const Target, target, *targets)
        if (NODE_IS(node, COLUMN_REF) && node->column_ref->n_fields == 1 &&
            g_strcmp0(target->name, tree_last_name(node->column_ref->fields, 1)) == 0)
            return target->value;
    return scalar_compile(scope, node);
}

typedef struct Sorter {
    const int64_t *keys;
    int width;
} Sorter;

static int compare_rows(const void *one, const void *other, void *data)
{
    const Sorter *sorter = data;
    int64_t a = *(const int64_t *)one, b = *(const int64_t *)other;
    int order = partition_compare_keys(sorter->keys + a * sorter->width,
                                       sorter->keys + b * sorter->width, sorter->width);
    return order ? order : (a > b) - (a < b);
}

/* The order of text is not known yet, so text sorts by its first eight bytes. */
static int64_t sort_datum(Reporter *reporter, Typed key, int64_t series)
{
    if (!type_is_text(key.type)) {
        Column column = {.kind = key.type == TYPE_DOUBLE ? COLUMN_DOUBLE : COLUMN_INT};
        return column_datum(&column, load_evaluate(reporter, key.expr, series));
    }
    Random random = random_stream(0, 0, (uint64_t)series);
    Error fault;
    Spelling spelt;
    uint64_t bytes = 0;
    fault.kind = ERROR_NONE;
    if (!expr_spell(key.expr, &(ExprContext){.random = &random, .series = series, .error = &fault},
                    &spelt))
        return DATUM_NULL;
    for (int i = 0; i < 8; i++)
        bytes = bytes << 8 | (i < spelt.length ? (unsigned char)spelt.chars[i] : 0);
    return (int64_t)(bytes >> 1);
}

static void apply_order(Scope *scope, const PgQuery__SelectStmt *select, Targets *targets,
                        LoadedRows *rows)
{
    const SqlText *text = scope->text;
    int width = (int)smaller((int64_t)select->n_sort_clause, MOST_SORT_KEYS);
    if (!check_listed(text, rows->count))
        return;
    g_autofree int64_t *keys = g_new(int64_t, rows->count * width + 1);

    for (int k = 0; k < width; k++) {
        const PgQuery__SortBy *by = select->sort_clause[k]->sort_by;
        Typed key = compile_key(scope, targets, by->node);
        key.expr = load_fix_draws(scope->catalog, text, load_settle(text, key.expr));
        for (int64_t i = 0; i < rows->count && !text->reporter->failed; i++) {
            int64_t datum =
                sort_datum(text->reporter, key, rows->series_first + i * rows->series_step);
            keys[i * width + k] =
                by->sortby_dir == PG_QUERY__SORT_BY_DIR__SORTBY_DESC ? ~datum : datum;
        }
    }
    bool in_order = true;
    for (int64_t i = 1; i < rows->count && in_order && !text->reporter->failed; i++)
        in_order = partition_compare_keys(keys + (i - 1) * width, keys + i * width, width) <= 0;
    if (in_order)
        return;

    int64_t *order = ARENA_ARRAY(text->arena, int64_t, rows->count);
    for (int64_t i = 0; i < rows->count; i++)
        order[i] = i;
    qsort_r(order, rows->count, sizeof *order, compare_rows, &(Sorter){keys, width});
    renumber(text, targets, rows, listed_number(text, order));
    *rows = numbered(rows->count);
}

/* ---- The whole query ---- */

static Targets compile_values(Scope *scope, const PgQuery__SelectStmt *select, LoadedRows *rows)
{
    Arena *arena = scope->text->arena;
    g_autofree Targets *lots = g_new0(Targets, select->n_values_lists);

    tree_check(scope->text, select, "values_lists");
    for (size_t i = 0; i < select->n_values_lists; i++) {
        const PgQuery__List *list = select->values_lists[i]->list;
        for (size_t k = 0; k < list->n_items; k++) {
            Target target = {scalar_compile(scope, list->items[k]),
                             arena_printf(arena, "column%zu", k + 1)};
            VECTOR_ADD(arena, lots[i]) = target;
        }
    }
    return read_rows(scope->text, lots, (int)select->n_values_lists, rows);
}

Targets source_compile(const Scope *outer, const PgQuery__SelectStmt *select, LoadedRows *rows)
{
    const SqlText *text = outer->text;
    Scope scope = {outer->catalog, text, &(Statement){0}, .use = VALUE_STORED};

    *rows = numbered(0);
    if (select->n_values_lists > 0)
        return compile_values(&scope, select, rows);
    if (!tree_check(text, select,
                    "target_list from_clause where_clause sort_clause limit_count limit_option"))
        return (Targets){0};
    *rows = open_from(&scope, select);
    scope.allows_series = select->n_from_clause == 0;
    Targets targets = targets_compile(&scope, select->target_list, select->n_target_list);
    if (scope.allows_series && rows->count > 0)
        *rows = take_series(&scope);

    /* A value that is drawn once may be read several times above. */
    bool is_reread = !outer->relation.table || select->n_sort_clause > 0;
    foreach (Target, target, targets)
        if (is_reread)
            target->value.expr = load_fix_draws(outer->catalog, text, target->value.expr);
    if (select->n_sort_clause > 0 && !text->reporter->failed)
        apply_order(&scope, select, &targets, rows);
    if (select->limit_count) {
        Value limit = scalar_compile_as(&scope, select->limit_count, TYPE_INT)->constant;
        if (limit.kind == VALUE_UNSET)
            text_refuse(text, select->limit_count, "the set-up's LIMIT needs a constant; give one");
        rows->count = limit.kind == VALUE_INT ? clamp(limit.integer, 0, rows->count) : rows->count;
    }
    return targets;
}
