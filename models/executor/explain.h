/* The plans that a run's statements had, with what each node did (explain.c). */
#pragma once

#include "sim/arena.h"
#include "sim/error.h"

#include <stdio.h>

/* What EXPLAIN ANALYZE shows of a node. The buffers include those of the nodes below it. */
typedef struct NodeCounts {
    int64_t loops, rows, hits, reads, dirtied, temp_read, temp_written;
} NodeCounts;

/* All zeros, but for the arena, is an empty one. It outlives the run. */
typedef struct ExplainLog {
    Arena *arena;
    VECTOR(struct ExplainedPlan *) plans;
} ExplainLog;

struct Plan;

/* Where an execution of that plan is to add its counts, by Plan.number. */
NodeCounts *explain_execution(ExplainLog *log, const struct Plan *plan);

void explain_print(const ExplainLog *log, FILE *out);
