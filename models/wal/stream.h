/*
 * A primary's log as its standby needs it, and synchronous replication (syncrep.c).
 *
 * WAL has no bytes here, so only positions travel to the standby. The records wait in one list
 * until it has replayed them, and a server without a standby keeps none.
 */
#pragma once

#include "models/wal/wal.h"

typedef struct Streamed {
    struct Streamed *next;
    Lsn end;
    Time logged_at, flushed_at; /* TIME_NEVER until it is flushed */
    WalRecord record;
    WalBlock blocks[];
} Streamed;

/* Before anything is logged. Each flush then sets the walsender's latch. */
void wal_start_streaming(Wal *wal, Proc *walsender, Signal *latch, bool synchronous);

bool wal_is_streamed(const Wal *wal);

/* Zeroed memory for a record's or a block's `data`, which goes with it. NULL with no standby. */
void *wal_data(Wal *wal, size_t bytes);

/* For the host's own bookkeeping: a standby replays the record, but it takes no time or space. */
void wal_tell_standby(Proc *self, Wal *wal, const WalRecord *record);

/* NULL if the standby has replayed them all. */
const Streamed *wal_first_unreplayed(const Wal *wal);
void wal_forget_first(Wal *wal);

Lsn wal_flushed(const Wal *wal);

/* How far the log will be flushed if nothing more is logged. */
Lsn wal_due_to_be_flushed(const Wal *wal);

/* The walsender's read of a flushed stretch. */
void wal_read_to_send(Proc *self, Wal *wal, Lsn from, Lsn until);

/* SyncRepWaitForLSN, after the local flush. It returns at once without a synchronous standby. */
void wal_wait_for_standby(Proc *self, Wal *wal, Lsn lsn, CommitLevel level);

/* SyncRepReleaseWaiters, for each reply. */
void wal_release_waiters(Proc *self, Wal *wal, Lsn written, Lsn flushed, Lsn replayed);
