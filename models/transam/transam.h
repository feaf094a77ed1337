/* The transaction system as a whole: its start, its checkpoint and its counters. */
#pragma once

#include "models/transam/multixact.h"
#include "models/transam/twophase.h"
#include "models/transam/varsup.h"
#include "models/transam/wraparound.h"
#include "models/transam/xact.h"
#include "models/wal/sync_queue.h"

Transam *transam_create(Instance *instance, PageCache *page_cache, Wal *wal, SyncQueue *sync_queue);

/* For a warm start: no SLRU has an empty slot. Takes no simulated time. */
void transam_warm(Transam *transam);

/*
 * Makes the past for `run.age`: that many XIDs have committed, and their pages are on disk. Call it
 * once, before any XID is assigned. Returns the first of them, and takes no simulated time.
 */
Xid transam_skip_xids(Transam *transam, int64_t count);

/* The least of every XID and xmin. Takes no simulated time. */
Xid transam_peek_horizon(const Transam *transam);

/* ProcessStandbyHSFeedbackMessage: the walsender's xmin. Call it first before any XID is assigned.
 */
void transam_hold_horizon(Transam *transam, Xid standby_xmin);

/* Tells a standby, if there is one, which transactions are running. */
void transam_log_running(Proc *self, Transam *transam);

/* RecentXmin and the oldest multixact with a running member, for a new table. */
IdPair transam_oldest_running(const Transam *transam);

struct Slru *transam_slru(Transam *transam, SlruKind kind);

/* pg_stat_slru's counters for each bank; an SLRU without banks is one. */
const SlruCounts *transam_bank_counts(Transam *transam, SlruKind kind, int *banks);

/* A checkpoint's share: waits for commits in progress, and writes the dirty SLRU pages. */
void transam_checkpoint(Proc *self, Transam *transam);

/* Once its record is written: drops the old pages of pg_subtrans. */
void transam_finish_checkpoint(Proc *self, Transam *transam);
