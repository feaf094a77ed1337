/*
 * The checkpointer's queue of files to fsync (ForwardSyncRequest, AbsorbSyncRequests), and the
 * table into which it absorbs them (sync.c).
 *
 * The queue has room for one request for each shared buffer. A request here names a whole File, so
 * requests for two 1 GB segments of one fork count as duplicates. Left out: requests to forget or
 * unlink a file.
 */
#pragma once

#include "models/kernel/page_cache.h"
#include "models/locks/lwlock.h"

typedef struct SyncQueue SyncQueue;

SyncQueue *sync_queue_create(Instance *instance);

/* Called after each write. If the queue is full even without duplicates, syncs the file itself. */
void sync_queue_request(Proc *self, SyncQueue *queue, File *file);

/* ---- For the checkpointer ---- */

/* Its own requests then bypass the queue, and its latch is set when the queue is half full. */
void sync_queue_set_checkpointer(SyncQueue *queue, Proc *checkpointer, Signal *latch);

/* Empties the queue into the table. */
void sync_queue_absorb(Proc *self, SyncQueue *queue);

/* ProcessSyncRequests: syncs every file asked for so far. Later requests wait for the next call. */
void sync_queue_sync_all(Proc *self, SyncQueue *queue);
