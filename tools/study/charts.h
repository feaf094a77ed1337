/* Pictures of a simulated study. They live in its arena, and have no panel if nothing is to show.
 */
#pragma once

#include "results/plot/chart.h"
#include "tools/study/study.h"

/* Each cell's simulated figure against its published one. */
Chart study_cells_chart(const Study *study);

/* A panel for each point that has progress lines. */
Chart study_timelines_chart(const Study *study);
