/* The ProcArray's readers: snapshots, horizons, and whether an XID is running. */
#pragma once

#include "models/transam/types.h"

/* GetSnapshotData. A backend has one snapshot at a time; taking another replaces it. */
void snapshot_take(Xact *xact);

/* RestoreSnapshot: the snapshot of another backend, which keeps it for as long. */
void snapshot_copy(Xact *xact, const Xact *from);

/* The one in use. Whoever runs statements inside another puts it back afterwards. */
Snapshot *snapshot_active(Xact *xact);

/* The backend's xmin, or 0 while it has none. */
Xid snapshot_held_xmin(const Xact *xact);

/* Clears the backend's xmin. */
void snapshot_drop(Xact *xact);

/* XidInMVCCSnapshot */
bool snapshot_sees_running(Xact *xact, Xid xid);

/* TransactionIdIsInProgress */
bool xid_is_in_progress(Xact *xact, Xid xid);

/*
 * Whether every snapshot sees that XID as finished, by this backend's idea of the horizon:
 * RecentGlobalXmin, or GlobalVisTestIsRemovableXid with its recomputation.
 */
bool xid_is_before_horizon(Xact *xact, Xid xid);

/* The true horizon, which no backend knows without a scan. Takes no simulated time. */
Xid xact_peek_horizon(const Xact *xact);

/* Computes the horizon afresh, as VACUUM does when it starts. */
Xid xact_refresh_horizon(Xact *xact);

/* Leaves the transaction out of others' snapshots and horizons until it ends, as VACUUM does. */
void xact_mark_vacuum(Xact *xact);
