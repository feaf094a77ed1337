/* What the host needs to tell a snapshot's answers for many XIDs at once. No time passes. */
#pragma once

#include "models/transam/types.h"

/* An XID below `xmin` costs nothing, and one from there to `xmax` a search. */
typedef struct SnapshotView {
    Xid xmin, xmax;
    Xid horizon;          /* the true one */
    uint32_t completions; /* it sees an XID as finished whose completion is no later */
    bool overflowed;      /* each search reads pg_subtrans too */
    double search_ns;     /* for an XID that it does not list */
} SnapshotView;

SnapshotView snapshot_peek(const Xact *xact);

/*
 * For an XID from the horizon on that has committed: whether this snapshot, and those that others
 * are likely to have in use, see that. Only asked once the horizon is held far back, since there is
 * little to gain before.
 */
bool snapshot_sees_as_old(const Xact *xact, const SnapshotView *view, Xid xid);

/* When an XID that has committed did so: 0 if that was before every snapshot. */
uint32_t xid_peek_completion(const Xact *xact, Xid xid);

typedef struct HorizonView {
    Xid horizon;
    bool is_running; /* it is a running transaction's XID, and not only some snapshot's xmin */
    bool any_prepared;
    bool by_feedback; /* it is the xmin that a standby has sent */
} HorizonView;

HorizonView horizon_peek(const Transam *transam);

/* Whether it is the running transaction that holds the horizon, or else has such a snapshot. */
bool xact_holds_horizon(const Xact *xact, const HorizonView *view);
