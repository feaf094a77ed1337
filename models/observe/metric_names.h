/* Which names are metrics, and which names are one metric. docs/metrics.md says what each means. */
#pragma once

#include "models/observe/outcome.h"

/* Whether some run can have it. Any name of a group or a relation will do. */
bool metric_is_defined(const char *name);

/* Whether a run leaves it out when it is 0, as it does a wait that never happened. */
bool metric_is_zero_if_absent(const char *name);

/* The metric that is `name` as another release calls that wait or LWLock; NULL if there is none. */
const Metric *metrics_find_renamed(const Metrics *metrics, const char *name);

/* Every defined name that has no name of a group or a relation in it, and no number. */
Sentences metric_fixed_names(Arena *arena);
