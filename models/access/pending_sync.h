/*
 * wal_level = minimal (storage.c). No WAL is written for files that a transaction has itself
 * created, since a crash before its commit removes them. They must then be durable at the commit.
 */
#pragma once

#include "models/access/table_files.h"

/* For a table that this transaction has just created or truncated. */
void pending_sync_begin(Accessor *self, Table *table);

/* Before 13, only COPY skips WAL, for the heap alone, and it syncs that itself (heap_sync). */
void pending_sync_begin_copy(Table *table);
void pending_sync_end_copy(Accessor *self, Table *table);

/* smgrDoPendingSyncs, before the commit record: syncs large files, and logs small ones whole. */
void pending_sync_commit(Accessor *self, Table *table);
