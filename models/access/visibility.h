/*
 * Tuple visibility (heapam_visibility.c). Whoever first learns that a tuple's XID has ended records
 * that in a hint bit, which dirties the page. The caller holds the content lock.
 */
#pragma once

#include "models/access/table.h"

bool tuple_check_mvcc(HeapBuffer *pinned, Tuple *tuple);

/* HeapTupleSatisfiesMVCC, under the backend's snapshot. */
static inline bool tuple_is_visible(HeapBuffer *pinned, Tuple *tuple)
{
    if (tuple->xmin == FROZEN_XID && tuple->flags & (XMAX_INVALID | XMAX_LOCK_ONLY))
        return true;
    return tuple_check_mvcc(pinned, tuple);
}

/* HeapTupleSatisfiesDirty. `pending` is set if a running transaction inserted or deleted it. */
bool tuple_is_present(HeapBuffer *pinned, Tuple *tuple, Xid *pending);

typedef enum TupleState {
    TUPLE_FREE,
    TUPLE_INVISIBLE,
    TUPLE_SELF_MODIFIED,
    TUPLE_BEING_MODIFIED, /* or locked, perhaps by this very transaction */
    TUPLE_SUPERSEDED,     /* updated or deleted by a transaction that committed */
} TupleState;

/* HeapTupleSatisfiesUpdate */
TupleState tuple_state_for_update(HeapBuffer *pinned, Tuple *tuple);

typedef enum TupleFate {
    FATE_LIVE,
    FATE_DEAD,
    FATE_RECENTLY_DEAD,
    FATE_BEING_INSERTED,
    FATE_BEING_DELETED,
} TupleFate;

/* HeapTupleSatisfiesVacuum */
TupleFate tuple_fate(HeapBuffer *pinned, Tuple *tuple);

/* HeapTupleIsSurelyDead: by hint bits alone. */
bool tuple_is_surely_dead(Accessor *self, const Tuple *tuple);

/* HeapTupleHeaderGetUpdateXid */
Xid tuple_updater(Accessor *self, const Tuple *tuple);

/* UpdateXmaxHintBits, after waiting for a plain xmax. */
void tuple_hint_xmax(HeapBuffer *pinned, Tuple *tuple);
