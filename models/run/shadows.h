/*
 * `run.shadows`: what the buffer pool and each SLRU would have done at other sizes in the same run.
 * models/buffer/estimate/shadow.h says how, and what that leaves out.
 */
#pragma once

#include "models/run/pilot.h"

/* The host's memory for the scenario's shadows. */
size_t shadows_host_bytes(const Scenario *scenario);

/* Gives a new server its shadows, each started as a pool of that size would be. */
bool shadows_create(Cluster *cluster, const Pilot *pilot, Error *error);
