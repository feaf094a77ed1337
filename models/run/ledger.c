#include "models/run/ledger.h"

#include "models/access/nbtree/btree.h"
#include "models/server/session.h"

#include <string.h>

enum { GONE = -1 };
enum { CHANGES_BETWEEN = 64 }; /* of other clients, between a deletion and its insertion */

Tid ledger_find(const Ledger *ledger, int64_t row)
{
    if (row < 0 || row >= ledger_rows(ledger))
        return 0;
    Tid tid = row >= ledger->loaded_rows ? ledger->added.items[row - ledger->loaded_rows]
                                         : map_get(&ledger->moved, row).integer;
    return tid == GONE ? 0 : tid ? tid : loaded_heap_tid(&ledger->table->loaded, row);
}

void ledger_move(Ledger *ledger, int64_t row, Tid tid)
{
    if (row == ledger_rows(ledger))
        VECTOR_ADD(ledger->arena, ledger->added) = tid;
    else if (row >= ledger->loaded_rows)
        ledger->added.items[row - ledger->loaded_rows] = tid ? tid : GONE;
    else
        map_place(&ledger->moved, ledger->arena, row)->integer = tid ? tid : GONE;
    if (tid && ledger->finds_rows)
        map_place(&ledger->by_tid, ledger->arena, tid)->integer = row + 1;
}

/* A row that was inserted before the ledger began gets its number now. */
static int64_t row_at(Ledger *ledger, Tid tid)
{
    for (int i = 0; !ledger->finds_rows && i < ledger->added.count; i++)
        map_place(&ledger->by_tid, ledger->arena, ledger->added.items[i])->integer =
            ledger->loaded_rows + i + 1;
    ledger->finds_rows = true;

    int64_t row = map_get(&ledger->by_tid, tid).integer - 1;
    if (row < 0)
        row = loaded_heap_row(&ledger->table->loaded, tid);
    if (ledger_find(ledger, row) != tid)
        ledger_move(ledger, row = ledger_rows(ledger), tid);
    return row;
}

/* Whether the new row has the key of the one that its transaction has just deleted. */
static bool replaces(const Table *table, const Change *change, const Change *last)
{
    const TableDefinition *definition = table->definition;
    if (last->xid != change->xid || last->event.action != ROW_DELETED)
        return false;
    for (int i = 0; i < definition->indexes.count; i++) {
        Key old = btree_entry_for(table->indexes[i], last->before, 0);
        Key new = btree_entry_for(table->indexes[i], change->after, 0);
        if (definition->indexes.items[i].unique && memcmp(&old, &new, sizeof old) == 0)
            return true;
    }
    return false;
}

static void release_values(const Ledger *ledger, const Change *change)
{
    arena_release(ledger->arena, change->before, (2 * ledger->kept + 1) * sizeof(int64_t));
}

static void note_change(Accessor *self, const Table *table, RowEvent event)
{
    Ledger *ledger = table->observer_context;
    if (event.action == ROW_VISITED || self->stands_in ||
        (event.action == ROW_LOCKED && !ledger->sampling))
        return;

    int64_t *values = ARENA_ARRAY(ledger->arena, int64_t, 2 * ledger->kept + 1);
    Change change = {event,
                     xact_current_xid(self->xact),
                     CONTAINER_OF(self, Session, accessor)->options.group,
                     self->proc.place,
                     .before = values,
                     .after = values + ledger->kept};
    if (event.old_tid)
        table_read_values(table, event.old_tid, change.before);
    if (event.new_tid)
        table_read_values(table, event.new_tid, change.after);

    /* To delete a row and insert it again is to update it, as far as its indexes can tell. */
    for (int i = ledger->pending.count - 1;
         event.action == ROW_INSERTED && i >= larger(ledger->pending.count - CHANGES_BETWEEN, 0);
         i--) {
        Change *last = &ledger->pending.items[i];
        if (replaces(table, &change, last)) {
            last->event = (RowEvent){ROW_UPDATED, last->event.old_tid, event.new_tid, event.bytes,
                                     .changes_index = true};
            memcpy(last->after, change.after, ledger->kept * sizeof *values);
            release_values(ledger, &change);
            return;
        }
    }
    VECTOR_ADD(ledger->arena, ledger->pending) = change;
}

Ledger *ledger_create(Arena *arena, const CatalogEntry *entry)
{
    Table *table = entry->table;
    Ledger *ledger = ARENA_NEW(arena, Ledger);

    *ledger = (Ledger){
        arena, entry, table, table->heap, table->store.kept, .loaded_rows = table->loaded.rows};
    table->observer = note_change;
    table->observer_context = ledger;
    return ledger;
}

void ledger_settle(Ledger *ledger, const Transam *transam)
{
    if (ledger->waiting > 0 && !xid_peek_running(transam, ledger->pending.items[0].xid))
        ledger->waiting = 0;
    int running = ledger->waiting;

    for (int i = running; i < ledger->pending.count; i++) {
        Change change = ledger->pending.items[i];
        change.aborted = !xid_peek_committed(transam, change.xid);
        if (change.aborted && xid_peek_running(transam, change.xid)) {
            ledger->pending.items[running] = change;
            ledger->waiting +=
                running++ == ledger->waiting && change.xid == ledger->pending.items[0].xid;
            continue;
        }
        RowEvent event = change.event;
        change.row = event.old_tid ? row_at(ledger, event.old_tid) : ledger_rows(ledger);
        if (!change.aborted && event.action != ROW_LOCKED)
            ledger_move(ledger, change.row, event.new_tid);
        if (ledger->sampling)
            VECTOR_ADD(ledger->arena, ledger->sample) = change;
        else
            release_values(ledger, &change);
    }
    ledger->pending.count = running;
}

void ledger_clear_sample(Ledger *ledger)
{
    for (int i = 0; i < ledger->sample.count; i++)
        release_values(ledger, &ledger->sample.items[i]);
    ledger->sample.count = 0;
}
