#include "models/run/stand_in.h"

#include "models/access/heap_fetch.h"
#include "models/access/heap_modify.h"
#include "models/access/nbtree/btree_page.h"
#include "models/access/prune.h"
#include "models/catalog/relcache.h"
#include "models/language/partitions.h"

#include <math.h>
#include <string.h>

enum {
    LEAST_BATCHES = 8, /* in a leap */
    BATCHES_IN_A_NAP = 60,
    MOST_ROWS_IN_A_BATCH = 16384,
    GROWTH_IN_A_BATCH = 16, /* a table that only grows does so by one part in this many */
    ROWS_AT_A_FRONT = 100,  /* that keep a batch, and a short queue, well within a leaf */
    READS_PER_NEW_PAGE = 8,
    MOST_FILLER_BYTES = 1 << 20,
};

/* It does the work of any number of backends, on a processor of its own that is as much faster. */
static const double SLOWDOWN = 0.001;

struct StandIn {
    Accessor accessor;
    Server *server;
    RelationCache relations;
    Random random;
    Signal has_leap;
    AgeLeap *leap;
    Process *caller;

    /* The first row that the batch has changed, as it was. */
    bool has_first;
    int64_t first[MAX_KEPT_COLUMNS];
    BTreeScan scan;

    /* New rows that the indexes have yet to hear of. */
    int count;
    NewTuple rows[MOST_ROWS_IN_A_BATCH];
    Tid tids[MOST_ROWS_IN_A_BATCH];
    Key entries[MOST_ROWS_IN_A_BATCH];
    int64_t values[MOST_ROWS_IN_A_BATCH * MAX_KEPT_COLUMNS];
};

Usage usage_so_far(const Server *server)
{
    const Stats *stats = &server->instance->stats;
    return (Usage){(double)stats->xids, (double)stats->multixacts, (double)stats->multixact_members,
                   (double)(stats->wal_bytes - server->storage->image_bytes)};
}

/* Returns NULL if the table has been dropped, and the transaction must still be ended. */
static OpenTable *begin(StandIn *stand_in, const Ledger *ledger)
{
    Accessor *self = &stand_in->accessor;

    xact_begin(self->xact);
    snapshot_take(self->xact);
    snapshot_drop(self->xact);
    OpenTable *open =
        relcache_open(self, &stand_in->relations, ledger->entry->name, ROW_EXCLUSIVE_LOCK, NULL);
    return ledger->heap->dropped ? NULL : open;
}

static bool ends_short_queue(const Habit *habit)
{
    return habit_is_front(habit) && habit->lag < ROWS_AT_A_FRONT;
}

/* An entry can be marked dead only once the commit has been flushed. */
static void end(StandIn *stand_in, const Habit *habit)
{
    if (habit->aborted)
        xact_abort(stand_in->accessor.xact);
    else
        xact_commit(stand_in->accessor.xact,
                    ends_short_queue(habit) &&
                        strcmp(stand_in->server->instance->settings.synchronous_commit, "off") !=
                            0);
}

/*
 * A check for uniqueness is slow, and is made only if `checks`, or if the key may be taken. A row
 * that fails it is deleted, as ON CONFLICT would do.
 */
static void index_new_rows(StandIn *stand_in, const Habit *habit, OpenTable *open, bool checks)
{
    Accessor *self = &stand_in->accessor;
    const TableDefinition *table = open->table->definition;
    const Change *first = habit->changes.items[0];

    for (int i = 0; i < table->indexes.count && stand_in->count > 0; i++) {
        const IndexDefinition *index = &table->indexes.items[i];
        const BTree *tree = open->table->indexes[i];
        Key old = btree_entry_for(tree, first->before, 0);
        Key new = btree_entry_for(tree, first->after, 0);
        bool unchanged = habit->action == ROW_UPDATED && memcmp(&old, &new, sizeof old) == 0;
        bool singly = index->unique && (checks || (!unchanged && habit_may_collide(habit, index)));
        int count = 0;

        for (int k = 0; k < stand_in->count; k++) {
            const int64_t *values = stand_in->rows[k].values;
            Tid tid = index_takes(table, index, values) ? stand_in->tids[k] : 0;
            if (tid && !singly) {
                stand_in->entries[count++] = btree_entry_for(tree, values, tid);
            } else if (tid && !btree_insert(self, open, i, values, tid, unchanged)) {
                heap_settle_speculative(self, open->table, tid, false);
                stand_in->tids[k] = 0;
            }
        }
        btree_insert_batch(self, open, i, stand_in->entries, count, unchanged);
    }
}

static int64_t *next_values(StandIn *stand_in, const Habit *habit)
{
    return stand_in->values + (ptrdiff_t)stand_in->count * habit->ledger->kept;
}

/* A drawn key may lie between the values of a list, and then gives way to the sample's own. */
static const TableDefinition *route_row(StandIn *stand_in, const Habit *habit, int64_t *values)
{
    const TableDefinition *root = habit->ledger->table->definition;

    while (root->parent)
        root = root->parent;
    const TableDefinition *leaf = partition_route(root, values);
    if (leaf)
        return leaf;
    for (int at = 0; at < habit->ledger->kept; at++)
        if (habit->columns[at].pace == 0)
            values[at] = habit_next_change(habit)->after[at];
    leaf = partition_route(root, values);
    if (!leaf)
        instance_fail(&stand_in->accessor.proc,
                      "no partition of \"%s\" takes the rows that run.age adds; add partitions for "
                      "their keys, or a default one",
                      root->name);
    return leaf;
}

/* A row whose key has left the partition that the sample saw it go to. */
static void insert_stray(StandIn *stand_in, const Habit *habit, const TableDefinition *leaf,
                         NewTuple row)
{
    Accessor *self = &stand_in->accessor;
    OpenTable *open =
        relcache_open(self, &stand_in->relations, leaf->hash, ROW_EXCLUSIVE_LOCK, NULL);
    if (!open)
        return;

    Tid tid = heap_insert(self, open, row);
    for (int i = 0; i < leaf->indexes.count; i++) {
        if (index_takes(leaf, &leaf->indexes.items[i], row.values) &&
            !btree_insert(self, open, i, row.values, tid, false)) {
            heap_settle_speculative(self, open->table, tid, false);
            return;
        }
    }
    Ledger *ledger = open->table->observer_context;
    if (open->table->observer && !habit->aborted)
        ledger_move(ledger, ledger_rows(ledger), tid);
}

/* A page's worth at a time, so that the file grows as it does under single inserts. */
static void insert_rows(StandIn *stand_in, Habit *habit, OpenTable *open, int64_t until)
{
    int room = HEAP_PAGE_USABLE_BYTES - fillfactor_reserve(open->table->definition->fillfactor);

    while (habit->done < until) {
        int first = stand_in->count;
        for (int used = 0; habit->done < until; habit->done++) {
            NewTuple row = {habit_next_change(habit)->event.bytes, next_values(stand_in, habit)};
            int space = tuple_space(row.bytes) + LINE_POINTER_BYTES;
            if (used + space > room && stand_in->count > first)
                break;
            habit_draw_values(habit, &stand_in->random, next_values(stand_in, habit));
            const TableDefinition *leaf = route_row(stand_in, habit, row.values);
            if (leaf != open->table->definition) {
                insert_stray(stand_in, habit, leaf, row);
                continue;
            }
            stand_in->rows[stand_in->count++] = row;
            used += space;
        }
        heap_multi_insert(&stand_in->accessor, open, NULL, stand_in->rows + first,
                          stand_in->count - first, stand_in->tids + first);
    }
    index_new_rows(stand_in, habit, open, false);
    for (int i = 0; i < stand_in->count && !habit->aborted; i++)
        if (stand_in->tids[i])
            ledger_move(habit->ledger, ledger_rows(habit->ledger), stand_in->tids[i]);
}

/* Returns the row's newest version afterwards, or 0 if it is gone. One that is locked is left. */
static Tid change_row(StandIn *stand_in, const Habit *habit, OpenTable *open, Tid tid)
{
    Accessor *self = &stand_in->accessor;
    Table *table = open->table;
    RowEvent event = habit_next_change(habit)->event;
    RowRequest request = {tid, event.lock_mode, .wait_policy = LOCK_SKIP};

    if (!stand_in->has_first)
        table_read_values(table, tid, stand_in->first);
    stand_in->has_first = true;
    if (habit->action == ROW_DELETED)
        return heap_delete(self, table, &request) == TM_OK ? 0 : tid;
    if (habit->action == ROW_LOCKED) {
        HeapBuffer pinned = {0};
        row_lock(self, table, &request, false, &pinned);
        heap_buffer_release(&pinned);
        return tid;
    }

    int64_t *values = next_values(stand_in, habit);
    table_read_values(table, tid, values);
    habit_draw_values(habit, &stand_in->random, values);
    HeapUpdate update = {{event.bytes, values},
                         {.new_bytes = HEAP_TUPLE_HEADER_BYTES},
                         .changes_index = event.changes_index,
                         .changes_key = event.lock_mode == ROW_LOCK_UPDATE};
    if (heap_update(self, open, &request, &update) != TM_OK)
        return tid;
    if (!update.hot) {
        stand_in->rows[stand_in->count] = update.row;
        stand_in->tids[stand_in->count++] = update.tid;
    }
    return update.tid;
}

/*
 * Stops early at a page that cannot be pruned until this transaction has ended. While old versions
 * can die, the check for uniqueness marks their entries dead, as the clients' searches would have.
 */
static void change_rows(StandIn *stand_in, Habit *habit, OpenTable *open, int64_t until)
{
    Accessor *self = &stand_in->accessor;
    Table *table = open->table;
    Xid xid = xact_current_xid(self->xact);

    for (bool stops = false; habit->done < until && !stops; habit->done++) {
        int64_t row = habit_draw_row(habit, &stand_in->random);
        Tid tid = ledger_find(habit->ledger, row);
        if (!tid || tid_block(tid) >= table->heap->blocks)
            continue;

        /* A client that has not rested may have changed the row since the ledger was settled. */
        HeapBuffer pinned = heap_buffer_read(self, table, tid_block(tid), NULL);
        prune_if_useful(&pinned);
        if (!pinned.page || page_header(pinned.page, tid_offset(tid))) {
            Tid newest = change_row(stand_in, habit, open, tid);
            if (newest != tid && !habit->aborted)
                ledger_move(habit->ledger, row, newest);
        }
        const HeapPage *page = table_page(table, pinned.block);
        stops = habit->action == ROW_UPDATED && page->prune_xid == xid &&
                !habit_next_change(habit)->event.changes_index &&
                prune_is_worthwhile(table, page->full, page_free_space(page));
        heap_buffer_release(&pinned);
        self->command++;
    }
    index_new_rows(stand_in, habit, open,
                   !habit_is_ahead_of_horizon(habit, self->storage->transam));
}

/*
 * Consumers find the head of a queue by an index, and mark the entries before it dead. A full leaf
 * then drops those, and so a short queue's index seldom splits.
 */
static void search_behind_front(StandIn *stand_in, const Habit *habit)
{
    Accessor *self = &stand_in->accessor;
    BTreeScan *scan = &stand_in->scan;
    OpenTable *open = begin(stand_in, habit->ledger);

    snapshot_take(self->xact);
    for (int i = 0; open && i < open->table->definition->indexes.count; i++) {
        const TableDefinition *table = open->table->definition;
        const BTree *tree = open->table->indexes[i];
        if (!tree->has_killed || !index_takes(table, &table->indexes.items[i], stand_in->first))
            continue;

        HeapBuffer pinned = {.self = self, .table = open->table};
        scan->lower = btree_entry_for(tree, stand_in->first, 0);
        scan->upper = key_extreme(INT64_MAX);
        btree_scan_begin(scan, self, open, i);
        for (Tid tid;
             (tid = btree_scan_next(scan)) && heap_fetch(&pinned, tid, FETCH_VISIBLE).all_dead;)
            btree_scan_kill(scan);
        heap_buffer_release(&pinned);
        btree_scan_end(scan);
    }
    end(stand_in, habit);
}

/* Returns false if the table has been dropped. */
static bool repeat_habit(StandIn *stand_in, Habit *habit, int64_t until)
{
    while (habit->done < until) {
        OpenTable *open = begin(stand_in, habit->ledger);
        stand_in->count = 0;
        stand_in->has_first = false;
        if (open) {
            ledger_settle(habit->ledger, stand_in->server->storage->transam);
            (habit->action == ROW_INSERTED ? insert_rows : change_rows)(
                stand_in, habit, open, smaller(until, habit->done + MOST_ROWS_IN_A_BATCH));
        }
        end(stand_in, habit);
        if (!open)
            return false;
        if (stand_in->has_first && ends_short_queue(habit))
            search_behind_front(stand_in, habit);
    }
    return true;
}

/* Uses up what the clients would have used by now, and the stand-in has not. */
static void make_up_usage(StandIn *stand_in, Usage before, double laps)
{
    Accessor *self = &stand_in->accessor;
    Usage each = stand_in->leap->per_lap, used = usage_so_far(stand_in->server);

    xact_pass_xids(self->xact, (int64_t)fmax(before.xids + laps * each.xids - used.xids, 0));
    multixact_pass(self->xact,
                   (int64_t)fmax(before.multixacts + laps * each.multixacts - used.multixacts, 0),
                   (int64_t)fmax(before.members + laps * each.members - used.members, 0));
    int64_t owed = (int64_t)(before.wal_bytes + laps * each.wal_bytes - used.wal_bytes);
    for (; owed > 0; owed -= MOST_FILLER_BYTES)
        wal_insert(&self->proc, self->storage->wal,
                   &(WalRecord){WAL_OPAQUE, .bytes = (int)smaller(owed, MOST_FILLER_BYTES)});
}

/* While writing turns the pool over, pages that are only read must be visited to keep their place.
 */
static void read_pages(StandIn *stand_in, double seconds, int64_t new_pages)
{
    BufferUser *buffers = &stand_in->accessor.buffers;
    HeatClasses heat = stand_in->leap->heat;
    double rate = 0;

    if (buffer_pool_used(buffers->pool) < buffers->pool->size)
        return;
    for (int i = 0; i < heat.count; i++)
        if (heat.items[i].changes == 0)
            rate += heat.items[i].visits * (heat.items[i].end - heat.items[i].first);
    seconds = fmin(seconds, (double)(READS_PER_NEW_PAGE * new_pages) / fmax(rate, 1));

    for (int i = 0; i < heat.count; i++) {
        HeatClass class = heat.items[i];
        Fork *fork = buffers->pool->forks.items[class.fork];
        Block pages = class.changes == 0 ? class.end - class.first : 0;
        for (int64_t left =
                 (int64_t)(class.visits * pages * seconds + random_unit(&stand_in->random));
             left > 0; left--) {
            Block block = class.first + (Block)random_below(&stand_in->random, pages);
            if (block < fork->blocks && !fork->dropped)
                buffer_release(buffers, buffer_read(buffers, fork, block, NULL));
        }
    }
}

/* Each batch is done half way through the time that it stands for. */
static void make_leap(StandIn *stand_in)
{
    Proc *proc = &stand_in->accessor.proc;
    const Stats *stats = &proc->instance->stats;
    AgeLeap *leap = stand_in->leap;
    Time began = proc_now(proc), length = leap->laps * leap->lap;
    Time nap = proc->instance->settings.autovacuum_naptime * SECOND;
    int64_t batches = larger(LEAST_BATCHES, length / (nap / BATCHES_IN_A_NAP));
    Usage before = usage_so_far(stand_in->server);

    for (int i = 0; i < leap->habits.count; i++) {
        const Habit *habit = &leap->habits.items[i];
        if (ends_short_queue(habit))
            batches =
                larger(batches, (int64_t)(habit->per_lap * (double)leap->laps) / ROWS_AT_A_FRONT);
    }
    before.xids += leap->skipped_laps * leap->per_lap.xids;
    before.multixacts += leap->skipped_laps * leap->per_lap.multixacts;
    before.members += leap->skipped_laps * leap->per_lap.members;
    for (int64_t batch = 1; batch <= batches; batch++) {
        double laps = (double)(leap->laps * batch) / (double)batches;
        int64_t allocated = stats->buffers_alloc;
        task_sleep_until(&proc->task, began + (Time)(((double)batch - 0.5) * length / batches));

        for (int i = 0; i < leap->habits.count; i++) {
            Habit *habit = &leap->habits.items[i];
            int64_t until = llround(habit->per_lap * laps);
            bool may_wait =
                batch < batches && !habit->ledger->finds_rows &&
                until - habit->done <
                    smaller(habit->ledger->added.count / GROWTH_IN_A_BATCH, MOST_ROWS_IN_A_BATCH);
            if (!may_wait && !repeat_habit(stand_in, habit, until))
                return;
        }
        make_up_usage(stand_in, before, laps);
        read_pages(stand_in, time_in_seconds(length / batches), stats->buffers_alloc - allocated);
    }
    task_sleep_until(&proc->task, began + length);
}

static void stand_in_main(void *argument)
{
    StandIn *stand_in = argument;
    Accessor *self = &stand_in->accessor;

    if (_setjmp(self->on_failure))
        instance_fail(&self->proc, "run.age cannot advance writes that deadlock with those of a "
                                   "slow group; simulate the whole run");
    for (;;) {
        task_wait(&self->proc.task, &stand_in->has_leap, TIME_NEVER);
        xact_connect(self->xact);
        make_leap(stand_in);
        xact_disconnect(self->xact);
        proc_order(&self->proc);
        stand_in->has_leap = false;
        process_schedule(stand_in->caller, proc_now(&self->proc));
    }
}

StandIn *stand_in_start(Server *server, Time now, uint64_t seed)
{
    StandIn *stand_in = ARENA_NEW(server->instance->arena, StandIn);
    Cpu *cpu = machine_remote_cpu(server->instance->machine);

    cpu->core->slowdown = SLOWDOWN;
    stand_in->server = server;
    stand_in->relations = (RelationCache){.catalog = &server->catalog, .pid = ++server->last_pid};
    stand_in->random = random_stream(seed, UINT64_MAX, 0);
    accessor_start(&stand_in->accessor, server->storage, cpu, now, stand_in_main, stand_in);
    stand_in->accessor.stands_in = true;
    stand_in->accessor.proc.task.title = "stand-in";
    return stand_in;
}

void stand_in_leap(StandIn *stand_in, Process *caller, AgeLeap *leap)
{
    stand_in->leap = leap;
    stand_in->caller = caller;
    task_interrupt(caller, &stand_in->accessor.proc.task, &stand_in->has_leap);
}

bool stand_in_is_busy(const StandIn *stand_in)
{
    return stand_in->has_leap;
}
