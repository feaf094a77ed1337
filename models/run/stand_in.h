/*
 * The backend that does the clients' writing while they rest. It repeats their habits in batches,
 * through the real access methods, pool and log, so every other process sees what it would have
 * seen of the clients. It has no client, parses and plans nothing, and searches for no row.
 */
#pragma once

#include "models/buffer/estimate/heat.h"
#include "models/run/habit.h"
#include "models/server/server.h"

/* What the clients use up besides rows. The WAL leaves out images, which follow from the pages. */
typedef struct Usage {
    double xids, multixacts, members, wal_bytes;
} Usage;

Usage usage_so_far(const Server *server);

typedef struct AgeLeap {
    Habits habits;
    Usage per_lap;
    Time lap;
    int64_t laps;
    double skipped_laps; /* that only use up their XIDs and multixacts */
    HeatClasses heat;
} AgeLeap;

typedef struct StandIn StandIn;

StandIn *stand_in_start(Server *server, Time now, uint64_t seed);

/* Sets it going. It wakes the caller at the end, which comes early if a habit's table is dropped.
 */
void stand_in_leap(StandIn *stand_in, Process *caller, AgeLeap *leap);

bool stand_in_is_busy(const StandIn *stand_in);
