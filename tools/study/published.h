/* A study's cells: reading the published figures, and setting the simulated ones beside them. */
#pragma once

#include "results/record/text.h"
#include "tools/study/study.h"

/* Reads published.csv, and progress.csv if there is one. */
bool published_read(Study *study, Error *error);

#define point_name(arena, sweep, position) point_values(arena, sweep, position, "/")
bool cell_is_of_point(const Cell *cell, const char *point);
/* For a cell that is of no point. Returns false. */
bool cell_refuse(const Cell *cell, Error *error);

/* Of its point in the sweep, or -1 after cell_refuse. */
int cell_position(Arena *arena, const Cell *cell, const Sweep *sweep, Error *error);
const Cell *cell_named(const Study *study, const char *name);
/* Whether it is a throughput or a time taken, and not a count that only explains one. */
bool cell_is_speed(const Cell *cell);

/* What an outcome gives for a cell; NAN if it has no such figure. */
double cell_value(const Cell *cell, const Outcome *outcome);

/* Fills in the run's cells, and keeps the run. */
void study_take_run(Study *study, Run *run);

/* Refuses a published figure whose run has no such metric. */
bool study_check_simulated(const Study *study, Error *error);

/* Without `cells`, a choice is of all the cells of the published tables. */
bool cell_is_chosen(const Cell *cell, CellChoice choice);
/* The cell that a choice sets this one against, or else its baseline, or NULL. */
const Cell *cell_counterpart(const Study *study, const Cell *cell, CellChoice choice);

typedef struct ErrorSummary {
    int count; /* of the tables' cells in that role that were simulated */
    double median, worst;
    double share_close; /* within CLOSE_ERROR */
} ErrorSummary;

#define CLOSE_ERROR 0.3

ErrorSummary study_errors(const Study *study, Role role);
