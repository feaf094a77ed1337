/* --trace: a window of one run as Chrome trace-event JSON, which Perfetto opens. */
#pragma once

#include "models/machine/trace.h"
#include "tools/cli/command.h"
#include "tools/input/scenario/plan.h"

#define TRACE_HELP "write each process's running, waiting and locks as Chrome trace JSON"
#define TRACE_START_HELP "when in the run the trace starts (default: 0s)"
#define TRACE_LENGTH_HELP "how much of the run it covers (default: 10ms)"

typedef struct TraceFile TraceFile;

/* Leaves `*trace` NULL without --trace. */
bool trace_file_create(const Arguments *arguments, Plan *plan, TraceFile **trace, Error *error);

/* For NULL, one that traces nothing. */
Tracer trace_file_tracer(TraceFile *trace);

/* Writes the file if the run `ran` to its end and reached the window. NULL is allowed. */
bool trace_file_close(TraceFile *trace, bool ran, Error *error);
