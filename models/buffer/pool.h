/*
 * The buffer pool (bufmgr.c): reading, dirtying and adding pages. Pins and locks are in pin.h.
 * README.md in this folder says which file does what. Left out: reads of the catalogues.
 */
#pragma once

#include "models/buffer/pin.h"
#include "models/locks/lock_manager.h"

BufferPool *buffer_pool_create(Instance *instance, PageCache *page_cache, Wal *wal,
                               SyncQueue *sync_queue);

/* The host's memory for a pool of that many buffers, once all of them are in use. */
size_t buffer_pool_host_bytes(int64_t buffers);

/* A file of `blocks` pages that is already on the device. */
Fork *buffer_pool_add_fork(BufferPool *pool, uint32_t relation, ForkKind kind, bool logged,
                           Block blocks);

/* Aborts unless the buffer table and the descriptors agree. For builds with checks. */
void buffer_pool_check(const BufferPool *pool, const Process *self);

void buffer_user_init(BufferUser *user, BufferPool *pool, Proc *proc, BackendType type);

/* ReadBufferExtended: returns the page pinned. `strategy` is a ring, or NULL. */
Buffer *buffer_read(BufferUser *user, Fork *fork, Block block, Ring *strategy);

/* PinBufferForBlock, its first half: the page may have yet to be read, and nothing is counted. */
Buffer *buffer_pin_page(BufferUser *user, Fork *fork, Block block, Ring *ring);

/* RBM_ZERO_AND_LOCK: returns the page pinned and locked exclusively, and reads nothing on a miss.
 */
Buffer *buffer_read_zeroed(BufferUser *user, Fork *fork, Block block);

/* PrefetchBuffer: has the kernel start to read the page, and returns true, unless the pool has it.
 */
bool buffer_prefetch(BufferUser *user, const Fork *fork, Block block);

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

/* The caller holds the content lock. `lsn` is the change's WAL record, or 0 if it has none. */
void buffer_mark_dirty(BufferUser *user, Buffer *buffer, Lsn lsn);

static inline uint32_t domain_bit(const BufferUser *user)
{
    return 1U << (unsigned)user->proc->task.core->domain->number % 32;
}

/*
 * The cost of reading that many lines of the page. They are cached if it is used often, but in
 * another domain if that has changed it since.
 */
static inline double buffer_lines_ns(const BufferUser *user, Buffer *buffer, int lines)
{
    const Machine *machine = user->proc->task.machine;
    bool is_here = buffer->cached_in & domain_bit(user);

    buffer->cached_in |= domain_bit(user);
    return lines * (!buffer->reused ? user->pool->page_miss_ns
                    : is_here       ? machine->costs.cache_access
                                    : machine->far_line_ns);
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
