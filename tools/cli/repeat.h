/* One scenario that repeats stored runs, and needs none of the files that they were read from. */
#pragma once

#include "results/store/selection.h"

/* Sets `*text` to NULL if the runs are too many for that. */
bool repeat_scenario(Arena *arena, const Selection *selection, const char **text, Error *error);
