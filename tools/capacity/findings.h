/*
 * What the runs of a search for capacity show. It follows from the runs alone, so a search under
 * way, one that was stopped and one that is read back from the store are all told in the same way.
 */
#pragma once

#include "results/plot/chart.h"
#include "results/print/page.h"
#include "results/record/json.h"

/* The one axis of the sweep that holds the runs. Its labels are what probe_label gives. */
#define PROBE_AXIS "probe"
#define AS_IT_IS "as it is"

typedef struct Goal {
    const char *metric;
    bool at_least;
    double target;
} Goal;

/* One run, of the scenario as it is or with one cure. */
typedef struct LoadProbe {
    Run *run;
    double traffic; /* times the scenario's */
    double load;    /* the transactions a second that are asked for, or else the clients */
    double level;   /* of the goal's metric */
    bool keeps_up;  /* with every rate */
    bool meets;
} LoadProbe;

typedef struct Curve {
    const char *cure;         /* "a larger pool: shared_buffers=4GB", or AS_IT_IS */
    bool paced;               /* as all the findings are */
    VECTOR(LoadProbe) probes; /* by rising traffic */
} Curve;

typedef struct Findings {
    Arena *arena;
    Goal goal;
    bool paced; /* load is in tps, and not in clients. The first run settles that for all */
    VECTOR(Curve) curves; /* the first is AS_IT_IS */
} Findings;

/* The first probe that misses the goal, and the one before it. Either may be NULL. */
typedef struct Bracket {
    const LoadProbe *met, *missed;
} Bracket;

/* 'METRIC<=X' or 'METRIC>=X'. The metric's name is not checked. */
bool goal_parse(Arena *arena, const char *text, Place place, Goal *goal, Error *error);

const char *probe_label(Arena *arena, const char *cure, double traffic);

/* Takes a run whose sweep has the axis PROBE_AXIS. */
const LoadProbe *findings_add(Findings *findings, Run *run);
/* Destroys the runs. */
void findings_clear(Findings *findings);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Findings, findings_clear)

/* NULL if it has no probe yet. */
const Curve *findings_curve(const Findings *findings, const char *cure);
Bracket curve_bracket(const Curve *curve);

/* The level at a load between the probes', if the machine were `speed` times as fast. */
double curve_level(const Curve *curve, const Goal *goal, double load, double speed);

/* The most load that meets the goal, likewise; 0 if none does. */
double curve_capacity(const Curve *curve, const Goal *goal, double speed);

/* The speeds, as multiples of the simulated one, between which a real server's lies 4 times in 5.
 */
void curve_likely_speeds(const Curve *curve, double speeds[2]);

/* ---- answer.c ---- */

/* The capacity with its range, the chart where the page can show it, the cures and the cause. */
bool answer_write(const Findings *findings, Page *page, Error *error);

/* A row for each probe of the scenario as it is. */
void answer_write_probes(const Findings *findings, Page *page);

/* "p99 12.5 ms" */
const char *answer_level(Arena *arena, const Goal *goal, double level);

Chart answer_chart(const Findings *findings);
Json *answer_json(const Findings *findings);
