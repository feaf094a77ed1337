/* What to say when a run does not fit in the host's memory. */
#pragma once

#include "tools/input/scenario/point.h"
#include "tools/runner/host.h"

/* Refuses a point whose estimate is over the limit, and names the part that needs the most. */
bool memory_check(const Point *point, const HostMemory *memory, Error *error);

/* The error of a run that reached it alone, with the share `done` of its measured part over. */
void memory_blame_growth(const Point *point, const HostMemory *memory, double done, Error *error);
