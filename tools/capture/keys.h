/*
 * Invents rows for the tables that were seen. A column's values are numbered from 1, and row g of
 * a table gets its numbers by formulas that give the server's counts of rows and distinct values.
 */
#pragma once

#include "tools/capture/observe.h"

/* The values that some columns share, because foreign keys or statements join them. */
typedef struct Domain {
    double count;
    const char *size;     /* the count as SQL, in terms of the variables that `data` multiplies */
    const char *variable; /* in which a script draws one of them */
    bool is_drawn;
    double skew; /* how many times likelier the first values are drawn than they would be evenly */
} Domain;

typedef struct Keys {
    VECTOR(Domain *) domains;
    Metrics sizes; /* database.variables */
} Keys;

/* The column that stands for all that this one is joined to. */
ObservedColumn *keys_family(ObservedColumn *column);
void keys_join(ObservedColumn *one, ObservedColumn *other);

/* Fills in what is guessed of each table and column, once the statements have been read. */
Keys keys_guess(Observed *observed);

/* The column's value with that number, as SQL. */
const char *keys_value(Arena *arena, const ObservedColumn *column, const char *number);

/* A value that the column has never had, as SQL. */
const char *keys_fresh_value(Arena *arena, const ObservedColumn *column);

/* Whether its values bear on which rows are found. If not, they are all alike. */
static inline bool keys_matter(const ObservedColumn *column)
{
    return column->is_indexed || column->is_tested || column->refers || column->same;
}
