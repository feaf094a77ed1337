/* Everything that one run simulates: machines, the servers on them, and their clients. */
#pragma once

#include "models/cluster/scenario.h"
#include "models/pgbench/benchmark.h"
#include "models/replication/standby.h"

typedef struct Cluster {
    Arena *arena;
    const Scenario *scenario;
    Engine *engine; /* the one clock of all the machines */
    Error error;    /* why the run stopped early, if it did */
    VECTOR(Machine *) machines;
    VECTOR(Server *) servers; /* by ServerRole */
    Server *primary;
    Server *subject;  /* whose metrics have the plain names: see StandbyPlan */
    Standby *standby; /* NULL if there is none */
    GroupRun *groups; /* by position in the scenario */
    Benchmark bench;
    Process director; /* starts the groups and ends the run, and takes no CPU */
} Cluster;

/* The servers have just started: their pools are empty, and the kernels' caches are warm. No group
 * has started. */
Cluster *cluster_build(Arena *arena, const Scenario *scenario, SimulationHooks hooks);

/* The primary's, which are not the scenario's own if it only feeds the standby. */
Settings cluster_primary_settings(const Scenario *scenario);

/* Runs direct(argument) as the director, until a process stops the engine. False after an error. */
bool cluster_run(Cluster *cluster, ProcessMain *direct, void *argument, Error *error);
