/*
 * A scenario's keys `traffic` and `data`, which multiply its load and its tables. They are worked
 * into the other keys before those are read, so a stored run and a real server get plain numbers.
 */
#pragma once

#include "models/observe/outcome.h"
#include "tools/input/files.h"

#define LEAST_FACTOR 0.001
#define MOST_FACTOR 1e6

/*
 * The tree with both applied, and with the set-up's variables given to each group too. What is
 * malformed in other keys is left for their readers to refuse.
 */
const Node *scaling_apply(Arena *arena, Files *files, const Node *tree, Sentences *notes,
                          Error *error);
