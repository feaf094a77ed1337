/* Runs one scenario. A simulation shares nothing with others, so many can run in one process. */
#pragma once

#include "models/cluster/scenario.h"
#include "models/observe/outcome.h"
#include "models/pgbench/hooks.h"

/* About how much of the host's memory the run needs before it has written any row. */
size_t simulation_memory_bytes(const Scenario *scenario);

/* Returns NULL after a script's fault (an input error) or when abandoned (a failure). */
Outcome *simulation_run(const Scenario *scenario, const SimulationHooks *hooks, Error *error);
