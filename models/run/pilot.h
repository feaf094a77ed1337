/*
 * What a warm start and `run.age` must know of the workload, from a short run on a server that is
 * then thrown away: which pages it uses, which it updates, and how fast it makes XIDs and WAL.
 */
#pragma once

#include "models/access/past.h"
#include "models/buffer/estimate/heat.h"
#include "models/cluster/cluster.h"

typedef struct Pilot {
    HeatClasses classes[SERVER_STANDBY + 1]; /* of each server's pool */
    double xids_per_second, wal_bytes_per_second;
    Time settling; /* from the start until an aged server had settled */
    TablePast
        *tables; /* by position in the schema, with only their rates; NULL if there was no run */
    Time first_cycle;      /* of checkpoints on a fresh server, if the run stands for a whole one */
    double cycle_wal_rate; /* the mean over that cycle, in bytes a second; 0 if it is not known */
    DirtyFiles dirty;
    bool leaps; /* the age must be run (age.h), for these rates do not tell what it leaves */
    bool leaves_out_growth; /* of indexed tables, which would all fit in the pool */
} Pilot;

/*
 * Runs as many pilots as the scenario needs for that new server: perhaps none. They may find
 * that an aged run must stand for a whole cycle, and then give the cluster a scenario that says so.
 */
bool pilot_run(Cluster *cluster, Pilot *pilot, Error *error);

/* The classes that one more pilot finds with a pool of that size. `pilot` is pilot_run's. */
bool pilot_heat_at_size(const Cluster *cluster, const Pilot *pilot, int64_t buffers,
                        HeatClasses *classes, Error *error);

/* Warms and ages a new server as the scenario asks. Called by its director, before any client. */
void pilot_apply(const Pilot *pilot, Cluster *cluster);
