/*
 * Streaming replication to one hot standby. README.md shows its parts.
 *
 * Left out: replication slots, cascading, the network's bandwidth, and the catalogs' own pages.
 */
#pragma once

#include "models/server/server.h"

typedef struct Standby Standby;

/* Both servers are as the set-up left them. Starts the walsender, walreceiver and startup process.
 */
Standby *standby_start(Server *primary, Server *server, Time round_trip, bool synchronous);

/* As pg_stat_database_conflicts names them. */
#define CONFLICT_KINDS(X)            \
    X(CONFLICT_SNAPSHOT, "snapshot") \
    X(CONFLICT_LOCK, "lock") X(CONFLICT_PIN, "bufferpin") X(CONFLICT_DEADLOCK, "deadlock")

#define X(kind, name) kind,
typedef enum ConflictKind { CONFLICT_KINDS(X) CONFLICT_KIND_COUNT } ConflictKind;
#undef X

typedef struct ReplayStats {
    /* Of the WAL that the primary has flushed and the standby has not replayed: */
    int64_t lag_bytes;
    int64_t unreceived_bytes; /* what the standby has not flushed either */
    Time lag;                 /* since the oldest was flushed */

    /* Since standby_forget_peaks: */
    Time longest_lag;
    Time longest_hold; /* for which feedback has kept the primary's horizon at one XID */

    int64_t replayed_bytes;
    Gauge busy;                             /* the startup process has WAL to replay */
    Gauge in_conflict;                      /* it waits for readers */
    int64_t conflicts[CONFLICT_KIND_COUNT]; /* transactions that it has cancelled */
    int64_t snapshots, overflowed_snapshots, min_recovery_point_updates;
} ReplayStats;

/* These take no simulated time. */
ReplayStats standby_stats(const Standby *standby, Time now);
void standby_forget_peaks(Standby *standby);
const Proc *standby_startup_process(const Standby *standby);

/* How far it must replay to have all that has been committed by now. */
Lsn standby_goal(const Standby *standby);

/* Waits until it has replayed that far, which it returns, or until `limit`. */
bool standby_await(Standby *standby, Process *self, Lsn goal, Time limit);

/* Aborts if it has replayed everything and yet differs from the primary. For builds with checks. */
void standby_check(Standby *standby, const Process *self);
