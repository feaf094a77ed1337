/*
 * What a live server did between two readings of its statistics. Each reading is one read-only
 * transaction that needs no more than pg_monitor's rights, and reads no user table.
 */
#pragma once

#include "tools/input/conf.h"
#include "tools/server/query.h"

enum { USAGE_COUNTS = 6 };

/* A table or an index. Counters are their advance between the readings. */
typedef struct ObservedRelation {
    int64_t oid;
    int64_t table;      /* an index's table; 0 for a table */
    const char *name;   /* made fit for a scenario, and unique */
    const char *column; /* an index's first one, likewise */
    bool unlogged;
    double pages, rows;
    double hits, reads, scans, inserts, updates, hot_updates, deletes;
    double buffers[USAGE_COUNTS]; /* in the pool at the end, by usage count */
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
    VECTOR(ObservedRelation) relations; /* by oid */
    bool has_buffers;                   /* pg_buffercache could be read */
    double blocks_elsewhere;            /* hits and reads in other databases */
    Metrics slru;                       /* CACHE.blks_hit and CACHE.blks_read */

    int connections; /* the most that were seen */
    int samples;
    Metrics activity; /* backends summed over the samples: by wait event, or "CPU" */

    bool has_statements;                  /* pg_stat_statements could be read */
    VECTOR(ObservedStatement) statements; /* the longest-running first */
} Observed;

Observed *observe_server(Arena *arena, PGconn *connection, Time interval, Error *error);
