/*
 * Replay of what happens to whole tables (smgr_redo, standby_redo, and the end of
 * xact_redo_commit). Each such change comes after the record of an AccessExclusiveLock, which the
 * startup process holds for the primary's transaction until it replays that transaction's end.
 */
#include "models/access/table_files.h"
#include "models/buffer/drop.h"
#include "models/replication/standby_state.h"

#include <stdlib.h>

CatalogEntry *redo_find_entry(Standby *standby, uint32_t relation)
{
    VECTOR_RESERVE(standby->startup.arena, standby->entries, (int)relation + 1);
    CatalogEntry **entry = &standby->entries.items[relation];

    if (!*entry)
        *entry = catalog_entry(&standby->server->catalog,
                               catalog_entry_numbered(&standby->primary->catalog, relation)->name);
    return *entry;
}

RedoTarget redo_find_target(Standby *standby, const WalBlock *block)
{
    const CatalogEntry *entry = redo_find_entry(standby, block->relation);
    Table *table = entry->table;

    if (block->fork == FORK_SEQUENCE)
        return (RedoTarget){.fork = entry->sequence->fork};
    uint32_t first = catalog_entry_numbered(&standby->primary->catalog, block->relation)->relation;
    int index = (int)(block->relation - first) - 1;
    if (!table || index >= table->definition->indexes.count)
        return (RedoTarget){0};
    if (index >= 0) {
        BTree *tree = table->indexes[index];
        return (RedoTarget){table, tree,
                            block->fork == FORK_INDEX ? tree->fork : tree->free_space.fork};
    }
    return (RedoTarget){table, .fork = block->fork == FORK_HEAP         ? table->heap
                                       : block->fork == FORK_VISIBILITY ? table->visibility
                                                                        : table->free_space.fork};
}

/* StandbyAcquireAccessExclusiveLock */
void redo_lock(Standby *standby, const WalRecord *record)
{
    LockTag tag = {LOCK_TAG_RELATION,
                   .object = redo_find_entry(standby, record->relation)->relation};

    conflicts_take_lock(standby, tag);
    VECTOR_ADD(standby->startup.arena, standby->locks) = (HeldLock){record->xid, tag};
}

/* The files that lose out stay until the transaction ends. */
void redo_replace_table(Standby *standby, const WalRecord *record)
{
    Accessor *self = &standby->startup;
    Catalog *catalog = &standby->server->catalog;
    const TableDefinition *definition = *(const TableDefinition *const *)record->data;
    CatalogEntry *entry = redo_find_entry(standby, record->relation);
    Table *after = NULL;

    if (definition) {
        accessor_spend(self, (1 + definition->indexes.count) * accessor_costs(self)->file_change);
        after = table_from_definition(self->storage, definition, entry->relation, false);
    }
    VECTOR_ADD(self->arena, standby->replacements) =
        (Replacement){record->xid, entry, entry->table, after};
    entry->table = after;
    entry->generation++;

    /* A TOAST table's record follows that of its owner. */
    const CatalogEntry *logged =
        catalog_entry_numbered(&standby->primary->catalog, record->relation);
    if (definition && definition->toast)
        entry->toast = catalog_entry(catalog, logged->toast->name);
    const Replacement *owner = &standby->replacements.items[standby->replacements.count - 1];
    if (definition && definition->is_toast)
        owner[-1].after->toast = after;
}

/* smgr_redo. A truncation cannot be undone, so minRecoveryPoint must pass it first. */
void redo_truncate(Standby *standby, const Streamed *streamed)
{
    Accessor *self = &standby->startup;

    wal_flush(&self->proc, self->storage->wal, streamed->end);
    table_truncate(self, redo_find_entry(standby, streamed->record.relation)->table,
                   (Block)streamed->record.value);
}

static int compare_xids(const void *one, const void *other)
{
    return (*(const Xid *)one > *(const Xid *)other) - (*(const Xid *)one < *(const Xid *)other);
}

static bool tree_has(XidTree tree, Xid xid)
{
    return xid == tree.xid ||
           (tree.subxid_count > 0 &&
            bsearch(&xid, tree.subxids, tree.subxid_count, sizeof xid, compare_xids));
}

/* StandbyReleaseLockTree, and then DropRelationFiles: no reader waits for the buffers to go. */
void redo_settle_tables(Standby *standby, XidTree tree, bool committed, Lsn end)
{
    Accessor *self = &standby->startup;
    Replacement *replacements = standby->replacements.items;
    ForkList forks = {0};
    int kept = 0;

    for (int i = standby->replacements.count - 1; i >= 0; i--) {
        const Replacement *change = &replacements[i];
        if (!tree_has(tree, change->xid))
            continue;
        if (!committed) {
            change->entry->table = change->before;
            change->entry->generation++;
        }
        Table *loser = committed ? change->before : change->after;
        if (loser) {
            table_list_forks(loser, &forks);
            table_destroy(loser);
        }
    }
    for (int i = 0; i < standby->replacements.count; i++)
        if (!tree_has(tree, replacements[i].xid))
            replacements[kept++] = replacements[i];
    standby->replacements.count = kept;

    kept = 0;
    for (int i = 0; i < standby->locks.count; i++) {
        HeldLock held = standby->locks.items[i];
        if (tree_has(tree, held.xid))
            lock_release(self->locker, held.tag, ACCESS_EXCLUSIVE_LOCK);
        else
            standby->locks.items[kept++] = held;
    }
    standby->locks.count = kept;

    if (forks.count > 0) {
        wal_flush(&self->proc, self->storage->wal, end);
        buffer_drop_forks(&self->buffers, forks.items, forks.count, true);
    }
    VECTOR_RELEASE(self->arena, forks);
}
