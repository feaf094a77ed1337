/* Setting the log up, and its redo point. */
#include "models/wal/wal_state.h"

Wal *wal_make(Instance *instance, PageCache *page_cache)
{
    Wal *wal = ARENA_NEW(instance->arena, Wal);
    wal->instance = instance;
    wal->page_cache = page_cache;
    wal->insert_locks =
        ARENA_ARRAY(instance->arena, InsertLock, instance->mechanisms.wal_insert_locks);
    for (int i = 0; i < instance->mechanisms.wal_insert_locks; i++)
        lwlock_init(&wal->insert_locks[i].lock, WAIT_WAL_INSERT);
    lwlock_init(&wal->mapping_lock, WAIT_WAL_BUF_MAPPING);
    lwlock_init(&wal->write_lock, WAIT_WAL_WRITE_LOCK);

    /* The run begins just after a checkpoint, at LSN 0, with every buffer ready. */
    wal->prepared_until = instance->settings.wal_buffers * PAGE_BYTES;
    wal_files_init(wal);
    return wal;
}

Wal *wal_create(Instance *instance, PageCache *page_cache)
{
    Wal *wal = wal_make(instance, page_cache);

    walwriter_start(wal);
    return wal;
}

void wal_set_sibling_counter(Wal *wal, int (*count)(void *context), void *context)
{
    wal->count_siblings = count;
    wal->siblings_context = context;
}

void wal_set_checkpoint_trigger(Wal *wal, void (*request)(Proc *self, void *context), void *context)
{
    wal->request_checkpoint = request;
    wal->checkpoint_context = context;
}

bool wal_precedes_redo(const Wal *wal, Lsn lsn)
{
    return lsn <= wal->redo;
}

bool wal_needs_image(const Wal *wal, Lsn page_lsn)
{
    return page_lsn <= wal->redo && wal->instance->settings.full_page_writes;
}

bool wal_hint_needs_image(const Wal *wal, Lsn page_lsn)
{
    const Settings *settings = &wal->instance->settings;
    return page_lsn <= wal->redo && (settings->data_checksums || settings->wal_log_hints);
}

/* The record is recent, so the kernel has it. The reader checks the segment's first page too. */
void wal_read_record(Proc *self, Wal *wal, Lsn end, int bytes)
{
    const Costs *costs = proc_costs(self);
    int64_t pages = 2 + wal_pages_between(end - smaller(bytes, end), end - 1);

    PROC_CHECK(self, end <= wal->written);
    proc_wait_start(self, WAIT_WAL_READ);
    proc_spend(self, costs->file_open + pages * costs->page_read_cached);
    proc_wait_end(self, WAIT_WAL_READ);
}

bool wal_is_idle(const Wal *wal)
{
    return wal->recovery ? !wal->recovery->has_new_checkpoint
                         : wal->instance->stats.wal_records == wal->records_at_rest;
}

int64_t wal_bytes_since_redo(const Wal *wal)
{
    Lsn end = wal->recovery ? wal->recovery->replaying : wal_end_lsn(wal->reserved);

    return (int64_t)(end - wal->redo) + wal->assumed_since_redo;
}

void wal_assume_bytes_since_redo(Wal *wal, int64_t bytes)
{
    wal->assumed_since_redo += bytes - wal_bytes_since_redo(wal);
}

void wal_begin_checkpoint(Proc *self, Wal *wal)
{
    wal_lock_out_insertions(self, wal);
    wal->last_cycle_bytes = wal_bytes_since_redo(wal);
    wal->prior_redo = wal->redo;
    wal->redo = wal->recovery ? wal->recovery->checkpoint_redo : wal_end_lsn(wal->reserved);
    if (wal->recovery)
        wal->recovery->has_new_checkpoint = false;
    wal->assumed_since_redo = 0;
    wal->records_at_rest = wal->instance->stats.wal_records + 1;
    wal_let_in_insertions(self, wal);
}

void wal_finish_checkpoint(Proc *self, Wal *wal)
{
    WalRecord record = {XLOG_CHECKPOINT_ONLINE, .value = wal->redo};

    if (wal->recovery)
        wal_write_control_file(self, wal);
    else
        wal_flush(self, wal, wal_insert(self, wal, &record));
    wal_recycle_segments(self, wal);
}
