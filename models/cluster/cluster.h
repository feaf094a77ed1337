/* A server with its clients, from their start to the end of the measured run. */
#pragma once

#include "models/run/simulation.h"
#include "models/server/server.h"
#include "sim/histogram.h"

typedef enum Phase {
    PHASE_SETTLING,
    PHASE_DRAINING, /* clients with a count of transactions stop, to start afresh at time 0 */
    PHASE_MEASURING,
} Phase;

/* These count only what ends in the measured run. Latencies are in nanoseconds. */
typedef struct StatsData {
    Moments latency;
    int64_t failed, skipped;
    double lag_sum;
} StatsData;

typedef struct ScriptStats {
    StatsData whole;
    StatsData *commands; /* if the group asks for them */
} ScriptStats;

typedef struct Cluster Cluster;

/* One pgbench process. */
typedef struct GroupRun {
    Cluster *cluster;
    const Group *group;
    int number;
    struct ClientThread *threads; /* NULL until it is started */
    int64_t total_weight;
    int64_t settling_quota; /* the transactions that each client may run before time 0 */

    int threads_connecting, clients_running;
    Time started_at, connected_at, ended_at; /* TIME_NEVER until then */
    Time connection_ns;
    Time thread_busy_ns; /* from when each thread's poll returns until it polls again */

    StatsData stats;
    int64_t late;
    Time longest_lag;
    Histogram histogram;
    ScriptStats *scripts;
} GroupRun;

struct Cluster {
    Process director; /* takes no CPU */
    Arena *arena;
    const Scenario *scenario;
    const SimulationHooks *hooks;
    Server *server;
    GroupRun *groups;
    int cpus_pinned;

    Phase phase;
    Time zero; /* when the measured run began */
    Time end;  /* when groups without a count stop; TIME_NEVER until known */
    int groups_connecting;
    int clients_to_drain; /* those with a count that are still running before time 0 */
    int counted_groups_running;
    int64_t transactions;        /* in all phases */
    int64_t transactions_wanted; /* by the groups with a count, in the measured run */
    uint64_t fingerprint;
};

/* Wakes the director from its wait. `self` must be in exact order. */
static inline void cluster_alert(Cluster *cluster, const Process *self)
{
    process_schedule(&cluster->director, self->now);
}

/* Calls the progress hook, and ends the run if that says so. */
void cluster_report_progress(Cluster *cluster, Process *self);
