/* Two selections of runs side by side, with each difference and whether it exceeds the noise. */
#pragma once

#include "results/print/writer.h"
#include "results/store/selection.h"

typedef enum Verdict { VERDICT_UNKNOWN, VERDICT_NOISE, VERDICT_REAL } Verdict;

typedef struct Difference {
    double a, b;
    double noise; /* half the 95% interval of b - a; NAN unless both have an interval */
    Verdict verdict;
} Difference;

/* Takes the two for independent, which overstates the noise of runs that share random streams. */
Difference difference_between(Metric a, Metric b);

typedef struct ComparedSide {
    const Selection *selection;
    const Digest *digest;
} ComparedSide;

/*
 * Points are paired by their values on the axes that vary on both sides; one point may serve as the
 * baseline of several. Without `metrics`, those that matter are chosen. Returns the comparison, to
 * g_free, and adds to `notes` (in a's arena) the points that found no partner, and
 * the runs' own notes.
 */
char *compare_sides(ComparedSide a, ComparedSide b, const Sentences *metrics, Format format,
                    Sentences *notes, Error *error);
