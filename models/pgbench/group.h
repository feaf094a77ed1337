/* One pgbench process (threadRun): threads that each poll their clients, on the CPUs like any
 * other. */
#pragma once

#include "models/cluster/cluster.h"

/* Starts the group's threads, which connect and then begin together. Idle clients join at once. */
void group_start(GroupRun *run, Time start);

/* At time 0 of a warm run: gives the clients their measured streams, and wakes those that wait. */
void group_begin_measuring(GroupRun *run);
