#include "models/transam/known_xids.h"

#include "models/transam/procarray.h"
#include "models/transam/subtrans.h"
#include "models/transam/transam_state.h"

#include <math.h>

enum {
    ENDS_BETWEEN_COMPRESSIONS = 128,
    SPAN_PER_SLOT_TO_COMPRESS = 4,
    ENTRY_BYTES = sizeof(Xid) + sizeof(bool),
};

typedef enum Occasion { NO_SPACE, TRANSACTION_END, PRUNE, IDLE } Occasion;

void known_xids_init(Transam *transam)
{
    const Instance *instance = transam->storage.instance;

    transam->known = ARENA_NEW(instance->arena, KnownXids);
    scanned_array_init(&transam->known->lines, instance, ENTRY_BYTES,
                       instance->machine->costs.dense_entry);
}

/* PROCARRAY_MAXPROCS */
static int64_t slot_count(const Settings *settings)
{
    return settings->max_connections + settings->autovacuum_max_workers +
           settings->max_prepared_transactions;
}

static int span_of(const KnownXids *known)
{
    return known->array.count - known->tail;
}

static bool is_valid(const Transam *transam, Xid xid)
{
    const XidRecord *record = xid_record(transam, xid);
    return record && !record->completion && record->in_cache;
}

/* The tests with which KnownAssignedXidsCompress begins. */
static bool is_worth_compressing(const Proc *self, KnownXids *known, Occasion occasion)
{
    const Instance *instance = self->instance;
    bool half_empty = span_of(known) >= 2 * known->valid;

    if (instance->mechanisms.known_xids_compress == KNOWN_XIDS_COMPRESS_RARELY)
        return occasion != IDLE && half_empty &&
               span_of(known) >= SPAN_PER_SLOT_TO_COMPRESS * slot_count(&instance->settings);
    if (span_of(known) == known->valid)
        return false;
    if (occasion == TRANSACTION_END)
        return known->transaction_ends++ % ENDS_BETWEEN_COMPRESSIONS == 0 && half_empty;
    return occasion == PRUNE || proc_now(self) - known->compressed_at >= SECOND;
}

/* KnownAssignedXidsCompress. The caller has ProcArrayLock if it has just removed entries. */
static void compress(Proc *self, Transam *transam, Occasion occasion)
{
    KnownXids *known = transam->known;
    bool locks = occasion == NO_SPACE || occasion == IDLE;
    int kept = 0;

    if (occasion != NO_SPACE && !is_worth_compressing(self, known, occasion))
        return;
    if (locks)
        lwlock_acquire(self, &transam->procarray.lock, LW_EXCLUSIVE);
    proc_spend(self, span_of(known) * proc_costs(self)->dense_entry);
    for (int i = known->tail; i < known->array.count; i++)
        if (is_valid(transam, known->array.items[i]))
            known->array.items[kept++] = known->array.items[i];
    known->tail = 0;
    known->array.count = kept;
    known->compressed_at = proc_now(self);
    if (locks)
        lwlock_release(self, &transam->procarray.lock);
}

/* AdvanceNextFullTransactionIdPastXid, ExtendSUBTRANS and KnownAssignedXidsAdd. */
void known_xids_observe(Proc *self, Transam *transam, Xid xid)
{
    KnownXids *known = transam->known;
    Arena *arena = self->instance->arena;
    int64_t capacity = (MAX_CACHED_SUBXIDS + 1) * slot_count(&self->instance->settings);

    if (xid < transam->xids.end)
        return;
    if (known->array.count + xid - transam->xids.end >= capacity)
        compress(self, transam, NO_SPACE);
    lwlock_acquire(self, &transam->xid_generation_lock, LW_EXCLUSIVE);
    lwlock_release(self, &transam->xid_generation_lock);
    for (Xid next = (Xid)transam->xids.end; next <= xid; next++) {
        xact_status_extend(self, transam, next);
        subtrans_extend(self, transam, next);
        *(XidRecord *)window_add(&transam->xids, arena) = (XidRecord){.in_cache = true};
        VECTOR_ADD(arena, known->array) = next;
        transam->procarray.running = ++known->valid;
    }
    scanned_array_write(self, &known->lines);
    if (self->instance->mechanisms.known_xids_spinlock)
        spinlock_pass(self, &known->ends_lock);
}

/* KnownAssignedXidsRemove, but for its cost and the tail. */
static void remove_entry(Transam *transam, Xid xid)
{
    if (is_valid(transam, xid)) {
        xid_record(transam, xid)->in_cache = false;
        transam->procarray.running = --transam->known->valid;
    }
}

/* The end of KnownAssignedXidsRemoveTree, which has made a binary search for each XID. */
static void finish_removing(Proc *self, Transam *transam, int xids)
{
    KnownXids *known = transam->known;

    proc_spend(self, xids * log2(span_of(known) + 2) * proc_costs(self)->xid_compare);
    scanned_array_write(self, &known->lines);
    while (span_of(known) > 0 && !is_valid(transam, known->array.items[known->tail]))
        known->tail++;
    if (span_of(known) == 0)
        known->tail = known->array.count = 0;
    compress(self, transam, TRANSACTION_END);
}

/*
 * Each commit counts as asynchronous, so that no hint of it reaches the disk before
 * minRecoveryPoint has passed it. ExpireTreeKnownAssignedTransactionIds then has no group to join:
 * it waits for the lock behind every snapshot.
 */
void known_xids_end_transaction(Xact *startup, XidTree tree, bool committed, Lsn end)
{
    Transam *transam = startup->transam;
    ProcArray *array = &transam->procarray;
    Proc *self = startup->proc;

    if (tree.subxid_count > 0)
        known_xids_observe(self, transam, tree.subxids[tree.subxid_count - 1]);
    xact_status_set(startup, tree, committed, committed ? end : 0);

    lwlock_acquire(self, &array->lock, LW_EXCLUSIVE);
    array->completions++;
    for (int i = -1; i < tree.subxid_count; i++) {
        Xid xid = i < 0 ? tree.xid : tree.subxids[i];
        remove_entry(transam, xid);
        procarray_complete(transam, xid);
    }
    procarray_forget_ended(transam);
    finish_removing(self, transam, 1 + tree.subxid_count);
    cache_line_write(&self->task, &transam->counters_line);
    lwlock_release(self, &array->lock);
}

/* Each points straight at the top XID, however deep it was. Some may have aborted by now. */
void known_xids_assign(Proc *self, Transam *transam, XidTree tree)
{
    KnownXids *known = transam->known;

    for (int i = 0; i < tree.subxid_count; i++) {
        int page = subtrans_page(tree.subxids[i]);
        slru_visit_range(self, &transam->subtrans, page, page, true);
        xid_record(transam, tree.subxids[i])->parent = tree.subxids[i] - tree.xid;
    }
    lwlock_acquire(self, &transam->procarray.lock, LW_EXCLUSIVE);
    for (int i = 0; i < tree.subxid_count; i++)
        remove_entry(transam, tree.subxids[i]);
    known->last_overflowed =
        (Xid)larger(known->last_overflowed, tree.subxids[tree.subxid_count - 1]);
    finish_removing(self, transam, tree.subxid_count);
    lwlock_release(self, &transam->procarray.lock);
}

/* No transaction ends here without a record, so there is no entry to remove. */
void known_xids_expire_before(Proc *self, Transam *transam, Xid oldest_running)
{
    lwlock_acquire(self, &transam->procarray.lock, LW_EXCLUSIVE);
    if (transam->known->last_overflowed < oldest_running)
        transam->known->last_overflowed = INVALID_XID;
    compress(self, transam, PRUNE);
    lwlock_release(self, &transam->procarray.lock);
}

void known_xids_tidy(Proc *self, Transam *transam)
{
    compress(self, transam, IDLE);
}

bool known_xids_find_conflict(Proc *self, Transam *transam, Xid horizon)
{
    ProcArray *array = &transam->procarray;

    lwlock_acquire(self, &array->lock, LW_SHARED);
    procarray_scan(self, array, array->xmin_array);
    bool found = oldest_below(&array->xmins, UINT32_MAX) <= horizon;
    lwlock_release(self, &array->lock);
    return found;
}

/* The walk passes the gaps too, and copies each XID that it finds. */
void known_xids_scan(Proc *self, Transam *transam)
{
    KnownXids *known = transam->known;

    if (self->instance->mechanisms.known_xids_spinlock)
        spinlock_pass(self, &known->ends_lock);
    scanned_array_scan(self, &known->lines, span_of(known), (int)larger(known->valid, 1));
    proc_spend(self, known->valid * proc_costs(self)->xid_compare);
}

int64_t known_xids_count_snapshots(const Transam *transam, int64_t *overflowed)
{
    *overflowed = transam->known->overflowed_snapshots;
    return transam->known->snapshots;
}
