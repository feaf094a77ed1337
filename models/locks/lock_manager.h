/*
 * Heavyweight locks (lock.c, proc.c, deadlock.c).
 *
 * Unlike an LWLock, a lock is handed to its waiters, in the order of the queue. Weak relation locks
 * go in the backend's own fast-path slots unless somebody holds or wants a strong one. A waiter
 * looks for a deadlock once, after deadlock_timeout, and is the victim if it finds one.
 *
 * Left out: lock groups, and running out of shared memory for locks.
 */
#pragma once

#include "models/language/statement.h"
#include "models/locks/lwlock.h"

typedef struct LockManager LockManager;

/* One process's locks. */
typedef struct Locker Locker;

typedef enum LockTagKind {
    LOCK_TAG_RELATION,
    LOCK_TAG_EXTEND,
    LOCK_TAG_TUPLE,
    LOCK_TAG_TRANSACTION,
    LOCK_TAG_OBJECT,
    LOCK_TAG_ADVISORY,
} LockTagKind;

typedef struct LockTag {
    LockTagKind kind;
    uint32_t object; /* a relation's number, or an XID */
    uint32_t block, offset;
} LockTag;

typedef enum LockResult { LOCK_GRANTED, LOCK_NOT_AVAILABLE, LOCK_DEADLOCK } LockResult;

LockManager *lock_manager_create(Instance *instance);

/* A NULL `proc` makes one for a prepared transaction, which is only ever given locks. */
Locker *locker_create(LockManager *manager, Proc *proc);

/* Takes the virtual XID lock as a transaction starts. lock_release_all gives it back. */
void locker_begin_transaction(Locker *self);

/* Takes the fast path where PostgreSQL would. A lock that is held already costs nothing shared. */
LockResult lock_acquire(Locker *self, LockTag tag, LockMode mode, bool wait);
void lock_release(Locker *self, LockTag tag, LockMode mode);

/*
 * LockErrorCleanup, for a cancelled statement: if `waiter` is in a lock's queue, it leaves as a
 * deadlock's victim does.
 */
void locker_interrupt(Proc *self, Locker *waiter);

bool locker_is_waiting(const Locker *locker);
bool locker_holds(const Locker *locker, LockTag tag);

/* How many hold or wait for the lock, as LockWaiterCount. */
int lock_request_count(Locker *self, LockTag tag);

/* Whether others are waiting for the lock, as autovacuum asks before it gives way. */
bool lock_has_waiters(Locker *self, LockTag tag);

/* At the end of a transaction. It ends any open subtransactions too. */
void lock_release_all(Locker *self);

/* Makes the latest acquisition the session's, so that it outlasts its transaction. */
void lock_keep_for_session(Locker *self, LockTag tag, LockMode mode);

/* Undoes one such acquisition, or returns false if there is none; or undoes them all. */
bool lock_release_for_session(Locker *self, LockTag tag, LockMode mode);
void lock_release_session(Locker *self);

/* Subtransactions nest. One that ends without `keep` releases the locks that it took first. */
void locker_begin_subtransaction(Locker *self);
void locker_end_subtransaction(Locker *self, bool keep);

/* Takes a lock that nobody else can have yet, for the transaction (0) or an open subtransaction. */
void lock_acquire_at_depth(Locker *self, LockTag tag, LockMode mode, int depth);

/*
 * PREPARE TRANSACTION: gives every lock to `to`, which has no process and holds nothing. Fast-path
 * locks enter the main table. For `from`, it stands in for lock_release_all.
 */
void lock_transfer_all(Locker *from, Locker *to);

/* COMMIT or ROLLBACK PREPARED: `self` does the work. `prepared` can then be used again. */
void lock_release_prepared(Locker *self, Locker *prepared);

/* The session's own locks do not count. */
bool locker_is_empty(const Locker *self);
bool locker_has_session_locks(const Locker *self);
int locker_lock_count(const Locker *self);
LockManager *locker_manager(const Locker *self);

/* As in pg_locks. */
const char *lock_mode_name(LockMode mode);

typedef struct LockBlocker {
    LockTag tag;
    LockMode mode;      /* in which it is held */
    const Proc *holder; /* NULL for a prepared transaction */
} LockBlocker;

/* For onlookers: the longest of the holders that keep `waiter` (or NULL) in a queue, if any. */
bool locker_find_blocker(const Locker *waiter, LockBlocker *blocker);
