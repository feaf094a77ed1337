/* The changes that people usually try on a server that is running out of capacity. */
#pragma once

#include "tools/input/scenario/point.h"

typedef struct Cure {
    const char *name;      /* "a larger pool" */
    Sentences assignments; /* as for --set */
    Sentences unspoken;    /* more of them, which only clear the way for those */
} Cure;

typedef VECTOR(Cure) Cures;

/* Those that would change the scenario. */
Cures cures_usual(Arena *arena, const Point *point);
