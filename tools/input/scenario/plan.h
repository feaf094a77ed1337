/*
 * A scenario with its overrides and its sweep: the way in for every command that takes one. Points
 * are made on demand, so a large sweep costs no memory. A plan serves one thread at a time.
 */
#pragma once

#include "tools/input/scenario/read.h"
#include "tools/input/scenario/sweep.h"

typedef struct Plan {
    Arena *arena;
    Files *files;
    const Node *tree;
    Overrides overrides; /* those that win over the sweep's */
    Axes axes;
    Sweep sweep; /* with name, description and axes; whoever runs the plan fills in the rest */
    /* The point that needs the most memory, of those that were compiled to check them. */
    int largest_position;
    size_t largest_bytes;
} Plan;

/*
 * Each of these returns a plan whose every point has been read and checked. `overrides` may be
 * NULL; their values, like `tree`, must outlive the plan.
 */
Plan *plan_from_file(const char *path, const Overrides *overrides, Error *error);
Plan *plan_from_tree(const Node *tree, const Overrides *overrides, Error *error);
/* NULL is allowed. */
void plan_destroy(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_destroy)

/* One repeat (from 0) of one point, ready to simulate. Destroy it before the plan. */
Point *plan_point(Plan *plan, int position, int repeat, Error *error);

/* Of all that decides the plan's points, the contents of its files included. */
const char *plan_checksum(const Plan *plan);

/* Adds to an error's message which point of the sweep it is about. */
void plan_blame_point(const Plan *plan, int position, Error *error);
