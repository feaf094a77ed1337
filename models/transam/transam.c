#include "models/transam/transam.h"

#include "models/transam/known_xids.h"
#include "models/transam/subtrans.h"
#include "models/transam/transam_state.h"
#include "models/wal/recovery.h"
#include "models/wal/stream.h"

#include <assert.h>

#define COMMIT_POLL_INTERVAL (10 * MILLISECOND)

static int count_siblings(void *transam)
{
    /* The caller is one of them. */
    return transam_open_transactions(transam) - 1;
}

static void start_xids_at(Transam *transam, Xid first)
{
    transam->xids.first = transam->xids.end = first;
    transam->procarray.completed_end = transam->procarray.oldest_running = first;
    if (transam->procarray.standby_xmin != UINT32_MAX)
        transam->procarray.standby_xmin = first;
    xact_status_start_at(transam, first);
}

Transam *transam_create(Instance *instance, PageCache *page_cache, Wal *wal, SyncQueue *sync_queue)
{
    Transam *transam = ARENA_NEW(instance->arena, Transam);
    SlruStorage storage = {instance, page_cache, wal, sync_queue};

    transam->storage = storage;
    lwlock_init(&transam->xid_generation_lock, WAIT_XID_GEN);
    lwlock_init(&transam->two_phase.lock, WAIT_TWO_PHASE_STATE);
    slru_init(&transam->status.slru, SLRU_XACT, instance->settings.transaction_buffers, storage);
    slru_init(&transam->subtrans, SLRU_SUBTRANS, instance->settings.subtransaction_buffers,
              storage);
    slru_init(&transam->notify, SLRU_NOTIFY, instance->settings.notify_buffers, storage);
    procarray_init(transam);
    if (wal_is_in_recovery(wal))
        known_xids_init(transam);
    multixacts_init(transam);
    window_init(&transam->xids, sizeof(XidRecord), FIRST_NORMAL_XID);
    start_xids_at(transam, FIRST_NORMAL_XID);
    transam->limits.oldest = (IdPair){FROZEN_XID, 1};
    wal_set_sibling_counter(wal, count_siblings, transam);
    return transam;
}

void transam_warm(Transam *transam)
{
    for (SlruKind kind = 0; kind < SLRU_KIND_COUNT; kind++)
        slru_warm(transam_slru(transam, kind));
}

Xid transam_skip_xids(Transam *transam, int64_t count)
{
    assert(transam->storage.instance->stats.xids == 0);
    Xid first = transam_next_xid(transam);
    Xid last = (Xid)smaller(first + count, UINT32_MAX - 1) - 1;

    start_xids_at(transam, last + 1);
    slru_skip_to(&transam->status.slru, xact_status_page(last));
    slru_skip_to(&transam->subtrans, subtrans_page(last));
    return first;
}

Xid transam_peek_horizon(const Transam *transam)
{
    return procarray_horizon(&transam->procarray);
}

void transam_hold_horizon(Transam *transam, Xid standby_xmin)
{
    transam->procarray.standby_xmin = standby_xmin;
}

/* LogStandbySnapshot. Both locks keep the list exact, and the walwriter is left to flush it. */
void transam_log_running(Proc *self, Transam *transam)
{
    ProcArray *array = &transam->procarray;
    Wal *wal = transam->storage.wal;

    if (!wal_is_streamed(wal))
        return;
    lwlock_acquire(self, &array->lock, LW_SHARED);
    lwlock_acquire(self, &transam->xid_generation_lock, LW_SHARED);
    procarray_scan(self, array, &array->xid_array);
    WalRecord record = {XLOG_RUNNING_XACTS,
                        .bytes = (array->running + array->cached_subxids) * (int)sizeof(Xid),
                        .value = array->oldest_running};
    lwlock_release(self, &array->lock);
    Lsn end = wal_insert(self, wal, &record);
    lwlock_release(self, &transam->xid_generation_lock);
    wal_note_async_commit(self, wal, end);
}

IdPair transam_oldest_running(const Transam *transam)
{
    return (IdPair){procarray_xmin(&transam->procarray),
                    (MultiXactId)transam->multixacts.log.entries.first};
}

Slru *transam_slru(Transam *transam, SlruKind kind)
{
    Slru *slrus[SLRU_KIND_COUNT] = {
        [SLRU_XACT] = &transam->status.slru,
        [SLRU_SUBTRANS] = &transam->subtrans,
        [SLRU_MULTIXACT_OFFSET] = &transam->multixacts.offsets,
        [SLRU_MULTIXACT_MEMBER] = &transam->multixacts.members,
        [SLRU_NOTIFY] = &transam->notify,
    };
    return slrus[kind];
}

const SlruCounts *transam_bank_counts(Transam *transam, SlruKind kind, int *banks)
{
    const Slru *slru = transam_slru(transam, kind);

    *banks = slru->bank_count;
    return slru->bank_counts;
}

/*
 * CheckPointGuts, for the SLRUs. A commit whose record precedes the redo point must reach pg_xact
 * first, or recovery would lose it.
 */
void transam_checkpoint(Proc *self, Transam *transam)
{
    const int *begun_before = &transam->committing[transam->checkpoint_parity];

    transam->checkpoint_parity ^= 1;
    while (*begun_before > 0)
        task_sleep_until(&self->task, proc_now(self) + COMMIT_POLL_INTERVAL);

    slru_write_all(self, &transam->status.slru);
    slru_write_all(self, &transam->subtrans);
    slru_write_all(self, &transam->multixacts.offsets);
    slru_write_all(self, &transam->multixacts.members);
    two_phase_checkpoint(self, transam);
}

/* TruncateSUBTRANS. Nobody asks for the parent of an XID that is older than every snapshot. */
void transam_finish_checkpoint(Proc *self, Transam *transam)
{
    slru_truncate(self, &transam->subtrans,
                  subtrans_page(procarray_horizon(&transam->procarray) - 1));
}
