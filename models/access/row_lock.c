#include "models/access/row_lock.h"

#include "models/access/heap_fetch.h"
#include "models/access/visibility_map.h"

/* The table of the four modes' conflicts is a triangle. */
static bool modes_conflict(int one, int other)
{
    return one + other > ROW_LOCK_UPDATE;
}

/* ---- Setting xmax ---- */

static void set_xmax(Tuple *tuple, Xid xmax, int flags, int mode)
{
    tuple->xmax = xmax;
    tuple->flags = (tuple->flags & ~XMAX_BITS) | flags;
    tuple->lock_mode = (uint8_t)mode;
}

/* GetMultiXactIdHintBits */
static void set_multi(Xact *xact, Tuple *tuple, MultiXactId multi)
{
    MultiXactMembers members = multixact_members(xact, multi, false);
    int strongest = ROW_LOCK_NONE;
    bool has_updater = false;

    for (int i = 0; i < members.count; i++) {
        strongest = (int)larger(strongest, members.items[i].mode);
        has_updater |= members.items[i].is_updater;
    }
    set_xmax(tuple, multi, XMAX_IS_MULTI | (has_updater ? 0 : XMAX_LOCK_ONLY), strongest);
}

/* Whether anybody in the present xmax must stay in the new one. */
static bool xmax_still_matters(Accessor *self, const Tuple *tuple)
{
    bool lock_only = tuple->flags & XMAX_LOCK_ONLY;

    if (tuple->flags & (XMAX_INVALID | XMAX_COMMITTED))
        return !(tuple->flags & XMAX_INVALID);
    if (tuple->flags & XMAX_IS_MULTI ? multixact_is_running(self->xact, tuple->xmax, lock_only)
                                     : xid_is_in_progress(self->xact, tuple->xmax))
        return true;
    return !lock_only && xid_did_commit(self->xact, tuple_updater(self, tuple));
}

void row_set_xmax(HeapBuffer *pinned, Tuple *tuple, RowLockMode mode, bool is_update)
{
    Accessor *self = pinned->self;
    Xact *xact = self->xact;
    MultiXactMember newcomer = {xact_current_xid(xact), (uint8_t)mode, is_update};
    int plain_flags = is_update ? 0 : XMAX_LOCK_ONLY;

    multixact_note_row_lock(xact);
    accessor_spend(self, accessor_costs(self)->tuple_write);
    if (!(tuple->flags & (XMAX_INVALID | XMAX_IS_MULTI)) && tuple->xmax == newcomer.xid) {
        set_xmax(tuple, newcomer.xid, plain_flags, (int)larger(mode, tuple->lock_mode));
    } else if (!xmax_still_matters(self, tuple)) {
        set_xmax(tuple, newcomer.xid, plain_flags, mode);
    } else if (tuple->flags & XMAX_IS_MULTI) {
        set_multi(xact, tuple, multixact_expand(xact, tuple->xmax, newcomer));
    } else {
        MultiXactMember holder = {tuple->xmax, tuple->lock_mode, !(tuple->flags & XMAX_LOCK_ONLY)};
        set_multi(xact, tuple, multixact_create(xact, holder, newcomer));
    }

    /* What an aborted update left. */
    if (tuple->flags & XMAX_LOCK_ONLY || is_update) {
        tuple->flags &= ~HOT_UPDATED;
        tuple->next_offset = 0;
    }
}

/* ---- Who is in the way ---- */

typedef struct Holders {
    int own_mode; /* the strongest that this transaction has */
    Xid blocker;  /* one that conflicts and may be running */
} Holders;

/* With a multixact, this is DoesMultiXactIdConflict. */
static Holders inspect_holders(Accessor *self, const Tuple *tuple, RowLockMode mode)
{
    if (!(tuple->flags & XMAX_IS_MULTI)) {
        if (xact_owns(self->xact, tuple->xmax))
            return (Holders){.own_mode = tuple->lock_mode};
        return (Holders){.blocker = modes_conflict(tuple->lock_mode, mode) ? tuple->xmax : 0};
    }

    Holders holders = {0};
    MultiXactMembers members =
        multixact_members(self->xact, tuple->xmax, tuple->flags & XMAX_LOCK_ONLY);
    for (int i = 0; i < members.count; i++) {
        MultiXactMember member = members.items[i];
        if (xact_owns(self->xact, member.xid))
            holders.own_mode = (int)larger(holders.own_mode, member.mode);
        else if (!holders.blocker && modes_conflict(member.mode, mode) &&
                 xid_is_in_progress(self->xact, member.xid))
            holders.blocker = member.xid;
    }
    return holders;
}

/* Of a tuple whose updater has committed. */
static bool update_conflicts(Accessor *self, const Tuple *tuple, RowLockMode mode)
{
    if (mode > ROW_LOCK_KEY_SHARE || !(tuple->flags & XMAX_IS_MULTI))
        return modes_conflict(tuple->lock_mode, mode) || mode > ROW_LOCK_KEY_SHARE;
    MultiXactMembers members = multixact_members(self->xact, tuple->xmax, false);
    for (int i = 0; i < members.count; i++)
        if (members.items[i].is_updater)
            return modes_conflict(members.items[i].mode, mode);
    return false;
}

/* ---- Waiting ---- */

static LockTag tuple_tag(const Table *table, Tid tid)
{
    return (LockTag){LOCK_TAG_TUPLE, table->relation, tid_block(tid), (uint32_t)tid_offset(tid)};
}

/* tupleLockExtraInfo: heavyweight modes that conflict as the row lock modes do. */
static const LockMode TUPLE_LOCK_MODES[] = {[ROW_LOCK_KEY_SHARE] = ACCESS_SHARE_LOCK,
                                            [ROW_LOCK_SHARE] = ROW_SHARE_LOCK,
                                            [ROW_LOCK_NO_KEY_UPDATE] = EXCLUSIVE_LOCK,
                                            [ROW_LOCK_UPDATE] = ACCESS_EXCLUSIVE_LOCK};

/*
 * With the page pinned and not locked; through the tuple lock's queue if `queues`. Returns false if
 * the policy forbids waiting.
 */
static bool wait_for_holder(HeapBuffer *pinned, RowRequest *request, const Tuple *tuple, Xid holder,
                            bool queues)
{
    Accessor *self = pinned->self;
    LockTag tag = tuple_tag(pinned->table, request->tid);
    LockMode mode = TUPLE_LOCK_MODES[request->mode];
    bool waits = request->wait_policy == LOCK_WAIT;
    LockResult result = LOCK_GRANTED;

    self->proc.awaited_row =
        (AwaitedRow){pinned->table->relation, pinned->table->store.kept > 0 ? tuple->values[0] : 0};
    if (queues && !request->has_tuple_lock) {
        result = lock_acquire(self->locker, tag, mode, waits);
        request->has_tuple_lock = result == LOCK_GRANTED;
    }
    if (result == LOCK_GRANTED)
        result = xact_wait_for(self->xact, holder, waits);
    self->proc.awaited_row = (AwaitedRow){0};

    if (result == LOCK_DEADLOCK)
        accessor_throw(self, SQLSTATE_DEADLOCK_DETECTED);
    if (result != LOCK_GRANTED && request->wait_policy == LOCK_NOWAIT) {
        error_input(self->proc.instance->error, self->proc.place,
                    "could not obtain lock on row in relation \"%s\", which aborts a pgbench "
                    "client; leave out NOWAIT, or write SKIP LOCKED",
                    pinned->table->definition->name);
        accessor_throw(self, SQLSTATE_LOCK_NOT_AVAILABLE);
    }
    return result == LOCK_GRANTED;
}

void row_release_tuple_lock(HeapBuffer *pinned, RowRequest *request)
{
    if (request->has_tuple_lock)
        lock_release(pinned->self->locker, tuple_tag(pinned->table, request->tid),
                     TUPLE_LOCK_MODES[request->mode]);
    request->has_tuple_lock = false;
}

static TmResult report_superseded(Accessor *self, RowRequest *request)
{
    request->successor = tuple_next(request->tuple);
    request->updater = tuple_updater(self, request->tuple);
    return request->tuple->next_offset ? TM_UPDATED : TM_DELETED;
}

/* The version at `tid`, if it is the one that `updater` made. */
static Tuple *successor_at(HeapBuffer *pinned, Tid tid, Xid updater)
{
    const Tuple *header = pinned->page ? page_header(pinned->page, tid_offset(tid)) : NULL;
    return header && header->xmin == updater ? table_own_tuple(pinned->table, pinned->page, tid)
                                             : NULL;
}

/* TransactionIdDidAbort, which asks pg_xact whatever the hint bits say. */
static bool did_abort(Xact *xact, Xid xid)
{
    return !xid_did_commit(xact, xid) && !xact_owns(xact, xid) && !xid_is_in_progress(xact, xid) &&
           !xid_did_commit(xact, xid);
}

/*
 * heap_lock_updated_tuple: a lock on a version that has been updated must hold on the later ones
 * too. Returns false if one of them has an update that conflicts and has committed.
 */
static bool lock_later_versions(Accessor *self, Table *table, const Tuple *updated,
                                RowLockMode mode)
{
    Xid updater = tuple_updater(self, updated);

    for (Tid tid = tuple_next(updated); tid_offset(tid) && tid_block(tid) < table->heap->blocks;) {
        HeapBuffer pinned = heap_buffer_read(self, table, tid_block(tid), NULL);
        Tid next = 0;
        heap_buffer_share(&pinned);
        heap_buffer_unlock(&pinned);
        heap_buffer_lock(&pinned);

        /* The chain ends at a version that is gone, or whose update aborted. */
        Tuple *tuple;
        while ((tuple = successor_at(&pinned, tid, updater)) &&
               !did_abort(self->xact, tuple->xmin)) {
            Holders holders =
                tuple->flags & XMAX_INVALID ? (Holders){0} : inspect_holders(self, tuple, mode);
            if (holders.blocker && xid_is_in_progress(self->xact, holders.blocker)) {
                heap_buffer_unlock(&pinned);
                accessor_wait_for(self, holders.blocker);
                heap_buffer_lock(&pinned);
                continue;
            }
            if (!(tuple->flags & (XMAX_INVALID | XMAX_LOCK_ONLY)) &&
                update_conflicts(self, tuple, mode) &&
                xid_did_commit(self->xact, tuple_updater(self, tuple))) {
                heap_buffer_unlock_release(&pinned);
                return false;
            }
            if (!holders.own_mode) {
                row_set_xmax(&pinned, tuple, mode, false);
                heap_buffer_log(&pinned, XLOG_HEAP2_LOCK_UPDATED, tid_offset(tid));
            }
            next = tuple->flags & XMAX_LOCK_ONLY ? 0 : tuple_next(tuple);
            updater = tuple_updater(self, tuple);
            break;
        }
        heap_buffer_unlock_release(&pinned);
        tid = next;
    }
    return true;
}

/*
 * The loop that heap_lock_tuple, heap_update and heap_delete each have. Nobody waits with the page
 * locked, so the xmax may have changed by the time that it is locked again, and all starts anew.
 */
TmResult row_wait_until_free(HeapBuffer *pinned, RowRequest *request)
{
    Accessor *self = pinned->self;
    Tuple *tuple = request->tuple = table_own_tuple(pinned->table, pinned->page, request->tid);
    RowLockMode mode = request->mode;

    for (;;) {
        accessor_spend(self, accessor_costs(self)->tuple_visit);
        TupleState state = tuple_state_for_update(pinned, tuple);
        if (state == TUPLE_FREE)
            return TM_OK;
        if (state == TUPLE_SELF_MODIFIED || state == TUPLE_INVISIBLE)
            return TM_SELF_MODIFIED;
        if (state == TUPLE_SUPERSEDED &&
            (request->to_modify || update_conflicts(self, tuple, mode)))
            return report_superseded(self, request);

        /* A locker reads the members with the page unlocked; an updater does not. */
        Tuple seen = *tuple;
        bool only_locked = seen.flags & XMAX_LOCK_ONLY;
        if (!request->to_modify)
            heap_buffer_unlock(pinned);
        Holders holders = inspect_holders(self, &seen, mode);
        if (request->to_modify && !holders.blocker) {
            if (only_locked || tuple_state_for_update(pinned, tuple) != TUPLE_SUPERSEDED)
                return TM_OK;
            continue;
        }
        if (request->to_modify)
            heap_buffer_unlock(pinned);

        /* One that holds a weaker lock skips the queue, whose head may be waiting for it. */
        TmResult result = TM_OK;
        if (!request->to_modify && holders.own_mode >= (int)mode)
            result = TM_ALREADY_LOCKED;
        else if (holders.blocker &&
                 !wait_for_holder(pinned, request, tuple, holders.blocker, !holders.own_mode))
            result = TM_WOULD_BLOCK;
        else if (request->locks_later_versions && !only_locked &&
                 !lock_later_versions(self, pinned->table, &seen, mode))
            result = TM_UPDATED;
        heap_buffer_lock(pinned);
        if (result != TM_OK)
            return result == TM_UPDATED ? report_superseded(self, request) : result;

        /* xmax_infomask_changed */
        if (tuple->xmax != seen.xmax || tuple->lock_mode != seen.lock_mode ||
            (tuple->flags ^ seen.flags) & (XMAX_IS_MULTI | XMAX_LOCK_ONLY))
            continue;
        if (holders.blocker && !(seen.flags & XMAX_IS_MULTI))
            tuple_hint_xmax(pinned, tuple);
        /* An updater among the members may have ended since the state was read. */
        if (!holders.blocker && (only_locked || !modes_conflict(seen.lock_mode, mode) ||
                                 tuple_state_for_update(pinned, tuple) != TUPLE_SUPERSEDED ||
                                 !update_conflicts(self, tuple, mode)))
            return TM_OK;
    }
}

/* ---- Locking ---- */

/*
 * Moves request->tid down the chain to a version that no running transaction has updated. Those
 * are waited for by XID, with no tuple lock, so all such waiters wake together.
 */
static TmResult find_newest(Accessor *self, Table *table, RowRequest *request)
{
    for (request->tid = request->successor; tid_block(request->tid) < table->heap->blocks;) {
        HeapBuffer pinned = heap_buffer_read(self, table, tid_block(request->tid), NULL);
        heap_buffer_share(&pinned);
        accessor_spend(self, accessor_costs(self)->tuple_visit +
                                 buffer_lines_ns(&self->buffers, pinned.buffer, 2));
        Tuple *tuple = successor_at(&pinned, request->tid, request->updater);
        Xid pending = INVALID_XID;
        bool present = tuple && tuple_is_present(&pinned, tuple, &pending);
        Tid next = tuple && !present ? tuple_next(tuple) : 0;
        if (tid_offset(next))
            request->updater = tuple_updater(self, tuple);
        heap_buffer_unlock(&pinned);
        next = heap_pass_updated(&pinned, next, &request->updater);

        bool refused = pending && !wait_for_holder(&pinned, request, tuple, pending, false);
        heap_buffer_release(&pinned);
        if (refused)
            return TM_WOULD_BLOCK;
        if (present && !pending)
            return TM_OK;
        if (!present && !tid_offset(next))
            break;
        if (!present)
            request->tid = next;
    }
    return TM_DELETED;
}

TmResult row_lock(Accessor *self, Table *table, RowRequest *request, bool follow,
                  HeapBuffer *pinned)
{
    xact_current_xid(self->xact);
    for (;;) {
        /* heap_lock_tuple. The lock is only the tuple's xmax, so taking it dirties the page. */
        *pinned = heap_buffer_read(self, table, tid_block(request->tid), NULL);
        Buffer *map = visibility_map_prepare(pinned);
        heap_buffer_lock(pinned);
        TmResult result = row_wait_until_free(pinned, request);
        if (result == TM_OK) {
            row_set_xmax(pinned, request->tuple, request->mode, false);
            visibility_map_finish(pinned, map, false);
            heap_buffer_log(pinned, XLOG_HEAP_LOCK, tid_offset(request->tid));
            table_tell_observer(self, table,
                                (RowEvent){ROW_LOCKED, request->tid, .lock_mode = request->mode});
        } else if (map) {
            buffer_release(&self->buffers, map);
        }
        heap_buffer_unlock(pinned);
        row_release_tuple_lock(pinned, request);
        if (result == TM_OK || result == TM_ALREADY_LOCKED)
            return result;
        heap_buffer_release(pinned);

        /* TUPLE_LOCK_FLAG_FIND_LAST_VERSION */
        if (result != TM_UPDATED || !follow)
            return result;
        result = find_newest(self, table, request);
        if (result != TM_OK)
            return result;
    }
}
