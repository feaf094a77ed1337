/* Describes a point as the results store and the writers want it. */
#pragma once

#include "results/record/run.h"
#include "tools/input/scenario/point.h"

/* All but the outcome, from the point's first repeat. The run shares nothing with the point. */
Run *record_create(const Sweep *sweep, int position, const Point *point);
