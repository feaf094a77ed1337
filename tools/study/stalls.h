/* Figures that sum up pgbench's progress lines, whether published or simulated. */
#pragma once

#include "tools/study/study.h"

typedef struct StallFigure {
    const char *name;
    double (*of)(const ProgressLines *lines); /* of at least one line */
} StallFigure;

/* Ends with a NULL name. */
extern const StallFigure stall_figures[];

ProgressLines progress_lines(Arena *arena, const Outcome *outcome);
