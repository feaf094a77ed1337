/* Writes what was seen of a live server as a scenario, with comments that say what is a guess. */
#pragma once

#include "tools/capture/observe.h"

/* Keeps only the busiest relations of `observed`. NULL if none was used. */
const char *draft_scenario(Observed *observed, Error *error);
