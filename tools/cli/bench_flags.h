/* Turns pgbench's flags into the scenario that `pgsim run` would read for the same benchmark. */
#pragma once

#include "tools/cli/simulate.h"

extern const Option bench_options[];

/* Also adds notes on the flags that change nothing, and what a repetition needs to be told. */
const Node *bench_scenario(const Arguments *arguments, SimulateExtras *extras, Error *error);
