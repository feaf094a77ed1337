#include "tools/tune/search.h"

#include <math.h>
#include <string.h>

enum {
    BOUNDARY_GRID = 5,
    OPTIMUM_GRID = 9,
    MOST_ROUNDS = 40,
    MOST_CONTENDERS = 4,
    FARTHEST_ALLOWED_NEIGHBOUR = 64,
};

/* Values this close count as one. */
static const double BOUNDARY_TOLERANCE = 0.01, OPTIMUM_TOLERANCE = 0.05;
/* Noise that leaves a boundary this uncertain calls for careful probes. */
static const double TOLERABLE_DOUBT = 0.1;
/* In half-widths. Of the many quick probes near a boundary, one often passes 1 by chance. */
static const double BEYOND_LUCK = 1.5;
/* How far a probe may move from its place, as a share of its step, to be a round number. */
static const double LEEWAY = 0.15;

double search_noise(const Search *search, const Probe *probe)
{
    if (probe->careful)
        return fmax(probe->half_width, 0);
    /*
     * One run's own interval takes any drift for noise. It serves only to keep the search for a
     * crossover away from where the variants merely tie.
     */
    return search->goal == GOAL_CROSSOVER ? fmax(probe->half_width, search->quick_noise)
                                          : search->quick_noise;
}

double search_margin(const Search *search, const Probe *probe)
{
    bool less_is_better = search->goal == GOAL_AT_MOST || search->goal == GOAL_MINIMUM;
    return less_is_better ? search->target - probe->level : probe->level - search->target;
}

/* ---- Probing ---- */

static bool are_close(const Knob *knob, double low, double high, double tolerance)
{
    /* Near zero, no share of the value is ever reached. */
    double least = knob_is_logarithmic(knob) ? 0 : (knob->high - knob->low) * tolerance;
    return high - low <= tolerance * fmax(fmax(fabs(low), fabs(high)), least);
}

/* Adds a round value strictly between the two, about `step` steps of `steps` along, if there is
 * one. */
static void want_between(const Search *search, Probes *wanted, double low, double high, int step,
                         int steps, bool careful)
{
    const Knob *knob = search->knob;
    double ideal = knob_roundest(knob, knob_interpolate(knob, low, high, (step - LEEWAY) / steps),
                                 knob_interpolate(knob, low, high, (step + LEEWAY) / steps));

    for (int i = 0; i <= (knob->whole ? 2 * FARTHEST_ALLOWED_NEIGHBOUR : 0); i++) {
        int offset = i % 2 ? (i + 1) / 2 : -i / 2;
        double value = ideal + offset;
        if (value <= low || value >= high || !search->allows(search->context, value))
            continue;
        if (wanted->count == 0 || value > wanted->items[wanted->count - 1].value)
            VECTOR_ADD(search->arena, *wanted) = (Probe){value, careful, .on_grid = false};
        return;
    }
}

/* In place of any probe of the same value. */
static void keep(Search *search, Probe probe)
{
    Probes *probes = &search->probes;
    int at = 0;

    while (at < probes->count && probes->items[at].value < probe.value)
        at++;
    if (at == probes->count || probes->items[at].value > probe.value) {
        VECTOR_ADD(search->arena, *probes) = probe;
        memmove(&probes->items[at + 1], &probes->items[at],
                (probes->count - 1 - at) * sizeof probe);
    }
    probes->items[at] = probe;
}

static bool probe_all(Search *search, Probes wanted, Error *error)
{
    if (wanted.count > 0 && !search->measure(search->context, wanted.items, wanted.count, error))
        return false;
    for (int i = 0; i < wanted.count; i++)
        if (!isnan(wanted.items[i].level))
            keep(search, wanted.items[i]);
    return search->probes.count > 0 ||
           error_failure(error, "every value that was tried has failed; mend what is named above");
}

static bool scan_grid(Search *search, int points, Error *error)
{
    const Knob *knob = search->knob;
    int steps = (knob->has_choices ? knob->words.count : points) - 1;
    Probes wanted = {0};

    VECTOR_ADD(search->arena, wanted) = (Probe){.value = knob->low};
    for (int step = 1; step < steps; step++)
        want_between(search, &wanted, knob->low, knob->high, step, steps, false);
    VECTOR_ADD(search->arena, wanted) = (Probe){.value = knob->high};
    for (int i = 0; i < wanted.count; i++)
        wanted.items[i].on_grid = true;
    return probe_all(search, wanted, error);
}

static bool gauge_noise(Search *search, double value, Error *error)
{
    Probe probe = {value, .careful = true};

    if (!search->measure(search->context, &probe, 1, error))
        return false;
    search->quick_noise = search_noise(search, &probe) * search->quick_noise_ratio;
    return true;
}

/* ---- A boundary ---- */

static bool meets(const Search *search, int at)
{
    return search_margin(search, &search->probes.items[at]) >= 0;
}

static bool is_clear(const Search *search, int at)
{
    const Probe *probe = &search->probes.items[at];
    double distance = fabs(search_margin(search, probe)), noise = search_noise(search, probe);

    /* Exactly on the target meets a goal, but two variants that tie have not crossed. */
    return distance > noise || (noise == 0 && search->goal != GOAL_CROSSOVER);
}

/* Counts the changes that noise cannot explain. `first` gets the clear probe before the first. */
static int count_boundaries(const Search *search, int *first)
{
    int count = 0;

    for (int i = 0, last = -1; i < search->probes.count; i++) {
        if (!is_clear(search, i))
            continue;
        if (last >= 0 && meets(search, last) != meets(search, i) && count++ == 0)
            *first = last;
        last = i;
    }
    return count;
}

/* The probe before the first change that counts; -1 if there is none. */
static int find_bracket(const Search *search)
{
    int start = 0;

    if (count_boundaries(search, &start) == 0 && search->goal == GOAL_CROSSOVER)
        return -1;

    for (int i = start; i + 1 < search->probes.count; i++)
        if (meets(search, i) != meets(search, i + 1))
            return i;
    return -1;
}

static bool bisect(Search *search, bool careful, Error *error)
{
    /* Where the middle fails, a value a quarter of the way from either end may not. */
    static const int quarters[] = {1, 3};
    int failures = 0;

    for (int round = 0, at; round < MOST_ROUNDS && (at = find_bracket(search)) >= 0; round++) {
        double low = search->probes.items[at].value, high = search->probes.items[at + 1].value;
        Probes wanted = {0};

        if (are_close(search->knob, low, high, BOUNDARY_TOLERANCE) ||
            (careful && !is_clear(search, at) && !is_clear(search, at + 1)))
            break;
        if (failures == 0)
            want_between(search, &wanted, low, high, 1, 2, careful);
        else if (failures <= LENGTH_OF(quarters))
            want_between(search, &wanted, low, high, quarters[failures - 1], 4, careful);
        if (wanted.count == 0)
            break;
        if (!probe_all(search, wanted, error))
            return false;
        failures = isnan(wanted.items[0].level) ? failures + 1 : 0;
    }
    return true;
}

/* Going out from the bracket's end `at`, where the level leaves the noise round the target. */
static double edge_of_doubt(const Search *search, int at, int direction)
{
    const Probe *probes = search->probes.items;
    int clear = at;

    while (!is_clear(search, clear) || meets(search, clear) != meets(search, at)) {
        if (clear + direction < 0 || clear + direction == search->probes.count)
            return probes[clear].value;
        clear += direction;
    }
    if (clear == at)
        return probes[at].value;

    const Probe *outer = &probes[clear], *inner = &probes[clear - direction];
    double margin = search_margin(search, outer);
    double share = (margin - copysign(search_noise(search, outer), margin)) /
                   (margin - search_margin(search, inner));
    double edge = knob_interpolate(search->knob, outer->value, inner->value, fmin(share, 1));
    double looser = knob_interpolate(search->knob, edge, outer->value, LEEWAY);
    return knob_roundest(search->knob, fmin(edge, looser), fmax(edge, looser));
}

static const Probe *nearest_to_target(const Search *search, int first, int last)
{
    const Probe *nearest = &search->probes.items[first];

    for (const Probe *probe = nearest; probe <= &search->probes.items[last]; probe++)
        if (fabs(search_margin(search, probe)) < fabs(search_margin(search, nearest)))
            nearest = probe;
    return nearest;
}

static Answer answer_boundary(const Search *search)
{
    int at = find_bracket(search), first;
    if (at < 0) {
        /* If the whole range meets the goal, the boundary lies past the end that only just does. */
        int last = search->probes.count - 1;
        const Probe *low = &search->probes.items[0], *high = &search->probes.items[last];

        if (search->goal == GOAL_CROSSOVER || !meets(search, 0))
            return (Answer){.probe = nearest_to_target(search, 0, last)};

        bool rising =
            search_margin(search, high) + search_noise(search, high) >= search_margin(search, low);
        const Probe *end = rising ? low : high;
        return (Answer){true, end, true, rising, 0, end->value, end->value};
    }

    bool rising = meets(search, at + 1);
    return (Answer){.found = true,
                    .probe = search->goal == GOAL_CROSSOVER ? nearest_to_target(search, at, at + 1)
                                                            : &search->probes.items[at + rising],
                    .rising = rising,
                    .boundaries = count_boundaries(search, &first),
                    .low = edge_of_doubt(search, at, -1),
                    .high = edge_of_doubt(search, at + 1, 1)};
}

/* Forgets the probes that noise could put on either side, but takes those of the grid again. */
static bool retake_doubtful(Search *search, Error *error)
{
    Probes wanted = {0}, clear = {0};

    for (int i = 0; i < search->probes.count; i++) {
        Probe probe = search->probes.items[i];
        if (fabs(search_margin(search, &probe)) > BEYOND_LUCK * search_noise(search, &probe))
            VECTOR_ADD(search->arena, clear) = probe;
        else if (probe.on_grid)
            VECTOR_ADD(search->arena, wanted) = (Probe){probe.value, true, .on_grid = true};
    }
    search->probes = clear;
    return probe_all(search, wanted, error);
}

static bool find_boundary(Search *search, Answer *answer, Error *error)
{
    if (!scan_grid(search, BOUNDARY_GRID, error) || !bisect(search, false, error) ||
        !gauge_noise(search, answer_boundary(search).probe->value, error))
        return false;

    *answer = answer_boundary(search);
    bool settled = answer->boundaries > 0 &&
                   are_close(search->knob, answer->low, answer->high, TOLERABLE_DOUBT);
    if (settled || search->quick_noise == 0 || search->quick_noise_ratio <= 1)
        return true;
    if (!retake_doubtful(search, error) || !bisect(search, true, error))
        return false;
    *answer = answer_boundary(search);
    return true;
}

/* ---- An optimum ---- */

/* The first of equals. The luckiest quick probe is not to be trusted over a careful one. */
static int best_of(const Search *search, const Probes *probes)
{
    int best = 0;

    for (int i = 1; i < probes->count; i++) {
        const Probe *probe = &probes->items[i], *holder = &probes->items[best];
        if (probe->careful != holder->careful
                ? probe->careful
                : search_margin(search, probe) > search_margin(search, holder))
            best = i;
    }
    return best;
}

static bool does_as_well(const Search *search, const Probe *probe, const Probe *best)
{
    return search_margin(search, best) - search_margin(search, probe) <=
           hypot(search_noise(search, probe), search_noise(search, best));
}

static bool climb(Search *search, Error *error)
{
    for (int round = 0; round < MOST_ROUNDS; round++) {
        const Probe *probes = search->probes.items;
        int best = best_of(search, &search->probes);
        int first = (int)larger(best - 1, 0),
            last = (int)smaller(best + 1, search->probes.count - 1);
        Probes wanted = {0};

        if (does_as_well(search, &probes[first], &probes[best]) &&
            does_as_well(search, &probes[last], &probes[best]))
            break;
        for (int i = first; i < last; i++)
            if (!are_close(search->knob, probes[i].value, probes[i + 1].value, OPTIMUM_TOLERANCE))
                want_between(search, &wanted, probes[i].value, probes[i + 1].value, 1, 2, false);
        if (wanted.count == 0)
            break;
        if (!probe_all(search, wanted, error))
            return false;
    }
    return true;
}

static bool play_off(Search *search, Error *error)
{
    const Probe *best = &search->probes.items[best_of(search, &search->probes)];
    Probes contenders = {0}, wanted = {0};

    for (int i = 0; i < search->probes.count; i++)
        if (does_as_well(search, &search->probes.items[i], best))
            VECTOR_ADD(search->arena, contenders) = search->probes.items[i];
    if (contenders.count < 2 || search->quick_noise == 0 || search->quick_noise_ratio <= 1)
        return true;
    while (contenders.count > 0 && wanted.count < MOST_CONTENDERS) {
        Probe *next = &contenders.items[best_of(search, &contenders)];
        VECTOR_ADD(search->arena, wanted) = (Probe){next->value, .careful = true};
        *next = contenders.items[--contenders.count];
    }
    return probe_all(search, wanted, error);
}

static bool find_optimum(Search *search, Answer *answer, Error *error)
{
    const Knob *knob = search->knob;
    const Probes *probes = &search->probes;

    if (!scan_grid(search, OPTIMUM_GRID, error) ||
        !gauge_noise(search, probes->items[best_of(search, probes)].value, error) ||
        !climb(search, error) || !play_off(search, error))
        return false;

    const Probe *best = &probes->items[best_of(search, probes)];
    *answer = (Answer){.found = true, best, .low = best->value, best->value};
    answer->at_end = !knob->has_choices && (best->value == knob->low || best->value == knob->high);
    for (int i = 0; i < probes->count; i++) {
        if (does_as_well(search, &probes->items[i], best)) {
            answer->low = fmin(answer->low, probes->items[i].value);
            answer->high = fmax(answer->high, probes->items[i].value);
        }
    }
    return true;
}

bool search_run(Search *search, Answer *answer, Error *error)
{
    return search->goal == GOAL_MAXIMUM || search->goal == GOAL_MINIMUM
               ? find_optimum(search, answer, error)
               : find_boundary(search, answer, error);
}
