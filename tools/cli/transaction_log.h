/* pgbench's -l: a file for each thread, with a line for each transaction or for each interval. */
#pragma once

#include "models/run/simulation.h"
#include "tools/cli/output.h"

typedef struct LogOptions {
    const char *prefix;
    double sampling_rate;      /* 1 for every transaction */
    int64_t aggregate_seconds; /* 0 for a line for each */
    int64_t epoch_seconds;     /* the Unix time that the run's time 0 stands for */
} LogOptions;

typedef struct TransactionLog TransactionLog;

/* For the scenario's first group. Files are made only once there is something to put in them. */
TransactionLog *transaction_log_create(const Arguments *arguments, const LogOptions *options,
                                       const Scenario *scenario, Error *error);

/* A SimulationHooks.transaction. */
void transaction_log_add(void *context, const TransactionRecord *record);

/* Fails if anything could not be written. */
bool transaction_log_close(TransactionLog *log, Error *error);
