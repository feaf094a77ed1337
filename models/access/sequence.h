/* Sequences (sequence.c): one page, logged once for every 32 values. */
#pragma once

#include "models/access/accessor.h"

typedef struct Sequence {
    const SequenceDefinition *definition;
    Fork *fork;
    Lsn lsn;
    int64_t next;
    int64_t logged_ahead; /* values that the last record already covers */
} Sequence;

/* The values that one backend has taken and not used yet. All zeros is none. */
typedef struct SequenceCache {
    int64_t next, left;
} SequenceCache;

Sequence *sequence_create(Storage *storage, const SequenceDefinition *definition,
                          uint32_t relation);

/* nextval */
int64_t sequence_next(Accessor *self, Sequence *sequence, SequenceCache *cache);
