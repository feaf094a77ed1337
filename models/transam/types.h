/* The types that the modules of this folder have in their interfaces. */
#pragma once

#include "models/locks/lock_manager.h"
#include "models/wal/wal.h"

enum { INVALID_XID = 0, FROZEN_XID = 2 /* the xmin of loaded rows, frozen or not */ };

/* What the whole server shares: the XID counter, the ProcArray and the SLRUs. */
typedef struct Transam Transam;

/* One process's side of it. */
typedef struct Xact Xact;

typedef struct Transaction Transaction;

/* An XID with its subtransactions', all of which end together. */
typedef struct XidTree {
    Xid xid;
    const Xid *subxids; /* ascending */
    int subxid_count;
} XidTree;

/* The lists of running XIDs are not copied: see snapshot.c. */
typedef struct Snapshot {
    Xid xmin, xmax;
    uint32_t completions;
    int listed_xids, listed_subxids;
    bool overflowed;
} Snapshot;

typedef uint32_t MultiXactId;

/* One of each, such as a table's relfrozenxid and relminmxid. */
typedef struct IdPair {
    Xid xid;
    MultiXactId multi;
} IdPair;

/* In either of the two. */
static inline bool id_pair_precedes(IdPair a, IdPair b)
{
    return a.xid < b.xid || a.multi < b.multi;
}

static inline IdPair id_pair_earlier(IdPair a, IdPair b)
{
    return (IdPair){(Xid)smaller(a.xid, b.xid), (MultiXactId)smaller(a.multi, b.multi)};
}

static inline IdPair id_pair_later(IdPair a, IdPair b)
{
    return (IdPair){(Xid)larger(a.xid, b.xid), (MultiXactId)larger(a.multi, b.multi)};
}

typedef struct MultiXactMember {
    Xid xid;
    uint8_t mode;    /* a RowLockMode */
    bool is_updater; /* it updated or deleted the row, and did not only lock it */
} MultiXactMember;

/* They belong to the Xact, and last until its next call of a function of multixact.h. */
typedef struct MultiXactMembers {
    const MultiXactMember *items;
    int count;
} MultiXactMembers;
