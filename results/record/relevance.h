/*
 * Says when a sweep varies something that the workload never touched. That depends on the sweep,
 * and an outcome may be reused by another, so it is added when a run is shown and is never stored.
 */
#pragma once

#include "results/record/run.h"

/* The outcome's diagnosis, and a sentence for each such setting or switch. */
Sentences run_diagnosis(Arena *arena, const Run *run);
