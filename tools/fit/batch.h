/* Simulates scenarios that have nothing in common side by side, as the points of one sweep. */
#pragma once

#include "tools/runner/runner.h"

#include <glib.h>

typedef struct Batch {
    Arena *arena;               /* owns the batch; the scenarios may live here too */
    Node *axis;                 /* the scenarios, by name */
    GHashTable *seen;           /* a scenario's text, to its position plus 1 */
    VECTOR(Outcome *) outcomes; /* NULL for a scenario that failed */
} Batch;

Batch *batch_create(void);
/* With its outcomes. */
void batch_destroy(Batch *batch);

/* Returns where its outcome will be; equal scenarios share one. `name` is for errors. */
int batch_add(Batch *batch, const char *name, const Node *scenario);

/* Without a `runner`, nothing is stored, and a scenario that fails is an error. */
bool batch_run(Batch *batch, int workers, PlanRunner runner, Error *error);
