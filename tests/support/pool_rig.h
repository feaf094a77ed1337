/* A rig with a buffer pool, everything below it, and one logged table. */
#pragma once

#include "models/buffer/pool.h"
#include "tests/support/rig.h"

typedef struct PoolRig {
    Rig rig;
    BufferPool *pool;
    LockManager *locks;
    Fork *table;
    const Stats *stats;
} PoolRig;

/* A process's view of it. */
typedef struct PoolClient {
    PoolRig *rig;
    Proc *proc;
    BufferUser user;
    Locker *locker;
    void *argument;
    void (*main)(struct PoolClient *self);
} PoolClient;

void pool_rig_init(PoolRig *rig, const char *release, int64_t buffers);

/* The kernel's cache is empty, and has no limit. */
void pool_rig_start(PoolRig *rig, Block table_blocks);

void pool_rig_spawn(PoolRig *rig, Time start, void (*main)(PoolClient *self), void *argument);

/* Runs the processes, each of which must leave nothing pinned, and destroys the rig. */
Stats pool_rig_finish(PoolRig *rig);

/* Pins and releases each page of the table in [first, end). `ring` may be NULL. */
void pool_client_read(PoolClient *self, Block first, Block end, Ring *ring);

/* The same, and logs a change to each. */
void pool_client_change(PoolClient *self, Block first, Block end, Ring *ring);

/* How many of the table's pages in [first, end) are in the pool. */
int pool_rig_resident(const PoolRig *rig, Block first, Block end);
