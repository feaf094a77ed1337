/* Runs a point on a real server, and gives what simulation_run would, as far as a server shows it.
 */
#pragma once

#include "tools/server/cluster.h"

/* Fails if no installation can do what the point asks. Nothing is started. */
bool measure_check(const Installations *installations, const Point *point, Error *error);

/* One repeat of a point that has passed measure_check. The caller destroys the outcome. */
Outcome *measure_point(Cluster *cluster, const Installations *installations, const Point *point,
                       Error *error);
