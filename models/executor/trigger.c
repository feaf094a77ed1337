/*
 * Triggers (trigger.c), and the checks of foreign keys (ri_triggers.c), which wait in one queue for
 * their statement or their transaction to end. A child's check finds its parent and locks it FOR
 * KEY SHARE; a parent that goes must find no child. A key's actions are triggers like a user's.
 */
#include "models/access/heap_fetch.h"
#include "models/executor/node.h"

#include <string.h>

/* ---- Which triggers fire ---- */

static TriggerEvent event_of(const int64_t *before, const int64_t *after)
{
    return !before ? EVENT_INSERT : after ? EVENT_UPDATE : EVENT_DELETE;
}

/* TriggerEnabled. UPDATE OF goes by the columns that are assigned, whether or not they change. */
static bool is_enabled(ExecState *exec, const Trigger *trigger, const Query *query,
                       const int64_t *before, const int64_t *after)
{
    bool assigned = !trigger->has_columns;

    for (int i = 0; !assigned && i < query->assignments.count; i++)
        assigned = column_set_has(&trigger->columns, query->assignments.items[i].column);
    return assigned && (!trigger->when ||
                        value_is_true(exec->call_trigger(exec, trigger->when, before,
                                                         after)[trigger->when->results.items[0]]));
}

/* Whether the key has no null in `row`, and differs from that in the other version, if any. */
static bool key_matters(const TableDefinition *table, const int *columns, int count,
                        const int64_t *row, const int64_t *other_version)
{
    bool differs = !other_version;
    for (int i = 0; i < count; i++) {
        int at = table->columns.items[columns[i]].kept_at;
        differs = differs || other_version[at] != row[at];
        if (row[at] == DATUM_NULL)
            return false;
    }
    return differs;
}

/* The key may refer to a table of which this one is a partition. */
static const int *referenced_columns(const TableDefinition *table, const ForeignKey *key)
{
    while (table->parent && table->hash != key->parent.hash)
        table = table->parent;
    return table->indexes.items[key->parent_index].columns;
}

/* RI_FKey_pk_upd_check_required */
static bool parent_key_goes(const TableDefinition *table, const ForeignKey *key,
                            const int64_t *before, const int64_t *after)
{
    return key_matters(table, referenced_columns(table, key), key->column_count, before, after);
}

static char action_on(const ForeignKey *key, bool deletes)
{
    return deletes ? key->on_delete : key->on_update;
}

/* ---- BEFORE ---- */

bool triggers_come_before(const TableDefinition *table, TriggerEvent event)
{
    for (int i = 0; i < table->triggers.count; i++) {
        const Trigger *trigger = table->triggers.items[i];
        if (trigger->before && trigger->for_each_row && trigger->event == event &&
            !trigger->is_check)
            return true;
    }
    return false;
}

/* ExecBRInsertTriggers, ExecBRUpdateTriggers and ExecBRDeleteTriggers */
bool triggers_before_row(Slot *slot, const Query *query, const int64_t *before, int64_t *after)
{
    ExecState *exec = slot->exec;
    const TableDefinition *table = slot->open->table->definition;

    for (int i = 0; i < table->triggers.count; i++) {
        const Trigger *trigger = table->triggers.items[i];
        const Routine *routine = trigger->routine;
        if (!trigger->before || !trigger->for_each_row ||
            trigger->event != event_of(before, after) ||
            !is_enabled(exec, trigger, query, before, after))
            continue;
        if (trigger->is_check && exec->handlers == 0)
            continue;
        const Value *variables = exec->call_trigger(exec, routine, before, after);
        if (!value_is_true(variables[routine->results.items[0]]))
            return false;
        for (int k = 0; after && k < routine->fields.count; k++) {
            const TriggerField *field = &routine->fields.items[k];
            if (field->assigned)
                keep_value(exec, table, &table->columns.items[field->column->column],
                           variables[field->slot], after);
        }
    }
    return true;
}

bool triggers_before_insert(Slot *slot, NewTuple *row)
{
    const TableDefinition *table = slot->open->table->definition;
    int64_t formed[MAX_KEPT_COLUMNS];

    if (likely(table->triggers.count == 0))
        return true;
    memcpy(formed, row->values, table->kept_count * sizeof *formed);
    if (!triggers_before_row(slot, NULL, NULL, row->values))
        return false;
    derive_columns(slot->exec, table, row->values, NULL);
    RowChange change = row_change(table, formed, row->values, &(ColumnSet){0});
    row->bytes =
        checked_row_bytes(slot->exec, table, row->bytes + change.new_bytes - change.old_bytes);
    return true;
}

/* ---- The queue ---- */

/* AfterTriggerSaveEvent */
void triggers_queue(Slot *slot, const Query *query, Tid old_tid, Tid tid, const int64_t *before,
                    const int64_t *after)
{
    ExecState *exec = slot->exec;
    Table *table = slot->open->table;
    const TableDefinition *definition = table->definition;
    const CatalogEntry *entry = catalog_entry_of(exec->relations.catalog, table);
    Arena *arena = exec->self->arena;
    bool has_triggers = entry->referrers.count > 0 || (after && definition->foreign_keys.count > 0);

    for (int i = 0; before && i < entry->referrers.count; i++) {
        const Referrer *referrer = &entry->referrers.items[i];
        if (strchr("ar", action_on(referrer->key, !after)) &&
            parent_key_goes(definition, referrer->key, before, after))
            VECTOR_ADD(arena, exec->queued) =
                (PendingTrigger){referrer->key, referrer, NULL, table, old_tid, tid};
    }

    /* A check that is still deferred is for the old version, and will pass over that. */
    for (int i = 0; after && i < definition->foreign_keys.count; i++) {
        const ForeignKey *key = &definition->foreign_keys.items[i];
        bool was_checked = true;
        for (int k = 0; before && key->deferrable && k < exec->deferred.count; k++)
            was_checked &=
                exec->deferred.items[k].key != key || exec->deferred.items[k].tid != old_tid;
        if (key_matters(definition, key->columns, key->column_count, after,
                        was_checked ? before : NULL))
            VECTOR_ADD(arena, exec->queued) =
                (PendingTrigger){key, NULL, NULL, table, old_tid, tid};
    }

    for (int i = 0; i < definition->triggers.count; i++) {
        const Trigger *trigger = definition->triggers.items[i];
        if (trigger->before || !trigger->for_each_row || trigger->event != event_of(before, after))
            continue;
        has_triggers = true;
        if (trigger->action_of ? parent_key_goes(definition, trigger->action_of, before, after)
                               : is_enabled(exec, trigger, query, before, after))
            VECTOR_ADD(arena, exec->queued) =
                (PendingTrigger){NULL, NULL, trigger, table, old_tid, tid};
    }

    /* GetTupleForTrigger reads the old row, even if no trigger then turns out to be needed. */
    if (before && has_triggers)
        heap_fetch_again(exec->self, table, old_tid);
}

void triggers_for_statement(ExecState *exec, const Statement *statement, OpenTable *const *tables,
                            bool before)
{
    for (int i = -1; i < statement->subqueries.count; i++) {
        const Query *query = i < 0 ? statement->query : statement->subqueries.items[i];
        if (query->result < 0)
            continue;
        Table *table = tables[query->result]->table;
        for (int k = 0; k < table->definition->triggers.count; k++) {
            const Trigger *trigger = table->definition->triggers.items[k];
            bool is_for_it = trigger->event == EVENT_UPDATE   ? query->assignments.count > 0
                             : trigger->event == EVENT_DELETE ? query->kind == QUERY_DELETE
                                                              : query->rows.count > 0;
            if (trigger->for_each_row || trigger->before != before || !is_for_it ||
                !is_enabled(exec, trigger, query, NULL, NULL))
                continue;
            if (before)
                exec->call_trigger(exec, trigger->routine, NULL, NULL);
            else
                VECTOR_ADD(exec->self->arena, exec->queued) =
                    (PendingTrigger){.trigger = trigger, table};
        }
    }
}

/* ---- Foreign keys ---- */

/* ri_PerformCheck: SELECT 1 FROM table WHERE columns = datums FOR KEY SHARE, up to its first row.
 */
static bool lock_a_match(ExecState *exec, OpenTable *open, const int *columns,
                         const int64_t *datums, int count)
{
    bool found = false;

    exec_take_snapshot(exec);
    Plan plan = planner_plan_lookup(&exec->planner, open, columns, datums, count);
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

static void read_key(const TableDefinition *table, const int *columns, int count,
                     const int64_t *row, int64_t *datums)
{
    for (int i = 0; i < count; i++)
        datums[i] = row[table->columns.items[columns[i]].kept_at];
}

/* ri_restrict. Under NO ACTION another row may have taken over the key. */
static void check_parent(ExecState *exec, const PendingTrigger *check, const int64_t *old_row)
{
    const ForeignKey *key = check->key;
    const TableDefinition *table = check->table->definition;
    const int *columns = referenced_columns(table, key);
    int64_t datums[MAX_INDEX_COLUMNS];

    read_key(table, columns, key->column_count, old_row, datums);
    OpenTable *child = relcache_open(exec->self, &exec->relations, check->referrer->child_name,
                                     ROW_SHARE_LOCK, NULL);
    if (!child || child->table->definition != check->referrer->child)
        return;
    if (action_on(key, check->old_tid == check->tid) == 'a') {
        int64_t name = catalog_entry_of(exec->relations.catalog, check->table)->name;
        OpenTable *own =
            relcache_open(exec->self, &exec->relations, name, ROW_SHARE_LOCK, table->name);
        if (lock_a_match(exec, own, columns, datums, key->column_count))
            return;
    }
    if (lock_a_match(exec, child, key->columns, datums, key->column_count))
        exec_raise(exec, SQLSTATE_FOREIGN_KEY_VIOLATION,
                   "a key of \"%s\" is still referenced from \"%s\"; delete those rows first",
                   table->name, child->table->definition->name);
}

/* RI_FKey_check. A row that its transaction has since changed or deleted needs none. */
static void check_child(ExecState *exec, const PendingTrigger *check, const int64_t *row)
{
    const ForeignKey *key = check->key;
    const TableDefinition *table = check->table->definition;
    const Tuple *tuple =
        page_header(table_page(check->table, tid_block(check->tid)), tid_offset(check->tid));
    int64_t datums[MAX_INDEX_COLUMNS];

    if (key->deferrable && !(tuple->flags & (XMAX_INVALID | XMAX_LOCK_ONLY)))
        return;
    read_key(table, key->columns, key->column_count, row, datums);
    OpenTable *open = relcache_open(exec->self, &exec->relations, exec_name(exec, &key->parent),
                                    ROW_SHARE_LOCK, key->parent.written);
    const TableDefinition *parent = open->table->definition;
    const int *columns = referenced_columns(parent, key);

    /* A unique key holds the partition key, so pruning leaves one partition. */
    if (parent->partitioning) {
        int64_t sought[MAX_KEPT_COLUMNS] = {0};
        for (int i = 0; i < key->column_count; i++)
            sought[parent->columns.items[columns[i]].kept_at] = datums[i];
        const TableDefinition *leaf = partition_route(parent, sought);
        open = leaf ? relcache_open(exec->self, &exec->relations, leaf->hash, ROW_SHARE_LOCK,
                                    leaf->name)
                    : NULL;
    }
    if (!open || !lock_a_match(exec, open, columns, datums, key->column_count))
        exec_raise(exec, SQLSTATE_FOREIGN_KEY_VIOLATION,
                   "a row of \"%s\" violates its foreign key, as \"%s\" has no such key; draw it "
                   "from the keys that exist",
                   table->name, key->parent.written);
}

/* ---- AFTER ---- */

/* AfterTriggerExecute. A queued trigger has only the addresses of the row's versions. */
static void fire(ExecState *exec, PendingTrigger pending)
{
    int64_t old_row[MAX_KEPT_COLUMNS], new_row[MAX_KEPT_COLUMNS];

    if (pending.old_tid) {
        heap_fetch_again(exec->self, pending.table, pending.old_tid);
        table_read_values(pending.table, pending.old_tid, old_row);
    }
    if (pending.tid != pending.old_tid) {
        heap_fetch_again(exec->self, pending.table, pending.tid);
        table_read_values(pending.table, pending.tid, new_row);
    }

    if (pending.trigger) {
        /* What an action sets off joins this queue, so a long cascade does not nest. */
        exec->leaves_triggers = pending.trigger->action_of != NULL;
        exec->call_trigger(exec, pending.trigger->routine, old_row, new_row);
        return;
    }
    exec_spend(exec, exec_costs(exec)->foreign_key_check);
    if (pending.referrer)
        check_parent(exec, &pending, old_row);
    else
        check_child(exec, &pending, new_row);
}

/* afterTriggerCheckState. RESTRICT is never put off. */
static bool is_deferred(const ExecState *exec, const PendingTrigger *pending)
{
    const ForeignKey *key = pending->key;

    if (key ? !key->deferrable ||
                  (pending->referrer && action_on(key, pending->old_tid == pending->tid) == 'r')
            : !pending->trigger->deferrable)
        return false;
    for (int i = exec->constraint_modes.count - 1; i >= 0; i--) {
        const ConstraintMode *mode = &exec->constraint_modes.items[i];
        if (!mode->name || strcmp(mode->name, key ? key->name : pending->trigger->name) == 0)
            return mode->deferred;
    }
    return key ? key->deferred : pending->trigger->deferred;
}

void triggers_fire(ExecState *exec, int first)
{
    for (int i = first; i < exec->queued.count; i++) {
        PendingTrigger pending = exec->queued.items[i];
        if (is_deferred(exec, &pending))
            VECTOR_ADD(exec->self->arena, exec->deferred) = pending;
        else
            fire(exec, pending);
    }
    exec->queued.count = first;
}

/* One that has fired keeps its place, without its table, as savepoints count the places. */
void triggers_fire_deferred(ExecState *exec, bool all)
{
    exec_take_snapshot(exec);
    for (int i = 0; i < exec->deferred.count; i++) {
        PendingTrigger pending = exec->deferred.items[i];
        if (!pending.table || (!all && is_deferred(exec, &pending)))
            continue;
        exec->deferred.items[i] = (PendingTrigger){0};
        fire(exec, pending);
    }
}

void triggers_set_constraints(ExecState *exec, const Statement *statement)
{
    for (int i = 0; i < larger(statement->tables.count, 1); i++)
        VECTOR_ADD(exec->self->arena, exec->constraint_modes) =
            (ConstraintMode){statement->tables.count ? statement->tables.items[i].written : NULL,
                             statement->setting_value};
    if (!statement->setting_value && exec->deferred.count > 0)
        triggers_fire_deferred(exec, false);
}
