#include "models/access/visibility.h"

/* SetHintBits. `committed` is the XID that the hint says committed, if it says so of any. */
static void set_hint(HeapBuffer *pinned, Tuple *tuple, int hint, Xid committed)
{
    Accessor *self = pinned->self;
    const Fork *fork = pinned->table->heap;

    /* The hint must not reach the disk before the commit record, which may be asynchronous. */
    if (committed && fork->logged) {
        Lsn commit = xid_commit_lsn(self->xact, committed);
        if (commit > pinned->page->lsn && wal_needs_flush(self->storage->wal, commit))
            return;
    }
    tuple->flags |= hint;
    accessor_hint(self, fork, heap_buffer_change(pinned, 0, 0));

    /* With checksums, a standby's hint has not dirtied the page. */
    BufferDescriptor *descriptor = pinned->buffer->descriptor;
    if (unlikely(self->storage->standby) && !(descriptor->flags & BUFFER_DIRTY)) {
        tuple->flags |=
            hint & (XMIN_COMMITTED | XMIN_INVALID) ? XMIN_HINT_UNSAVED : XMAX_HINT_UNSAVED;
        pinned->page->has_unsaved_hints = true;
        descriptor_set_lsn(descriptor, larger(pinned->page->lsn, 1));
    }
}

/* For an XID that has ended: asks pg_xact, and leaves a hint. */
static bool resolve_xmin(HeapBuffer *pinned, Tuple *tuple)
{
    bool committed = xid_did_commit(pinned->self->xact, tuple->xmin);
    set_hint(pinned, tuple, committed ? XMIN_COMMITTED : XMIN_INVALID, committed ? tuple->xmin : 0);
    return committed;
}

static bool resolve_xmax(HeapBuffer *pinned, Tuple *tuple)
{
    bool committed = xid_did_commit(pinned->self->xact, tuple->xmax);
    set_hint(pinned, tuple, committed ? XMAX_COMMITTED : XMAX_INVALID, committed ? tuple->xmax : 0);
    return committed;
}

void tuple_hint_xmax(HeapBuffer *pinned, Tuple *tuple)
{
    if (tuple->flags & (XMAX_COMMITTED | XMAX_INVALID))
        return;
    if (tuple->flags & XMAX_LOCK_ONLY)
        set_hint(pinned, tuple, XMAX_INVALID, INVALID_XID);
    else
        resolve_xmax(pinned, tuple);
}

Xid tuple_updater(Accessor *self, const Tuple *tuple)
{
    if ((tuple->flags & (XMAX_IS_MULTI | XMAX_LOCK_ONLY | XMAX_INVALID)) != XMAX_IS_MULTI)
        return tuple->xmax;
    MultiXactMembers members = multixact_members(self->xact, tuple->xmax, false);
    for (int i = 0; i < members.count; i++)
        if (members.items[i].is_updater)
            return members.items[i].xid;
    return INVALID_XID;
}

static bool has_no_updater(const Tuple *tuple)
{
    return tuple->flags & (XMAX_INVALID | XMAX_LOCK_ONLY);
}

static bool inserted_by_this_command(const Accessor *self, const Tuple *tuple)
{
    return tuple->command == self->command && !(tuple->flags & COMMAND_IS_CMAX);
}

/* Whether a snapshot must take an XID without a hint as running. */
static bool unhinted_is_running(Accessor *self, Xid xid)
{
    if (self->proc.instance->mechanisms.unhinted_check == UNHINTED_BY_PROCARRAY)
        return xid_is_in_progress(self->xact, xid);
    return snapshot_sees_running(self->xact, xid);
}

/* For an XID just found to have committed: the older order has yet to ask the snapshot. */
static bool committed_too_late(Accessor *self, Xid xid)
{
    return self->proc.instance->mechanisms.unhinted_check == UNHINTED_BY_PROCARRAY &&
           snapshot_sees_running(self->xact, xid);
}

/* HeapTupleSatisfiesMVCC: the snapshot must see the tuple's insertion, and not its deletion. */
bool tuple_check_mvcc(HeapBuffer *pinned, Tuple *tuple)
{
    Accessor *self = pinned->self;

    /* Even a hinted commit may be too recent for the snapshot. */
    if (tuple->flags & XMIN_COMMITTED) {
        if (tuple->xmin != FROZEN_XID && snapshot_sees_running(self->xact, tuple->xmin))
            return false;
    } else {
        if (tuple->flags & XMIN_INVALID)
            return false;
        bool own = xact_owns(self->xact, tuple->xmin);
        if (own && inserted_by_this_command(self, tuple))
            return false;
        if (!own && (unhinted_is_running(self, tuple->xmin) || !resolve_xmin(pinned, tuple) ||
                     committed_too_late(self, tuple->xmin)))
            return false;
    }

    /* The insertion is visible. Lockers do not hide a tuple, and a multixact gets no hint. */
    if (has_no_updater(tuple))
        return true;
    if (tuple->flags & XMAX_COMMITTED)
        return snapshot_sees_running(self->xact, tuple->xmax);
    Xid updater = tuple_updater(self, tuple);
    if (xact_owns(self->xact, updater))
        return tuple->command == self->command;
    if (unhinted_is_running(self, updater))
        return true;
    bool committed = tuple->flags & XMAX_IS_MULTI ? xid_did_commit(self->xact, updater)
                                                  : resolve_xmax(pinned, tuple);
    return !committed || committed_too_late(self, updater);
}

/* What has become of an XID by now, whatever the snapshot. */
typedef enum XidState { XID_OWN, XID_RUNNING, XID_COMMITTED, XID_ABORTED } XidState;

static XidState inserter_state(HeapBuffer *pinned, Tuple *tuple)
{
    Xact *xact = pinned->self->xact;

    if (tuple->flags & (XMIN_COMMITTED | XMIN_INVALID))
        return tuple->flags & XMIN_COMMITTED ? XID_COMMITTED : XID_ABORTED;
    if (xact_owns(xact, tuple->xmin))
        return XID_OWN;
    if (xid_is_in_progress(xact, tuple->xmin))
        return XID_RUNNING;
    return resolve_xmin(pinned, tuple) ? XID_COMMITTED : XID_ABORTED;
}

/* The tuple must have an updater. */
static XidState updater_state(HeapBuffer *pinned, Tuple *tuple, Xid *updater)
{
    Xact *xact = pinned->self->xact;

    *updater = tuple_updater(pinned->self, tuple);
    if (tuple->flags & XMAX_COMMITTED)
        return XID_COMMITTED;
    if (xact_owns(xact, *updater))
        return XID_OWN;
    if (xid_is_in_progress(xact, *updater))
        return XID_RUNNING;
    bool committed =
        tuple->flags & XMAX_IS_MULTI ? xid_did_commit(xact, *updater) : resolve_xmax(pinned, tuple);
    return committed ? XID_COMMITTED : XID_ABORTED;
}

/* For an xmax without a live updater: whether a locker still runs. If none does, hints so. */
static bool is_still_locked(HeapBuffer *pinned, Tuple *tuple)
{
    Xact *xact = pinned->self->xact;

    if (tuple->flags & XMAX_INVALID)
        return false;
    if (tuple->flags & XMAX_IS_MULTI
            ? multixact_is_running(xact, tuple->xmax, tuple->flags & XMAX_LOCK_ONLY)
            : xact_owns(xact, tuple->xmax) || xid_is_in_progress(xact, tuple->xmax))
        return true;
    set_hint(pinned, tuple, XMAX_INVALID, INVALID_XID);
    return false;
}

bool tuple_is_present(HeapBuffer *pinned, Tuple *tuple, Xid *pending)
{
    XidState inserter = inserter_state(pinned, tuple);
    *pending = inserter == XID_RUNNING ? tuple->xmin : INVALID_XID;
    if (inserter == XID_ABORTED)
        return false;
    if (inserter == XID_RUNNING || has_no_updater(tuple))
        return true;

    Xid updater;
    XidState state = updater_state(pinned, tuple, &updater);
    if (state == XID_RUNNING)
        *pending = updater;
    return state == XID_RUNNING || state == XID_ABORTED;
}

TupleState tuple_state_for_update(HeapBuffer *pinned, Tuple *tuple)
{
    XidState inserter = inserter_state(pinned, tuple);
    if (inserter == XID_RUNNING || inserter == XID_ABORTED ||
        (inserter == XID_OWN && inserted_by_this_command(pinned->self, tuple)))
        return TUPLE_INVISIBLE;

    if (!has_no_updater(tuple)) {
        Xid updater;
        XidState state = updater_state(pinned, tuple, &updater);
        if (state == XID_OWN)
            return TUPLE_SELF_MODIFIED;
        if (state != XID_ABORTED)
            return state == XID_RUNNING ? TUPLE_BEING_MODIFIED : TUPLE_SUPERSEDED;
    }
    return is_still_locked(pinned, tuple) ? TUPLE_BEING_MODIFIED : TUPLE_FREE;
}

TupleFate tuple_fate(HeapBuffer *pinned, Tuple *tuple)
{
    XidState inserter = inserter_state(pinned, tuple);
    if (inserter != XID_COMMITTED)
        return inserter == XID_ABORTED ? FATE_DEAD : FATE_BEING_INSERTED;

    if (!has_no_updater(tuple)) {
        Xid updater;
        XidState state = updater_state(pinned, tuple, &updater);
        if (state == XID_COMMITTED)
            return xid_is_before_horizon(pinned->self->xact, updater) ? FATE_DEAD
                                                                      : FATE_RECENTLY_DEAD;
        if (state != XID_ABORTED)
            return FATE_BEING_DELETED;
    }
    is_still_locked(pinned, tuple);
    return FATE_LIVE;
}

bool tuple_is_surely_dead(Accessor *self, const Tuple *tuple)
{
    if (!(tuple->flags & XMIN_COMMITTED))
        return tuple->flags & XMIN_INVALID;
    return (tuple->flags & XMAX_BITS) == XMAX_COMMITTED &&
           xid_is_before_horizon(self->xact, tuple->xmax);
}
