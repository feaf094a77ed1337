/*
 * Runs a point's groups against a real server, one pgbench each, and samples pg_stat_activity
 * meanwhile. Times are the wall clock's, as in pgbench's log, and count from the Unix epoch.
 */
#pragma once

#include "tools/server/lag.h"

typedef struct LoadGroup {
    const Group *group;
    const GroupSource *source;
    const char *label; /* its application_name, and the start of its files' names */
    Time due;
    Time seconds; /* pgbench's -T; 0 if it has `transactions` */
    bool started;
    bool was_cancelled; /* a recovery conflict ended some of its clients */
    Child *pgbench;     /* NULL if idle */
    pid_t pid, pinned_backend;
} LoadGroup;

/* What backends in state active were doing at one moment. */
typedef struct ActivitySample {
    Time time;
    /* How many on each server, by the name of the metric that they count in. */
    Metrics backends[SERVER_STANDBY + 1];
    WalPositions wal; /* if there is a standby */
} ActivitySample;

typedef struct Load {
    Arena *arena;
    Cluster *cluster;
    const Point *point;
    Time lead; /* how long before `zero` the timed groups that start at once really start */

    LoadGroup *groups;
    GPtrArray *idle_connections;
    Time zero, end;
    VECTOR(ActivitySample) samples;    /* from `zero` on */
    double cpu_busy, context_switches; /* of the whole host */
} Load;

/* Whether the group runs during the lead. */
bool load_leads(const Group *group);

/* Fills in the rest from the first four fields. Returns when every pgbench has ended. */
bool load_run(Load *load, const Monitors *monitors, Error *error);

/* Disconnects the idle groups, and stops any pgbench that a failure has left running. */
void load_release(Load *load);
