/* Runs one scenario. A simulation shares nothing with others, so many can run in one process. */
#pragma once

#include "models/cluster/scenario.h"
#include "models/machine/trace.h"
#include "models/observe/outcome.h"

/* One line of pgbench's -l log. Times count from the start of the measured run. */
typedef struct TransactionRecord {
    int group, thread, client, script;
    int64_t number; /* the client's count so far */
    enum { TRANSACTION_DONE, TRANSACTION_SKIPPED, TRANSACTION_FAILED } result;
    Time end, latency, lag;
} TransactionRecord;

/* All optional. None of them changes the result. */
typedef struct SimulationHooks {
    void *context;
    /* Called every so often with the share done (0 to 1). Returning false abandons the run. */
    bool (*progress)(void *context, double done);
    void (*transaction)(void *context, const TransactionRecord *record);
    Tracer tracer;
} SimulationHooks;

/* About how much of the host's memory the run needs before it has written any row. */
size_t simulation_memory_bytes(const Scenario *scenario);

/* Returns NULL after a script's fault (an input error) or when abandoned (a failure). */
Outcome *simulation_run(const Scenario *scenario, const SimulationHooks *hooks, Error *error);
