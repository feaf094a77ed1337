/*
 * A standby's log: the files that the walreceiver writes and the startup process reads, and the
 * control file.
 *
 * What a page write waits for here is minRecoveryPoint, up to which a restart must replay before
 * the data are consistent. So wal_needs_flush and wal_flush test and advance that.
 */
#pragma once

#include "models/wal/wal.h"

/* It has no walwriter, and nothing may be inserted. */
Wal *wal_create_in_recovery(Instance *instance, PageCache *page_cache);

bool wal_is_in_recovery(const Wal *wal);

/* XLogWalRcvWrite, and the sync of XLogWalRcvFlush. */
void wal_write_received(Proc *self, Wal *wal, Lsn until);
void wal_sync_received(Proc *self, Wal *wal);

/* Reads a record that ends there, and publishes that it is being replayed. */
void wal_begin_redo(Proc *self, Wal *wal, Lsn end, Lsn received);

/* RecoveryRestartPoint: the next restartpoint can use this checkpoint's redo point. */
void wal_redo_checkpoint(Wal *wal, Lsn redo);

int64_t wal_min_recovery_point_updates(const Wal *wal);
