/*
 * The inside of the lock manager: the shared table, and what each process keeps.
 *
 *   bucket -> Lock -> Lock             Locker -> Claim -> Claim -> Claim    newest first
 *              |- holders: Claim ...             (a Claim with no Lock is in a fast-path slot)
 *              `- waiters: Claim ...
 *
 * A Claim stands for both PostgreSQL's LOCALLOCK and one mode of its PROCLOCK. A Lock and its two
 * lists are covered by the LWLock of its tag's partition, which callers of lock_table_* hold.
 */
#pragma once

#include "models/locks/lock_manager.h"

enum {
    SESSION_DEPTH = -1,
    STRONG_LOCK_COUNTS = 1024,
    LOCK_MODE_LIMIT = ACCESS_EXCLUSIVE_LOCK + 1,
};

typedef struct Lock Lock;
typedef struct Claim Claim;

/* One bit for each LockMode. */
typedef unsigned ModeSet;

struct Claim {
    LockTag tag;
    LockMode mode;
    int count;         /* acquisitions not yet released */
    int session_count; /* those of them that are the session's */
    int depth;         /* of the subtransaction that owns it, or SESSION_DEPTH */
    Locker *owner;
    Claim *next_owned;
    Claim *next_indexed; /* in its owner's bucket */
    Lock *lock;
    Claim *next, *previous; /* among the lock's holders or waiters */
    uint32_t ticket;        /* a waiter's is one more than that of the waiter before it */
};

typedef struct ClaimList {
    Claim *first, *last;
} ClaimList;

struct Lock {
    LockTag tag;
    Lock *next_in_bucket;
    ClaimList holders, waiters;
    int granted[LOCK_MODE_LIMIT], waiting[LOCK_MODE_LIMIT];
    int requests;
    bool tickets_stale; /* somebody has joined or left in the middle of the queue */
    const Core *last_core;

    /* The deadlock search marks, for each mode, what a waiter in it need not look at again. */
    uint64_t searched_in;
    ModeSet holders_followed;
    const Claim *followed_until[LOCK_MODE_LIMIT];
    int waiters_counted;
};

struct Locker {
    LockManager *manager;
    Proc *proc;
    Claim *claims;
    Claim **index; /* the same claims, in buckets by their tag's object: the local lock table */
    uint32_t index_mask;
    int claim_count;
    int depth;
    bool has_virtual_xid;
    uint8_t *slots_used; /* by fast-path group */

    Claim *awaited; /* cleared by the process that grants it */
    Signal latch;
    bool interrupted; /* its wait is to end without the lock */

    /* The deadlock search's marks: */
    uint64_t visited_in;
    Locker *next_to_visit;
    Locker *reached_from;
    bool reached_by_queue;
};

struct LockManager {
    Instance *instance;
    LWLock *partitions;
    const Core **last_visitors; /* of each partition */
    uint32_t partition_count;
    Lock **buckets;
    uint32_t bucket_mask, lock_count;
    Lock *spare_locks;
    Claim *spare_claims;
    VECTOR(Locker *) lockers; /* those with a process */
    uint64_t searches;

    uint32_t group_mask;
    int slots_per_group;
    Spinlock strong_lock;
    int strong_counts[STRONG_LOCK_COUNTS];
};

static inline bool lock_tag_equals(LockTag a, LockTag b)
{
    return a.object == b.object && a.kind == b.kind && a.block == b.block && a.offset == b.offset;
}

static inline uint32_t lock_tag_hash(LockTag tag)
{
    uint64_t place = (uint64_t)tag.block << 32 | tag.offset << 2 | tag.kind;
    return (uint32_t)scramble(place * 0x9e3779b97f4a7c15 + tag.object);
}

static inline LWLock *lock_partition(const LockManager *manager, LockTag tag)
{
    return &manager->partitions[lock_tag_hash(tag) % manager->partition_count];
}

/* Objects' numbers are dense, so they need no hash. */
static inline Claim **locker_bucket(const Locker *locker, LockTag tag)
{
    return &locker->index[tag.object & locker->index_mask];
}

bool lock_modes_conflict(LockMode a, LockMode b);

/* The modes in which the lock is held by `locker`, and in which anybody waits for it. */
ModeSet lock_modes_held(const Locker *locker, const Lock *lock);
ModeSet lock_modes_awaited(const Lock *lock);

/* How many are ahead of a claim in its queue. */
int lock_waiters_ahead(const Claim *claim);

/* Enters a lock that its owner has in a fast-path slot. */
void lock_table_adopt(const Proc *self, Claim *claim);

typedef enum Request { REQUEST_GRANTED, REQUEST_QUEUED, REQUEST_REFUSED, REQUEST_DEADLOCK } Request;

/* Grants the claim or, with `wait`, queues it. */
Request lock_table_request(Proc *self, Claim *claim, bool wait);

/* Takes out a claim that is held or queued, and hands the lock on. */
void lock_table_remove(Proc *self, Claim *claim);

/* Moves a queued claim to just before another, and grants what then can be granted. */
void lock_table_overtake(Proc *self, Claim *claim, Claim *overtaken);

/* CheckDeadLock. Returns true if the caller is the victim; it has then left the queue. */
bool deadlock_check(Locker *self);
