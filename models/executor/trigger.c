/*
 * Foreign keys (ri_triggers.c), checked when the statement ends. A child's trigger finds its parent
 * and locks it FOR KEY SHARE; a parent that goes must find no child.
 */
#include "models/access/heap_fetch.h"
#include "models/executor/node.h"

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

void triggers_queue(Slot *slot, Tid old_tid, Tid tid, const int64_t *before, const int64_t *after)
{
    ExecState *exec = slot->exec;
    Table *table = slot->open->table;
    const TableDefinition *definition = table->definition;
    Arena *arena = exec->self->arena;

    for (int i = 0; after && i < definition->foreign_keys.count; i++) {
        PendingCheck check = {&definition->foreign_keys.items[i], .table = table,
                              .old_tid = old_tid, .tid = tid};
        if (read_key(definition, check.key->columns, check.key->column_count, after, before,
                     check.datums))
            VECTOR_ADD(arena, exec->checks) = check;
    }

    const CatalogEntry *entry = catalog_entry_of(exec->relations.catalog, table);
    /* GetTupleForTrigger reads the old row, even if no trigger then turns out to be needed. */
    if (before && (entry->referrers.count > 0 || (after && definition->foreign_keys.count > 0)))
        heap_fetch_again(exec->self, table, old_tid);
    for (int i = 0; before && i < entry->referrers.count; i++) {
        const Referrer *referrer = &entry->referrers.items[i];
        PendingCheck check = {referrer->key, referrer, .table = table, .old_tid = old_tid,
                              .tid = tid};
        if (read_key(definition, definition->indexes.items[check.key->parent_index].columns,
                     check.key->column_count, before, after, check.datums))
            VECTOR_ADD(arena, exec->checks) = check;
    }
}

/* ri_PerformCheck: SELECT 1 FROM table WHERE columns = datums FOR KEY SHARE, up to its first row.
 */
static bool lock_a_match(ExecState *exec, OpenTable *open, const int *columns,
                         const PendingCheck *check)
{
    bool found = false;

    exec_take_snapshot(exec);
    Plan plan =
        planner_plan_lookup(&exec->planner, open, columns, check->datums, check->key->column_count);
    RangeEntry entry = {RANGE_TABLE, .definition = open->table->definition}, *inputs = &entry;
    plan.statement = &(Statement){.inputs = {&inputs, 1, 1}};
    Execution *execution = execution_begin(exec, &plan, &open);
    Slot *slot = execution->slots;
    if (plan.kind == PLAN_INDEX_SCAN)
        accessor_lock_relation(exec->self, open->table->relation + 1 + plan.index, ROW_SHARE_LOCK);
    while (!found && node_next(execution->top)) {
        Tid seen = slot->tid;
        RowRequest request = {.mode = ROW_LOCK_KEY_SHARE, .locks_later_versions = true};
        HeapBuffer pin;
        if (!lock_newest_version(slot, request, NULL, &pin))
            continue;
        found = slot->tid == seen || scan_keys_admit(plan.scan_keys, slot->values);
        heap_buffer_release(&pin);
    }
    execution_end(execution);
    return found;
}

/* AfterTriggerEndQuery */
void triggers_fire(ExecState *exec)
{
    for (int i = 0; i < exec->checks.count; i++) {
        const PendingCheck *check = &exec->checks.items[i];
        const Name *parent = &check->key->parent;
        Table *table = check->table;

        /* A queued trigger has only the addresses of the row's versions. */
        if (check->old_tid && check->old_tid != check->tid)
            heap_fetch_again(exec->self, table, check->old_tid);
        heap_fetch_again(exec->self, table, check->tid);
        exec_spend(exec, exec_costs(exec)->foreign_key_check);

        if (check->referrer) { /* ri_restrict */
            OpenTable *child = relcache_open(exec->self, &exec->relations,
                                             check->referrer->child_name, ROW_SHARE_LOCK, NULL);
            if (child && child->table->definition == check->referrer->child &&
                lock_a_match(exec, child, check->key->columns, check))
                exec_fail(
                    exec,
                    "a key of \"%s\" is still referenced from \"%s\"; delete those rows first",
                    table->definition->name, child->table->definition->name);
        } else { /* RI_FKey_check */
            OpenTable *open = relcache_open(exec->self, &exec->relations, exec_name(exec, parent),
                                            ROW_SHARE_LOCK, parent->written);
            const IndexDefinition *key =
                &open->table->definition->indexes.items[check->key->parent_index];
            if (!lock_a_match(exec, open, key->columns, check))
                exec_fail(exec,
                          "a row of \"%s\" violates its foreign key, as \"%s\" has no such key; "
                          "draw it from the keys that exist",
                          table->definition->name, parent->written);
        }
    }
    exec->checks.count = 0;
}
