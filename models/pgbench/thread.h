/* The threads of a pgbench process. Each polls its clients, on the CPUs like any other task. */
#pragma once

#include "models/pgbench/benchmark.h"

/* Starts the group's threads, which connect and then begin together. Idle clients join at once. */
void group_start(GroupRun *run, Time start);

/* Wakes that many of its parked clients. Called by the director. */
void group_resume(GroupRun *run, int clients);

/* At time 0 of a warm run: gives the clients their measured streams, and wakes those that wait. */
void group_begin_measuring(GroupRun *run);
