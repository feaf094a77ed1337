/* Reads a tree without a sweep into a point. */
#pragma once

#include "tools/input/scenario/point.h"

/* Reads and checks all but the SQL and the scripts. `arena` becomes the point's only on success. */
Point *point_read(Arena *arena, Files *files, const Node *tree, Error *error);

/* Completes the scenario. Each repeat after the first (0) gets a seed of its own. */
bool point_compile(Point *point, int repeat, Error *error);

/* NULL is allowed. */
void point_destroy(Point *point);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Point, point_destroy)
