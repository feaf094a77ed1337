/* How far a real standby is behind its primary. */
#pragma once

#include "tools/server/cluster.h"

/* A session on each server. That of the standby is NULL if there is none. */
typedef struct Monitors {
    PGconn *of[SERVER_STANDBY + 1];
} Monitors;

/* Positions in the WAL, in bytes. */
typedef struct WalPositions {
    double flushed, replayed;
} WalPositions;

bool lag_read(const Monitors *monitors, WalPositions *positions, Error *error);

/* Waits until the standby has replayed what the primary has flushed by now. */
bool lag_await(const Monitors *monitors, Error *error);
