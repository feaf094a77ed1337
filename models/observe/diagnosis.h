/*
 * Says what limited a run's throughput, from the run's own measurements alone. docs/diagnosis.md
 * gives the rules. Figures and advice go in separate sentences, so that a sweep's report can give
 * the advice once for all the points that share it.
 */
#pragma once

#include "models/observe/evidence.h"

#define DROP_WORK "finding the buffers of dropped or truncated relations"

/* Fills the diagnosis of the evidence's outcome. */
void diagnose(const Evidence *evidence);
