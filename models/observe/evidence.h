/* What the diagnosis needs besides the outcome's metrics. All of it is of the measured run. */
#pragma once

#include "models/observe/reading.h"
#include "models/observe/wait_profile.h"

typedef struct Evidence {
    const Scenario *scenario;
    const Reading *before, *after;
    const WaitProfile *profile;
    const BufferPool *pool;
    const Catalog *catalog;
    const double *thread_load; /* by group: the share of its span that its threads were on a CPU */
} Evidence;
