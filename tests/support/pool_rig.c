#include "tests/support/pool_rig.h"

#include "tests/support/unit.h"

enum { CHANGE_RECORD_BYTES = 72 };

void pool_rig_init(PoolRig *rig, const char *release, int64_t buffers)
{
    *rig = (PoolRig){0};
    rig_init(&rig->rig, release);
    rig->rig.settings.shared_buffers = buffers;
}

void pool_rig_start(PoolRig *rig, Block table_blocks)
{
    Instance *instance = rig_start(&rig->rig);
    PageCache *cache = page_cache_create(instance->machine, 0);

    rig->pool = buffer_pool_create(instance, cache, wal_create(instance, cache),
                                   sync_queue_create(instance));
    rig->locks = lock_manager_create(instance);
    rig->table = buffer_pool_add_fork(rig->pool, 1, FORK_HEAP, true, table_blocks);
    rig->stats = &instance->stats;
}

static void client_main(Proc *proc, void *argument)
{
    PoolClient *self = argument;
    self->proc = proc;
    self->locker = locker_create(self->rig->locks, proc);
    buffer_user_init(&self->user, self->rig->pool, proc, BACKEND_CLIENT);
    self->main(self);
    assert_int_equal(self->user.pins.count + proc->lwlocks_held, 0);
    buffer_pool_check(self->rig->pool, &proc->task.process);
}

void pool_rig_spawn(PoolRig *rig, Time start, void (*main)(PoolClient *self), void *argument)
{
    PoolClient *client = ARENA_NEW(rig->rig.arena, PoolClient);
    *client = (PoolClient){.rig = rig, .main = main, .argument = argument};
    rig_spawn(&rig->rig, start, client_main, client);
}

Stats pool_rig_finish(PoolRig *rig)
{
    rig_run(&rig->rig);
    Stats stats = *rig->stats;
    rig_destroy(&rig->rig);
    return stats;
}

void pool_client_read(PoolClient *self, Block first, Block end, Ring *ring)
{
    for (Block block = first; block < end; block++) {
        Buffer *buffer = buffer_read(&self->user, self->rig->table, block, ring);
        assert_true(buffer_block(buffer) == block && buffer->descriptor->flags & BUFFER_VALID);
        buffer_release(&self->user, buffer);
    }
}

void pool_client_change(PoolClient *self, Block first, Block end, Ring *ring)
{
    for (Block block = first; block < end; block++) {
        Buffer *buffer = buffer_read(&self->user, self->rig->table, block, ring);
        buffer_lock(&self->user, buffer, LW_EXCLUSIVE);
        buffer_mark_dirty(&self->user, buffer,
                          wal_insert(self->proc, self->rig->pool->wal,
                                     &(WalRecord){.bytes = CHANGE_RECORD_BYTES}));
        assert_int_equal(buffer_block(buffer), block);
        buffer_unlock_release(&self->user, buffer);
    }
}

int pool_rig_resident(const PoolRig *rig, Block first, Block end)
{
    int count = 0;
    for (PageTag tag = {rig->table->number, first}; tag.block < end; tag.block++)
        count += buffer_table_lookup(&rig->pool->table, tag) != NULL;
    return count;
}
