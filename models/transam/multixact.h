/* Multixacts (multixact.c): the sets of transactions that lock one row together. */
#pragma once

#include "models/transam/types.h"

/* MultiXactIdSetOldestMember: before a transaction's every row lock, update or delete. */
void multixact_note_row_lock(Xact *xact);

/* MultiXactIdCreate */
MultiXactId multixact_create(Xact *xact, MultiXactMember first, MultiXactMember second);

/* MultiXactIdExpand */
MultiXactId multixact_expand(Xact *xact, MultiXactId multi, MultiXactMember newcomer);

/* GetMultiXactIdMembers */
MultiXactMembers multixact_members(Xact *xact, MultiXactId multi, bool lock_only);

/* MultiXactIdIsRunning */
bool multixact_is_running(Xact *xact, MultiXactId multi, bool lock_only);

/* For `run.age`: that many are made, with that many members in all, which no tuple will hold. */
void multixact_pass(Xact *xact, int64_t count, int64_t members);

/* GetOldestMultiXactId: no older one has a running member, or is being read. */
MultiXactId multixact_oldest(Xact *xact);

/* No tuple holds one before `needed`, so the host may free their members. */
void multixact_forget_before(Transam *transam, MultiXactId needed);

/* PerformMembersTruncation and PerformOffsetsTruncation */
void multixact_truncate(Proc *self, Transam *transam, MultiXactId oldest);

/* Replays any of the records about multixacts. */
void multixact_redo(Proc *self, Transam *transam, const WalRecord *record);

/* The two halves of AtEOXact_MultiXact. PREPARE does only the first. */
void multixact_forget_reads(Xact *xact);
void multixact_end_membership(Xact *xact, Transaction *transaction);

void multixacts_init(Transam *transam);
