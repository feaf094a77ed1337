/* The statements of the set-up. */
#include "tools/input/sql/setup/setup.h"

#include "results/record/idioms.h"
#include "tools/input/sql/setup/create.h"
#include "tools/input/sql/setup/load.h"
#include "tools/input/sql/statements/statements.h"
#include "tools/input/sql/tree.h"

#include <string.h>

#define ALTER(name) PG_QUERY__ALTER_TABLE_TYPE__AT_##name
#define OBJECT(name) PG_QUERY__OBJECT_TYPE__OBJECT_##name

static Table *find_table(SqlCatalog *catalog, const SqlText *text, const PgQuery__RangeVar *written)
{
    Relation relation;
    return catalog_resolve(catalog, text, written, &relation) ? relation.table : NULL;
}

static Sequence *find_sequence(const SqlCatalog *catalog, const char *name)
{
    return catalog_find_sequence(catalog, value_text(name, strlen(name)).integer);
}

/* Whether there is nothing of that name yet. */
static bool is_new(const SqlCatalog *catalog, const SqlText *text, const PgQuery__RangeVar *written,
                   bool if_not_exists)
{
    const char *name = tree_relation_name(text, written);
    if (!name)
        return false;
    bool exists =
        g_hash_table_contains(catalog->setup_tables, name) || find_sequence(catalog, name);
    if (exists && !if_not_exists)
        text_refuse(text, written, "%s exists already; drop it first, or rename it", name);
    return !exists;
}

static void run_load(SqlCatalog *catalog, const SqlText *text, const Node *node)
{
    Statement statement = {.place = text_place(text, NULL)};
    Scope scope = {catalog, text, .statement = &statement};
    if (NODE_IS(node, COPY_STMT))
        copy_compile(&scope, node->copy_stmt);
    else
        insert_compile(&scope, node->insert_stmt);
    if (statement.query->on_conflict != CONFLICT_FAIL || statement.query->returns_rows)
        text_refuse(text, NULL, "the set-up has no ON CONFLICT or RETURNING; leave it out");
    if (!text->reporter->failed)
        load_statement(catalog, text, scope.relation.table, &statement);
}

static void rebuild_indexes(Table *table)
{
    int64_t rows = table_loaded_rows(table);
    for (int i = 0; i < table->definition->indexes.count; i++)
        table->definition->indexes.items[i].built_rows = rows;
}

static void alter_column(SqlCatalog *catalog, const SqlText *text, Table *table,
                         const PgQuery__AlterTableCmd *command)
{
    int column = table_need_column(table, text, NULL, command->name);
    if (column < 0)
        return;
    if (command->subtype == ALTER(ColumnDefault))
        table_set_default(catalog, text, table, column, command->def);
    else if (command->subtype == ALTER(SetStorage))
        text_note(text, NULL,
                  "every column is stored in line and uncompressed, whatever its STORAGE");
    else
        table->definition->columns.items[column].not_null = command->subtype == ALTER(SetNotNull);
}

static void set_replica_identity(const SqlText *text, Table *table,
                                 const PgQuery__ReplicaIdentityStmt *identity)
{
    char kind = *identity->identity_type;
    int index = table_find_index(table, identity->name);
    if (kind == 'i' && (index < 0 || !table->definition->indexes.items[index].unique))
        text_refuse(text, NULL, "table %s has no unique index %s; name one",
                    table->definition->name, identity->name);
    table->identity = kind == 'd' ? NULL : arena_copy_text(text->arena, identity->name);
    table->definition->identity_is_row = kind == 'f';
}

static void run_alter(SqlCatalog *catalog, const SqlText *text,
                      const PgQuery__AlterTableStmt *alter)
{
    if (alter->objtype != OBJECT(TABLE))
        text_refuse(text, NULL, "only tables can be altered; create the object as it should be");
    if (alter->missing_ok && is_new(catalog, text, alter->relation, true))
        return;
    Table *table = find_table(catalog, text, alter->relation);
    for (size_t i = 0; i < alter->n_cmds && !text->reporter->failed; i++) {
        const PgQuery__AlterTableCmd *command = alter->cmds[i]->alter_table_cmd;
        switch (command->subtype) {
        case ALTER(AddConstraint):
            table_add_constraint(catalog, text, table, command->def->constraint, -1);
            break;
        case ALTER(SetRelOptions): {
            int fillfactor = table->definition->fillfactor;
            table_set_options(text, table, command->def->list->items, command->def->list->n_items);
            if (table->loads.count && fillfactor != table->definition->fillfactor)
                text_note(
                    text, command,
                    "a new fillfactor applies to the rows loaded already, as after VACUUM FULL");
            break;
        }
        case ALTER(SetLogged):
        case ALTER(SetUnLogged):
            if (table->definition->unlogged != (command->subtype == ALTER(SetUnLogged)))
                rebuild_indexes(table);
            table->definition->unlogged = command->subtype == ALTER(SetUnLogged);
            break;
        case ALTER(ReplicaIdentity):
            set_replica_identity(text, table, command->def->replica_identity_stmt);
            break;
        case ALTER(ColumnDefault):
        case ALTER(SetNotNull):
        case ALTER(DropNotNull):
        case ALTER(SetStorage):
            alter_column(catalog, text, table, command);
            break;
        default:
            text_refuse(
                text, command,
                "this form of ALTER TABLE is not modelled; create the table as it should be");
        }
    }
}

/*
 * Removes the foreign keys that refer to an index of the table, or with -1 to any, and renumbers
 * those that refer to later indexes.
 */
static void detach_referrers(SqlCatalog *catalog, const SqlText *text, const Table *table,
                             int index, bool cascade)
{
    for (int i = 0; i < catalog->tables.count; i++) {
        TableDefinition *child = catalog->tables.items[i]->definition;
        int left = 0;
        for (int k = 0; k < child->foreign_keys.count && !catalog->tables.items[i]->dropped; k++) {
            ForeignKey key = child->foreign_keys.items[k];
            bool refers = g_str_equal(key.parent.written, table->definition->name);
            if (!refers || (index >= 0 && key.parent_index != index)) {
                key.parent_index -= refers && key.parent_index > index;
                child->foreign_keys.items[left++] = key;
            } else if (!cascade) {
                text_refuse(text, NULL, "table %s has a foreign key to %s; add CASCADE",
                            child->name, table->definition->name);
            }
        }
        child->foreign_keys.count = left;
    }
}

static bool drop_index(SqlCatalog *catalog, const SqlText *text, const char *name, bool cascade)
{
    foreach_ptr (Table, table, catalog->tables) {
        int index = table->dropped ? -1 : table_find_index(table, name);
        if (index < 0)
            continue;
        if (index == table->primary_key)
            text_refuse(text, NULL, "%s is a primary key; create the table without it", name);
        detach_referrers(catalog, text, table, index, cascade);
        table->primary_key -= table->primary_key > index;
        IndexDefinition *at = &table->definition->indexes.items[index];
        memmove(at, at + 1, (--table->definition->indexes.count - index) * sizeof *at);
        return true;
    }
    return false;
}

static bool drop_table(SqlCatalog *catalog, const char *name, GPtrArray *dropped)
{
    Table *table = g_hash_table_lookup(catalog->setup_tables, name);
    if (!table)
        return false;
    g_hash_table_remove(catalog->setup_tables, name);
    table->dropped = true;
    for (int i = 0; i < table->details.count; i++)
        if (table->details.items[i].sequence)
            table->details.items[i].sequence->dropped = true;
    g_ptr_array_add(dropped, table);
    return true;
}

static void run_drop(SqlCatalog *catalog, const SqlText *text, const PgQuery__DropStmt *drop)
{
    PgQuery__ObjectType type = drop->remove_type;
    bool cascade = drop->behavior == PG_QUERY__DROP_BEHAVIOR__DROP_CASCADE;
    if (type != OBJECT(TABLE) && type != OBJECT(INDEX) && type != OBJECT(SEQUENCE))
        text_refuse(text, NULL, "only tables, indexes and sequences exist to drop; leave it out");

    g_autoptr(GPtrArray) dropped = g_ptr_array_new();
    for (size_t i = 0; i < drop->n_objects && !text->reporter->failed; i++) {
        const char *name = tree_object_name(text, drop->objects[i]);
        if (!name)
            return;
        Sequence *sequence = type == OBJECT(SEQUENCE) ? find_sequence(catalog, name) : NULL;
        if (sequence)
            sequence->dropped = true;
        bool found = sequence || (type == OBJECT(TABLE) && drop_table(catalog, name, dropped)) ||
                     (type == OBJECT(INDEX) && drop_index(catalog, text, name, cascade));
        if (!found && !drop->missing_ok)
            text_refuse(text, NULL, "%s does not exist; add IF EXISTS", name);
    }
    for (guint i = 0; i < dropped->len; i++)
        detach_referrers(catalog, text, dropped->pdata[i], -1, cascade);
}

static void vacuum_loaded(Table *table, bool full, bool freeze)
{
    if (full)
        rebuild_indexes(table);
    table->definition->loaded_frozen |= full || freeze;
}

/* Every run starts vacuumed, analysed and checkpointed, so only FULL and FREEZE matter. */
static void run_vacuum(SqlCatalog *catalog, const SqlText *text, const PgQuery__VacuumStmt *vacuum)
{
    bool full = false, freeze = false;
    for (size_t i = 0; i < vacuum->n_options; i++) {
        const PgQuery__DefElem *option = vacuum->options[i]->def_elem;
        if (g_str_equal(option->defname, "full"))
            full = option_truth(text, option);
        else if (g_str_equal(option->defname, "freeze"))
            freeze = option_truth(text, option);
    }
    for (size_t i = 0; i < vacuum->n_rels; i++) {
        Table *table = find_table(catalog, text, vacuum->rels[i]->vacuum_relation->relation);
        if (table)
            vacuum_loaded(table, full, freeze);
    }
    for (int i = 0; i < catalog->tables.count && vacuum->n_rels == 0; i++)
        vacuum_loaded(catalog->tables.items[i], full, freeze);
}

static void run_truncate(SqlCatalog *catalog, const SqlText *text,
                         const PgQuery__TruncateStmt *truncate)
{
    g_autoptr(GPtrArray) tables = g_ptr_array_new();
    for (size_t i = 0; i < truncate->n_relations; i++)
        g_ptr_array_add(tables, find_table(catalog, text, truncate->relations[i]->range_var));

    for (guint i = 0; i < tables->len && !text->reporter->failed; i++) {
        Table *table = tables->pdata[i], *child;
        table->loads.count = 0;
        rebuild_indexes(table);
        foreach (ColumnDetail, detail, table->details) {
            detail->typical = (Value){0};
            if (detail->sequence && truncate->restart_seqs)
                detail->sequence->definition.next = detail->sequence->start;
        }
        for (int from = 0; (child = catalog_next_referrer(catalog, table, &from));) {
            if (g_ptr_array_find(tables, child, NULL))
                continue;
            if (truncate->behavior != PG_QUERY__DROP_BEHAVIOR__DROP_CASCADE)
                text_refuse(text, NULL, "table %s has a foreign key to %s; add CASCADE",
                            child->definition->name, table->definition->name);
            g_ptr_array_add(tables, child);
        }
    }
}

/* SELECT setval('name', constant) is the one query that the set-up has a use for. */
static void run_select(SqlCatalog *catalog, const SqlText *text, const PgQuery__SelectStmt *select)
{
    const Node *item = select->n_target_list == 1 ? select->target_list[0]->res_target->val : NULL;
    const PgQuery__FuncCall *call = item && NODE_IS(item, FUNC_CALL) ? item->func_call : NULL;
    if (!call || call->n_args != 2 ||
        !g_str_equal(tree_builtin_name(call->funcname, call->n_funcname), "setval")) {
        text_refuse(text, NULL,
                    "the set-up's only queries are setval('sequence', value) and those that end in "
                    "\\gexec; leave this one out");
        return;
    }
    tree_check(text, select, "target_list");
    tree_check(text, call, "funcname args");
    Scope scope = {catalog, text, .statement = &(Statement){0}};
    const char *name = tree_word(text, call->args[0]);
    Sequence *sequence = name ? find_sequence(catalog, tree_name_in_literal(text, name)) : NULL;
    const Expr *last = scalar_compile_as(&scope, call->args[1], TYPE_INT);
    if (!sequence || last->op != EXPR_CONSTANT || expr_is_null(last) ||
        __builtin_add_overflow(last->constant.integer, sequence->definition.increment,
                               &sequence->definition.next))
        text_refuse(text, call, "setval() needs a sequence that exists and a constant; correct it");
}

static void run_create_sequence(SqlCatalog *catalog, const SqlText *text,
                                const PgQuery__CreateSeqStmt *create)
{
    if (*create->sequence->relpersistence != 'p')
        text_refuse(text, create, "only logged sequences are modelled; write CREATE SEQUENCE");
    if (is_new(catalog, text, create->sequence, create->if_not_exists))
        catalog_add_sequence(
            catalog, sequence_define(text, arena_copy_text(text->arena, create->sequence->relname),
                                     create->options, create->n_options));
}

void setup_statement(SqlCatalog *catalog, const SqlText *text, const Node *node)
{
    Table *table;
    switch (node->node_case) {
    case PG_QUERY__NODE__NODE_CREATE_STMT:
        if (is_new(catalog, text, node->create_stmt->relation, node->create_stmt->if_not_exists))
            create_table(catalog, text, node->create_stmt);
        break;
    case PG_QUERY__NODE__NODE_INDEX_STMT:
        table = find_table(catalog, text, node->index_stmt->relation);
        if (table)
            table_create_index(catalog, text, table, node->index_stmt);
        break;
    case PG_QUERY__NODE__NODE_CREATE_SEQ_STMT:
        run_create_sequence(catalog, text, node->create_seq_stmt);
        break;
    case PG_QUERY__NODE__NODE_INSERT_STMT:
    case PG_QUERY__NODE__NODE_COPY_STMT:
        run_load(catalog, text, node);
        break;
    case PG_QUERY__NODE__NODE_ALTER_TABLE_STMT:
        run_alter(catalog, text, node->alter_table_stmt);
        break;
    case PG_QUERY__NODE__NODE_DROP_STMT:
        run_drop(catalog, text, node->drop_stmt);
        break;
    case PG_QUERY__NODE__NODE_TRUNCATE_STMT:
        run_truncate(catalog, text, node->truncate_stmt);
        break;
    case PG_QUERY__NODE__NODE_SELECT_STMT:
        run_select(catalog, text, node->select_stmt);
        break;
    case PG_QUERY__NODE__NODE_VARIABLE_SET_STMT:
        text_note(text, NULL, "SET in the set-up has no effect on the run");
        break;
    case PG_QUERY__NODE__NODE_TRANSACTION_STMT:
        if (node->transaction_stmt->kind > PG_QUERY__TRANSACTION_STMT_KIND__TRANS_STMT_COMMIT)
            text_refuse(text, NULL, "the set-up can only BEGIN and COMMIT; leave this out");
        break;
    case PG_QUERY__NODE__NODE_VACUUM_STMT:
        run_vacuum(catalog, text, node->vacuum_stmt);
        break;
    case PG_QUERY__NODE__NODE_CHECK_POINT_STMT:
        break;
    default:
        tree_refuse(text, node);
    }
}
