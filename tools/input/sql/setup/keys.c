/* Indexes, and the constraints that are keys. */
#include "tools/input/sql/setup/create.h"

#include "tools/input/sql/tree.h"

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

static const char *choose_index_name(Arena *arena, const Table *table, const IndexDefinition *index,
                                     const char *suffix, bool with_columns)
{
    g_autoptr(GString) stem = g_string_new(table->definition->name);
    for (int i = 0; with_columns && i < index->column_count; i++)
        g_string_append_printf(stem, "_%s",
                               table->definition->columns.items[index->columns[i]].name);
    const char *name = arena_printf(arena, "%s_%s", stem->str, suffix);
    for (int number = 1; table_find_index(table, name) >= 0; number++)
        name = arena_printf(arena, "%s_%s%d", stem->str, suffix, number);
    return name;
}

static void add_index(const SqlText *text, const void *part, Table *table, IndexDefinition index,
                      const char *suffix)
{
    TableDefinition *definition = table->definition;
    bool primary = g_str_equal(suffix, "pkey");
    if (definition->indexes.count == MAX_INDEXES)
        text_refuse(text, part, "the limit is %d indexes a table; leave some out", MAX_INDEXES);
    if (primary && table->primary_key >= 0)
        text_refuse(text, part, "table %s has a primary key already; write UNIQUE",
                    definition->name);
    if (index.name && table_find_index(table, index.name) >= 0)
        text_refuse(text, part, "index %s exists already; rename it", index.name);
    if (text->reporter->failed)
        return;

    index.name = index.name && *index.name
                     ? template_written(text, index.name)
                     : choose_index_name(text->arena, table, &index, suffix, !primary);
    for (int i = 0; primary && i < index.column_count; i++)
        definition->columns.items[index.columns[i]].not_null = true;
    if (primary)
        table->primary_key = definition->indexes.count;
    index.built_rows = table_loaded_rows(table);
    VECTOR_ADD(text->arena, definition->indexes) = index;
}

void table_add_index(const SqlText *text, const void *part, Table *table, IndexDefinition index,
                     bool primary)
{
    add_index(text, part, table, index, primary ? "pkey" : index.unique ? "key" : "idx");
}

static int read_index_options(const SqlText *text, Node *const *options, size_t count)
{
    int fillfactor = DEFAULT_INDEX_FILLFACTOR;
    for (size_t i = 0; i < count; i++) {
        const PgQuery__DefElem *option = options[i]->def_elem;
        if (g_str_equal(option->defname, "fillfactor"))
            fillfactor = option_fillfactor(text, option);
        else
            text_note(text, option, "index parameter %s is not modelled", option->defname);
    }
    return fillfactor;
}

/* Reads names or IndexElems; with none, the key is `own_column`. Returns how many, or 0. */
static int read_key(const SqlText *text, const void *part, const Table *table, Node *const *items,
                    size_t count, int own_column, int *columns)
{
    if (count > MAX_INDEX_COLUMNS)
        text_refuse(text, part, "the limit is %d columns a key; merge some into a bigint",
                    MAX_INDEX_COLUMNS);
    columns[0] = own_column;
    for (size_t i = 0; i < count && !text->reporter->failed; i++) {
        const PgQuery__IndexElem *element =
            NODE_IS(items[i], INDEX_ELEM) ? items[i]->index_elem : NULL;
        if (element && !tree_check(text, element, "name ordering"))
            break;
        if (element && element->ordering == PG_QUERY__SORT_BY_DIR__SORTBY_DESC)
            text_note(text, part, "an index column that is DESC is built in ascending order");
        columns[i] =
            table_need_column(table, text, part, element ? element->name : items[i]->string->sval);
    }
    return text->reporter->failed ? 0 : (int)larger((int64_t)count, 1);
}

void table_create_index(const SqlText *text, Table *table, const PgQuery__IndexStmt *create)
{
    /* Nothing runs beside the set-up, so CONCURRENTLY changes nothing. */
    tree_check(text, create,
               "idxname relation access_method index_params options unique concurrent "
               "if_not_exists");
    if (!g_str_equal(create->access_method, "btree"))
        text_refuse(text, create, "%s indexes are not modelled; use a B-tree",
                    create->access_method);
    if (create->if_not_exists && table_find_index(table, create->idxname) >= 0)
        return;

    IndexDefinition index = {
        .name = create->idxname,
        .unique = create->unique,
        .fillfactor = read_index_options(text, create->options, create->n_options),
    };
    index.column_count = read_key(text, create, table, create->index_params, create->n_index_params,
                                  -1, index.columns);
    add_index(text, create, table, index, "idx");
}

static void add_unique_key(const SqlText *text, Table *table, const PgQuery__Constraint *constraint,
                           int column)
{
    tree_check(text, constraint, "contype conname keys options");
    IndexDefinition index = {
        .name = constraint->conname,
        .unique = true,
        .fillfactor = read_index_options(text, constraint->options, constraint->n_options),
    };
    index.column_count = read_key(text, constraint, table, constraint->keys, constraint->n_keys,
                                  column, index.columns);
    table_add_index(text, constraint, table, index,
                    constraint->contype == PG_QUERY__CONSTR_TYPE__CONSTR_PRIMARY);
}

static void add_foreign_key(SqlCatalog *catalog, const SqlText *text, Table *table,
                            const PgQuery__Constraint *constraint, int column)
{
    tree_check(text, constraint,
               "contype conname pktable fk_attrs pk_attrs fk_matchtype fk_upd_action "
               "fk_del_action skip_validation initially_valid");
    if (!word_in(constraint->fk_upd_action, "a r") || !word_in(constraint->fk_del_action, "a r") ||
        *constraint->fk_matchtype != 's')
        text_refuse(text, constraint,
                    "CASCADE, SET NULL, SET DEFAULT and MATCH FULL are not modelled; leave the "
                    "clause out, and change the referring rows in the script");

    Relation parent = {table, template_name(text, constraint, table->template), NULL};
    if (g_strcmp0(tree_relation_name(text, constraint->pktable), table->template) != 0 &&
        !catalog_resolve(catalog, text, constraint->pktable, &parent))
        return;
    ForeignKey key = {.parent = parent.name, .parent_index = parent.table->primary_key};
    key.column_count = read_key(text, constraint, table, constraint->fk_attrs,
                                constraint->n_fk_attrs, column, key.columns);

    IndexDefinition referenced = {0};
    if (constraint->n_pk_attrs) {
        referenced.column_count = read_key(text, constraint, parent.table, constraint->pk_attrs,
                                           constraint->n_pk_attrs, -1, referenced.columns);
        key.parent_index =
            table_find_unique_index(parent.table, referenced.columns, referenced.column_count);
    } else if (key.parent_index >= 0) {
        referenced = parent.table->definition->indexes.items[key.parent_index];
    }
    if (key.parent_index < 0 || referenced.column_count != key.column_count)
        text_refuse(text, constraint, "table %s has no unique key that fits; refer to one",
                    parent.name.written);
    if (text->reporter->failed)
        return;

    /* The key's columns go in the order of the parent's index. */
    const IndexDefinition *index = &parent.table->definition->indexes.items[key.parent_index];
    ForeignKey written = key;
    for (int i = 0; i < key.column_count; i++) {
        for (int k = 0; k < key.column_count; k++)
            if (referenced.columns[k] == index->columns[i])
                key.columns[i] = written.columns[k];
        const Column *own = &table->definition->columns.items[key.columns[i]];
        if (own->kind != parent.table->definition->columns.items[index->columns[i]].kind)
            text_refuse(text, constraint,
                        "column %s and the one it refers to differ in type; make "
                        "them match",
                        own->name);
    }

    VECTOR_ADD(text->arena, table->definition->foreign_keys) = key;
}

void table_add_constraint(SqlCatalog *catalog, const SqlText *text, Table *table,
                          const PgQuery__Constraint *constraint, int column)
{
    switch (constraint->contype) {
    case PG_QUERY__CONSTR_TYPE__CONSTR_PRIMARY:
    case PG_QUERY__CONSTR_TYPE__CONSTR_UNIQUE:
        add_unique_key(text, table, constraint, column);
        break;
    case PG_QUERY__CONSTR_TYPE__CONSTR_FOREIGN:
        add_foreign_key(catalog, text, table, constraint, column);
        break;
    case PG_QUERY__CONSTR_TYPE__CONSTR_CHECK:
        text_note(text, constraint, "CHECK constraints are not evaluated");
        break;
    case PG_QUERY__CONSTR_TYPE__CONSTR_ATTR_NOT_DEFERRABLE:
    case PG_QUERY__CONSTR_TYPE__CONSTR_ATTR_IMMEDIATE:
        break;
    default:
        text_refuse(text, constraint,
                    "generated columns, and exclusion or deferrable constraints, are not modelled; "
                    "use a plain column or key");
    }
}
