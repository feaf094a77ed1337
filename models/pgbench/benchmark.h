/* The pgbench processes of a run: how far they have come, and what they have counted. */
#pragma once

#include "models/pgbench/group.h"
#include "models/pgbench/hooks.h"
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

/* What all the groups of a run share with each other, and with its director. */
typedef struct Benchmark {
    SimulationHooks hooks;
    Process *director; /* woken when the last client parks, or the last group with a count ends */
    Error *error;
    uint64_t seed;

    Phase phase;
    Time zero; /* when the measured run began */
    Time end;  /* when groups without a count stop; TIME_NEVER if unknown, or without a duration */
    int groups_connecting;
    int clients_to_drain; /* those with a count that are still running before time 0 */
    int counted_groups_running;
    int64_t transactions;                           /* in all phases */
    int64_t transactions_wanted, transactions_done; /* by the groups with a count, from time 0 */
    uint64_t fingerprint;
} Benchmark;

/* One pgbench process. */
typedef struct GroupRun {
    Benchmark *bench;
    Server *server;
    const Group *group;
    int number;
    struct ClientThread *threads; /* NULL until it is started */
    int64_t total_weight;
    int64_t settling_quota; /* the transactions that each client may run before time 0 */

    /* While the run is being aged: */
    int clients_to_rest;  /* those that are to park when their scripts end, and have yet to */
    Time rested_at_sum;   /* over those that have */
    int64_t transactions; /* in all phases */
    Time awake_from;      /* a \sleep that would end before this starts only then */

    int threads_connecting, clients_running;
    Time started_at, connected_at, ended_at; /* TIME_NEVER until then */
    Time connection_ns;
    Time paused_ns;      /* in sleeps and on a long network, over all clients */
    Time thread_busy_ns; /* from when each thread's poll returns until it polls again */

    StatsData stats;
    int64_t late;
    Time longest_lag;
    Histogram histogram;
    ScriptStats *scripts;
} GroupRun;

/* Calls the progress hook, and ends the run if that says so. */
void benchmark_report_progress(Benchmark *bench, Process *self);
