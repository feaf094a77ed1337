/* The write-ahead log (xlog.c), as the rest of the server uses it. */
#pragma once

#include "models/locks/lwlock.h"
#include "models/machine/page_cache.h"

/* A position in the log. Pages that the run has not changed have LSN 0. */
typedef uint64_t Lsn;

typedef struct Wal Wal;

/* Also starts the walwriter. */
Wal *wal_create(Instance *instance, PageCache *page_cache);

/*
 * Inserts a record and returns where it ends, which it also leaves in self->last_wal_end.
 * `bytes` is its whole length in the compact format, unpadded, with its `images` full-page images.
 */
Lsn wal_insert(Proc *self, Wal *wal, int bytes, int images);

/* Whether a change to a page with that LSN must carry its image. */
bool wal_needs_image(const Wal *wal, Lsn page_lsn);

/* The same for a hint bit, with checksums or wal_log_hints; full_page_writes has no say. */
bool wal_hint_needs_image(const Wal *wal, Lsn page_lsn);

/* XLogFlush */
void wal_flush(Proc *self, Wal *wal, Lsn lsn);

/* XLogNeedsFlush */
bool wal_needs_flush(const Wal *wal, Lsn lsn);

/* XLogSetAsyncXactLSN */
void wal_note_async_commit(Proc *self, Wal *wal, Lsn lsn);

/* Reads a record back, as COMMIT PREPARED does. */
void wal_read_record(Proc *self, Wal *wal, Lsn end, int bytes);

/* Tells the log how to count the other backends in a transaction, for commit_siblings. */
void wal_set_sibling_counter(Wal *wal, int (*count)(void *context), void *context);
