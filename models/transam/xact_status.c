#include "models/transam/xact_status.h"

#include "models/transam/transam_state.h"

enum { XIDS_PER_LSN_GROUP = 32, GROUP_UPDATE_MAX_SUBXIDS = 5 };

/* One visit to one page, to record an outcome. */
typedef struct StatusUpdate {
    GroupMember member;
    Transam *transam;
    int page;
    const XidTree *committed; /* if this is the visit that decides a commit */
    Lsn async_lsn;
} StatusUpdate;

static uint64_t *word_of(const XactStatus *status, Xid xid)
{
    int page = xact_status_page(xid);
    uint64_t *words = page < status->uncommitted.room ? status->uncommitted.items[page] : NULL;
    return words ? &words[xid % STATUS_XIDS_PER_PAGE / 64] : NULL;
}

void xact_status_start_at(Transam *transam, Xid first)
{
    Window *lsns = &transam->status.async_lsns;

    lsns->record_bytes = sizeof(Lsn);
    lsns->first = lsns->end = first / XIDS_PER_LSN_GROUP;
}

void xact_status_extend(Proc *self, Transam *transam, Xid xid)
{
    XactStatus *status = &transam->status;
    Window *lsns = &status->async_lsns;

    if (!word_of(status, xid)) {
        Arena *arena = self->instance->arena;
        VECTOR_RESERVE(arena, status->uncommitted, xact_status_page(xid) + 1);
        status->uncommitted.items[xact_status_page(xid)] =
            ARENA_ARRAY(arena, uint64_t, STATUS_XIDS_PER_PAGE / 64);
    }
    *word_of(status, xid) |= (uint64_t)1 << xid % 64;
    if (xid / XIDS_PER_LSN_GROUP == lsns->end) {
        /* A group's LSN can be forgotten once its XIDs have ended and it is flushed. */
        while (lsns->first < transam->procarray.oldest_running / XIDS_PER_LSN_GROUP &&
               !wal_needs_flush(transam->storage.wal, *(Lsn *)window_at(lsns, lsns->first)))
            lsns->first++;
        *(Lsn *)window_add(lsns, self->instance->arena) = 0;
    }
    /* A standby adds the page when it replays the record of that. */
    if (xid % STATUS_XIDS_PER_PAGE == 0 && !transam->known)
        slru_add_page(self, &status->slru, xact_status_page(xid));
}

/* ---- Setting ---- */

static void mark_committed(XactStatus *status, Xid xid, Lsn async_lsn)
{
    Lsn *group_lsn = window_at(&status->async_lsns, xid / XIDS_PER_LSN_GROUP);

    *word_of(status, xid) &= ~((uint64_t)1 << xid % 64);
    *group_lsn = larger(*group_lsn, async_lsn);
}

/* TransactionIdSetPageStatusInternal */
static void apply_update(Proc *self, GroupMember *member)
{
    const StatusUpdate *update = CONTAINER_OF(member, StatusUpdate, member);
    XactStatus *status = &update->transam->status;

    /* A write under way has flushed the WAL already, and must not take this commit with it. */
    SlruSlot *slot = slru_read(self, &status->slru, update->page, !update->async_lsn);
    slot->dirty = true;
    slot->async_commit_lsn = larger(slot->async_commit_lsn, update->async_lsn);

    const XidTree *tree = update->committed;
    if (tree) {
        mark_committed(status, tree->xid, update->async_lsn);
        for (int i = 0; i < tree->subxid_count; i++)
            mark_committed(status, tree->subxids[i], update->async_lsn);
    }
}

/* TransactionIdSetPageStatus */
static void update_page(Proc *self, StatusUpdate *update, bool may_group)
{
    XactStatus *status = &update->transam->status;
    LWLock *lock = slru_lock(&status->slru, update->page);

    if (!may_group || !lwlock_try(self, lock, LW_EXCLUSIVE)) {
        /* A group is for one page. */
        GroupMember *newest = status->group.newest;
        if (may_group &&
            (!newest || CONTAINER_OF(newest, StatusUpdate, member)->page == update->page)) {
            group_update(self, &status->group, &update->member, lock, apply_update,
                         WAIT_XACT_GROUP_UPDATE);
            return;
        }
        lwlock_acquire(self, lock, LW_EXCLUSIVE);
    }
    apply_update(self, &update->member);
    lwlock_release(self, lock);
}

/* Visits each page that holds subtransactions, other than the top XID's. */
static void update_other_pages(Xact *xact, XidTree tree, Lsn async_lsn)
{
    StatusUpdate update = {
        .transam = xact->transam, .page = xact_status_page(tree.xid), .async_lsn = async_lsn};

    for (int i = 0; i < tree.subxid_count; i++) {
        if (xact_status_page(tree.subxids[i]) != update.page) {
            update.page = xact_status_page(tree.subxids[i]);
            update_page(xact->proc, &update, false);
        }
    }
}

void xact_status_set(Xact *xact, XidTree tree, bool committed, Lsn async_lsn)
{
    StatusUpdate update = {
        .transam = xact->transam,
        .page = xact_status_page(tree.xid),
        .committed = committed ? &tree : NULL,
        .async_lsn = async_lsn,
    };

    if (!tree.subxid_count ||
        xact_status_page(tree.subxids[tree.subxid_count - 1]) == update.page) {
        /* A leader reads the XIDs from the member's PGPROC. */
        update_page(xact->proc, &update,
                    xact->proc->instance->mechanisms.group_xact_update &&
                        tree.xid == xact->transaction->xid &&
                        tree.subxid_count <= GROUP_UPDATE_MAX_SUBXIDS);
        return;
    }
    /* The other pages say "sub-committed" first, so that the commit is atomic. */
    if (committed)
        update_other_pages(xact, tree, async_lsn);
    update_page(xact->proc, &update, false);
    update_other_pages(xact, tree, async_lsn);
}

/* ---- Reading ---- */

bool xid_peek_committed(const Transam *transam, Xid xid)
{
    const uint64_t *word = word_of(&transam->status, xid);
    return xid != INVALID_XID && xid < transam->xids.end && !(word && *word >> xid % 64 & 1);
}

bool xid_peek_running(const Transam *transam, Xid xid)
{
    const XidRecord *record = xid_record(transam, xid);
    return record && !record->completion;
}

/* TransactionIdGetStatus: returns the newest asynchronous commit of the XID's group. */
static Lsn fetch_status(Xact *xact, Xid xid)
{
    XactStatus *status = &xact->transam->status;
    int64_t group = xid / XIDS_PER_LSN_GROUP;

    slru_consult(xact->proc, &status->slru, xact_status_page(xid));
    return window_holds(&status->async_lsns, group) ? *(Lsn *)window_at(&status->async_lsns, group)
                                                    : 0;
}

bool xid_did_commit(Xact *xact, Xid xid)
{
    if (xid == xact->fetched_xid || xid == INVALID_XID)
        return xid_peek_committed(xact->transam, xid);

    Lsn lsn = fetch_status(xact, xid);
    bool committed = xid_peek_committed(xact->transam, xid);
    if (committed || !xid_peek_running(xact->transam, xid)) {
        xact->fetched_xid = xid;
        xact->fetched_lsn = lsn;
    }
    return committed;
}

Lsn xid_commit_lsn(Xact *xact, Xid xid)
{
    if (xid < FIRST_NORMAL_XID)
        return 0;
    return xid == xact->fetched_xid ? xact->fetched_lsn : fetch_status(xact, xid);
}
