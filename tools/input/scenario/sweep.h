/* A scenario's `sweep`: its axes, and the overrides that each of their values stands for. */
#pragma once

#include "results/record/run.h"
#include "tools/input/scenario/override.h"

enum { MAX_SWEEP_POINTS = 100000 };

typedef struct Axis {
    const char *path;         /* that a plain axis sets; NULL for a named one */
    VECTOR(Overrides) values; /* one for each of the SweepAxis's */
} Axis;

typedef VECTOR(Axis) Axes;

/*
 * Adds to `sweep->axes` and to `axes` alike. One of `overrides` that names an axis narrows it to
 * that one value, and is removed from them.
 */
bool sweep_read(Arena *arena, const Node *map, Overrides *overrides, Sweep *sweep, Axes *axes,
                Error *error);

/* Gives an axis's values, which are text, their types and places. `path` is as in Axis. */
void sweep_axis_interpret(SweepAxis *axis, const char *path);
