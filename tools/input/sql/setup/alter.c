/* ALTER TABLE and DROP in the set-up. */
#include "results/record/idioms.h"
#include "tools/input/sql/routines/routines.h"
#include "tools/input/sql/setup/create.h"
#include "tools/input/sql/setup/faults.h"
#include "tools/input/sql/setup/partitions.h"
#include "tools/input/sql/setup/setup.h"
#include "tools/input/sql/tree.h"

#include <string.h>

#define ALTER(name) PG_QUERY__ALTER_TABLE_TYPE__AT_##name
#define OBJECT(name) PG_QUERY__OBJECT_TYPE__OBJECT_##name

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

/* The partitions lose their parts of it. */
static void remove_index(SqlCatalog *catalog, const SqlText *text, Table *table, int index,
                         bool cascade)
{
    IndexDefinition *at = &table->definition->indexes.items[index];
    foreach_ptr (Table, partition, table->partitions) {
        int part = table_index_like(partition->definition, at);
        if (part >= 0)
            remove_index(catalog, text, partition, part, cascade);
    }
    detach_referrers(catalog, text, table, index, cascade);
    table->primary_key =
        table->primary_key == index ? -1 : table->primary_key - (table->primary_key > index);
    memmove(at, at + 1, (--table->definition->indexes.count - index) * sizeof *at);
}

/* An index is in its table's schema. */
static bool drop_index(SqlCatalog *catalog, const SqlText *text, const Node *object, bool cascade)
{
    const char *name = tree_last_name(object->list->items, object->list->n_items);
    const char *whole = tree_object_name(text, object);
    size_t prefix = strlen(whole) - strlen(name);

    foreach_ptr (Table, table, catalog->tables) {
        if (table->dropped || strncmp(table->template, whole, prefix) != 0)
            continue;
        int index = table_find_index(table, name);
        if (index >= 0 && index == table->primary_key)
            text_refuse(text, NULL, "%s is a primary key; drop the constraint", name);
        if (index >= 0)
            remove_index(catalog, text, table, index, cascade);
        if (index >= 0 || table_forget_fault(table, index_subject(text->arena, name)))
            return true;
    }
    return false;
}

static void drop_table(SqlCatalog *catalog, Table *table, GPtrArray *dropped)
{
    if (table->dropped)
        return;
    g_hash_table_remove(catalog->setup_tables, table->template);
    table->dropped = true;
    foreach_ptr (Table, partition, table->partitions)
        drop_table(catalog, partition, dropped);
    foreach (const ColumnDetail, detail, table->details)
        if (detail->sequence && !table->parent)
            detail->sequence->dropped = true;
    g_ptr_array_add(dropped, table);
}

static void drop_schema(SqlCatalog *catalog, const char *schema, GPtrArray *dropped)
{
    g_autofree char *prefix = g_strconcat(schema, ".", NULL);
    bool is_public = g_str_equal(schema, "public");

    foreach_ptr (Table, table, catalog->tables)
        if (is_public ? !strchr(table->template, '.') : g_str_has_prefix(table->template, prefix))
            drop_table(catalog, table, dropped);
    foreach_ptr (Sequence, sequence, catalog->sequences)
        sequence->dropped |= is_public ? !strchr(sequence->definition.name, '.')
                                       : g_str_has_prefix(sequence->definition.name, prefix);
}

/* Returns whether there was one of that name. */
static bool drop_relation(SqlCatalog *catalog, const SqlText *text, const char *name,
                          GPtrArray *dropped)
{
    Table *table = g_hash_table_lookup(catalog->setup_tables, name);
    Sequence *sequence = catalog_find_sequence(catalog, value_text(name, strlen(name)).integer);

    if (table && table->parent)
        partition_detach(text, table);
    if (table)
        drop_table(catalog, table, dropped);
    if (sequence)
        sequence->dropped = true;
    g_hash_table_remove(catalog->reporter.names.declared, name);
    return table || sequence || g_hash_table_remove(catalog->views, name) ||
           g_hash_table_remove(catalog->unmade, name);
}

void setup_drop(SqlCatalog *catalog, const SqlText *text, const PgQuery__DropStmt *drop)
{
    PgQuery__ObjectType type = drop->remove_type;
    bool cascade = drop->behavior == PG_QUERY__DROP_BEHAVIOR__DROP_CASCADE;
    bool is_relation = type == OBJECT(TABLE) || type == OBJECT(SEQUENCE) || type == OBJECT(VIEW) ||
                       type == OBJECT(MATVIEW) || type == OBJECT(FOREIGN_TABLE);
    g_autoptr(GPtrArray) dropped = g_ptr_array_new();

    for (size_t i = 0; i < drop->n_objects; i++) {
        const Node *object = drop->objects[i];
        bool found = true;
        if (type == OBJECT(SCHEMA))
            drop_schema(catalog, object->string->sval, dropped);
        else if (type == OBJECT(INDEX))
            found = drop_index(catalog, text, object, cascade);
        else if (is_relation)
            found = drop_relation(catalog, text, tree_object_name(text, object), dropped);
        if (!found && !drop->missing_ok)
            text_refuse(text, NULL, "%s does not exist; add IF EXISTS",
                        tree_object_name(text, object));
    }
    for (guint i = 0; i < dropped->len; i++)
        detach_referrers(catalog, text, dropped->pdata[i], -1, cascade);
}

/* ---- ALTER TABLE ---- */

static void drop_constraint(SqlCatalog *catalog, const SqlText *text, Table *table,
                            const PgQuery__AlterTableCmd *command)
{
    int index = table_find_index(table, command->name), left = 0;
    if (index >= 0)
        remove_index(catalog, text, table, index,
                     command->behavior == PG_QUERY__DROP_BEHAVIOR__DROP_CASCADE);
    foreach (const ForeignKey, key, table->definition->foreign_keys)
        if (!g_str_equal(key->name, command->name))
            table->definition->foreign_keys.items[left++] = *key;
    table->definition->foreign_keys.count = left;
    table_forget_fault(table, index_subject(text->arena, command->name));
}

static void alter_column(SqlCatalog *catalog, const SqlText *text, Table *table,
                         const PgQuery__AlterTableCmd *command)
{
    int position = table_need_column(table, text, NULL, command->name);
    if (position < 0)
        return;
    Column *column = &table->definition->columns.items[position];

    switch (command->subtype) {
    case ALTER(ColumnDefault):
        table_set_default(catalog, text, table, position, command->def);
        break;
    case ALTER(AddIdentity):
        column_own_sequence(catalog, text, table, position, command->def->constraint, NULL);
        break;
    case ALTER(SetStorage):
        /* EXTENDED is attstorage's 'x', and the others go by their first letters. */
        column->storage =
            g_str_equal(command->def->string->sval, "extended") ? 'x' : *command->def->string->sval;
        break;
    case ALTER(SetCompression):
        column->lz4 = g_str_equal(command->def->string->sval, "lz4");
        break;
    default:
        column->not_null = command->subtype == ALTER(SetNotNull);
    }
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

static void set_options(const SqlText *text, Table *table, const PgQuery__AlterTableCmd *command)
{
    int fillfactor = table->definition->fillfactor;
    table_set_options(text, table, command->def->list->items, command->def->list->n_items,
                      command->subtype == ALTER(ResetRelOptions));
    if (table_loaded_rows(table) > 0 && fillfactor != table->definition->fillfactor)
        text_note(text, command,
                  "a new fillfactor applies to the rows loaded already, as after VACUUM FULL");
}

static bool touches_no_page(PgQuery__AlterTableType type)
{
    switch (type) {
    case ALTER(ChangeOwner):
    case ALTER(ClusterOn):
    case ALTER(DropCluster):
    case ALTER(SetTableSpace):
    case ALTER(SetStatistics):
    case ALTER(ValidateConstraint):
    case ALTER(DropOids):
    case ALTER(DisableRowSecurity):
    case ALTER(NoForceRowSecurity):
        return true;
    default:
        return false;
    }
}

/* `whole` is false after ONLY, which leaves the partitions as they are. */
static void alter_table(SqlCatalog *catalog, const SqlText *text, Table *table,
                        const PgQuery__AlterTableCmd *command, bool whole)
{
    switch (command->subtype) {
    case ALTER(AddColumn):
        if (!command->missing_ok || table_find_column(table, command->def->column_def->colname) < 0)
            table_add_column(catalog, text, table, command->def->column_def);
        break;
    case ALTER(AddConstraint):
        table_add_constraint(catalog, text, table, command->def->constraint, -1);
        break;
    case ALTER(DropConstraint):
        drop_constraint(catalog, text, table, command);
        break;
    case ALTER(AttachPartition): {
        const PgQuery__PartitionCmd *attach = command->def->partition_cmd;
        Table *partition = setup_find_table(catalog, text, attach->name);
        if (partition)
            partition_attach(catalog, text, table, partition, attach->bound);
        break;
    }
    case ALTER(SetRelOptions):
    case ALTER(ResetRelOptions):
        set_options(text, table, command);
        break;
    case ALTER(SetLogged):
    case ALTER(SetUnLogged):
        if (table->definition->unlogged != (command->subtype == ALTER(SetUnLogged)))
            table_rebuild_indexes(table);
        table->definition->unlogged = command->subtype == ALTER(SetUnLogged);
        break;
    case ALTER(ReplicaIdentity):
        set_replica_identity(text, table, command->def->replica_identity_stmt);
        break;
    case ALTER(ColumnDefault):
    case ALTER(AddIdentity):
    case ALTER(SetNotNull):
    case ALTER(DropNotNull):
    case ALTER(SetStorage):
    case ALTER(SetCompression):
        alter_column(catalog, text, table, command);
        break;
    case ALTER(SetOptions):
        text_note(text, NULL,
                  "a column's n_distinct is not modelled; the planner counts its values");
        break;
    case ALTER(EnableRowSecurity):
        text_note(text, NULL, "policies are not applied, as they are not to a table's owner");
        break;
    case ALTER(ForceRowSecurity):
        text_refuse(text, NULL, "FORCE ROW LEVEL SECURITY is not modelled");
        break;
    case ALTER(EnableTrig):
    case ALTER(EnableAlwaysTrig):
    case ALTER(EnableTrigAll):
    case ALTER(EnableTrigUser):
        triggers_enable(catalog, table, command->name, true);
        break;
    case ALTER(DisableTrig):
    case ALTER(EnableReplicaTrig):
    case ALTER(DisableTrigAll):
    case ALTER(DisableTrigUser):
        triggers_enable(catalog, table, command->name, false);
        break;
    default:
        text_refuse(text, command,
                    "this form of ALTER TABLE is not modelled; create the table as it should be");
    }
    if (whole && (command->subtype == ALTER(AddConstraint) || command->subtype == ALTER(AddColumn)))
        partitions_inherit_indexes(text, table);
}

/* ALTER INDEX ... ATTACH PARTITION says nothing new: an index belongs to the parent's that it is
 * like. */
void setup_alter_table(SqlCatalog *catalog, const SqlText *text,
                       const PgQuery__AlterTableStmt *alter)
{
    const char *name = tree_relation_name(text, alter->relation);
    if (!name || g_hash_table_contains(catalog->views, name) ||
        g_hash_table_contains(catalog->unmade, name) ||
        (alter->missing_ok && !g_hash_table_contains(catalog->setup_tables, name)))
        return;

    for (size_t i = 0; i < alter->n_cmds && !text->reporter->failed; i++) {
        const PgQuery__AlterTableCmd *command = alter->cmds[i]->alter_table_cmd;
        if (touches_no_page(command->subtype) ||
            (alter->objtype == OBJECT(INDEX) && command->subtype == ALTER(AttachPartition)))
            continue;
        if (alter->objtype != OBJECT(TABLE))
            text_refuse(text, NULL,
                        "this form of ALTER is not modelled; create the object as it should be");
        Table *table =
            text->reporter->failed ? NULL : setup_find_table(catalog, text, alter->relation);
        if (table) {
            alter_table(catalog, text, table, command, alter->relation->inh);
            bool on_writes =
                command->subtype >= ALTER(EnableRule) && command->subtype <= ALTER(DisableRule);
            table_defer_fault(text, table, on_writes ? WHEN_WRITTEN : WHEN_USED, NULL, NULL);
        }
    }
}
