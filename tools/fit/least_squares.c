/*
 * Each unknown has three forms: its value; its level, which is the value's logarithm; and the
 * solver's coordinate, which a logistic curve maps to the levels between the bounds, since GSL's
 * solver knows no bounds. The residuals are the observations' and then one prior for each unknown.
 */
#include "tools/fit/least_squares.h"

#include "tools/input/machine/costs.h"

#include <glib.h>
#include <gsl/gsl_blas.h>
#include <gsl/gsl_linalg.h>
#include <gsl/gsl_multifit_nlinear.h>
#include <math.h>
#include <string.h>

#define DEFAULT_PRIOR_FACTOR 3.0
#define DEFAULT_TOLERANCE 0.05
#define DIFFERENCE_STEP 0.25 /* in levels */
#define SMALLEST_STEP 0.004  /* a move of less is lost in the noise */
#define LONGEST_STEP 1.2     /* the slopes say little beyond this */
#define HOPELESS 1e9         /* a residual that makes GSL try a shorter step */
#define BOUND_MARGIN 0.01    /* of the span between the bounds */
#define Z_95 1.96

enum { DEFAULT_STEPS = 12, MAX_REJECTIONS = 5, VALUE_DIGITS = 4 };

typedef struct Scale {
    double shift; /* makes a range that reaches 0 positive */
    double low, high, start, prior_width;
} Scale;

/* Where the model has been tried. */
typedef struct Spot {
    double *levels, *values;
    Prediction *predictions;
} Spot;

typedef struct Solver {
    const LeastSquares *problem;
    int unknowns, observations;
    Arena *arena;
    Scale *scales;
    double *tolerances;
    bool *everything;
    bool **depends; /* [unknown][observation]: false once a change left it exactly as it was */
    Spot latest, accepted;
    double began, slopes_took; /* in the host's seconds */
    int rejections;
    /* Of the observations' residuals by level, at `sloped_at`; and those that beat the noise. */
    gsl_matrix *slopes, *sure_slopes;
    const double *sloped_at;
    Error *error;
    bool failed;
} Solver;

static Scale scale_of(const Unknown *unknown)
{
    double start = CLAMP(unknown->start, unknown->low, unknown->high);
    double typical = start > unknown->low ? start : unknown->high;
    double shift = unknown->low > 0 ? 0 : (typical - unknown->low) / 20 - unknown->low;

    return (Scale){shift, log(unknown->low + shift), log(unknown->high + shift), log(start + shift),
                   log(unknown->prior_factor > 1 ? unknown->prior_factor : DEFAULT_PRIOR_FACTOR)};
}

static double value_at(const Solver *solver, int which, double level)
{
    const Unknown *unknown = &solver->problem->unknowns[which];
    double value = exp(level) - solver->scales[which].shift;

    value = unknown->whole ? round(value) : round_to_digits(value, VALUE_DIGITS);
    return CLAMP(value, unknown->low, unknown->high);
}

/* Stretched so that midway between the bounds, a coordinate moves as its level does. */
static double level_at(const Scale *scale, double coordinate)
{
    double half = (scale->high - scale->low) / 2;

    return scale->low + half * (1 + tanh(coordinate / half));
}

static double start_coordinate(const Scale *scale)
{
    double half = (scale->high - scale->low) / 2, limit = 1 - 2 * BOUND_MARGIN;

    return half * atanh(CLAMP((scale->start - scale->low) / half - 1, -limit, limit));
}

static double level_per_coordinate(const Scale *scale, double coordinate)
{
    return pow(cosh(2 * coordinate / (scale->high - scale->low)), -2);
}

/* Each takes in the model's own noise as it is at the start, so that a noisy one counts less. */
static void set_tolerances(Solver *solver, const Prediction *predictions)
{
    solver->tolerances = ARENA_ARRAY(solver->arena, double, solver->observations);
    for (int i = 0; i < solver->observations; i++) {
        double given = solver->problem->observations[i].tolerance;
        double noise =
            predictions[i].value > 0 ? predictions[i].half_width / Z_95 / predictions[i].value : 0;

        solver->tolerances[i] = hypot(given > 0 ? given : DEFAULT_TOLERANCE, noise);
    }
}

/* A prediction of 0 is as bad as one that is a thousand times too small. */
static double log_ratio(const Solver *solver, const Prediction *predictions, int which)
{
    return log(fmax(predictions[which].value / solver->problem->observations[which].value, 1e-3));
}

static double misfit_of(const Solver *solver, const Prediction *predictions)
{
    double sum = 0;

    for (int i = 0; i < solver->observations; i++)
        sum += pow(log_ratio(solver, predictions, i), 2);
    return sqrt(sum / solver->observations);
}

static double distance(const Solver *solver, const double *levels, const double *others)
{
    double most = 0;

    for (int j = 0; j < solver->unknowns; j++)
        most = fmax(most, fabs(levels[j] - others[j]));
    return most;
}

static Spot spot_create(const Solver *solver)
{
    return (Spot){ARENA_ARRAY(solver->arena, double, solver->unknowns),
                  ARENA_ARRAY(solver->arena, double, solver->unknowns),
                  ARENA_ARRAY(solver->arena, Prediction, solver->observations)};
}

static bool predict(Solver *solver, const Trial *trials, int count)
{
    solver->failed =
        !solver->problem->predict(solver->problem->context, trials, count, solver->error);
    return !solver->failed;
}

/* GSL would go on shrinking a step that only the noise rejects, so this ends the search. */
static int compute_residuals(const gsl_vector *coordinates, void *context, gsl_vector *residuals)
{
    Solver *solver = context;
    Spot spot = spot_create(solver);

    for (int j = 0; j < solver->unknowns; j++) {
        spot.levels[j] = level_at(&solver->scales[j], gsl_vector_get(coordinates, j));
        spot.values[j] = value_at(solver, j, spot.levels[j]);
    }
    if (solver->accepted.levels) {
        double move = distance(solver, spot.levels, solver->accepted.levels);

        if (move > LONGEST_STEP) {
            gsl_vector_set_all(residuals, HOPELESS);
            return GSL_SUCCESS;
        }
        if (move < SMALLEST_STEP || solver->rejections++ >= MAX_REJECTIONS)
            return GSL_ENOPROG;
    }
    if (!predict(solver, &(Trial){spot.values, solver->everything, spot.predictions}, 1))
        return GSL_EFAILED;

    for (int i = 0; i < solver->observations; i++) {
        if (!isnan(spot.predictions[i].value))
            continue;
        /* A shorter step may do, but without a start there is nothing to step from. */
        gsl_vector_set_all(residuals, HOPELESS);
        if (solver->accepted.levels)
            return GSL_SUCCESS;
        solver->failed = true;
        error_failure(solver->error, "a cell has no value at the start of the fit; mend it, or "
                                     "start the parameters elsewhere");
        return GSL_EFAILED;
    }
    if (!solver->tolerances)
        set_tolerances(solver, spot.predictions);
    solver->latest = spot;
    for (int i = 0; i < solver->observations; i++)
        gsl_vector_set(residuals, i,
                       log_ratio(solver, spot.predictions, i) / solver->tolerances[i]);
    for (int j = 0; j < solver->unknowns; j++)
        gsl_vector_set(residuals, solver->observations + j,
                       (spot.levels[j] - solver->scales[j].start) / solver->scales[j].prior_width);
    return GSL_SUCCESS;
}

/* Upwards, unless the bound is in the way and there is more room below. */
static double neighbour_of(const Solver *solver, int which)
{
    const Scale *scale = &solver->scales[which];
    double level = solver->accepted.levels[which], here = solver->accepted.values[which];
    bool up = scale->high - level >= fmin(DIFFERENCE_STEP, level - scale->low);
    double value = value_at(solver, which, level + (up ? DIFFERENCE_STEP : -DIFFERENCE_STEP));

    if (value != here || !solver->problem->unknowns[which].whole)
        return value;
    return here < solver->problem->unknowns[which].high ? here + 1 : here - 1;
}

static void record_slopes(Solver *solver, int which, const Trial *trial)
{
    const Prediction *here = solver->accepted.predictions, *there = trial->predictions;
    double shift = solver->scales[which].shift;
    double step = log((trial->values[which] + shift) / (solver->accepted.values[which] + shift));

    for (int i = 0; i < solver->observations; i++) {
        bool *depends = &solver->depends[which][i];
        double change = *depends ? there[i].value - here[i].value : 0, slope = 0;

        if (isnan(change)) {
            gsl_matrix_set(solver->sure_slopes, i, which, 0);
            gsl_matrix_set(solver->slopes, i, which, 0);
            continue;
        }
        *depends = change != 0;
        if (*depends)
            slope = (log_ratio(solver, there, i) - log_ratio(solver, here, i)) / step /
                    solver->tolerances[i];
        /* A change that is mostly noise would send the search astray. */
        double noise = here[i].half_width / Z_95;
        gsl_matrix_set(solver->slopes, i, which,
                       *depends ? slope * change * change / (change * change + 2 * noise * noise)
                                : 0);
        gsl_matrix_set(solver->sure_slopes, i, which,
                       fabs(change) > here[i].half_width ? slope : 0);
    }
}

static double host_seconds(void)
{
    return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}

static bool measure_slopes(Solver *solver)
{
    double began = host_seconds();
    Trial *trials = ARENA_ARRAY(solver->arena, Trial, solver->unknowns);

    for (int j = 0; j < solver->unknowns; j++) {
        Spot spot = spot_create(solver);

        for (int k = 0; k < solver->unknowns; k++)
            spot.values[k] = k == j ? neighbour_of(solver, j) : solver->accepted.values[k];
        trials[j] = (Trial){spot.values, solver->depends[j], spot.predictions};
    }
    if (!predict(solver, trials, solver->unknowns))
        return false;
    for (int j = 0; j < solver->unknowns; j++)
        record_slopes(solver, j, &trials[j]);
    solver->sloped_at = solver->accepted.levels;
    solver->slopes_took = host_seconds() - began;
    return true;
}

/* Slopes are the dear part, and within their own width they would come out much the same. */
static bool wants_slopes(const Solver *solver)
{
    double limit = solver->problem->seconds_for_slopes;

    if (!solver->sloped_at)
        return true;
    return distance(solver, solver->accepted.levels, solver->sloped_at) > DIFFERENCE_STEP &&
           (limit <= 0 || host_seconds() - solver->began + solver->slopes_took < limit);
}

/* GSL asks for this exactly when it has accepted the latest spot. */
static int compute_jacobian(const gsl_vector *coordinates, void *context, gsl_matrix *jacobian)
{
    Solver *solver = context;

    solver->accepted = solver->latest;
    solver->rejections = 0;
    if (wants_slopes(solver) && !measure_slopes(solver))
        return GSL_EFAILED;

    gsl_matrix_set_zero(jacobian);
    for (int j = 0; j < solver->unknowns; j++) {
        double chain = level_per_coordinate(&solver->scales[j], gsl_vector_get(coordinates, j));

        for (int i = 0; i < solver->observations; i++)
            gsl_matrix_set(jacobian, i, j, gsl_matrix_get(solver->slopes, i, j) * chain);
        gsl_matrix_set(jacobian, solver->observations + j, j,
                       chain / solver->scales[j].prior_width);
    }
    return GSL_SUCCESS;
}

static void search(Solver *solver, Solution *solution)
{
    const LeastSquares *problem = solver->problem;
    int max_steps = problem->max_steps ? problem->max_steps : DEFAULT_STEPS;
    gsl_multifit_nlinear_fdf function = {.f = compute_residuals,
                                         .df = compute_jacobian,
                                         .n = solver->observations + solver->unknowns,
                                         .p = solver->unknowns,
                                         .params = solver};
    gsl_multifit_nlinear_parameters method = gsl_multifit_nlinear_default_parameters();
    gsl_vector *start = gsl_vector_alloc(function.p);

    method.scale = gsl_multifit_nlinear_scale_levenberg;
    for (int j = 0; j < solver->unknowns; j++)
        gsl_vector_set(start, j, start_coordinate(&solver->scales[j]));

    gsl_multifit_nlinear_workspace *work =
        gsl_multifit_nlinear_alloc(gsl_multifit_nlinear_trust, &method, function.n, function.p);
    int status = gsl_multifit_nlinear_init(start, &function, work);
    while (status == GSL_SUCCESS) {
        if (problem->stepped)
            problem->stepped(problem->context, solution->steps,
                             misfit_of(solver, solver->accepted.predictions));
        if (solution->steps == max_steps)
            break;
        status = gsl_multifit_nlinear_iterate(work);
        solution->steps += status == GSL_SUCCESS;
    }
    solution->converged = status == GSL_ENOPROG;
    gsl_multifit_nlinear_free(work);
    gsl_vector_free(start);
}

/* A fit that misses by more than the tolerances shows that they were too tight. */
static double variance_inflation(const Solver *solver)
{
    double sum = 0;

    for (int i = 0; i < solver->observations; i++)
        sum += pow(log_ratio(solver, solver->accepted.predictions, i) / solver->tolerances[i], 2);
    return fmax(1, sum / MAX(solver->observations - solver->unknowns, 1));
}

static void estimate(const Solver *solver, Estimate *estimates)
{
    gsl_matrix *covariance = gsl_matrix_calloc(solver->unknowns, solver->unknowns);

    gsl_blas_dsyrk(CblasLower, CblasTrans, 1 / variance_inflation(solver), solver->sure_slopes, 0,
                   covariance);
    for (int j = 0; j < solver->unknowns; j++)
        *gsl_matrix_ptr(covariance, j, j) += pow(solver->scales[j].prior_width, -2);
    gsl_linalg_cholesky_decomp1(covariance);
    gsl_linalg_cholesky_invert(covariance);

    for (int j = 0; j < solver->unknowns; j++) {
        const Scale *scale = &solver->scales[j];
        double level = solver->accepted.levels[j], width = sqrt(gsl_matrix_get(covariance, j, j));
        double room = fmin(level - scale->low, scale->high - level);

        estimates[j] = (Estimate){.value = solver->accepted.values[j],
                                  .low = value_at(solver, j, level - Z_95 * width),
                                  .high = value_at(solver, j, level + Z_95 * width),
                                  .determined = width < scale->prior_width / 2,
                                  .at_bound = room < BOUND_MARGIN / 2 * (scale->high - scale->low)};
    }
    gsl_matrix_free(covariance);
}

bool least_squares_solve(Arena *arena, const LeastSquares *problem, Solution *solution,
                         Error *error)
{
    int unknowns = problem->unknown_count, observations = problem->observation_count;
    Solver solver = {.problem = problem,
                     .unknowns = unknowns,
                     .observations = observations,
                     .arena = arena,
                     .began = host_seconds(),
                     .scales = ARENA_ARRAY(arena, Scale, unknowns),
                     .everything =
                         memset(ARENA_ARRAY(arena, bool, observations), true, observations),
                     .depends = ARENA_ARRAY(arena, bool *, unknowns),
                     .slopes = gsl_matrix_alloc(observations, unknowns),
                     .sure_slopes = gsl_matrix_alloc(observations, unknowns),
                     .error = error};

    for (int j = 0; j < unknowns; j++) {
        solver.scales[j] = scale_of(&problem->unknowns[j]);
        solver.depends[j] = memset(ARENA_ARRAY(arena, bool, observations), true, observations);
    }
    *solution = (Solution){.estimates = ARENA_ARRAY(arena, Estimate, unknowns)};
    search(&solver, solution);
    if (!solver.failed) {
        estimate(&solver, solution->estimates);
        solution->predictions = solver.accepted.predictions;
        solution->misfit = misfit_of(&solver, solution->predictions);
    }
    gsl_matrix_free(solver.slopes);
    gsl_matrix_free(solver.sure_slopes);
    return !solver.failed;
}
