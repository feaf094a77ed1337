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
        .pin_limit = instance->settings.shared_buffers /
                     settings_process_slots(&instance->settings, &instance->mechanisms),
        .io_method = settings_io_method(&instance->settings, &instance->mechanisms),
        .descriptors =
            arena_alloc_dense(arena, instance->settings.shared_buffers * sizeof(BufferDescriptor)),
        .policy = policies[instance->mechanisms.eviction],
    };
    buffer_table_init(&pool->table, arena, pool->descriptors, pool->size,
                      instance->mechanisms.buffer_partitions);
    pool->free_entry_locks =
        ARENA_ARRAY(instance->arena, Spinlock, instance->mechanisms.hash_free_lists);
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

void buffer_user_init(BufferUser *user, BufferPool *pool, Proc *proc, BackendType type)
{
    *user = (BufferUser){.proc = proc, .pool = pool, .type = type};
    user->flush_after = pool->instance->settings.backend_flush_after;
}

/*
 * BufferAlloc. A hit takes only a shared lock on one partition of the buffer table, so that readers
 * of different pages seldom meet.
 */
static ALWAYS_INLINE Buffer *pin_page(BufferUser *user, Fork *fork, Block block, Ring *ring)
{
    BufferPool *pool = user->pool;
    Proc *self = user->proc;
    PageTag tag = {fork->number, block};

    PROC_CHECK(self, block < fork->blocks && !fork->dropped);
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

    if (cache_misses > 0)
        proc_spend(self, pool->page_translation_ns);
    return buffer ? buffer : buffer_allocate(user, tag, ring);
}

Buffer *buffer_pin_page(BufferUser *user, Fork *fork, Block block, Ring *ring)
{
    return pin_page(user, fork, block, ring);
}

/* ReadBufferExtended. A process reads a single page itself, whatever io_method is. */
Buffer *buffer_read(BufferUser *user, Fork *fork, Block block, Ring *strategy)
{
    BufferPool *pool = user->pool;
    if (unlikely(fork->local)) {
        bool hit;
        PROC_CHECK(user->proc, block < fork->blocks && !fork->dropped);
        Buffer *buffer = local_buffer_read(user, fork, block, &hit);
        fork_count_access(user, fork, hit);
        return buffer;
    }

    /* A ring without buffers exists only for the sake of the shadow pools. */
    bool shadowed = pool->shadows.count > 0;
    Ring *ring = unlikely(shadowed) && !ring_has_buffers(strategy) ? NULL : strategy;
    Buffer *buffer = pin_page(user, fork, block, ring);

    if (buffer->descriptor->flags & BUFFER_VALID)
        buffer_count_hit(user, fork, ring);
    else
        buffer_fill(user, fork, ring, (Buffer *[]){buffer}, 1);
    if (unlikely(shadowed))
        shadows_note_read(user, buffer, strategy);
    return buffer;
}

Buffer *buffer_read_zeroed(BufferUser *user, Fork *fork, Block block)
{
    Buffer *buffer = buffer_pin_page(user, fork, block, NULL);

    if (buffer->descriptor->flags & BUFFER_VALID) {
        buffer_count_hit(user, fork, NULL);
        buffer_lock(user, buffer, LW_EXCLUSIVE);
    } else {
        buffer_zero_and_lock(user, buffer);
    }
    if (unlikely(user->pool->shadows.count > 0))
        shadows_note_read(user, buffer, NULL);
    return buffer;
}

/* PrefetchSharedBuffer. It takes no buffer, so the read that follows looks the page up again. */
bool buffer_prefetch(BufferUser *user, const Fork *fork, Block block)
{
    BufferPool *pool = user->pool;
    Proc *self = user->proc;
    PageTag tag = {fork->number, block};
    if (fork->local)
        return false;

    LWLock *partition = buffer_table_partition(&pool->table, tag);
    lwlock_acquire(self, partition, LW_SHARED);
    bool missing = !buffer_table_lookup(&pool->table, tag);
    /* It has the cache misses of the later lookup, which is the one that is charged for them. */
    proc_spend(self, proc_costs(self)->buffer_lookup);
    lwlock_release(self, partition);
    if (missing)
        buffer_advise(user, fork, block, 1);
    return missing;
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
    /* The page's header, a line pointer and a tuple are taken back from other domains, at once. */
    if (buffer->cached_in & ~domain_bit(user))
        task_stall(&user->proc->task, (Time)user->proc->task.machine->far_line_ns);
    buffer->cached_in = domain_bit(user);
    user->dirtied += !(descriptor->flags & BUFFER_DIRTY);
    descriptor->flags |= BUFFER_DIRTY | BUFFER_JUST_DIRTIED;
    if (lsn)
        descriptor_set_lsn(descriptor, lsn);
    if (unlikely(pool->shadows.count > 0) && lsn)
        shadows_note_change(pool, descriptor->tag, lsn);
}
