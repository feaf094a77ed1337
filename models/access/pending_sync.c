#include "models/access/pending_sync.h"

#include "models/access/page_image.h"
#include "models/buffer/write_behind.h"

void pending_sync_begin(Accessor *self, Table *table)
{
    const Instance *instance = self->proc.instance;
    ForkList forks = {0};

    table->awaits_sync = instance->settings.wal_is_minimal && table->heap->logged;
    if (table->awaits_sync && instance->mechanisms.wal_skip == WAL_SKIP_ALL)
        table_list_forks(table, &forks);
    for (int i = 0; i < forks.count; i++)
        forks.items[i]->skips_wal = true;
    VECTOR_RELEASE(self->arena, forks);
}

/* FlushRelationsAllBuffers, which passes over the whole pool once, then smgrimmedsync. */
static void sync_forks(Accessor *self, Fork *const *forks, int count)
{
    BufferPool *pool = self->storage->pool;

    accessor_spend(self, (double)pool->size *
                             machine_scan_line_ns(pool->instance->machine,
                                                  (double)pool->size * CACHE_LINE_BYTES));
    for (int i = 0; i < count; i++) {
        for (Block block = 0; block < forks[i]->blocks; block++) {
            proc_order(&self->proc);
            BufferDescriptor *descriptor =
                buffer_table_lookup(&pool->table, (PageTag){forks[i]->number, block});
            if (descriptor)
                write_behind_buffer(&self->buffers, descriptor);
        }
        if (pool->instance->settings.fsync && forks[i]->blocks > 0) {
            proc_wait_start(&self->proc, WAIT_DATA_FILE_SYNC);
            file_sync(&self->proc.task, forks[i]->file);
            proc_wait_end(&self->proc, WAIT_DATA_FILE_SYNC);
        }
    }
}

/* log_newpage_range. The images keep their holes, as the pages may be of any kind. */
static void log_fork(Accessor *self, Fork *fork)
{
    for (Block first = 0; first < fork->blocks; first += WAL_MAX_BLOCKS) {
        int images = (int)smaller(WAL_MAX_BLOCKS, fork->blocks - first);
        int bytes = 0;
        WalBlock blocks[WAL_MAX_BLOCKS];
        for (int i = 0; i < images; i++) {
            Buffer *buffer = buffer_read(&self->buffers, fork, first + i, NULL);
            buffer_lock(&self->buffers, buffer, LW_EXCLUSIVE);
            buffer_mark_dirty(&self->buffers, buffer, 0);
            blocks[i] = wal_block(fork, buffer, true);
            buffer_unlock_release(&self->buffers, buffer);
            bytes += WAL_BLOCK_REFERENCE_BYTES + page_image_make(self, fork, 0);
        }
        wal_insert(&self->proc, self->storage->wal,
                   &(WalRecord){XLOG_FPI, xact_current_xid_if_any(self->xact), bytes, images,
                                .blocks = blocks});
    }
}

void pending_sync_begin_copy(Table *table)
{
    table->heap->skips_wal |= table->awaits_sync;
}

void pending_sync_end_copy(Accessor *self, Table *table)
{
    if (table->awaits_sync && self->proc.instance->mechanisms.wal_skip == WAL_SKIP_COPY) {
        sync_forks(self, &table->heap, 1);
        table->heap->skips_wal = false;
    }
}

void pending_sync_commit(Accessor *self, Table *table)
{
    int64_t threshold_bytes = self->proc.settings->wal_skip_threshold * 1024;
    ForkList forks = {0}, large = {0};

    if (table->heap->skips_wal)
        table_list_forks(table, &forks);
    for (int i = 0; i < forks.count; i++) {
        Fork *fork = forks.items[i];
        int64_t relation_blocks = 0;
        for (int k = 0; k < forks.count; k++)
            if (forks.items[k]->relation == fork->relation)
                relation_blocks += forks.items[k]->blocks;
        if (relation_blocks * PAGE_BYTES >= threshold_bytes)
            VECTOR_ADD(self->arena, large) = fork;
        else
            log_fork(self, fork);
        fork->skips_wal = false;
    }
    if (large.count > 0)
        sync_forks(self, large.items, large.count);
    VECTOR_RELEASE(self->arena, forks);
    VECTOR_RELEASE(self->arena, large);
    table->awaits_sync = false;
}
