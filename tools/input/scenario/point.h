/* One point of a scenario: a tree without a sweep, read into what the simulator and others need. */
#pragma once

#include "tools/input/keys.h"
#include "tools/input/postgres.h"
#include "tools/input/source.h"

typedef struct Point {
    Arena *arena; /* owns the point; its texts may be those of the tree and of the files */
    const Node *tree;
    const char *name, *description; /* NULL if left out */
    Scenario scenario;
    int repeats;
    Sentences notes;

    /* The sources, with each file's text in place: what a real server would have to be given. */
    GivenSettings settings;
    GivenSettings standby_settings; /* with those that it has from the primary */
    DatabaseSource database;
    VECTOR(GroupSource) groups; /* one for each of the scenario's */
} Point;

extern const Key scenario_keys[];

/*
 * A scenario for this point alone that needs no other file and no default machine. It leaves out
 * the name and the description, so that it holds only what decides the result.
 */
const Node *point_resolved_tree(Arena *arena, const Point *point);
