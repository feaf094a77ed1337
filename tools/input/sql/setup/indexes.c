/* B-tree indexes: their definitions, and which of them ON CONFLICT means. */
#include "results/record/idioms.h"
#include "tools/input/sql/setup/create.h"
#include "tools/input/sql/setup/faults.h"
#include "tools/input/sql/tree.h"

#include <string.h>

enum { DEFAULT_INDEX_FILLFACTOR = 90 };

int option_fillfactor(const SqlText *text, const PgQuery__DefElem *option)
{
    int64_t percent;
    if (word_to_integer(tree_word(text, option->arg), &percent) && percent >= 10 && percent <= 100)
        return (int)percent;
    text_refuse(text, option, "this is not a fillfactor; give a whole number from 10 to 100");
    return 100;
}

int table_find_index(const Table *table, const char *name)
{
    for (int i = 0; i < table->definition->indexes.count; i++)
        if (g_str_equal(table->definition->indexes.items[i].name, name))
            return i;
    return -1;
}

/* ChooseIndexName */
static const char *choose_name(Arena *arena, const Table *table, const IndexDefinition *index,
                               const char *suffix)
{
    int columns[MAX_COLUMNS + MAX_INDEX_COLUMNS];
    int count = g_str_equal(suffix, "pkey") ? 0 : index_list_columns(index, columns);
    const char *dot = strchr(table->definition->name, '.');
    g_autoptr(GString) stem = g_string_new(dot ? dot + 1 : table->definition->name);
    for (int i = 0; i < count; i++)
        g_string_append_printf(stem, "_%s", table->definition->columns.items[columns[i]].name);

    const char *name = arena_printf(arena, "%s_%s", stem->str, suffix);
    for (int number = 1; table_find_index(table, name) >= 0; number++)
        name = arena_printf(arena, "%s_%s%d", stem->str, suffix, number);
    return name;
}

void table_add_index(const SqlText *text, const void *part, Table *table, IndexDefinition index,
                     const char *suffix)
{
    TableDefinition *definition = table->definition;
    bool primary = g_str_equal(suffix, "pkey");
    if (primary && table->primary_key >= 0)
        text_refuse(text, part, "table %s has a primary key already; write UNIQUE",
                    definition->name);
    if (index.name && table_find_index(table, index.name) >= 0)
        text_refuse(text, part, "index %s exists already; rename it", index.name);
    if (text->reporter->failed)
        return;

    index.name = index.name && *index.name ? template_written(text, index.name)
                                           : choose_name(text->arena, table, &index, suffix);
    for (int i = 0; primary && i < index.column_count; i++)
        definition->columns.items[index.columns[i]].not_null = true;
    if (primary)
        table->primary_key = definition->indexes.count;
    index.built_rows = table_loaded_rows(table);
    VECTOR_ADD(text->arena, definition->indexes) = index;
}

void index_complete(const SqlText *text, const Table *table, IndexDefinition *index,
                    Node *const *included, size_t included_count, Node *const *options,
                    size_t option_count)
{
    /* _bt_allequalimage: equal values of some types may differ in their bytes. */
    bool mergeable = included_count == 0;
    for (int k = 0; k < index->column_count && !text->reporter->failed; k++) {
        column_set_add(&index->held, index->columns[k]);
        const DeclaredType *type = &table->details.items[index->columns[k]].type;
        mergeable &= type->base->type != TYPE_DOUBLE && !type->is_document;
    }
    for (size_t i = 0; i < included_count; i++) {
        const Node *item = included[i];
        int column = table_need_column(table, text, NULL,
                                       NODE_IS(item, INDEX_ELEM) ? item->index_elem->name
                                                                 : item->string->sval);
        if (column >= 0)
            column_set_add(&index->held, column);
    }

    index->fillfactor = DEFAULT_INDEX_FILLFACTOR;
    index->deduplicates = mergeable;
    for (size_t i = 0; i < option_count; i++) {
        const PgQuery__DefElem *option = options[i]->def_elem;
        if (g_str_equal(option->defname, "fillfactor"))
            index->fillfactor = option_fillfactor(text, option);
        else if (g_str_equal(option->defname, "deduplicate_items"))
            index->deduplicates &= option_truth(text, option);
        else
            text_note(text, option, "index parameter %s is not modelled", option->defname);
    }
}

/* All text is in the order of its bytes, so neither a collation nor an operator class matters. */
static void read_elements(SqlCatalog *catalog, const SqlText *text, Table *table,
                          Node *const *items, size_t count, IndexDefinition *index)
{
    if (count > MAX_INDEX_COLUMNS)
        text_refuse(text, NULL, "a key of more than %d columns is not modelled; shorten it",
                    MAX_INDEX_COLUMNS);
    for (size_t k = 0; k < count && !text->reporter->failed; k++) {
        const PgQuery__IndexElem *element = items[k]->index_elem;
        index->columns[index->column_count++] =
            table_key_column(catalog, text, table, element->name, element->expr);
        index->descending[k] = element->ordering == PG_QUERY__SORT_BY_DIR__SORTBY_DESC;
        index->nulls_first[k] =
            element->nulls_ordering == PG_QUERY__SORT_BY_NULLS__SORTBY_NULLS_DEFAULT
                ? index->descending[k]
                : element->nulls_ordering == PG_QUERY__SORT_BY_NULLS__SORTBY_NULLS_FIRST;
    }
}

static const Expr *read_predicate(SqlCatalog *catalog, const SqlText *text, Table *table,
                                  const Node *node)
{
    return node ? typed_convert(text, table_compile_key(catalog, text, table, node), TYPE_BOOL).expr
                : NULL;
}

const char *index_subject(Arena *arena, const char *name)
{
    return *name ? arena_printf(arena, "index %s", name) : NULL;
}

typedef struct Mentioned {
    const Table *table;
    ColumnSet columns;
} Mentioned;

static void add_mentioned(const Node *node, void *data)
{
    Mentioned *mentioned = data;
    const char *name = NODE_IS(node, INDEX_ELEM) ? node->index_elem->name
                       : NODE_IS(node, COLUMN_REF)
                           ? tree_last_name(node->column_ref->fields, node->column_ref->n_fields)
                           : "";
    int column = table_find_column(mentioned->table, name);
    if (column >= 0)
        column_set_add(&mentioned->columns, column);
}

void index_defer_fault(const SqlText *text, Table *table, const char *name, const void *definition)
{
    Mentioned mentioned = {.table = table};
    if (!text->reporter->failed)
        return;
    tree_walk(definition, add_mentioned, &mentioned);
    table_defer_fault(text, table,
                      fault_is_a_limit(text->reporter->error->message) ? WHEN_WRITTEN : WHEN_USED,
                      index_subject(text->arena, name), &mentioned.columns);
}

void table_create_index(SqlCatalog *catalog, const SqlText *text, Table *table,
                        const PgQuery__IndexStmt *create)
{
    /* Nothing runs beside the set-up, so CONCURRENTLY changes nothing. */
    tree_check(text, create,
               "idxname relation access_method table_space index_params index_including_params "
               "options where_clause unique nulls_not_distinct concurrent if_not_exists");
    if (create->if_not_exists && table_find_index(table, create->idxname) >= 0)
        return;
    if (!g_str_equal(create->access_method, "btree"))
        text_refuse(text, create, "a %s index is not modelled", create->access_method);

    IndexDefinition index = {.name = create->idxname,
                             .unique = create->unique,
                             .nulls_equal = create->nulls_not_distinct};
    read_elements(catalog, text, table, create->index_params, create->n_index_params, &index);
    index.predicate = read_predicate(catalog, text, table, create->where_clause);
    if (index.predicate)
        index.predicate_column = table_derive(text, table, "", index.predicate, TYPE_BOOL);
    index_complete(text, table, &index, create->index_including_params,
                   create->n_index_including_params, create->options, create->n_options);
    table_add_index(text, create, table, index, "idx");
    index_defer_fault(text, table, create->idxname, create);
}

/* The table's column for one of the model's. */
static int copied_column(const SqlText *text, Table *table, const Table *model, int column,
                         int first)
{
    if (column < model->details.count)
        return first + column;
    const ColumnDetail *detail = &model->details.items[column];
    return table_derive(text, table, model->definition->columns.items[column].name,
                        expr_shift_columns(text->arena, detail->generated, first),
                        detail->type.type);
}

void table_copy_index(const SqlText *text, Table *table, const Table *model, int position,
                      int first)
{
    const IndexDefinition *original = &model->definition->indexes.items[position];
    IndexDefinition index = *original;
    int columns[MAX_COLUMNS + MAX_INDEX_COLUMNS], count = index_list_columns(original, columns);

    index.name = NULL;
    index.held = (ColumnSet){0};
    for (int i = 0; i < count; i++) {
        int column = copied_column(text, table, model, columns[i], first);
        if (column < 0)
            return;
        column_set_add(&index.held, column);
        if (i < index.column_count)
            index.columns[i] = column;
    }
    if (index.predicate) {
        index.predicate = expr_shift_columns(text->arena, index.predicate, first);
        index.predicate_column = copied_column(text, table, model, index.predicate_column, first);
    }
    table_add_index(text, NULL, table, index,
                    position == model->primary_key ? "pkey"
                    : index.unique                 ? "key"
                                                   : "idx");
}

/* Whether each conjunct of the predicate is one of the condition's. */
static bool implies(const Expr *condition, const Expr *predicate)
{
    if (!predicate || expr_same(condition, predicate))
        return true;
    bool all = predicate->op == SQL_AND;
    const Expr *whole = all ? predicate : condition;
    if (!whole || whole->op != SQL_AND)
        return false;
    for (int i = 0; i < whole->argument_count; i++)
        if (all ? !implies(condition, whole->arguments[i])
                : implies(whole->arguments[i], predicate))
            return !all;
    return all;
}

/* infer_arbiter_indexes */
int table_infer_arbiter(SqlCatalog *catalog, const SqlText *text, Table *table,
                        const PgQuery__InferClause *infer)
{
    IndexDefinition key = {0};
    read_elements(catalog, text, table, infer->index_elems, infer->n_index_elems, &key);
    const Expr *condition = read_predicate(catalog, text, table, infer->where_clause);

    for (int i = 0; i < table->definition->indexes.count && !text->reporter->failed; i++) {
        const IndexDefinition *index = &table->definition->indexes.items[i];
        if (*infer->conname ? index->unique && g_str_equal(index->name, infer->conname)
                            : index_has_key(index, key.columns, key.column_count) &&
                                  implies(condition, index->predicate))
            return i;
    }
    text_refuse(
        text, infer,
        "table %s has no such unique key; name the columns of one, with its WHERE if it is partial",
        table->definition->name);
    return -1;
}
