/* Runs points on a real server, and gives what simulation_run would, as far as a server shows it.
 */
#pragma once

#include "tools/input/scenario/plan.h"
#include "tools/server/cluster.h"

/* Fails if the installations cannot do what some point asks. Nothing is started. */
bool measure_check(const Installations *installations, Plan *plan, Error *error);

/* One repeat (from 0) of a point that has passed that check. The caller destroys the outcome. */
Outcome *measure_once(Cluster *cluster, const Installations *installations, Plan *plan,
                      int position, int repeat, Error *error);
