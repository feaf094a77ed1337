/*
 * The write-ahead log (xlog.c), as the rest of the server uses it. README.md shows its parts.
 *
 * Left out: archiving, the longer header of a segment's first page, and the second try of an
 * insertion that a new redo point has overtaken.
 */
#pragma once

#include "models/kernel/page_cache.h"
#include "models/locks/lwlock.h"
#include "models/wal/record.h"

/* A position in the log. Pages that the run has not changed have LSN 0. */
typedef uint64_t Lsn;

typedef struct Wal Wal;

/* Also starts the walwriter. */
Wal *wal_create(Instance *instance, PageCache *page_cache);

/* Inserts a record and returns where it ends, which it also leaves in self->last_wal_end. */
Lsn wal_insert(Proc *self, Wal *wal, const WalRecord *record);

/* Whether a change to a page with that LSN must carry its image. */
bool wal_needs_image(const Wal *wal, Lsn page_lsn);

/* The same for a hint bit, with checksums or wal_log_hints; full_page_writes has no say. */
bool wal_hint_needs_image(const Wal *wal, Lsn page_lsn);

/* XLogFlush. On a standby these two are about minRecoveryPoint: see recovery.h. */
void wal_flush(Proc *self, Wal *wal, Lsn lsn);

/* XLogNeedsFlush */
bool wal_needs_flush(const Wal *wal, Lsn lsn);

/* XLogSetAsyncXactLSN */
void wal_note_async_commit(Proc *self, Wal *wal, Lsn lsn);

/* Reads a record back, as COMMIT PREPARED does. */
void wal_read_record(Proc *self, Wal *wal, Lsn end, int bytes);

/* Tells the log how to count the other backends in a transaction, for commit_siblings. */
void wal_set_sibling_counter(Wal *wal, int (*count)(void *context), void *context);

/* ---- For the checkpointer ---- */

enum { WAL_SEGMENT_BYTES = 16 << 20 };

/* The segments from a redo point after which the next checkpoint is due. */
int64_t wal_checkpoint_segments(const Wal *wal);

/* `request` is called, under WALWriteLock, by whoever finishes a segment when one is due. */
void wal_set_checkpoint_trigger(Wal *wal, void (*request)(Proc *self, void *context),
                                void *context);

/*
 * Whether nothing has been logged since the last checkpoint began, but its own record. On a
 * standby, whether no checkpoint record has been replayed since the last restartpoint began.
 */
bool wal_is_idle(const Wal *wal);

/*
 * Moves the redo point to the end of the log: full-page images start again. A restartpoint takes
 * that of the last checkpoint record.
 */
void wal_begin_checkpoint(Proc *self, Wal *wal);

/* Logs and flushes the checkpoint record, and recycles the segments that are no longer needed. */
void wal_finish_checkpoint(Proc *self, Wal *wal);

int64_t wal_bytes_since_redo(const Wal *wal);
bool wal_precedes_redo(const Wal *wal, Lsn lsn);

/*
 * Goes on as if that much had been logged since the redo point. No page's need of an image changes.
 */
void wal_assume_bytes_since_redo(Wal *wal, int64_t bytes);
