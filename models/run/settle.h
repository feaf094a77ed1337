/* The start of a run: its clients connect, and if it is warm they run until it has settled. */
#pragma once

#include "models/buffer/estimate/stagger.h"
#include "models/cluster/cluster.h"

/* If the run is to stand for a whole checkpoint cycle; otherwise returns NULL. */
Stagger *stagger_checkpoints(Cluster *cluster);

/*
 * Returns once the groups that start at time 0 have connected. `for_the_age`, they are to run for
 * all of that, whatever their counts, and a single transaction that sleeps is to be open for it.
 */
void connect_first_groups(Cluster *cluster, bool for_the_age);

/* A measure of what the host has had to do, which bounds pilots and settling. */
int64_t work_so_far(const Cluster *cluster);

/* Waits a little, and longer as `began` recedes. False if nobody is left to run, or time is up. */
bool let_clients_run(Cluster *cluster, Time began);

/* Returns false if the run must go on though it has not settled. */
bool settle(Cluster *cluster);
