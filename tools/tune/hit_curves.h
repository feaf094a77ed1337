/* Hit ratio against size, from the metrics of a run with shadows, and the ways to show it. */
#pragma once

#include "results/plot/chart.h"
#include "results/print/page.h"
#include "results/record/json.h"

typedef struct CurvePoint {
    int64_t pages;
    double reads;
    double half_width; /* of the reads; NAN without repeats */
} CurvePoint;

typedef struct HitCurve {
    const char *cache;    /* "shared_buffers", or an SLRU's name */
    const char *relation; /* NULL for the whole cache */
    double accesses;
    double own_reads; /* at the size that was simulated */
    VECTOR(CurvePoint) points;
    /*
     * Positions. From `plateau` on, more memory saves next to nothing. Past the `knee`, memory
     * saves fewer reads than it does on average up to the plateau. Both are 0 if the curve is flat,
     * and the knee also if the curve rises straight to its end.
     */
    int knee, plateau;
} HitCurve;

/* The pool, its relations from the busiest, then the SLRUs; none that was never used. */
typedef VECTOR(HitCurve) HitCurves;

HitCurves hit_curves_of(Arena *arena, const Metrics *metrics);

void hit_curves_page(Page *page, const HitCurves *curves, const Run *run);

Json *hit_curves_json(const HitCurves *curves, const Run *run);

void hit_curves_csv_header(GString *out, const Sweep *sweep);
void hit_curves_csv(GString *out, const HitCurves *curves, const Run *run);

/* Starts a chart, and adds a run's curves to it: only the whole caches' if there are more runs. */
Chart hit_curves_chart(Arena *arena, const Sweep *sweep);
void hit_curves_draw(Arena *arena, Chart *chart, const HitCurves *curves, const Run *run);
