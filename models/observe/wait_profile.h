/*
 * Looks at every waiting backend some hundreds of times in a run, as pg_wait_sampling does, and
 * follows its wait to the process that it waits for, and so on to one that waits for no other:
 *
 *     WALInsert -> WALWrite -> WalSync                       is put down to WalSync
 *     a teller -> the branch -> WALWrite -> WalSync          to the branch, held during WalSync
 *     ProcarrayGroupUpdate -> ProcArray -> in a run queue    to ProcArray, held in a run queue
 *
 * An LWLock only passes a delay on, so a wait is put down to the last wait of its chain. But a
 * heavyweight lock is the workload's own choice, so the last of those takes the blame if there is
 * one. A backend on its way into or out of a row's queue waits for the row, whichever LWLock it is
 * at: passing that faster would only bring it back to the queue sooner.
 *
 * The looks take no simulated time. They come less often as the run goes on, and each is weighted
 * by the time that it stands for.
 */
#pragma once

#include "models/buffer/pool.h"
#include "sim/map.h"

/* What a lock's holder is doing: a WaitEvent, or one of these. */
enum {
    HOLDER_RUNNING = WAIT_EVENT_COUNT,
    HOLDER_PREEMPTED,
    HOLDER_IDLE, /* a backend that waits for its client's next command */
    HOLDER_PREPARED,
    HOLDER_DEADLOCKED,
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

void tally_add(Tally *tally, int64_t whole, int64_t part, double weight);

/* The heaviest key for rank 0, the next for 1. */
Leader tally_leader(const Tally *tally, int rank);

/* Of the waits that are put down to one event. */
typedef struct Blame {
    Tally doing;
    Tally title;  /* the Task.title of the process at the end of the chain */
    Tally table;  /* a page's fork, or a row's relation */
    Tally object; /* a fork and a block, a relation and a LockMode, or an AwaitedRow */
    Tally queues; /* each lock or row, once for every look that finds anybody waiting for it */
} Blame;

/* The number of the group that an active backend serves. */
typedef int GroupOf(const Proc *backend);

typedef struct WaitProfile {
    Process process;
    Instance *instance;
    GroupOf *group_of;
    double weight;                       /* of all the looks */
    double (*by_group)[NOT_WAITING + 1]; /* what its active backends showed */
    /* By the event that a backend showed, and then by the one that its wait was put down to. */
    double traced[WAIT_EVENT_COUNT][WAIT_EVENT_COUNT];
    Blame blame[WAIT_EVENT_COUNT]; /* rows are under WAIT_LOCK_TRANSACTION */

    const Proc *startup; /* a standby's, if set: what it shows while it has WAL to replay */
    double of_startup[NOT_WAITING + 1];
    void (*also_look)(void *context, Time now); /* if set, called at each look */
    void *also_context;

    /* For the look in hand: */
    Map holders; /* a Proc, by the key of a row or of an LWLock that is held shared */
    Map queues_seen;
} WaitProfile;

WaitProfile *wait_profile_start(Instance *instance, Time now, int groups, GroupOf *group_of);

/* The part of the time in `shown` that is put down to `cause`. */
double wait_profile_part(const WaitProfile *profile, WaitEvent shown, WaitEvent cause);

/* The largest share of the time for which one lock or row of the event had a queue. */
double wait_profile_queueing(const WaitProfile *profile, WaitEvent cause);
