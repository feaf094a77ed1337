/*
 * At each of the wait profile's looks, finds who holds the horizon back, as one would from
 * backend_xid and backend_xmin in pg_stat_activity. The time that backends have spent since the
 * last look on versions that could not be removed is put down to that transaction.
 */
#pragma once

#include "models/cluster/cluster.h"
#include "models/observe/wait_profile.h"

typedef enum HoldKind { HOLD_BY_SNAPSHOT, HOLD_BY_XID, HOLD_PREPARED, HOLD_BY_FEEDBACK } HoldKind;

/* What one group has lost. */
typedef struct BloatLoss {
    Time seen;      /* its backends' dead_version_ns at the last look */
    Time fresh;     /* since the one before */
    Tally holders;  /* in nanoseconds, by the holder's group and its HoldKind */
    double age_sum; /* of the holder's transaction, with the same weights */
} BloatLoss;

typedef struct BloatProfile {
    const Cluster *cluster;
    const Server *server;
    BloatLoss *by_group;
    Xid horizon;
    Time horizon_since;
} BloatProfile;

BloatProfile *bloat_profile_start(const Cluster *cluster, const Server *server, WaitProfile *waits);
