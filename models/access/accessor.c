#include "models/access/accessor.h"

#include "models/access/page_image.h"
#include "models/buffer/estimate/stagger.h"
#include "models/wal/recovery.h"
#include "models/wal/stream.h"

Storage *storage_create(Instance *instance, bool standby)
{
    PageCache *page_cache = instance->machine->page_cache;
    Storage *storage = ARENA_NEW(instance->arena, Storage);
    SyncQueue *sync_queue = sync_queue_create(instance);
    storage->instance = instance;
    storage->standby = standby;
    storage->wal = (standby ? wal_create_in_recovery : wal_create)(instance, page_cache);
    storage->pool = buffer_pool_create(instance, page_cache, storage->wal, sync_queue);
    storage->locks = lock_manager_create(instance);
    storage->transam = transam_create(instance, page_cache, storage->wal, sync_queue);
    storage->oldest_in_catalogs = wraparound_next_ids(storage->transam);
    lwlock_init(&storage->sync_scan_lock, WAIT_SYNC_SCAN);
    lwlock_init(&storage->oid_lock, WAIT_OID_GEN);
    return storage;
}

void accessor_start(Accessor *self, Storage *storage, Cpu *cpu, Time start, ProcessMain *main,
                    void *argument)
{
    Instance *instance = storage->instance;

    proc_start(&self->proc, instance, cpu, start, main, argument);
    buffer_user_init(&self->buffers, storage->pool, &self->proc, BACKEND_CLIENT);
    self->storage = storage;
    self->arena = instance->arena;
    self->locker = locker_create(storage->locks, &self->proc);
    self->xact = xact_create(storage->transam, &self->proc, self->locker);
}

void accessor_throw(Accessor *self, const char *sqlstate)
{
    PROC_CHECK(&self->proc, self->proc.lwlocks_held == 0);
    self->sqlstate = sqlstate;
    _longjmp(self->on_failure, 1);
}

void accessor_abort(Accessor *self)
{
    accessor_throw(self, SQLSTATE_SERIALIZATION_FAILURE);
}

void accessor_lock(Accessor *self, LockTag tag, LockMode mode)
{
    if (unlikely(lock_acquire(self->locker, tag, mode, true) == LOCK_DEADLOCK))
        accessor_throw(self, SQLSTATE_DEADLOCK_DETECTED);
}

void accessor_wait_for(Accessor *self, Xid xid)
{
    if (xact_wait_for(self->xact, xid, true) == LOCK_DEADLOCK)
        accessor_throw(self, SQLSTATE_DEADLOCK_DETECTED);
}

void accessor_log_lock(Accessor *self, uint32_t relation)
{
    if (self->proc.instance->settings.wal_is_minimal)
        return;
    WalRecord record = {XLOG_STANDBY_LOCK, xact_current_xid(self->xact), .relation = relation};
    if (wal_is_streamed(self->storage->wal))
        wal_insert(&self->proc, self->storage->wal, &record);
}

/* In a window that stands for a whole checkpoint cycle, each page has a redo point of its own. */
static void date_page(Accessor *self, const Fork *fork, const PageChange *change)
{
    stagger_date_page(self->storage->pool->stagger, &self->proc, change->buffer->descriptor->tag,
                      change->lsn, page_image_bytes(self->proc.settings, fork, change->free_bytes));
}

Lsn accessor_insert_wal(Accessor *self, const Fork *fork, WalRecord record)
{
    if (!fork_needs_wal(fork))
        return 0;
    record.xid = xact_current_xid_if_any(self->xact);
    return wal_insert(&self->proc, self->storage->wal, &record);
}

void accessor_log(Accessor *self, const Fork *fork, WalKind kind, int bytes,
                  const PageChange *changes, int count)
{
    Storage *storage = self->storage;
    WalBlock blocks[WAL_MAX_BLOCKS];

    /* Dirty before the record exists, or a checkpoint could begin in between and miss the page. */
    for (int i = 0; i < count; i++)
        buffer_mark_dirty(&self->buffers, changes[i].buffer, 0);
    if (!fork_needs_wal(fork))
        return;

    /* XLogRecordAssemble: a page's first change since the redo point carries its image. */
    for (int i = 0; i < count; i++) {
        if (storage->pool->stagger && !changes[i].rebuilt)
            date_page(self, fork, &changes[i]);
        bool imaged = !changes[i].rebuilt && wal_needs_image(storage->wal, *changes[i].lsn);
        bytes +=
            imaged ? page_image_make(self, fork, changes[i].free_bytes) : changes[i].data_bytes;
        blocks[i] = wal_block(fork, changes[i].buffer, imaged);
        blocks[i].rebuilt = changes[i].rebuilt;
    }
    WalRecord record = {kind, xact_current_xid_if_any(self->xact), bytes, count, .blocks = blocks};
    for (int i = 0; unlikely(wal_is_streamed(storage->wal)) && i < count; i++) {
        const PageChange *change = &changes[i];
        record.horizon = (Xid)larger(record.horizon, change->horizon);
        if (change->copy)
            blocks[i].data = change->copy(storage->wal, change,
                                          blocks[i].has_image ? SCOPE_WHOLE : change->scope);
    }
    Lsn end = wal_insert(&self->proc, storage->wal, &record);
    for (int i = 0; i < count; i++) {
        *changes[i].lsn = end;
        descriptor_set_lsn(changes[i].buffer->descriptor, end);
    }
}

void accessor_hint(Accessor *self, const Fork *fork, PageChange change)
{
    const int both = BUFFER_DIRTY | BUFFER_JUST_DIRTIED;
    Storage *storage = self->storage;
    Lsn end = 0;

    if ((change.buffer->descriptor->flags & both) == both)
        return;
    /* A standby cannot log the image that would guard the write, so the page stays clean. */
    if (storage->standby && wal_hint_needs_image(storage->wal, 0))
        return;
    if (storage->pool->stagger && fork_needs_wal(fork) && wal_hint_needs_image(storage->wal, 0))
        date_page(self, fork, &change);
    if (fork_needs_wal(fork) && wal_hint_needs_image(storage->wal, *change.lsn)) {
        WalBlock block = wal_block(fork, change.buffer, true);
        if (change.copy && wal_is_streamed(storage->wal))
            block.data = change.copy(storage->wal, &change, SCOPE_HINTS);
        WalRecord record = {XLOG_FPI_FOR_HINT, xact_current_xid_if_any(self->xact),
                            page_image_make(self, fork, change.free_bytes), 1, .blocks = &block};
        *change.lsn = end = wal_insert(&self->proc, storage->wal, &record);
    }
    buffer_mark_dirty(&self->buffers, change.buffer, end);
}

Buffer *accessor_read_map(Accessor *self, Fork *fork, Block block)
{
    if (unlikely(block >= fork->blocks)) {
        lock_acquire(self->locker, fork_extension_tag(fork), EXCLUSIVE_LOCK, true);
        if (block >= fork->blocks) {
            proc_wait_start(&self->proc, WAIT_DATA_FILE_EXTEND);
            file_write(&self->proc.task, fork->file, fork->blocks, (int)(block + 1 - fork->blocks));
            proc_wait_end(&self->proc, WAIT_DATA_FILE_EXTEND);
            fork->blocks = block + 1;
        }
        lock_release(self->locker, fork_extension_tag(fork), EXCLUSIVE_LOCK);
    }
    return buffer_read(&self->buffers, fork, block, NULL);
}
