/*
 * Looks at every waiting backend some hundreds of times in a run, as pg_wait_sampling does, and
 * notes who holds what it waits for. The looks take no simulated time. They come less often as the
 * run goes on, and each is weighted by the time that it stands for.
 */
#pragma once

#include "models/buffer/pool.h"

/* What a lock's holder is doing: a WaitEvent, or one of these. */
enum {
    HOLDER_RUNNING = WAIT_EVENT_COUNT,
    HOLDER_PREEMPTED,
    HOLDER_IDLE, /* a backend that waits for its client's next command */
    HOLDER_PREPARED,
    HOLDER_SHARED, /* any number hold the LWLock shared */
    HOLDER_WAKING, /* it is free, or handed over, but the process that was woken has not run yet */
};

enum { TALLY_SLOTS = 12 };

typedef struct TallyKey {
    int64_t whole, part;
} TallyKey;

/* The heaviest of a stream of keys (Misra and Gries). With more keys than slots, weights are low.
 */
typedef struct Tally {
    double total;
    TallyKey keys[TALLY_SLOTS];
    double weights[TALLY_SLOTS];
} Tally;

typedef struct Leader {
    TallyKey key;
    double share; /* of the total; 0 if there is no such key */
} Leader;

/* The heaviest key for rank 0, the next for 1. */
Leader tally_leader(const Tally *tally, int rank);

typedef struct Blame {
    Tally doing;
    Tally title;  /* the holder's Task.title */
    Tally table;  /* a page's fork, or a row's relation */
    Tally object; /* a fork and a block, a relation and a LockMode, or an AwaitedRow */
} Blame;

typedef struct WaitProfile {
    Process process;
    Instance *instance;
    Blame blame[WAIT_EVENT_COUNT];
} WaitProfile;

/*
 * Waits for rows count under WAIT_LOCK_TRANSACTION, whichever lock they are for. Where the holder
 * is itself waiting for a row, they are put down to the row and the holder at the end of the chain.
 */
WaitProfile *wait_profile_start(Instance *instance, Time now);
