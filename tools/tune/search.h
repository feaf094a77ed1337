/*
 * Searches one value by noisy measurements, of which it knows nothing else.
 *
 * It scans a coarse grid and narrows down with quick probes, which share a seed, so that their
 * noise is much alike. Then it measures at the answer how much a probe depends on its seed. If that
 * leaves the answer in doubt, it decides again by careful probes, which average several seeds.
 * What it probes never depends on how many probes can run at once.
 */
#pragma once

#include "tools/tune/knob.h"

typedef enum GoalKind {
    GOAL_AT_LEAST,
    GOAL_AT_MOST,
    GOAL_MAXIMUM,
    GOAL_MINIMUM,
    GOAL_CROSSOVER, /* the level is a difference, and changes its sign */
} GoalKind;

typedef struct Probe {
    double value;
    bool careful;
    bool on_grid;
    double level;
    double half_width; /* of the level's 95% interval; NAN if the measurement gives none */
} Probe;

typedef VECTOR(Probe) Probes;

typedef struct Search {
    Arena *arena;
    const Knob *knob;
    GoalKind goal;
    double target; /* of GOAL_AT_LEAST and GOAL_AT_MOST */

    void *context;
    /* Sets each probe's level and half_width. A careful probe must get one. A probe that
     * fails gets the level NAN, and the search goes on without it. */
    bool (*measure)(void *context, Probe *probes, int count, Error *error);
    /* Whether the knob can take this value: some want a multiple of 16, say. */
    bool (*allows)(void *context, double value);
    double quick_noise_ratio; /* a quick probe's noise over a careful one's */

    /* What search_run fills in. */
    Probes probes;      /* by ascending value */
    double quick_noise; /* the half-width of a quick probe near the answer */
} Search;

typedef struct Answer {
    bool found;
    const Probe *probe; /* the answer, or else what came nearest */
    bool at_end;        /* of the range: the boundary or the optimum may lie beyond it */
    bool rising;        /* the goal is met above the boundary */
    int boundaries;     /* that stand out from the noise */
    /* Where the boundary can lie, or the values that do as well as the best, given the noise. */
    double low, high;
} Answer;

bool search_run(Search *search, Answer *answer, Error *error);

/* The half-width that the search takes a probe to have. */
double search_noise(const Search *search, const Probe *probe);

/* By how much the probe meets the goal, or misses it if negative. For an optimum, more is better.
 */
double search_margin(const Search *search, const Probe *probe);
