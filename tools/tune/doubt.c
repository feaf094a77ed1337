#include "tools/tune/doubt.h"

#include "tools/input/machine/hardware.h"

#include <math.h>
#include <stdlib.h>

typedef struct Walk {
    const Search *search;
    Trials trials; /* of one draw */
    Error *error;
    bool failed;
} Walk;

/* As search_margin, at the search's probe of that position. A probe that fails meets nothing. */
static double margin_at(Walk *walk, int position)
{
    Probe probe = walk->search->probes.items[position];

    probe.careful = false;
    walk->failed = walk->failed || !walk->search->measure(&walk->trials, &probe, 1, walk->error);
    return walk->failed || isnan(probe.level) ? -INFINITY : search_margin(walk->search, &probe);
}

/* Steps to a neighbour for as long as that is better. */
static int climb(Walk *walk, int at)
{
    for (int step = -1; step <= 1; step += 2)
        while (at + step >= 0 && at + step < walk->search->probes.count &&
               margin_at(walk, at + step) > margin_at(walk, at))
            at += step;
    return at;
}

/* The last probe on the side of the boundary that `inward` leads to, or -1 if there is none. */
static int find_boundary(Walk *walk, int at, int inward)
{
    int count = walk->search->probes.count;
    int met = inward > 0 ? count : -1, missed = inward > 0 ? -1 : count;

    for (; abs(met - missed) > 1; at = (met + missed) / 2)
        *(margin_at(walk, at) >= 0 ? &met : &missed) = at;
    return met < count ? met : -1;
}

bool doubt_measure(const Search *search, const Trials *trials, const Answer *answer, Doubt *doubt,
                   Error *error)
{
    int start = (int)(answer->probe - search->probes.items);
    bool is_optimum = search->goal == GOAL_MAXIMUM || search->goal == GOAL_MINIMUM;
    Walk walk = {search, .error = error};

    *doubt = (Doubt){answer->probe->value, answer->probe->value, false};
    for (int draw = 1; draw <= COST_DRAWS && !walk.failed; draw++) {
        walk.trials = trials_under_draw(trials, draw);

        int at =
            is_optimum ? climb(&walk, start) : find_boundary(&walk, start, answer->rising ? 1 : -1);
        doubt->runs_out |= at < 0;
        if (at >= 0) {
            doubt->low = fmin(doubt->low, search->probes.items[at].value);
            doubt->high = fmax(doubt->high, search->probes.items[at].value);
        }
        trials_close(&walk.trials);
    }
    return !walk.failed;
}
