/*
 * pgbench (pgbench.c's threadRun and advanceConnectionState): threads that each poll their clients,
 * and run their scripts' backslash commands, on the CPUs like any other process.
 * Left out: --max-tries, and the extra round trip that prepares a statement.
 */
#pragma once

#include "models/backend/stage.h"

/* Starts the group's threads, which connect and then begin together. Idle clients join at once. */
void group_start(GroupRun *run, Time start);

/* At time 0 of a warm run: gives the clients their measured streams, and wakes those that wait. */
void group_begin_measuring(GroupRun *run);
