/*
 * `run.age`, for a workload that leaves more behind than past.h can work out for each page.
 *
 * The clock really runs through the age, and with it the checkpointer, autovacuum, the kernel and
 * every group that is slow or asleep. The busy groups run only for short *samples*. In the *leap*
 * after each they rest, and a stand-in repeats what they did to the rows. Leaps lengthen while the
 * workload keeps its pace, and shorten when bloat changes it. Once the tables have stopped growing,
 * the rest of the age is like its last stretch, and only that is run.
 */
#pragma once

#include "models/buffer/estimate/heat.h"
#include "models/cluster/cluster.h"

/*
 * Called by the director of a warmed server, in place of connecting and settling. An age that
 * cannot be done ends the run with an error.
 */
void age_by_leaps(Cluster *cluster, HeatClasses heat);
