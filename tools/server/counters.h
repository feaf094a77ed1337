/* A real server's statistics views, read as the metrics of docs/metrics.md. */
#pragma once

#include "tools/server/cluster.h"

/* The SLRU caches as rows of (cache, blks_hit, blks_read, blks_zeroed, blks_written). */
extern const char counters_slru_query[];

typedef struct Counters {
    const Cluster *cluster;
    PGconn *connection;
    ServerRole role;
    Outcome *outcome; /* gets the metrics, those of a standby with its prefix */
    Metrics before, background, own;
} Counters;

/* Takes the starting values, and on a primary a checkpoint, from which checkpoint_timeout counts.
 */
bool counters_start(Counters *counters, Error *error);

/* Reads what goes on changing once the clients have ended: the pool, and background writes. */
bool counters_stop(Counters *counters, Error *error);

/* Once the clients' backends are on their way out: adds `share` of each counter's advance. */
bool counters_finish(Counters *counters, double share, Error *error);
