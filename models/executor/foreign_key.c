/*
 * Foreign keys (ri_triggers.c), checked when the statement ends. A child's trigger finds its parent
 * and locks it FOR KEY SHARE; a parent that goes must find no child.
 */
#include "models/executor/executor.h"

/* Fills in the datums. Returns false if there is nothing to check: a null, or no change. */
static bool read_key(const TableDefinition *table, const int *columns, int count,
                     const int64_t *row, const int64_t *other_version, int64_t *datums)
{
    bool differs = !other_version;
    for (int i = 0; i < count; i++) {
        int at = table->columns.items[columns[i]].kept_at;
        datums[i] = row[at];
        differs = differs || other_version[at] != row[at];
        if (row[at] == DATUM_NULL)
            return false;
    }
    return differs;
}

void foreign_keys_queue(Session *session, Table *table, Tid old_tid, Tid tid, const int64_t *before,
                        const int64_t *after)
{
    const TableDefinition *definition = table->definition;
    Arena *arena = session->accessor.arena;

    for (int i = 0; after && i < definition->foreign_keys.count; i++) {
        PendingCheck check = {&definition->foreign_keys.items[i], .old_tid = old_tid, .tid = tid};
        if (read_key(definition, check.key->columns, check.key->column_count, after, before,
                     check.datums))
            VECTOR_ADD(arena, session->checks) = check;
    }

    const CatalogEntry *entry = catalog_entry_of(&session->server->catalog, table);
    /* GetTupleForTrigger reads the old row, even if no trigger then turns out to be needed. */
    if (before && (entry->referrers.count > 0 || (after && definition->foreign_keys.count > 0)))
        heap_fetch_again(&session->accessor, table, old_tid);
    for (int i = 0; before && i < entry->referrers.count; i++) {
        const Referrer *referrer = &entry->referrers.items[i];
        PendingCheck check = {referrer->key, referrer, .old_tid = old_tid, .tid = tid};
        if (read_key(definition, definition->indexes.items[check.key->parent_index].columns,
                     check.key->column_count, before, after, check.datums))
            VECTOR_ADD(arena, session->checks) = check;
    }
}

/* SELECT 1 FROM table WHERE columns = datums FOR KEY SHARE, as far as its first row. */
static bool lock_a_match(Session *session, OpenTable *open, const int *columns,
                         const PendingCheck *check)
{
    RowScan *scan = &session->inner_scan;
    bool found = false;

    session_take_snapshot(session);
    row_scan_begin_equal(scan, session, open, columns, check->datums, check->key->column_count);
    if (scan->index >= 0)
        accessor_lock_relation(&session->accessor, open->table->relation + 1 + scan->index,
                               ROW_SHARE_LOCK);
    while (!found && row_scan_next(scan)) {
        Tid tid = scan->tid;
        RowRequest claim = {.mode = ROW_LOCK_KEY_SHARE, .locks_later_versions = true};
        HeapBuffer pin;
        if (!lock_newest_version(session, open->table, claim, NULL, &tid, scan->values, &pin))
            continue;
        found = tid == scan->tid || row_scan_is_within_bounds(scan);
        heap_buffer_release(&pin);
    }
    row_scan_end(scan);
    return found;
}

static void check_parent_exists(Session *session, const Table *child, const PendingCheck *check)
{
    const Name *name = &check->key->parent;
    OpenTable *parent = session_open_table(session, name_resolve(name, &session->context),
                                           ROW_SHARE_LOCK, name->written);
    const IndexDefinition *index =
        &parent->table->definition->indexes.items[check->key->parent_index];

    if (!lock_a_match(session, parent, index->columns, check))
        session_fail(session,
                     "a row of \"%s\" violates its foreign key, as \"%s\" has no such key; draw it "
                     "from the keys that exist",
                     child->definition->name, name->written);
}

static void check_no_child(Session *session, const Table *parent, const PendingCheck *check)
{
    OpenTable *child =
        session_open_table(session, check->referrer->child_name, ROW_SHARE_LOCK, NULL);

    if (child && child->table->definition == check->referrer->child &&
        lock_a_match(session, child, check->key->columns, check))
        session_fail(session,
                     "a key of \"%s\" is still referenced from \"%s\"; delete those rows first",
                     parent->definition->name, child->table->definition->name);
}

void foreign_keys_check(Session *session, Table *table)
{
    for (int i = 0; i < session->checks.count; i++) {
        const PendingCheck *check = &session->checks.items[i];

        /* A queued trigger has only the addresses of the row's versions. */
        if (check->old_tid && check->old_tid != check->tid)
            heap_fetch_again(&session->accessor, table, check->old_tid);
        heap_fetch_again(&session->accessor, table, check->tid);
        session_spend(session, session_costs(session)->foreign_key_check);
        if (check->referrer)
            check_no_child(session, table, check);
        else
            check_parent_exists(session, table, check);
    }
    session->checks.count = 0;
}
