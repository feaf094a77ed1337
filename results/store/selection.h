/*
 * Which stored runs a user means: SWEEP, SWEEP:POINTS, or :POINTS for the latest sweep.
 *
 * SWEEP is a sweep's number, its name (the latest of that name), "latest" or "previous". POINTS is
 * a comma-separated list of numbers (3), ranges (1-4) and axis values (clients=64). A point must
 * match one of the numbers and ranges, and one of the values given for each axis.
 */
#pragma once

#include "results/record/digest.h"
#include "results/store/store.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_close)

typedef struct Selection {
    Store *store;
    const StoredSweep *stored;
    Positions positions; /* ascending; at least one */
} Selection;

bool selection_find(Arena *arena, Store *store, const char *text, Selection *selection,
                    Error *error);

/* Its `index`-th run, for the caller to destroy. */
Run *selection_read(const Selection *selection, int index, Error *error);
/* All its runs, for the caller to destroy. */
Digest *selection_digest(const Selection *selection, Error *error);

/* The points of the sweep that are not stored. */
Positions stored_sweep_missing(Arena *arena, const StoredSweep *stored);

/* By its name, or the end of its path if no other axis ends so. -1, with an error, if none is. */
int sweep_find_axis(const Sweep *sweep, const char *name, Place place, Error *error);
