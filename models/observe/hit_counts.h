/* Hits and reads for each relation, for each kind of process, and for each shadow of the pool and
 * the SLRUs. */
#pragma once

#include "models/observe/outcome.h"
#include "models/server/server.h"

typedef struct HitCounts HitCounts;

/* As they stand now. */
const HitCounts *hit_counts_take(Arena *arena, const Server *server);

/* Adds the metrics of the time since `before` was taken. */
void hit_counts_add_metrics(const HitCounts *before, const Server *server, Outcome *outcome);
