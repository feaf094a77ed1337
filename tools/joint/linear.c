#include "tools/joint/linear.h"

#include <gsl/gsl_linalg.h>
#include <math.h>
#include <string.h>

/* The errors at which a figure's pull is strongest. */
#define LEVEL_TOLERANCE 0.2
#define SHAPE_TOLERANCE 0.15
#define GAIN_TOLERANCE 0.15
/* A cell that fails counts as far off by each measure, so that no step gains by it. */
#define FAILURE_LOSS 15
/* The slopes hold only so far from where they were taken. */
#define TRUSTED_WIDTH 0.25

enum { REWEIGHTINGS = 30, SWEEPS = 50 };

typedef enum Measure { BY_LEVEL, BY_SHAPE, BY_GAIN, MEASURES } Measure;

double table_mean(const Evidence *evidence, int witness, const double *figures, int stride)
{
    double sum = 0, count = 0;

    for (int i = 0; i < evidence->witnesses.count; i++) {
        double figure = figures[(ptrdiff_t)i * stride];
        if (evidence->witnesses.items[i].study == evidence->witnesses.items[witness].study &&
            !isnan(figure)) {
            sum += figure;
            count++;
        }
    }
    return sum / count;
}

/* In tolerances; NAN if the witness does not count by that measure. It is linear in `figures`. */
static double residual(const Evidence *evidence, int at, Measure measure, const double *figures,
                       int stride)
{
    const Witness *witness = &evidence->witnesses.items[at];
    double own = figures[(ptrdiff_t)at * stride];

    if (!(witness->study->scored >> measure & 1) || (measure == BY_GAIN && witness->baseline < 0))
        return NAN;
    if (measure == BY_GAIN)
        return (own - figures[(ptrdiff_t)witness->baseline * stride]) / GAIN_TOLERANCE;
    return measure == BY_LEVEL
               ? own / LEVEL_TOLERANCE
               : (own - table_mean(evidence, at, figures, stride)) / SHAPE_TOLERANCE;
}

double linear_loss(const Linear *linear)
{
    double loss = 0;

    for (int row = 0; row < linear->evidence->witnesses.count * MEASURES; row++) {
        double miss = residual(linear->evidence, row / MEASURES, row % MEASURES, linear->errors, 1);
        loss += isnan(miss) ? 0 : log1p(miss * miss);
    }
    for (int i = 0; i < linear->evidence->witnesses.count; i++)
        loss += isnan(linear->errors[i]) ? FAILURE_LOSS : 0;
    for (int j = 0; j < linear->parameters; j++)
        loss += pow(linear->levels[j] / linear->priors[j].width, 2);
    return loss;
}

/* Each row has its slopes, and then its residual where the levels are 0. */
static double *rows_without(const Linear *linear, int left_out, int *count)
{
    const Evidence *evidence = linear->evidence;
    int n = linear->parameters;
    double *rows = g_new(double, (size_t)evidence->witnesses.count *MEASURES *(n + 1)), *row = rows;

    *count = 0;
    for (int k = 0; k < evidence->witnesses.count * MEASURES; k++) {
        row[n] = residual(evidence, k / MEASURES, k % MEASURES, linear->errors, 1);
        if (isnan(row[n]) || evidence->witnesses.items[k / MEASURES].machine == left_out)
            continue;
        for (int j = 0; j < n; j++) {
            row[j] = residual(evidence, k / MEASURES, k % MEASURES, linear->slopes + j, n);
            row[n] -= row[j] * linear->levels[j];
        }
        row += n + 1;
        ++*count;
    }
    return rows;
}

/* The normal equations, with each row weighted by how well it fits at these levels. */
static void weigh(const Linear *linear, const double *rows, int count, const double *levels,
                  gsl_matrix *normal, double *pull)
{
    int n = linear->parameters;

    gsl_matrix_set_zero(normal);
    memset(pull, 0, n * sizeof *pull);
    for (const double *row = rows; count-- > 0; row += n + 1) {
        double miss = row[n];
        for (int j = 0; j < n; j++)
            miss += row[j] * levels[j];
        for (int j = 0; j < n; j++) {
            double weighted = row[j] / (1 + miss * miss);
            pull[j] -= weighted * row[n];
            for (int k = 0; k < n; k++)
                *gsl_matrix_ptr(normal, j, k) += weighted * row[k];
        }
    }
    for (int j = 0; j < n; j++)
        *gsl_matrix_ptr(normal, j, j) += pow(linear->priors[j].width, -2);
}

void linear_solve(const Linear *linear, int left_out, double *levels, double *widths)
{
    int n = linear->parameters, count;
    g_autofree double *rows = rows_without(linear, left_out, &count), *pull = g_new(double, n);
    gsl_matrix *normal = gsl_matrix_alloc(n, n);
    /* A fold must be free to forget all that its machine taught. */
    double damping = left_out == NO_MACHINE ? pow(TRUSTED_WIDTH, -2) : 0;

    memcpy(levels, linear->levels, n * sizeof *levels);
    for (int round = 0; round < REWEIGHTINGS; round++) {
        weigh(linear, rows, count, levels, normal, pull);
        /* One parameter at a time, which keeps each within its range. */
        for (int step = 0; step < SWEEPS * n; step++) {
            int j = step % n;
            double rest = pull[j] + damping * linear->levels[j];

            for (int k = 0; k < n; k++)
                rest -= k == j ? 0 : gsl_matrix_get(normal, j, k) * levels[k];
            levels[j] = CLAMP(rest / (gsl_matrix_get(normal, j, j) + damping),
                              linear->priors[j].low, linear->priors[j].high);
        }
    }
    gsl_linalg_cholesky_decomp1(normal);
    gsl_linalg_cholesky_invert(normal);
    for (int j = 0; widths && j < n; j++)
        widths[j] = sqrt(gsl_matrix_get(normal, j, j));
    gsl_matrix_free(normal);
}
