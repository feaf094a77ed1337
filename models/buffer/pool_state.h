/* The pool's shared state and each process's own (buf_internals.h), which all its files work on. */
#pragma once

#include "models/buffer/buffer_table.h"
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

typedef struct SocketHand {
    CacheLine line;
    int64_t steps;
} SocketHand;

/* freelist.c's shared state. */
typedef struct Strategy {
    LWLock freelist_lock; /* 9.4's BufFreelistLock, over everything here */
    Spinlock lock;        /* later buffer_strategy_lock, on the same cache line as the hand */
    Spinlock list_lock;   /* the free list's own, with a bgreclaimer */
    FreeList free;
    int64_t hand; /* steps taken in all: the buffer is this modulo the pool's size */
    SocketHand *socket_hands;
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
    int64_t pin_limit; /* one process's fair share of that */
    BufferDescriptor *descriptors;
    BufferTable table;
    Spinlock *free_entry_locks; /* of the table, which lie apart from its partitions */
    VECTOR(Fork *) forks;       /* by number; the first is unused */

    Buffer *buffers;
    int buffer_count, buffer_limit, buffers_pinned, next_to_lend;

    IoMethod io_method;
    struct Aio *aio; /* from the first asynchronous read on */

    const EvictionPolicy *policy;
    void *policy_state;
    Strategy strategy;

    /* The cost of a cache line of the table, or of a page, that was not used lately. */
    double table_miss_ns, page_miss_ns;
    double page_translation_ns; /* once for all the lines of such a page */
    int readers;
    bool has_dropped;
    int64_t allocations_at_drop;

    /* If set, hears of every access. */
    void (*observer)(void *context, PageEvent event, const Fork *fork, Block block);
    void *observer_context;
    struct Stagger *stagger;         /* until the first checkpoint of a run with no age */
    VECTOR(struct Shadow *) shadows; /* none in an ordinary run */
};

/* A pool of another size that follows the real one; see estimate/shadow.h. */
typedef struct Shadow {
    /* Only its descriptors, table, forks, free list and hand are in use. */
    BufferPool pool;
    VECTOR(int64_t) reads; /* by fork, as far as there is room */
    bool exhausted;        /* it found every buffer pinned, where a server would raise an error */
} Shadow;

/* PrivateRefCountEntry */
typedef struct PrivatePin {
    Buffer *buffer;
    int count;
} PrivatePin;

/* One process's side of the pool. */
struct BufferUser {
    Proc *proc;
    BufferPool *pool;
    VECTOR(PrivatePin) pins;
    BackendType type;
    int64_t hits, misses, dirtied; /* its own, for VACUUM's cost accounting */
    int64_t flush_after;           /* backend_flush_after, unless its owner has another setting */
    VECTOR(PageTag) written;       /* pages whose write-back it has yet to start */
    struct AioBackend *aio;        /* from its first asynchronous read on */
};

/* Buffers from this position on have never been used, and the host has not mapped them. */
static inline int64_t buffer_pool_used(const BufferPool *pool)
{
    return pool->strategy.free.first_unused;
}
