/* A picture as plain data, and its drawing by gnuplot from the templates beside this file. */
#pragma once

#include "results/record/run.h"
#include "sim/error.h"

#include <glib.h>

typedef enum ChartShape {
    CHART_CURVES,       /* lines through marks, with error bars */
    CHART_COLUMNS,      /* clusters of columns, with error bars */
    CHART_LINES,        /* bare lines */
    CHART_AGREEMENT,    /* bare marks on logarithmic axes, round the line on which y equals x */
    CHART_STACKED_AREA, /* each series fills from `low` to `high` */
    CHART_STACKED_ROWS, /* the same as horizontal bars, x counting down the page */
} ChartShape;

typedef struct Mark {
    double x, y;
    double low, high; /* NAN if it has no interval */
} Mark;

/* Lines take colours from 1. Stacks count their waits from 1, and have these besides. */
enum { COLOUR_CPU = -2, COLOUR_RUN_QUEUE = -1, COLOUR_OTHER = 0 };

typedef struct Series {
    const char *name;
    int colour;
    VECTOR(Mark) marks; /* at least one */
    VECTOR(Mark) band; /* where a real server is likely to be, from `low` to `high`; may be empty */
} Series;

/* A ring round a point, with a word beside it. */
typedef struct Callout {
    double x, y;
    const char *label;
} Callout;

/* Panels stand above each other, sharing the x axis and the first one's key. */
typedef struct Panel {
    const char *y_label;
    bool log_y;
    VECTOR(Series) series;
    bool fits_y; /* the axis spans the values, and need not start at 0 */
    VECTOR(Callout) callouts;
    double y_limit; /* the top of the axis, if not 0 */
    /* A dashed line across curves, if it has a label, with a bar on it from one x to another. */
    struct {
        const char *label;
        double y, from, to;
    } goal;
} Panel;

typedef struct Tick {
    double x;
    const char *label;
} Tick;

typedef struct Chart {
    ChartShape shape;
    const char *title, *subtitle, *footer, *x_label;
    const char *omission; /* what did not fit, for the picture and the user; "" if all did */
    bool log_x;
    VECTOR(Tick) ticks; /* none lets gnuplot choose */
    VECTOR(Panel) panels;
    double x_limit;   /* if not 0, curves are drawn from 0 to this */
    int panel_height; /* in pixels, if not 0 */
} Chart;

typedef enum ImageFormat { IMAGE_PNG, IMAGE_SVG } ImageFormat;

/* The gnuplot script, data included, that writes the image to standard output. To g_free. */
char *chart_script(const Chart *chart, ImageFormat format);

/* The image's bytes, to g_bytes_unref. */
GBytes *chart_draw(const Chart *chart, ImageFormat format, Error *error);

/* Fails as chart_draw would for want of gnuplot, so that a command can ask before its work. */
bool chart_check_gnuplot(Error *error);
