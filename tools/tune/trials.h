/* The simulations behind a search's probes. Each round of probes is one sweep of the scenario. */
#pragma once

#include "tools/runner/runner.h"
#include "tools/tune/search.h"

enum { MOST_VARIANTS = 2 };

typedef struct Trial {
    double value;
    int repeats;
    Run *runs[MOST_VARIANTS]; /* NULL for one that failed */
} Trial;

typedef struct Trials {
    /* From the caller. */
    Arena *arena;
    Knob *knob;
    Overrides overrides;
    const char *metric;
    Place metric_place;
    const char *crossover; /* the axis whose two values are compared, or NULL */
    Place crossover_place;
    PlanRunner runner;

    Plan *base;            /* with the knob at its first value */
    const char *axis_name; /* the knob's, as the scenario's own sweep spells it if it has it */
    bool borrows_base;
    int variant_axis; /* in the base plan; -1 without a crossover */
    int quick_repeats, careful_repeats;
    VECTOR(Trial) list;
    bool metric_was_seen;
    Sweep sweep; /* of the probes that the search ended with */
} Trials;

/* Reads the scenario and the knob's range, and makes `search` measure through the trials. */
bool trials_open(Trials *trials, const char *path, Search *search, Error *error);
void trials_close(Trials *trials);

/* The same search with no trial yet, under one draw of the costs. Close it before the original. */
Trials trials_under_draw(const Trials *trials, int draw);

static inline int trials_variants(const Trials *trials)
{
    return trials->crossover ? MOST_VARIANTS : 1;
}

const char *trials_variant_name(const Trials *trials, int variant);

Run *trials_run_of(const Trials *trials, const Probe *probe, int variant);

/* The goal's metric; 0 without an interval if the run lacks it. */
Metric trials_metric(const Trials *trials, const Probe *probe, int variant);

/* Makes the probes' runs the points of `trials->sweep`, to print and store as any other. */
void trials_gather(Trials *trials, const Probes *probes);
