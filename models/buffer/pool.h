/*
 * The buffer pool (bufmgr.c): reading, pinning, locking, dirtying and writing pages.
 * README.md in this folder says which file does what. Left out: reads of the catalogues, temporary
 * tables' local buffers, and reads that are combined or asynchronous.
 */
#pragma once

#include "models/buffer/buffer_table.h"
#include "models/locks/lock_manager.h"
#include "models/wal/sync_queue.h"

typedef struct BufferPool BufferPool;
typedef struct BufferUser BufferUser;
typedef struct EvictionPolicy EvictionPolicy;
typedef struct Ring Ring;

/* The free list: buffers given back (newest first), those never used, then the bgreclaimer's. */
typedef struct FreeList {
    VECTOR(uint32_t) returned;
    int64_t first_unused;
    VECTOR(uint32_t) reclaimed;
    int reclaimed_taken;
} FreeList;

/* freelist.c's shared state. */
typedef struct Strategy {
    LWLock freelist_lock; /* 9.4's BufFreelistLock, over everything here */
    Spinlock lock;        /* later buffer_strategy_lock, on the same cache line as the hand */
    Spinlock list_lock;   /* the free list's own, with a bgreclaimer */
    FreeList free;
    int64_t hand;        /* steps taken in all: the buffer is this modulo the pool's size */
    int64_t allocations; /* in all; the bgwriter takes differences */
    /* Set by a process that wants a signal at the next allocation, or when the list runs low. */
    Proc *bgwriter, *bgreclaimer;
    Signal bgwriter_latch, bgreclaimer_latch;
    int64_t low_mark;
} Strategy;

typedef enum PageEvent { PAGE_READ, PAGE_READ_BY_RING, PAGE_CHANGED } PageEvent;

struct BufferPool {
    Instance *instance;
    Wal *wal;
    SyncQueue *sync_queue;
    PageCache *page_cache;

    int64_t size;
    BufferDescriptor *descriptors;
    BufferTable table;
    VECTOR(Fork *) forks; /* by number; the first is unused */

    Buffer *buffers;
    int buffer_count, buffer_limit, buffers_pinned, next_to_lend;

    const EvictionPolicy *policy;
    void *policy_state;
    Strategy strategy;

    /* What a line of each costs when it was not used lately, at the size that the pool has filled.
     */
    double table_miss_ns, page_miss_ns;
    bool has_dropped;
    int64_t allocations_at_drop;

    /* If set, hears of every access. */
    void (*observer)(void *context, PageEvent event, const Fork *fork, Block block);
    void *observer_context;
    struct Stagger *stagger;         /* until the first checkpoint of a run with no age */
    VECTOR(struct Shadow *) shadows; /* none in an ordinary run */
};

typedef struct PrivatePin {
    Buffer *buffer;
    int count;
} PrivatePin;

/* One process's side of the pool. */
struct BufferUser {
    Proc *proc;
    BufferPool *pool;
    VECTOR(PrivatePin) pins;
    int64_t *writes;               /* the counter for the pages that it writes */
    int64_t hits, misses, dirtied; /* its own, for VACUUM's cost accounting */
    int64_t flush_after;           /* backend_flush_after, unless its owner has another setting */
    VECTOR(PageTag) written;       /* pages whose write-back it has yet to start */
};

BufferPool *buffer_pool_create(Instance *instance, PageCache *page_cache, Wal *wal,
                               SyncQueue *sync_queue);

/* The host's memory for a pool of that many buffers, once all of them are in use. */
size_t buffer_pool_host_bytes(int64_t buffers);

/* A file of `blocks` pages that is already on the device. */
Fork *buffer_pool_add_fork(BufferPool *pool, uint32_t relation, ForkKind kind, bool logged,
                           Block blocks);

/* Buffers from this position on have never been used, and the host has not mapped them. */
static inline int64_t buffer_pool_used(const BufferPool *pool)
{
    return pool->strategy.free.first_unused;
}

/* Aborts unless the buffer table and the descriptors agree. For builds with checks. */
void buffer_pool_check(const BufferPool *pool, const Process *self);

void buffer_user_init(BufferUser *user, BufferPool *pool, Proc *proc, int64_t *writes);

/* ReadBufferExtended: returns the page pinned. `ring` may be NULL. */
Buffer *buffer_read(BufferUser *user, Fork *fork, Block block, Ring *ring);

/*
 * These have the host fetch what buffer_read will need of its own memory: first the bucket, and a
 * little later what that leads to. The model does not notice.
 */
static ALWAYS_INLINE void buffer_expect_bucket(const BufferPool *pool, PageTag tag)
{
    __builtin_prefetch(buffer_table_bucket(&pool->table, tag));
}

static ALWAYS_INLINE void buffer_expect_descriptor(const BufferPool *pool, PageTag tag)
{
    uint32_t link = *buffer_table_bucket(&pool->table, tag);
    __builtin_prefetch(&pool->descriptors[link - (link > 0)], 1);
}

/* Gives up one pin. */
void buffer_release(BufferUser *user, Buffer *buffer);

/* One more pin on a page that this process has pinned. */
void buffer_pin_again(BufferUser *user, Buffer *buffer);

/* For a transaction that fails. */
void buffer_release_all(BufferUser *user);

static inline Block buffer_block(const Buffer *buffer)
{
    return buffer->descriptor->tag.block;
}

static inline void buffer_lock(BufferUser *user, Buffer *buffer, LWLockMode mode)
{
    lwlock_acquire(user->proc, &buffer->content, mode);
}

static inline void buffer_unlock(BufferUser *user, Buffer *buffer)
{
    lwlock_release(user->proc, &buffer->content);
}

static inline void buffer_unlock_release(BufferUser *user, Buffer *buffer)
{
    buffer_unlock(user, buffer);
    buffer_release(user, buffer);
}

/* The exclusive lock, with no pin but the caller's one: at once or not at all, or by waiting. */
bool buffer_try_cleanup_lock(BufferUser *user, Buffer *buffer);
void buffer_cleanup_lock(BufferUser *user, Buffer *buffer);

/* The caller holds the content lock. `lsn` is the change's WAL record, or 0 if it has none. */
void buffer_mark_dirty(BufferUser *user, Buffer *buffer, Lsn lsn);

/* The cost of reading that many lines of the page, which are cached if it is used often. */
static inline double buffer_lines_ns(const BufferUser *user, const Buffer *buffer, int lines)
{
    return lines *
           (buffer->reused ? proc_costs(user->proc)->cache_access : user->pool->page_miss_ns);
}

/*
 * Adds `count` empty pages to the fork under its extension lock, and returns the first of them
 * pinned and locked exclusively. Only `extension: batch` can add more than one at a time.
 */
Buffer *buffer_extend(BufferUser *user, Locker *locker, Fork *fork, Ring *ring, int count);

enum { MAX_EXTENSION_BATCH = 64 };

static inline LockTag fork_extension_tag(const Fork *fork)
{
    return (LockTag){.kind = LOCK_TAG_EXTEND, .object = fork->relation};
}
