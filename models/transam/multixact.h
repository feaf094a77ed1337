/* Multixacts (multixact.c): the sets of transactions that lock one row together. */
#pragma once

#include "models/transam/xact.h"

typedef uint32_t MultiXactId;

typedef struct MultiXactMember {
    Xid xid;
    uint8_t mode;    /* a RowLockMode */
    bool is_updater; /* it updated or deleted the row, and did not only lock it */
} MultiXactMember;

/* They belong to the Xact, and last until its next call of any function here. */
typedef struct MultiXactMembers {
    const MultiXactMember *items;
    int count;
} MultiXactMembers;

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
