#include "models/wal/sync_queue.h"

enum { SYNCS_PER_ABSORB = 10 };

typedef struct FileSet {
    VECTOR(File *) files;
    VECTOR(bool) has; /* by file number */
} FileSet;

struct SyncQueue {
    Instance *instance;
    LWLock lock;
    int64_t length; /* with duplicates, which are counted but not stored */
    FileSet queued;

    Proc *checkpointer;
    Signal *latch;
    FileSet absorbed;
    VECTOR(File *) syncing;
};

static void file_set_add(FileSet *set, Arena *arena, File *file)
{
    int number = file_number(file);
    VECTOR_RESERVE(arena, set->has, number + 1);
    if (!set->has.items[number]) {
        set->has.items[number] = true;
        VECTOR_ADD(arena, set->files) = file;
    }
}

/* Returns NULL if the set is empty. */
static File *file_set_take(FileSet *set)
{
    if (set->files.count == 0)
        return NULL;
    File *file = set->files.items[--set->files.count];
    set->has.items[file_number(file)] = false;
    return file;
}

SyncQueue *sync_queue_create(Instance *instance)
{
    SyncQueue *queue = ARENA_NEW(instance->arena, SyncQueue);
    queue->instance = instance;
    lwlock_init(&queue->lock, WAIT_CHECKPOINTER_COMM);
    return queue;
}

void sync_queue_set_checkpointer(SyncQueue *queue, Proc *checkpointer, Signal *latch)
{
    queue->checkpointer = checkpointer;
    queue->latch = latch;
}

static void sync_file(Proc *self, File *file)
{
    if (!self->instance->settings.fsync)
        return;
    proc_wait_start(self, WAIT_DATA_FILE_SYNC);
    file_sync(&self->task, file);
    proc_wait_end(self, WAIT_DATA_FILE_SYNC);
}

/* register_dirty_segment and ForwardSyncRequest */
void sync_queue_request(Proc *self, SyncQueue *queue, File *file)
{
    int64_t room = queue->instance->settings.shared_buffers;

    if (self == queue->checkpointer) {
        file_set_add(&queue->absorbed, queue->instance->arena, file);
        return;
    }
    lwlock_acquire(self, &queue->lock, LW_EXCLUSIVE);
    if (queue->length >= room) {
        /* CompactCheckpointerRequestQueue drops the duplicates. */
        proc_spend(self, queue->length * proc_costs(self)->sync_request);
        queue->length = queue->queued.files.count;
    }
    if (queue->length >= room) {
        lwlock_release(self, &queue->lock);
        queue->instance->stats.buffers_backend_fsync++;
        sync_file(self, file);
        return;
    }
    file_set_add(&queue->queued, queue->instance->arena, file);
    bool half_full = ++queue->length >= room / 2;
    lwlock_release(self, &queue->lock);
    if (half_full && queue->checkpointer)
        proc_set_latch(self, queue->checkpointer, queue->latch);
}

void sync_queue_absorb(Proc *self, SyncQueue *queue)
{
    lwlock_acquire(self, &queue->lock, LW_EXCLUSIVE);
    int64_t requests = queue->length;
    queue->length = 0;
    for (File *file; (file = file_set_take(&queue->queued));)
        file_set_add(&queue->absorbed, queue->instance->arena, file);
    lwlock_release(self, &queue->lock);

    proc_spend(self, requests * proc_costs(self)->sync_request);
}

void sync_queue_sync_all(Proc *self, SyncQueue *queue)
{
    sync_queue_absorb(self, queue);
    queue->syncing.count = 0;
    for (File *file; (file = file_set_take(&queue->absorbed));)
        VECTOR_ADD(queue->instance->arena, queue->syncing) = file;

    for (int i = 0; i < queue->syncing.count; i++) {
        if (i % SYNCS_PER_ABSORB == SYNCS_PER_ABSORB - 1)
            sync_queue_absorb(self, queue);
        sync_file(self, queue->syncing.items[i]);
    }
}
