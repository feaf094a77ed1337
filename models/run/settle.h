/* The start of a stage: its clients connect, and in a warm run they run until the server has
 * settled. */
#pragma once

#include "models/buffer/estimate/stagger.h"
#include "models/cluster/cluster.h"

/* Makes the server, and a director that will call direct(stage). Starts no client. */
Cluster *stage_create(Arena *arena, const Scenario *scenario, const SimulationHooks *hooks,
                      ProcessMain *direct);

/* If the run is to stand for a whole checkpoint cycle; otherwise returns NULL. */
Stagger *stage_stagger_checkpoints(Cluster *cluster);

/* Returns once the groups that start at time 0 have connected. */
void stage_connect_first_groups(Cluster *cluster);

/* Such a group takes no part in pilots or in settling. */
static inline bool group_is_event(const Group *group)
{
    return group->start_at > 0 || group->transactions == 1;
}

bool stage_settles_with_updates(const Cluster *cluster);

/* A measure of what the host has had to do, which bounds pilots and settling. */
int64_t stage_work(const Cluster *cluster);

/* Waits a little, and longer the longer it has been since `began`. False if nobody is left to run.
 */
bool stage_let_run(Cluster *cluster, Time began);

/* Returns false if the run must go on though it has not settled. */
bool stage_settle(Cluster *cluster);
