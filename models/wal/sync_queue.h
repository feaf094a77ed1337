/* The checkpointer's queue of files to fsync (ForwardSyncRequest). */
#pragma once

#include "models/locks/lwlock.h"
#include "models/machine/page_cache.h"

typedef struct SyncQueue SyncQueue;

SyncQueue *sync_queue_create(Instance *instance);

/* Called after each write. If the queue is full even without duplicates, syncs the file itself. */
void sync_queue_request(Proc *self, SyncQueue *queue, File *file);
