#include "models/buffer/pool.h"

#include "models/buffer/buffer_io.h"
#include "models/buffer/estimate/shadow.h"
#include "models/buffer/eviction.h"
#include "models/buffer/local.h"
#include "models/buffer/miss.h"
#include "models/buffer/ring.h"

#define X(name) &name##_policy,
static const EvictionPolicy *const policies[] = {&clock_policy, OTHER_EVICTION_POLICIES(X)};
#undef X

/* BufferManagerShmemInit */
BufferPool *buffer_pool_create(Instance *instance, PageCache *page_cache, Wal *wal,
                               SyncQueue *sync_queue)
{
    Arena *arena = instance->arena;
    BufferPool *pool = ARENA_NEW(arena, BufferPool);

    *pool = (BufferPool){
        .instance = instance,
        .wal = wal,
        .sync_queue = sync_queue,
        .page_cache = page_cache,
        .size = instance->settings.shared_buffers,
        .descriptors =
            arena_alloc_dense(arena, instance->settings.shared_buffers * sizeof(BufferDescriptor)),
        .policy = policies[instance->mechanisms.eviction],
    };
    buffer_table_init(&pool->table, arena, pool->descriptors, pool->size,
                      instance->mechanisms.buffer_partitions);
    buffer_pool_init_lending(pool);
    lwlock_init(&pool->strategy.freelist_lock, WAIT_BUF_FREELIST);
    VECTOR_ADD(arena, pool->forks) = NULL;
    if (pool->policy->create)
        pool->policy_state = pool->policy->create(pool);
    return pool;
}

size_t buffer_pool_host_bytes(int64_t buffers)
{
    /* There are fewer than two buckets for each buffer. */
    _Static_assert(sizeof(BufferDescriptor) + 2 * sizeof(uint32_t) <= 32, "32 bytes a buffer");
    return buffers * (sizeof(BufferDescriptor) + 2 * sizeof(uint32_t));
}

Fork *buffer_pool_add_fork(BufferPool *pool, uint32_t relation, ForkKind kind, bool logged,
                           Block blocks)
{
    Fork *fork = ARENA_NEW(pool->instance->arena, Fork);
    *fork = (Fork){
        .number = pool->forks.count,
        .relation = relation,
        .kind = kind,
        .logged = logged,
        .blocks = blocks,
        .file = file_create(pool->page_cache, blocks),
    };
    VECTOR_ADD(pool->instance->arena, pool->forks) = fork;
    buffer_table_place_fork(&pool->table, fork);
    return fork;
}

void buffer_pool_check(const BufferPool *pool, const Process *self)
{
    int64_t tagged = 0;
    for (int64_t i = 0; i < buffer_pool_used(pool); i++) {
        const BufferDescriptor *descriptor = &pool->descriptors[i];
        PageTag tag = descriptor->tag;
        if (tag.fork) {
            tagged++;
            CHECK(self, buffer_table_lookup(&pool->table, tag) == descriptor);
        } else {
            CHECK(self, !(descriptor->flags & (BUFFER_VALID | BUFFER_DIRTY)));
        }
    }

    for (uint64_t bucket = 0; bucket <= pool->table.bucket_mask; bucket++)
        for (uint32_t link = pool->table.buckets[bucket]; link; tagged--)
            link = pool->descriptors[link - 1].next_in_bucket;
    CHECK(self, tagged == 0);
}

void buffer_user_init(BufferUser *user, BufferPool *pool, Proc *proc, int64_t *writes)
{
    *user = (BufferUser){.proc = proc, .pool = pool, .writes = writes};
    user->flush_after = pool->instance->settings.backend_flush_after;
}

/*
 * ReadBufferExtended, with the first half of BufferAlloc. A hit takes only a shared lock on one
 * partition of the buffer table, so that readers of different pages seldom meet.
 */
Buffer *buffer_read(BufferUser *user, Fork *fork, Block block, Ring *strategy)
{
    BufferPool *pool = user->pool;
    Proc *self = user->proc;
    PageTag tag = {fork->number, block};
    PROC_CHECK(self, block < fork->blocks && !fork->dropped);
    if (unlikely(fork->local)) {
        bool hit;
        Buffer *buffer = local_buffer_read(user, fork, block, &hit);
        fork_count_access(&pool->instance->stats, fork, hit);
        return buffer;
    }

    /* A ring without buffers exists only for the sake of the shadow pools. */
    bool shadowed = pool->shadows.count > 0;
    Ring *ring = unlikely(shadowed) && !ring_has_buffers(strategy) ? NULL : strategy;
    if (unlikely(pool->observer))
        pool->observer(pool->observer_context, ring ? PAGE_READ_BY_RING : PAGE_READ, fork, block);

    /* The pin is taken under the partition's lock, or the page could be evicted in between. */
    LWLock *partition = buffer_table_partition(&pool->table, tag);
    lwlock_acquire(self, partition, LW_SHARED);
    BufferDescriptor *descriptor = buffer_table_lookup(&pool->table, tag);
    /* A page in steady use has its bucket, entry and descriptor in the processor's cache. */
    int cache_misses = !descriptor ? 2 : descriptor_buffer(pool, descriptor) ? 0 : 3;
    proc_spend(self, proc_costs(self)->buffer_lookup + cache_misses * pool->table_miss_ns);
    Buffer *buffer = descriptor ? buffer_pin(user, descriptor, ring) : NULL;
    lwlock_release(self, partition);

    if (!buffer)
        buffer = buffer_allocate(user, tag, ring);

    /* A page that another process reads in while this one waits counts as a hit. */
    Stats *stats = &pool->instance->stats;
    if (buffer->descriptor->flags & BUFFER_VALID || !buffer_fill(user, buffer, fork)) {
        user->hits++;
        fork_count_access(stats, fork, true);
    } else {
        user->misses++;
        fork_count_access(stats, fork, false);
    }
    if (unlikely(shadowed))
        shadows_note_read(user, buffer, strategy);
    return buffer;
}

/*
 * MarkBufferDirty and PageSetLSN. BUFFER_JUST_DIRTIED tells a write in progress that its copy is
 * already stale.
 */
void buffer_mark_dirty(BufferUser *user, Buffer *buffer, Lsn lsn)
{
    BufferPool *pool = user->pool;
    BufferDescriptor *descriptor = buffer->descriptor;

    if (unlikely(pool->observer) && !pool->forks.items[descriptor->tag.fork]->local)
        pool->observer(pool->observer_context, PAGE_CHANGED,
                       pool->forks.items[descriptor->tag.fork], descriptor->tag.block);
    buffer_write_header(user, buffer);
    user->dirtied += !(descriptor->flags & BUFFER_DIRTY);
    descriptor->flags |= BUFFER_DIRTY | BUFFER_JUST_DIRTIED;
    if (lsn)
        descriptor_set_lsn(descriptor, lsn);
    if (unlikely(pool->shadows.count > 0) && lsn)
        shadows_note_change(pool, descriptor->tag, lsn);
}
