/*
 * Finds the numbers that size the tables of a set-up, and multiplies them there and in scripts.
 *
 * Each INSERT gets its rows from series. One *size* in their bounds grows: a variable if there is
 * one, or else the largest number. Two sizes of one INSERT never both grow, for its table would
 * grow by the square. So in `:warehouses * :items` the items stay as they are.
 */
#pragma once

#include "models/observe/outcome.h"
#include "results/record/idioms.h"

/* A table with fewer rows is taken for a list of kinds, which does not grow with the data. */
enum { LEAST_GROWING_ROWS = 100 };

typedef struct Growth {
    Arena *arena;
    double factor;
    Sentences variables; /* that grow, each with its colon */
    VECTOR(int64_t) row_counts;
} Growth;

void growth_find_sizes(Growth *growth, const char *setup);

bool growth_has_variable(const Growth *growth, const char *name);

int64_t growth_multiply(const Growth *growth, double count);

/* A key at or near the end of a growing table keeps its distance from that end. */
int64_t growth_move_key(const Growth *growth, int64_t key);

/* A set-up or a script with such keys moved, wherever they bound a series, a draw or a cycle. */
const char *growth_move_keys(const Growth *growth, const char *sql);
