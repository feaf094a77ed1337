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

/* The two halves of AtEOXact_MultiXact. PREPARE does only the first. */
void multixact_forget_reads(Xact *xact);
void multixact_end_membership(Xact *xact, Transaction *transaction);

void multixacts_init(Transam *transam);
