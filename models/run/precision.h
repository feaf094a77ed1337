/* `run.precision`: when a run may stop early. */
#pragma once

#include "models/observe/reading.h"

/*
 * Whether tps is known well enough, shows no drift, and has nothing ahead of it that the run has
 * not seen: a group that starts or ends, a pool that fills, a checkpoint, the kernel's
 * write-back or autovacuum.
 */
bool precision_is_reached(const Cluster *cluster, const Samples *samples);
