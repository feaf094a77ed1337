/*
 * What the pool knows of each buffer (buf_internals.h), in two parts.
 *
 * Every buffer has a BufferDescriptor of 24 bytes, so that a pool of a terabyte fits the host. The
 * pin count, locks, wait queues and cache lines are in a Buffer, which a descriptor borrows while
 * it is pinned and keeps for as long as it is used often. Callers hold a pinned page by its Buffer.
 */
#pragma once

#include "models/wal/wal.h"

typedef uint32_t Block;
#define NO_BLOCK UINT32_MAX

typedef enum ForkKind {
    FORK_HEAP,
    FORK_FREE_SPACE,
    FORK_VISIBILITY,
    FORK_INDEX,
    FORK_INDEX_FREE_SPACE,
    FORK_SEQUENCE,
    FORK_CATALOG
} ForkKind;

typedef struct LocalBuffers LocalBuffers;

/* One file of a relation. */
typedef struct Fork {
    uint32_t number;   /* from 1, in the pool's list */
    uint32_t relation; /* the number in its lock tags */
    ForkKind kind;
    bool logged;
    bool skips_wal; /* for now, under wal_level = minimal */
    bool dropped;
    bool of_toast;
    LocalBuffers *local; /* its backend's, if it is of a temporary table */
    Block blocks;
    float image_shares[COMPRESSION_METHODS]; /* what each leaves of a page; 0 for next to nothing */
    File *file;
    int64_t hits, reads; /* as pg_statio counts them */
} Fork;

static inline bool fork_is_of_index(const Fork *fork)
{
    return fork->kind == FORK_INDEX || fork->kind == FORK_INDEX_FREE_SPACE;
}

/* RelationNeedsWAL */
static inline bool fork_needs_wal(const Fork *fork)
{
    return fork->logged && !fork->skips_wal;
}

typedef struct PageTag {
    uint32_t fork; /* 0 in a buffer that holds no page */
    Block block;
} PageTag;

enum {
    BUFFER_VALID = 1 << 0,
    BUFFER_DIRTY = 1 << 1,
    BUFFER_JUST_DIRTIED = 1 << 2, /* since the write in progress began */
    BUFFER_IO_IN_PROGRESS = 1 << 3,
    BUFFER_CHECKPOINT_NEEDED = 1 << 4,
    BUFFER_ON_FREE_LIST = 1 << 5,
};

/* All zeros is a buffer that was never used. */
typedef struct BufferDescriptor {
    PageTag tag;
    uint32_t next_in_bucket; /* a buffer's position plus one */
    uint32_t borrowed;       /* its Buffer's position plus one, or 0 */
    uint32_t lsn_low;
    uint16_t lsn_high;
    uint8_t usage; /* the eviction policy's */
    uint8_t flags;
} BufferDescriptor;

typedef struct Buffer {
    BufferDescriptor *descriptor;
    int pins;           /* of processes: each counts once, however often it has pinned the page */
    bool reused;        /* pinned again since it was borrowed, or last passed over for lending */
    uint32_t cached_in; /* a bit for each domain that has read the page since it last changed */
    Proc *wants_cleanup;
    LWLock content;  /* with atomic pins, its cache line is the header's too */
    Spinlock header; /* otherwise */
    LWLock io_lock;
    Condition io_done;
    struct AioRead *uring_read; /* its read, if somebody has to collect that from io_uring */
} Buffer;

static inline bool page_tag_equal(PageTag a, PageTag b)
{
    return a.fork == b.fork && a.block == b.block;
}

/* File order, for qsort: of PageTags, or of structs that begin with one. */
static inline int page_tag_compare(const void *left, const void *right)
{
    const PageTag *a = left;
    const PageTag *b = right;
    if (a->fork != b->fork)
        return a->fork < b->fork ? -1 : 1;
    return (a->block > b->block) - (a->block < b->block);
}

static inline Lsn descriptor_lsn(const BufferDescriptor *descriptor)
{
    return (Lsn)descriptor->lsn_high << 32 | descriptor->lsn_low;
}

static inline void descriptor_set_lsn(BufferDescriptor *descriptor, Lsn lsn)
{
    descriptor->lsn_low = (uint32_t)lsn;
    descriptor->lsn_high = (uint16_t)(lsn >> 32);
}
