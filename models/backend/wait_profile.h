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

/* The heaviest of a stream of keys (Misra and Gries). With more keys than slots, weights are low.
 */
typedef struct Tally {
    double total;
    uint64_t keys[TALLY_SLOTS];
    double weights[TALLY_SLOTS];
} Tally;

typedef struct Leader {
    uint64_t key;
    double share; /* of the total; 0 if there is no such key */
} Leader;

/* The heaviest key for rank 0, the next for 1. */
Leader tally_leader(const Tally *tally, int rank);

typedef struct Blame {
    Tally doing;
    Tally title;  /* the holder's Task.title */
    Tally object; /* a page's fork and block, or a relation and its LockMode: high and low halves */
} Blame;

typedef struct WaitProfile {
    Process process;
    Instance *instance;
    Blame blame[WAIT_EVENT_COUNT];
} WaitProfile;

/* Waits for a row count under WAIT_LOCK_TRANSACTION, whichever lock they are for. */
WaitProfile *wait_profile_start(Instance *instance, Time now);
