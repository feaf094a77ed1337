/* What a run tells its caller while it is under way. */
#pragma once

#include "models/machine/trace.h"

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
    struct ExplainLog *explain;
    int64_t memory_limit; /* the host's, in bytes; 0 for none */
} SimulationHooks;
