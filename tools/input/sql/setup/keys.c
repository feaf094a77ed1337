/* The constraints that are keys. */
#include "tools/input/sql/setup/create.h"

#include "tools/input/sql/newer.h"
#include "tools/input/sql/setup/faults.h"
#include "tools/input/sql/tree.h"

#include <string.h>

/* Reads a list of names; with none, the key is `own_column`. Returns how many, or 0. */
static int read_key(const SqlText *text, const void *part, const Table *table, Node *const *items,
                    size_t count, int own_column, int *columns)
{
    if (count > MAX_INDEX_COLUMNS)
        text_refuse(text, part, "a key of more than %d columns is not modelled; shorten it",
                    MAX_INDEX_COLUMNS);
    columns[0] = own_column;
    for (size_t i = 0; i < count && !text->reporter->failed; i++)
        columns[i] = table_need_column(table, text, part, items[i]->string->sval);
    return text->reporter->failed ? 0 : (int)larger((int64_t)count, 1);
}

static void add_unique_key(const SqlText *text, Table *table, const PgQuery__Constraint *constraint,
                           int column)
{
    bool primary = constraint->contype == PG_QUERY__CONSTR_TYPE__CONSTR_PRIMARY;
    int existing = table_find_index(table, constraint->indexname);

    /* USING INDEX */
    if (existing >= 0 && table->definition->indexes.items[existing].unique) {
        if (*constraint->conname)
            table->definition->indexes.items[existing].name =
                arena_copy_text(text->arena, constraint->conname);
        table->primary_key = primary ? existing : table->primary_key;
        return;
    }
    tree_check(text, constraint,
               "contype conname keys including options nulls_not_distinct indexspace deferrable "
               "initdeferred");
    IndexDefinition index = {
        .name = constraint->conname, .unique = true, .nulls_equal = constraint->nulls_not_distinct};
    index.column_count = read_key(text, constraint, table, constraint->keys, constraint->n_keys,
                                  column, index.columns);
    index_complete(text, table, &index, constraint->including, constraint->n_including,
                   constraint->options, constraint->n_options);
    table_add_index(text, constraint, table, index, primary ? "pkey" : "key");
}

static void add_foreign_key(SqlCatalog *catalog, const SqlText *text, Table *table,
                            const PgQuery__Constraint *constraint, int column)
{
    tree_check(text, constraint,
               "contype conname pktable fk_attrs pk_attrs fk_matchtype fk_upd_action "
               "fk_del_action skip_validation initially_valid deferrable initdeferred");
    if (*constraint->fk_matchtype != 's' && constraint->n_fk_attrs > 1)
        text_note(text, constraint, "MATCH FULL is taken as MATCH SIMPLE");
    if (table->from_script &&
        !(word_in(constraint->fk_upd_action, "a r") && word_in(constraint->fk_del_action, "a r")))
        text_refuse(text, constraint,
                    "a foreign key's action is not modelled in a table that a script creates; "
                    "create it in the set-up");

    Relation parent = {table, template_name(text, constraint, table->template), NULL};
    if (g_strcmp0(tree_relation_name(text, constraint->pktable), table->template) != 0 &&
        !catalog_resolve(catalog, text, constraint->pktable, &parent))
        return;
    ForeignKey key = {
        .name = arena_copy_text(text->arena, constraint->conname),
        .parent = parent.name,
        .parent_index = parent.table->primary_key,
        .on_delete = *constraint->fk_del_action,
        .on_update = *constraint->fk_upd_action,
        .deferrable = constraint->deferrable,
        .deferred = constraint->initdeferred,
    };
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
    if (parent.table->partitioning &&
        (!strchr("ar", key.on_delete) || !strchr("ar", key.on_update)))
        text_refuse(text, constraint,
                    "an action of a foreign key to a partitioned table is not modelled");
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

    if (!*key.name) {
        g_autoptr(GString) name = g_string_new(table->definition->name);
        for (int i = 0; i < key.column_count; i++)
            g_string_append_printf(name, "_%s",
                                   table->definition->columns.items[written.columns[i]].name);
        key.name = arena_printf(text->arena, "%s_fkey", name->str);
    }
    VECTOR_ADD(text->arena, table->definition->foreign_keys) = key;
}

/* It is checked when the child is written to, and when the parent's key goes. */
static void defer_foreign_key(SqlCatalog *catalog, const SqlText *text, Table *table,
                              const PgQuery__Constraint *constraint)
{
    Table *parent =
        g_hash_table_lookup(catalog->setup_tables, tree_relation_name(text, constraint->pktable));

    table_defer_fault(text, table, WHEN_WRITTEN, NULL, NULL);
    if (parent && parent != table && !text->command) {
        Fault fault = table->faults.items[table->faults.count - 1];
        fault.when = WHEN_DELETED;
        VECTOR_ADD(text->arena, parent->faults) = fault;
    }
}

/* After a column's REFERENCES, the parser makes DEFERRABLE a constraint of its own. */
static void make_deferrable(Table *table, const PgQuery__Constraint *attribute, int column)
{
    int count = table->definition->foreign_keys.count;
    ForeignKey *key = count ? &table->definition->foreign_keys.items[count - 1] : NULL;

    if (!key || key->columns[0] != column)
        return; /* it is a unique key's, which is checked at once all the same */
    key->deferrable = true;
    key->deferred |= attribute->contype == PG_QUERY__CONSTR_TYPE__CONSTR_ATTR_DEFERRED;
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
        if (text->reporter->failed)
            defer_foreign_key(catalog, text, table, constraint);
        break;
    case PG_QUERY__CONSTR_TYPE__CONSTR_CHECK:
        text_note(text, constraint,
                  "CHECK constraints are evaluated only within an EXCEPTION block");
        if (!text->command)
            VECTOR_ADD(text->arena, catalog->checks) =
                (CheckSource){table, *text, constraint->raw_expr};
        break;
    case PG_QUERY__CONSTR_TYPE__CONSTR_GENERATED:
        table_set_generated(catalog, text, table, column, constraint->raw_expr);
        table->definition->columns.items[column].is_virtual =
            g_str_equal(constraint->conname, VIRTUAL_MARK);
        table_defer_fault(text, table, WHEN_USED, NULL, NULL);
        break;
    case PG_QUERY__CONSTR_TYPE__CONSTR_EXCLUSION:
        text_refuse(text, constraint, "an exclusion constraint is not modelled");
        index_defer_fault(text, table, constraint->conname, constraint);
        break;
    case PG_QUERY__CONSTR_TYPE__CONSTR_ATTR_DEFERRABLE:
    case PG_QUERY__CONSTR_TYPE__CONSTR_ATTR_DEFERRED:
        make_deferrable(table, constraint, column);
        break;
    case PG_QUERY__CONSTR_TYPE__CONSTR_ATTR_NOT_DEFERRABLE:
    case PG_QUERY__CONSTR_TYPE__CONSTR_ATTR_IMMEDIATE:
        break;
    default:
        tree_check(text, constraint, "");
    }
}
