/*
 * Row locks (heap_lock_tuple, and the waiting that heap_update and heap_delete share with it).
 *
 * A lock is the tuple's xmax: one XID, or a multixact. A waiter keeps its pin, queues on the
 * version's heavyweight tuple lock, and at the head of that queue waits for the holder's XID. The
 * queue belongs to one version, so it dissolves whenever the holder commits an update.
 */
#pragma once

#include "models/access/visibility.h"

typedef enum TmResult {
    TM_OK,
    TM_ALREADY_LOCKED,
    TM_SELF_MODIFIED, /* by this same command */
    TM_UPDATED,       /* by a transaction that committed */
    TM_DELETED,
    TM_WOULD_BLOCK,
} TmResult;

/* A wish to lock, update or delete a row, and what came of it (TM_FailureData). */
typedef struct RowRequest {
    Tid tid;
    RowLockMode mode;
    bool to_modify;            /* an update or delete, and not only a lock */
    bool locks_later_versions; /* as SELECT ... FOR does, and an UPDATE's second try does not */
    LockWaitPolicy wait_policy;

    /* Results */
    Tuple *tuple;
    bool has_tuple_lock;
    Tid successor; /* with TM_UPDATED */
    Xid updater;
} RowRequest;

/* Waits until nobody conflicts. The page is locked exclusively before and after, not in between. */
TmResult row_wait_until_free(HeapBuffer *pinned, RowRequest *request);

/*
 * compute_new_xmax_infomask: adds this transaction to the xmax of a tuple that it has waited for.
 */
void row_set_xmax(HeapBuffer *pinned, Tuple *tuple, RowLockMode mode, bool is_update);

/* After the page is unlocked: lets the next waiter in. */
void row_release_tuple_lock(HeapBuffer *pinned, RowRequest *request);

/*
 * heapam_tuple_lock: locks the version at request->tid. With `follow`, as at READ COMMITTED, it
 * goes down the update chain, and leaves the newest version in request->tid. `pinned` is that
 * version's page, pinned, if the lock was granted or already held.
 */
TmResult row_lock(Accessor *self, Table *table, RowRequest *request, bool follow,
                  HeapBuffer *pinned);
