/* Heavyweight locks (lock.c, proc.c, deadlock.c). */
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
} LockTagKind;

typedef struct LockTag {
    LockTagKind kind;
    uint32_t object; /* a relation's number, or an XID */
    uint32_t block, offset;
} LockTag;

typedef enum LockResult { LOCK_GRANTED, LOCK_NOT_AVAILABLE, LOCK_DEADLOCK } LockResult;

LockManager *lock_manager_create(Instance *instance);
Locker *locker_create(LockManager *manager, Proc *proc);

/* Takes the fast path where PostgreSQL would. A lock that is held already costs nothing shared. */
LockResult lock_acquire(Locker *self, LockTag tag, LockMode mode, bool wait);
void lock_release(Locker *self, LockTag tag, LockMode mode);

/* How many hold or wait for the lock, as LockWaiterCount. */
int lock_request_count(Locker *self, LockTag tag);

/* Whether others are waiting for the lock, as autovacuum asks before it gives way. */
bool lock_has_waiters(Locker *self, LockTag tag);
