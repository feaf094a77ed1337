/*
 * What a live server did between two readings of its statistics. Each reading is one read-only
 * transaction that needs no more than pg_monitor's rights, and reads no user table.
 */
#pragma once

#include "tools/input/conf.h"
#include "tools/server/query.h"

/* A table or an index. Counters are their advance between the readings. */
typedef struct ObservedRelation {
    int64_t oid;
    int64_t table;      /* an index's table; 0 for a table */
    const char *name;   /* made fit for a scenario, and unique */
    const char *column; /* an index's first one, likewise */
    bool unlogged;
    double pages, rows;
    double hits, reads, scans, fetches, inserts, updates, hot_updates, deletes;
} ObservedRelation;

typedef struct ObservedStatement {
    const char *shape; /* its text without constants or comments */
    double calls, milliseconds, blocks;
} ObservedStatement;

typedef struct Observed {
    Arena *arena;
    const char *version;
    int major;
    double seconds, transactions;
    int64_t pool_pages;
    GivenSettings settings; /* those that pgsim models and that are not at their defaults */
    VECTOR(ObservedRelation) relations;
    double blocks_elsewhere; /* hits and reads in other databases */
    Metrics slru;            /* CACHE.blks_hit and CACHE.blks_read */

    int connections; /* the most that were seen */
    int samples;
    Metrics activity; /* backends summed over the samples: by wait event, or "CPU" */

    VECTOR(ObservedStatement) statements; /* from pg_stat_statements, the longest-running first */
} Observed;

Observed *observe_server(Arena *arena, PGconn *connection, Time interval, Error *error);
