/* Turns stored runs into charts. */
#pragma once

#include "results/plot/chart.h"
#include "results/store/selection.h"

typedef enum PlotKind {
    PLOT_AUTOMATIC, /* a sweep for several points, a timeline for one */
    PLOT_SWEEP,     /* metrics against an axis, a line for each combination of the other axes */
    PLOT_TIMELINE,  /* metrics over time, a line for each point and each of its steady groups */
    PLOT_WAITS,     /* active time, stacked: over time for one point, by point for several */
} PlotKind;

typedef enum PlotScale { SCALE_AUTOMATIC, SCALE_LINEAR, SCALE_LOG } PlotScale;

/* All zeros asks for a sensible plot. */
typedef struct PlotRequest {
    PlotKind kind;
    Sentences metrics;  /* a panel for each */
    const char *x_axis; /* of a sweep */
    PlotScale x_scale, y_scale;
    const char *title;
} PlotRequest;

/* The names of the groups that have metrics there. */
Sentences metrics_groups(Arena *arena, const Metrics *metrics);

/* `digest` is that of the selection, and its arena owns the chart. */
bool plot_chart(const Selection *selection, const Digest *digest, const PlotRequest *request,
                Chart *chart, Error *error);
