/* One point of a scenario: a tree without a sweep, read into what the simulator and others need. */
#pragma once

#include "tools/input/compile.h"
#include "tools/input/keys.h"
#include "tools/input/postgres.h"

typedef struct Point {
    Arena *arena; /* owns the point; its texts may be those of the tree and of the files */
    const Node *tree;
    const char *name, *description; /* NULL if left out */
    Scenario scenario;
    int repeats;
    Sentences notes;

    /* The sources, with each file's text in place: what a real server would have to be given. */
    GivenSettings settings;
    DatabaseSource database;
    VECTOR(GroupSource) groups; /* one for each of the scenario's */
} Point;

extern const Key scenario_keys[];

/* Reads and checks all but the SQL and the scripts. `arena` becomes the point's only on success. */
Point *point_read(Arena *arena, Files *files, const Node *tree, Error *error);

/* Completes the scenario. Each repeat after the first (0) gets a seed of its own. */
bool point_compile(Point *point, int repeat, Error *error);

/* NULL is allowed. */
void point_destroy(Point *point);

/*
 * A scenario for this point alone that needs no other file and no default machine. It leaves out
 * the name and the description, so that it holds only what decides the result.
 */
const Node *point_resolved_tree(Arena *arena, const Point *point);
