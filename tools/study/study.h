/*
 * A published benchmark and the scenario that stands for it. docs/studies.md describes its folder.
 *
 * A point of the scenario is named by its axes' labels, with slashes between. A cell has the name
 * of its point, followed by "/METRIC" if the point has several cells.
 */
#pragma once

#include "tools/input/scenario/plan.h"

typedef enum Role { ROLE_FIT, ROLE_PREDICT } Role;

/* A published figure beside its simulation. Either is NAN while there is none. */
typedef struct Cell {
    const char *name;
    const char *metric;
    Role role;
    bool
        in_table; /* otherwise it sums up progress lines, or is of a point that was not published */
    Place place;
    double published;
    double simulated, half_width;
    const Run *run;

    /* Only in a table.json, and optional there but for the point: */
    const char *point;
    const Node *per;      /* the metrics by whose sum it is divided */
    const char *baseline; /* the cell from which it differs by one patch, release or setting */
} Cell;

/* What a source is precise enough to judge. */
enum { SCORED_LEVEL = 1 << 0, SCORED_SHAPE = 1 << 1, SCORED_GAIN = 1 << 2 };

typedef struct Timeline {
    const char *point;
    Role role;
    Place place;              /* of its first line */
    Outcome published;        /* nothing but a timeline */
    const Outcome *simulated; /* NULL until then */
} Timeline;

/* Some cells, each alone or beside another whose name differs in some parts. */
typedef struct CellChoice {
    const Node *cells;   /* a glob, or a list of them */
    const Node *against; /* PART: OTHER PART; NULL if the cells stand alone */
} CellChoice;

typedef enum Derivation { SHOW_VALUE, SHOW_GAIN, SHOW_REGRESSION, SHOW_SPEEDUP } Derivation;

typedef struct StudyTable {
    const char *title;
    CellChoice choice;
    int columns_by; /* the part of a cell's name that heads its column, from 1; -1 is the last */
    Derivation show;
    const Node *weights; /* COLUMN: FACTOR */
} StudyTable;

typedef enum Quantifier { HOLDS_FOR_EACH, HOLDS_FOR_LARGEST, HOLDS_FOR_SMALLEST } Quantifier;

/* A claim that cells, or their ratios to others, lie in a range. */
typedef struct Finding {
    const char *says;
    CellChoice choice;
    Quantifier quantifier;
    double from, to;
} Finding;

/* One cost, one factor over several costs, or a scenario's key that the source leaves open. */
typedef struct StudyParameter {
    const char *cost, *factor, *assumption;
    const Node *costs;
    double start, from, to; /* of an assumption, which is a whole number */
    Place place;
} StudyParameter;

/* Stages are fitted in turn, each from where the last one left the machine. */
typedef struct FitStage {
    CellChoice choice;
    const Node *set; /* overrides for the fit alone, such as a shorter window */
    int steps;
    VECTOR(StudyParameter) parameters;
    Place place;
} FitStage;

typedef struct Study {
    Arena *arena; /* owns the study */
    Files *files;
    const char *name, *folder;
    const char *title, *credit, *caveat;
    Sentences assumptions;
    VECTOR(StudyTable) tables;
    VECTOR(Finding) findings;
    VECTOR(FitStage) stages;
    const Node
        *joint_fit; /* overrides under which its `fit` cells join that fit; NULL if they do not */
    unsigned scored;

    const Node *scenario;
    VECTOR(Cell) cells;
    VECTOR(Timeline) timelines;

    Plan *plan; /* and its runs, once simulated */
    VECTOR(Run *) runs;
} Study;

/* The studies, and then the tables. */
Sentences study_built_in_names(Arena *arena);

/* By a built-in study's name, or the path of its folder. */
Study *study_open(const char *name, Error *error);
/* With its plan and runs. NULL is allowed. */
void study_close(Study *study);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Study, study_close)

const char *study_path(const Study *study, const char *file);
bool study_has_file(const Study *study, const char *file);
